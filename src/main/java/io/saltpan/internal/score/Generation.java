package io.saltpan.internal.score;

/**
 * The adds that a member has had since it was last put, deleted or expired. Every slot has a copy.
 * Timestamps are in microseconds.
 *
 * @param born the timestamp of that put or delete. Where none is known, it is just above the
 *     earlier generations.
 * @param joined if it began from zero, its first origin. Writers that begin one together may differ
 *     on {@code born}, so a slot counts in any generation from zero that was born up to this. After
 *     a put it is {@link #BY_PUT}.
 * @param base the score that was put, or zero
 * @param expires when the score ends, in epoch milliseconds, or {@link Slot#NEVER}
 * @param origin an odd timestamp, from which those of the generation's sums count up
 * @param shown whether the user's table is known to have had its score. If the score is missing
 *     after that, it was deleted.
 */
public record Generation(
    long born, long joined, long base, long expires, long origin, boolean shown) {
  static final long BY_PUT = Long.MIN_VALUE;

  /** Whether a slot with this copy counts in another writer's generation. */
  boolean belongsTo(Generation other) {
    return born == other.born || (other.joined != BY_PUT && joined >= other.born);
  }

  /** The same generation, whose sums count up from at least this timestamp. */
  Generation startingAt(long timestamp) {
    return new Generation(born, joined, base, expires, Math.max(origin, timestamp | 1), shown);
  }

  Generation asShown() {
    return new Generation(born, joined, base, expires, origin, true);
  }

  /**
   * With what another of its slots says: either may have shown it, and it ends at the earlier time.
   * A first add that arrives late cannot change the end of a score that was shown.
   */
  Generation mergedWith(Generation other) {
    long end =
        shown == other.shown ? Math.min(expires, other.expires) : shown ? expires : other.expires;
    return new Generation(born, joined, base, end, origin, shown || other.shown);
  }

  boolean hasExpired(long nowMicros) {
    return expires <= nowMicros / 1000;
  }
}
