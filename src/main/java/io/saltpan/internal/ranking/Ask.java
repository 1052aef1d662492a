package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.PartitionRows;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.Template;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A query on one partition, from where its last page ended. */
record Ask(Partition partition, Request.Read request) {

  static Ask of(Table table, Partition partition, Template.Bound select, int pageSize) {
    int bucket = (int) partition.bucket(table.shape());
    return new Ask(partition, new Request.Read(bucket, select, pageSize, null));
  }

  /** Reads queries to their ends together, and hands over the pages of each round trip. */
  static CompletableFuture<Void> all(
      List<Ask> asks, Call call, Function<List<PartitionRows>, CompletableFuture<Void>> take) {
    List<Ask> open = new ArrayList<>(asks);
    return Futures.repeat(
        () ->
            call.send(open.stream().map(Ask::request).toList())
                .thenCompose(answers -> take.apply(advance(open, answers, call)))
                .thenApply(unused -> !open.isEmpty()));
  }

  private static List<PartitionRows> advance(
      List<Ask> open, List<AsyncResultSet> answers, Call call) {
    List<Ask> asked = List.copyOf(open);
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

  private Ask after(AsyncResultSet answer) {
    ByteBuffer state = answer.getExecutionInfo().getPagingState();
    return new Ask(
        partition, new Request.Read(request.bucket(), request.select(), request.pageSize(), state));
  }
}
