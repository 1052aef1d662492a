package io.saltpan.internal.request;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * The write timestamps of one request's attempts.
 *
 * <p>Normally they are all the same, which makes a repeat harmless. A non-frozen list is the
 * exception: each attempt adds its elements anew, and clears only those stamped earlier. Such a
 * write owns a few consecutive microseconds, and each attempt takes the next.
 */
public final class Stamp {
  private static final int IDEMPOTENT = 0;

  private final long first;
  private final int span;
  private final AtomicInteger used = new AtomicInteger();

  private Stamp(long first, int span) {
    this.first = first;
    this.span = span;
  }

  public static Stamp pinned(long micros) {
    return new Stamp(micros, IDEMPOTENT);
  }

  /** For a write that may be applied only once at each of {@code span} timestamps. */
  public static Stamp stepping(long first, int span) {
    return new Stamp(first, span);
  }

  long next() {
    return idempotent() ? first : first + Math.min(used.getAndIncrement(), span - 1);
  }

  /** Whether the driver may repeat an attempt on its own. */
  boolean idempotent() {
    return span == IDEMPOTENT;
  }

  public boolean mayRepeat() {
    return idempotent() || used.get() < span;
  }
}
