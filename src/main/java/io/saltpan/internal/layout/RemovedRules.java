package io.saltpan.internal.layout;

import io.saltpan.internal.period.Timeline;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;

/**
 * What is left of the keys' rules that were removed from a layout: the write timestamps up to which
 * a put is refused where they applied.
 *
 * <p>Such a key is back in the usual range, which a resize once emptied with tombstones. Those
 * would hide a put with an older timestamp, and CQL cannot show whether compaction has dropped
 * them. So, unlike the fence of a range, these fences do not lapse. They hold no key's values.
 */
public record RemovedRules(List<RemovedRule> list) {
  public static final RemovedRules NONE = new RemovedRules(List.of());

  /** Bounds the layout. Past it, a key keeps its rule until the retention closes its periods. */
  public static final int MAX = 10_000;

  /**
   * The fence of some periods.
   *
   * @param key a {@link Key#shortHash}, or empty for every key
   * @param until the first period after them
   */
  public record RemovedRule(OptionalLong key, long from, long until, long fence) {}

  /** Whether a put with this timestamp could be hidden. */
  public boolean refuses(Key key, long period, long timestamp) {
    // The list is in the order of its fences, so a put at the present time needs no search.
    return !list.isEmpty()
        && timestamp <= list.get(list.size() - 1).fence()
        && timestamp <= fenceOf(key, period);
  }

  /** The timestamp up to which puts are refused, or else {@link BucketRange#NO_FENCE}. */
  public long fenceOf(Key key, long period) {
    long fence = BucketRange.NO_FENCE;
    long hash = list.isEmpty() ? 0 : key.shortHash();
    for (RemovedRule rule : list) {
      if (rule.key().orElse(hash) == hash && rule.from() <= period && period < rule.until()) {
        fence = rule.fence();
      }
    }
    return fence;
  }

  /** Adds the rules that a resize has removed because no row lay under them. */
  RemovedRules after(ResizeState resize, BucketMap before) {
    List<RemovedRule> more = new ArrayList<>(list);
    for (Key key : resize.returningKeys(before)) {
      for (Timeline.PeriodRange periods : before.ownPeriods(key)) {
        long until = periods.last() == Long.MAX_VALUE ? Long.MAX_VALUE : periods.last() + 1;
        more.add(
            new RemovedRule(
                OptionalLong.of(key.shortHash()), periods.first(), until, resize.fence()));
      }
    }
    return sorted(more);
  }

  /**
   * Replaces all that concerns closed periods by one fence for every key. It matters only if a
   * longer retention opens those periods again.
   */
  RemovedRules closingBefore(long period, long fence) {
    List<RemovedRule> fewer = new ArrayList<>();
    long until = period;
    long latest = fence;
    for (RemovedRule rule : list) {
      if (rule.key().isEmpty() || rule.until() <= period) {
        until = Math.max(until, rule.until());
        latest = Math.max(latest, rule.fence());
      } else {
        fewer.add(rule);
      }
    }
    fewer.add(new RemovedRule(OptionalLong.empty(), RangesByPeriod.ALWAYS, until, latest));
    return sorted(fewer);
  }

  private static RemovedRules sorted(List<RemovedRule> rules) {
    return new RemovedRules(
        rules.stream().sorted(Comparator.comparingLong(RemovedRule::fence)).toList());
  }
}
