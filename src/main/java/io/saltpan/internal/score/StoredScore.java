package io.saltpan.internal.score;

import io.saltpan.internal.counter.Slot;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/**
 * What the user's table held for a member when it was read. Timestamps are in microseconds.
 *
 * @param value null if the member had no score
 * @param timestamp that of the score or else of the last recorded delete, or the least long
 * @param expires when the score ends, in epoch milliseconds, or {@link Slot#NEVER}
 * @param refusedUpTo a resize refuses writes to the member with timestamps up to this
 */
public record StoredScore(
    @Nullable BigInteger value, long timestamp, long expires, long refusedUpTo) {

  /** Whether its timestamp is odd, as those of sums are, and within an inclusive range. */
  boolean isSumBetween(long least, long most) {
    return (timestamp & 1) == 1 && timestamp >= least && timestamp <= most;
  }
}
