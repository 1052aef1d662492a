package io.saltpan.internal.layout;

import java.util.Collections;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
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

  /** Whether a bucket is in use in any period. */
  public boolean uses(long bucket) {
    return ranges.values().stream().anyMatch(range -> range.contains(bucket));
  }

  /** These ranges, changed from a period onward. */
  RangesByPeriod changed(long from, UnaryOperator<BucketRange> change) {
    NavigableMap<Long, BucketRange> changed = new TreeMap<>(ranges);
    changed.put(from, at(from));
    changed.tailMap(from, true).replaceAll((period, range) -> change.apply(range));
    return of(changed);
  }
}
