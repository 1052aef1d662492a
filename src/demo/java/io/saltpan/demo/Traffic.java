package io.saltpan.demo;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** Stands in for a live service: repeats an action on another thread until it is closed. */
final class Traffic implements AutoCloseable {
  private final AtomicLong count = new AtomicLong();
  private final CompletableFuture<Void> running;
  private volatile boolean closed;

  Traffic(Runnable action) {
    running =
        CompletableFuture.runAsync(
            () -> {
              while (!closed) {
                action.run();
                count.incrementAndGet();
              }
            },
            task -> new Thread(task, "traffic").start());
  }

  /** How often the action has run. Throws if it failed. */
  long count() {
    if (running.isCompletedExceptionally()) {
      throw new IllegalStateException("the traffic has failed");
    }
    return count.get();
  }

  /** Waits for the last action, and throws if any failed. */
  @Override
  public void close() {
    closed = true;
    running.join();
  }
}
