package io.saltpan.cassandra;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Polls for changes in other processes, which send no notice of them. */
final class Patience {
  private static final Duration LIMIT = Duration.ofMinutes(3);
  private static final Duration INTERVAL = Duration.ofMillis(20);

  private Patience() {}

  /** Returns whether the condition came true in time. */
  static boolean until(BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - start > LIMIT.toNanos()) {
        return false;
      }
      try {
        Thread.sleep(INTERVAL.toMillis());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new IllegalStateException("Interrupted while waiting for Cassandra", e);
      }
    }
    return true;
  }
}
