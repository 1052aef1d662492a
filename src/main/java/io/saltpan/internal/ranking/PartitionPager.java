package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.CompositeValues;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.ListTooLongException;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntFunction;

/** The next page request of one partition's query. {@link #all} reads several to their ends. */
record PartitionPager(Partition partition, Request.Select request) {

  /** A query that binds a partition's values, and then {@code list} to its {@code IN}. */
  static PartitionPager of(
      Table table, Partition partition, LazyStatement query, List<ByteBuffer> list, int pageSize) {
    // A list's bytes do not depend on the type of its elements.
    ByteBuffer in = CompositeValues.join(DataTypes.listOf(DataTypes.BLOB), new ArrayList<>(list));
    LazyStatement.WithValues select =
        query.bind(KeyStructure.concat(partition.values(), List.of(in)));
    int bucket = (int) partition.bucket(table.structure());
    return new PartitionPager(
        partition, new Request.Select(List.of(bucket), select, pageSize, null, list.size(), null));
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
        () -> {
          List<PartitionPager> unfinished = new ArrayList<>(plan.apply(call.valuesPerList()));
          return Futures.repeat(
                  () ->
                      call.send(unfinished.stream().map(PartitionPager::request).toList())
                          .thenCompose(
                              answers -> consumer.apply(advance(unfinished, answers, call)))
                          .thenApply(unused -> !unfinished.isEmpty()))
              .thenApply(unused -> false)
              .exceptionally(ListTooLongException::planAgain);
        });
  }

  private static List<PartitionRows> advance(
      List<PartitionPager> unfinished, List<AsyncResultSet> answers, Call call) {
    List<PartitionRows> pages = new ArrayList<>();
    List<PartitionPager> sent = List.copyOf(unfinished);
    unfinished.clear();
    for (int i = 0; i < sent.size(); i++) {
      Partition partition = sent.get(i).partition;
      Request.Select request = sent.get(i).request;
      AsyncResultSet answer = answers.get(i);
      call.fetched(answer.remaining());
      pages.add(PartitionRows.of(partition, answer));
      if (answer.hasMorePages()) {
        unfinished.add(new PartitionPager(partition, request.after(answer, request.pageSize())));
      }
    }
    return pages;
  }
}
