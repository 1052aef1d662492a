package io.saltpan.internal.request;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Gives each attempt of a write request its timestamp.
 *
 * <p>Normally they are all the same, which makes a repeat harmless. A non-frozen list is the
 * exception: each attempt adds its elements anew, and clears only those with earlier timestamps.
 * Such a write owns a few consecutive microseconds, and each attempt takes the next.
 */
public final class AttemptTimestamps {
  private static final int IDEMPOTENT = 0;

  private final long first;
  private final int span;
  private final AtomicInteger used = new AtomicInteger();

  private AttemptTimestamps(long first, int span) {
    this.first = first;
    this.span = span;
  }

  public static AttemptTimestamps pinned(long micros) {
    return new AttemptTimestamps(micros, IDEMPOTENT);
  }

  /** For a write that may be applied only once at each of {@code span} timestamps. */
  public static AttemptTimestamps stepping(long first, int span) {
    return new AttemptTimestamps(first, span);
  }

  long next() {
    return idempotent() ? first : first + Math.min(used.getAndIncrement(), span - 1);
  }

  /** Whether the driver may repeat an attempt on its own. */
  boolean idempotent() {
    return span == IDEMPOTENT;
  }

  boolean mayRepeat() {
    return idempotent() || used.get() < span;
  }
}
