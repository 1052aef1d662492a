package io.saltpan;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Immutable settings by which a table's hot keys get more buckets by themselves, and lose them
 * again once they are cool.
 *
 * <pre>{@code
 * builder.autoResize(AutoResize.above(2_000).withMaxBuckets(32).reportingOnly());
 * }</pre>
 */
public final class AutoResize {
  private static final int MAX_COUNT = 1024;
  private static final Duration MIN_SHRINK_AFTER = Duration.ofSeconds(1);
  private static final Duration MAX_SHRINK_AFTER = Duration.ofDays(365);

  private final int writesPerBucket;
  private final int maxBuckets;
  private final Duration shrinkAfter;
  private final boolean reportsOnly;
  private final boolean hasNoOtherClients;

  private AutoResize(
      int writesPerBucket,
      int maxBuckets,
      Duration shrinkAfter,
      boolean reportsOnly,
      boolean hasNoOtherClients) {
    this.writesPerBucket = writesPerBucket;
    this.maxBuckets = maxBuckets;
    this.shrinkAfter = shrinkAfter;
    this.reportsOnly = reportsOnly;
    this.hasNoOtherClients = hasNoOtherClients;
  }

  /** Spreads a key that takes more than this many writes a second for each bucket that it has. */
  public static AutoResize above(int writesPerBucket) {
    if (writesPerBucket < 1) {
      throw new IllegalArgumentException(
          "the writes per bucket must be at least 1, not " + writesPerBucket);
    }
    return new AutoResize(writesPerBucket, 64, Duration.ofHours(1), false, false);
  }

  /** The writes a second, of all instances together, that one bucket should take at most. */
  public int writesPerBucket() {
    return writesPerBucket;
  }

  /** The most buckets that a key is given, 64 by default. */
  public int maxBuckets() {
    return maxBuckets;
  }

  /** How long a key must be cool before it loses buckets, an hour by default. */
  public Duration shrinkAfter() {
    return shrinkAfter;
  }

  /** Whether this instance only logs and counts what it would do. */
  public boolean reportsOnly() {
    return reportsOnly;
  }

  /** Whether {@link #noOtherClients} was declared. */
  public boolean hasNoOtherClients() {
    return hasNoOtherClients;
  }

  /** Sets {@link #maxBuckets()}, from 2 to 1,024. */
  public AutoResize withMaxBuckets(int count) {
    if (count < 2 || count > MAX_COUNT) {
      throw new IllegalArgumentException("the most buckets must be from 2 to 1,024, not " + count);
    }
    return new AutoResize(writesPerBucket, count, shrinkAfter, reportsOnly, hasNoOtherClients);
  }

  /** Sets {@link #shrinkAfter()}, from a second to a year. */
  public AutoResize withShrinkAfter(Duration time) {
    if (time == null
        || time.compareTo(MIN_SHRINK_AFTER) < 0
        || time.compareTo(MAX_SHRINK_AFTER) > 0) {
      throw new IllegalArgumentException(
          "the time to shrink after must be from a second to a year, not " + time);
    }
    return new AutoResize(writesPerBucket, maxBuckets, time, reportsOnly, hasNoOtherClients);
  }

  /** Sets {@link #reportsOnly()}. */
  public AutoResize reportingOnly() {
    return new AutoResize(writesPerBucket, maxBuckets, shrinkAfter, true, hasNoOtherClients);
  }

  /** As {@link Resize#noOtherClients}, for every automatic change. */
  public AutoResize noOtherClients() {
    return new AutoResize(writesPerBucket, maxBuckets, shrinkAfter, reportsOnly, true);
  }

  private List<Object> values() {
    return List.of(writesPerBucket, maxBuckets, shrinkAfter, reportsOnly, hasNoOtherClients);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof AutoResize settings && values().equals(settings.values());
  }

  @Override
  public int hashCode() {
    return values().hashCode();
  }

  @Override
  public String toString() {
    return "AutoResize[writesPerBucket=%s, maxBuckets=%s, shrinkAfter=%s, reportsOnly=%s, hasNoOtherClients=%s]"
        .formatted(values().toArray());
  }
}
