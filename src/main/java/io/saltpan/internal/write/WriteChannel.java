package io.saltpan.internal.write;

import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.write.WritePlanner.PlacedWrite;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What a {@link WriteOperation} needs of its call and of the cluster. */
public interface WriteChannel {

  /** Waits for work that calls share, within this call's deadline. */
  <T> CompletableFuture<T> await(CompletableFuture<T> shared, String what);

  /** Waits for as long as that work takes, and then starts the deadline anew. */
  CompletableFuture<Void> awaitWithoutDeadline(CompletableFuture<Void> shared);

  /** Some writes to one ranked table, with what goes beside them. All of them have timestamps. */
  CompletableFuture<List<Write>> addSideWrites(List<Write> writes, Layout layout);

  CompletableFuture<Void> send(List<PlacedWrite> placed, boolean logged, long timestamp);

  boolean mayHaveWritten();
}
