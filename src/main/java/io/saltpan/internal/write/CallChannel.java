package io.saltpan.internal.write;

import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.WritePlanner.PlacedWrite;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The {@link WriteChannel} of a user's call.
 *
 * @param previous must end before a ranking's side table is read
 * @param sender sends writes that have been placed
 */
record CallChannel(
    Call call, SideTable sideTables, CompletableFuture<Void> previous, CallChannel.Sender sender)
    implements WriteChannel {
  /** Turns placed writes into requests, and sends them. */
  interface Sender {
    CompletableFuture<?> send(List<PlacedWrite> placed, boolean logged, long timestamp);
  }

  @Override
  public <T> CompletableFuture<T> await(CompletableFuture<T> shared, String what) {
    return call.awaitShared(shared, what);
  }

  @Override
  public CompletableFuture<Void> awaitWithoutDeadline(CompletableFuture<Void> shared) {
    return call.awaitWithoutDeadline(shared);
  }

  @Override
  public CompletableFuture<List<Write>> addSideWrites(List<Write> writes, Layout layout) {
    return previous.thenCompose(unused -> sideTables.addSideWrites(writes, layout, call));
  }

  @Override
  public CompletableFuture<List<Write>> addToIndex(
      List<Write> writes, Table table, Layout layout, long timestamp) {
    return new IndexUpdate(table, layout, timestamp, call).before(writes);
  }

  @Override
  public CompletableFuture<Void> send(List<PlacedWrite> placed, boolean logged, long timestamp) {
    return sender.send(placed, logged, timestamp).thenAccept(answers -> {});
  }

  @Override
  public boolean mayHaveWritten() {
    return call.mayHaveWritten();
  }
}
