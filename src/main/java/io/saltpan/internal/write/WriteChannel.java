package io.saltpan.internal.write;

import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.WritePlanner.PlacedWrite;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Sends a {@link WriteOperation}'s requests and does its waiting. A simulation replaces it. */
public interface WriteChannel {

  /** Waits for work that calls share, within this call's deadline. */
  <T> CompletableFuture<T> await(CompletableFuture<T> shared, String what);

  /** Waits for shared work however long it takes, and then restarts the call's deadline. */
  CompletableFuture<Void> awaitWithoutDeadline(CompletableFuture<Void> shared);

  /** Attaches side table statements to the writes of one ranked table. All have timestamps. */
  CompletableFuture<List<Write>> addSideWrites(List<Write> writes, Layout layout);

  /**
   * Stores one table's entries in its period index, and gives the writes that are still to send.
   */
  CompletableFuture<List<Write>> addToIndex(
      List<Write> writes, Table table, Layout layout, long timestamp);

  CompletableFuture<Void> send(List<PlacedWrite> placed, boolean logged, long timestamp);

  boolean mayHaveWritten();
}
