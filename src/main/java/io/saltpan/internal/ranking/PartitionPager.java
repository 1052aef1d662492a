package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.ListTooLongException;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntFunction;

/**
 * The next page request of one partition's query, several of which {@link #all} reads to their ends
 * together.
 */
record PartitionPager(Partition partition, Request.Select request) {

  /** A query whose {@code IN} has {@code listLength} values. */
  static PartitionPager of(
      Table table,
      Partition partition,
      LazyStatement.WithValues select,
      int listLength,
      int pageSize) {
    int bucket = (int) partition.bucket(table.structure());
    return new PartitionPager(
        partition, new Request.Select(List.of(bucket), select, pageSize, null, listLength, null));
  }

  /**
   * Reads queries to their ends together, and hands over the pages of each round trip. If a
   * guardrail refuses an {@code IN}, it starts again, so a row may be handed over twice.
   *
   * @param plan makes the queries, given the most values that an {@code IN} may have
   */
  static CompletableFuture<Void> all(
      IntFunction<List<PartitionPager>> plan,
      Call call,
      Function<List<PartitionRows>, CompletableFuture<Void>> consumer) {
    return Futures.repeat(
        () ->
            readToEnds(plan.apply(call.valuesPerList()), call, consumer)
                .thenApply(unused -> false)
                .exceptionally(ListTooLongException::planAgain));
  }

  private static CompletableFuture<Void> readToEnds(
      List<PartitionPager> reads,
      Call call,
      Function<List<PartitionRows>, CompletableFuture<Void>> consumer) {
    List<PartitionPager> unfinished = new ArrayList<>(reads);
    return Futures.repeat(
        () ->
            call.send(unfinished.stream().map(PartitionPager::request).toList())
                .thenCompose(answers -> consumer.apply(advance(unfinished, answers, call)))
                .thenApply(unused -> !unfinished.isEmpty()));
  }

  private static List<PartitionRows> advance(
      List<PartitionPager> unfinished, List<AsyncResultSet> answers, Call call) {
    List<PartitionPager> sent = List.copyOf(unfinished);
    List<PartitionRows> pages = new ArrayList<>();
    unfinished.clear();
    for (int i = 0; i < sent.size(); i++) {
      AsyncResultSet answer = answers.get(i);
      call.fetched(answer.remaining());
      pages.add(PartitionRows.of(sent.get(i).partition(), answer));
      if (answer.hasMorePages()) {
        unfinished.add(sent.get(i).after(answer));
      }
    }
    return pages;
  }

  private PartitionPager after(AsyncResultSet answer) {
    return new PartitionPager(partition, request.after(answer, request.pageSize()));
  }
}
