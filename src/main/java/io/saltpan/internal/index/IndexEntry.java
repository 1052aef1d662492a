package io.saltpan.internal.index;

import io.saltpan.internal.period.Timeline;
import java.time.Duration;
import java.time.Instant;

/**
 * A row of the period index, which says that a key may have rows in a period.
 *
 * @param until when those rows have all expired, in epoch milliseconds, or {@link #FOR_EVER}. It is
 *     part of the entry's primary key, so a short-lived row cannot shorten another's entry.
 */
public record IndexEntry(IndexKey key, long period, long until) {
  public static final long FOR_EVER = Long.MAX_VALUE;

  /** A row's TTL starts only when it arrives, which may be after retries or a pause. */
  private static final long LATE_ARRIVAL = Duration.ofMinutes(10).toMillis();

  /** The server refuses a TTL of over 20 years, and may refuse one that ends after this. */
  private static final long START_OF_2038 = Instant.parse("2038-01-01T00:00:00Z").toEpochMilli();

  private static final long MAX_LIFE = Duration.ofDays(19 * 365).toMillis();

  /** A period has at most about twice this many live entries for one TTL. */
  private static final int STEPS_PER_LIFE = 16;

  /** The entry for a row that ends by a time, or {@link #FOR_EVER}. */
  public static IndexEntry of(IndexKey key, long period, long rowEnd, Timeline timeline) {
    long now = timeline.now();
    long limit = now < START_OF_2038 ? Math.min(START_OF_2038, now + MAX_LIFE) : now + MAX_LIFE;
    long until = rowEnd >= limit ? FOR_EVER : Math.max(rowEnd, roundUp(rowEnd, now, timeline));
    return new IndexEntry(key, period, until >= limit ? FOR_EVER : until);
  }

  /**
   * Rounds up to the end of a period, so that a hot key's rows share their entries. A longer life
   * is rounded to several periods, or a period that is written for long would gain an entry in
   * each.
   */
  private static long roundUp(long rowEnd, long now, Timeline timeline) {
    long last = timeline.periodAt(rowEnd);
    long step = Long.highestOneBit(Math.max(1, (last - timeline.periodAt(now)) / STEPS_PER_LIFE));
    return timeline.startMillis((Math.floorDiv(last, step) + 1) * step);
  }

  /** The TTL to write it with now, or zero for none. */
  int ttl(long now, Duration skew) {
    return until == FOR_EVER
        ? 0
        : (int) ((Math.max(0, until - now) + LATE_ARRIVAL + skew.toMillis()) / 1000);
  }
}
