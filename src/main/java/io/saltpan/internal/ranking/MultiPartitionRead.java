package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntFunction;

/** A query on one partition, from where its last page ended. */
record MultiPartitionRead(Partition partition, Request.ReadPartition request) {

  /** A query whose {@code IN} has {@code listLength} values. */
  static MultiPartitionRead of(
      Table table,
      Partition partition,
      LazyStatement.WithValues select,
      int listLength,
      int pageSize) {
    int bucket = (int) partition.bucket(table.structure());
    return new MultiPartitionRead(
        partition, new Request.ReadPartition(bucket, select, pageSize, null, listLength));
  }

  /**
   * Reads queries to their ends together, and hands over the pages of each round trip. If a
   * guardrail refuses an {@code IN}, it starts again, so a row may be handed over twice.
   *
   * @param plan makes the queries, given the most values that an {@code IN} may have
   */
  static CompletableFuture<Void> all(
      IntFunction<List<MultiPartitionRead>> plan,
      Call call,
      Function<List<PartitionRows>, CompletableFuture<Void>> take) {
    return call.replanning(() -> readToEnds(plan.apply(call.valuesPerList()), call, take));
  }

  private static CompletableFuture<Void> readToEnds(
      List<MultiPartitionRead> asks,
      Call call,
      Function<List<PartitionRows>, CompletableFuture<Void>> take) {
    List<MultiPartitionRead> open = new ArrayList<>(asks);
    return Futures.repeat(
        () ->
            call.send(open.stream().map(MultiPartitionRead::request).toList())
                .thenCompose(answers -> take.apply(advance(open, answers, call)))
                .thenApply(unused -> !open.isEmpty()));
  }

  private static List<PartitionRows> advance(
      List<MultiPartitionRead> open, List<AsyncResultSet> answers, Call call) {
    List<MultiPartitionRead> asked = List.copyOf(open);
    List<PartitionRows> pages = new ArrayList<>();
    open.clear();
    for (int i = 0; i < asked.size(); i++) {
      AsyncResultSet answer = answers.get(i);
      call.fetched(answer.remaining());
      pages.add(PartitionRows.of(asked.get(i).partition(), answer));
      if (answer.hasMorePages()) {
        open.add(asked.get(i).after(answer));
      }
    }
    return pages;
  }

  private MultiPartitionRead after(AsyncResultSet answer) {
    return new MultiPartitionRead(partition, request.after(answer, request.pageSize()));
  }
}
