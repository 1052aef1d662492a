package io.saltpan.internal.layout;

import io.saltpan.internal.period.Timeline;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;

/**
 * A change of bucket counts that someone asks for, and the ranges that it leads to.
 *
 * @param copies false for a change from a period in which no row can be yet
 * @param emptyKeys those of the keys in {@code counts} that are to have the usual count, and under
 *     whose rule no row lies. They lose the rule, unless their range overlaps the usual one, or the
 *     usual count has changed since.
 */
public record ResizeRequest(
    BucketCounts counts, Requester requester, boolean copies, Set<Key> emptyKeys) {
  /** Who asks, which decides what becomes of automatic counts. */
  public enum Requester {
    /** A call of {@code resize}. It overrides them. */
    HAND,
    /** A call of {@code resizeAsConfigured}. It keeps those above the count that it asks for. */
    CONFIGURATION,
    AUTOMATIC
  }

  public ResizeRequest from(long period) {
    return new ResizeRequest(
        new BucketCounts(counts.keys(), counts.others(), period), requester, copies, emptyKeys);
  }

  /** Whether some ranges of a layout, its present ones or those after a resize, need no change. */
  public boolean isMetBy(BucketMap ranges, Layout layout) {
    return ranges.equals(applyTo(ranges, layout, count -> new BucketRange(0, count, -1)));
  }

  /** The same counts, with every key keeping its rule. */
  public ResizeRequest keepingRules() {
    return new ResizeRequest(counts, requester, copies, Set.of());
  }

  /**
   * The layout with this change proposed. Fresh ranges follow all that were ever used.
   *
   * @param now in microseconds
   */
  public Layout proposeIn(Layout layout, long fence, long now) {
    long ownFence = copies ? fence : BucketRange.NOTHING_COPIED;
    Map<Integer, BucketRange> fresh = new HashMap<>();
    long[] next = {layout.nextBucket()};
    Function<Integer, BucketRange> allocate =
        count -> {
          next[0] += count;
          return new BucketRange((int) (next[0] - count), count, ownFence);
        };
    BucketMap base = layout.baseRanges();
    BucketMap target = applyTo(base, layout, count -> fresh.computeIfAbsent(count, allocate));
    long from =
        emptyKeys.stream()
            .flatMap(key -> base.ownPeriods(key).stream())
            .mapToLong(Timeline.PeriodRange::first)
            .reduce(counts.from(), Math::min);
    boolean automatic = requester == Requester.AUTOMATIC;
    ResizeState proposed =
        new ResizeState(
            ResizeState.Phase.PROPOSED,
            target,
            ownFence,
            (int) layout.nextBucket(),
            from,
            automatic);
    // A resize is known by the first number that it takes, so it takes one even if it needs none.
    return layout
        .withResize(proposed, Math.max(next[0], layout.nextBucket() + 1))
        .withAutomatic(
            automatic
                ? markingAutomatic(layout, now / 1000)
                : markingNamedKeys(layout.automatic()));
  }

  /** A key that only loses its rule stays what it was, in case the resize is undone. */
  private AutoResizeState markingAutomatic(Layout layout, long now) {
    List<Key> changed =
        counts.keys().keySet().stream().filter(key -> !emptyKeys.contains(key)).toList();
    return layout.automatic().withAutomatic(changed, now);
  }

  private AutoResizeState markingNamedKeys(AutoResizeState state) {
    return state.keeping(key -> !counts.keys().containsKey(key));
  }

  /**
   * Records whose counts are a person's, once a person's resize is done: those of the keys that it
   * named. If it changed all other keys too, those are left to {@code autoResize} again.
   */
  public Layout recordOwnersIn(Layout layout, long now) {
    AutoResizeState state = markingNamedKeys(layout.automatic());
    if (counts.others().isEmpty() || !state.watched()) {
      return layout.withAutomatic(state);
    }
    List<Key> others =
        layout.baseRanges().keys().keySet().stream()
            .filter(key -> !counts.keys().containsKey(key) && layout.isSetByHand(key))
            .toList();
    return layout.withAutomatic(state.withAutomatic(others, now / 1000));
  }

  private BucketMap applyTo(BucketMap map, Layout layout, IntFunction<BucketRange> fresh) {
    BiFunction<BucketRange, Integer, BucketRange> resized =
        (range, count) -> range.count() == count ? range : fresh.apply(count);
    OptionalInt others = counts.others();
    RangesByPeriod usual =
        others.isEmpty()
            ? map.usual()
            : map.usual().changed(counts.from(), range -> resized.apply(range, others.getAsInt()));
    Set<Key> changing = new HashSet<>(counts.keys().keySet());
    if (others.isPresent()) {
      changing.addAll(map.keys().keySet());
    }
    Map<Key, RangesByPeriod> keys = new HashMap<>(map.keys());
    for (Key key : changing) {
      int count = counts.of(key).orElseThrow();
      boolean keepsHigherCount =
          requester == Requester.CONFIGURATION
              && !counts.keys().containsKey(key)
              && layout.automatic().changedAt().containsKey(key);
      keys.put(
          key,
          map.of(key)
              .changedInEachPeriod(
                  counts.from(),
                  List.of(map.usual(), usual),
                  (period, range) -> {
                    if (keepsHigherCount
                        && range.count() > count
                        && range.count() != map.usual().at(period).count()) {
                      return range;
                    }
                    // No resize has deleted anything in periods that are still to come, so the key
                    // can use the usual range there. Its rule then ends with the earlier periods.
                    BucketRange shared = usual.at(period);
                    return !copies
                            && shared.count() == count
                            && !shared.overlaps(layout.baseRanges().at(key, period))
                        ? shared
                        : resized.apply(range, count);
                  }));
      IntSummaryStatistics usualCounts = usual.countsFrom(counts.from());
      if (emptyKeys.contains(key)
          && map.isApartFromUsual(key)
          && usualCounts.getMin() == count
          && usualCounts.getMax() == count) {
        keys.remove(key);
      }
    }
    return new BucketMap(usual, keys);
  }
}
