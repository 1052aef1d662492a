package io.saltpan.internal.layout;

import java.util.Collections;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/** A key's bucket ranges over time: each holds from its period until the next one's. */
public record RangesByPeriod(NavigableMap<Long, BucketRange> ranges) {

  /** The period before all others. */
  public static final long ALWAYS = Long.MIN_VALUE;

  public static RangesByPeriod of(BucketRange range) {
    return of(Map.of(ALWAYS, range));
  }

  /** Drops the entries that change nothing, so that equivalent instances are {@code equals}. */
  static RangesByPeriod of(Map<Long, BucketRange> ranges) {
    NavigableMap<Long, BucketRange> changes = new TreeMap<>();
    new TreeMap<>(ranges)
        .forEach(
            (period, range) -> {
              if (changes.isEmpty() || !changes.lastEntry().getValue().equals(range)) {
                changes.put(period, range);
              }
            });
    return new RangesByPeriod(Collections.unmodifiableNavigableMap(changes));
  }

  public BucketRange at(long period) {
    return ranges.floorEntry(period).getValue();
  }

  /** The range of all periods from some period on. */
  public BucketRange last() {
    return ranges.lastEntry().getValue();
  }

  /** The counts of a period and of all later ones. */
  public IntSummaryStatistics countsFrom(long period) {
    return ranges.tailMap(ranges.floorKey(period), true).values().stream()
        .mapToInt(BucketRange::count)
        .summaryStatistics();
  }

  /** Drops ranges that end before a period, but for the first, which costs little to keep. */
  RangesByPeriod withoutPeriodsBefore(long period) {
    NavigableMap<Long, BucketRange> left =
        new TreeMap<>(ranges.tailMap(ranges.floorKey(period), true));
    left.putIfAbsent(ALWAYS, at(ALWAYS));
    return of(left);
  }

  /** Whether a bucket is in use in any period. */
  public boolean uses(long bucket) {
    return ranges.values().stream().anyMatch(range -> range.contains(bucket));
  }

  /** These ranges, changed from a period onward. */
  RangesByPeriod changed(long from, UnaryOperator<BucketRange> change) {
    return changedInEachPeriod(from, List.of(), (period, range) -> change.apply(range));
  }

  /** As {@link #changed}, for a change that also depends on what other ranges say of a period. */
  RangesByPeriod changedInEachPeriod(
      long from, List<RangesByPeriod> others, BiFunction<Long, BucketRange, BucketRange> change) {
    NavigableMap<Long, BucketRange> changed = new TreeMap<>(ranges);
    changed.put(from, at(from));
    others.forEach(other -> other.ranges.keySet().forEach(start -> changed.put(start, at(start))));
    changed.tailMap(from, true).replaceAll(change);
    return of(changed);
  }
}
