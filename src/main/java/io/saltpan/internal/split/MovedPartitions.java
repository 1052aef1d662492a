package io.saltpan.internal.split;

import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.PeriodSearch;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.scan.RingPosition;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.LongStream;

/** Finds the partitions of a {@link Split} whose rows a resize has taken to another range. */
final class MovedPartitions {

  /** Bounds the list, and the requests for those that turn out to be empty. */
  private static final int MAX_LISTED = 50_000;

  /** A partition under the split's ranges, which may be deleted by now. */
  record MovedPartition(Partition partition, RingPosition position, long period) {}

  private final Table table;
  private final Split split;

  /** The maps whose ranges still have all of their rows, if reads have ever used them. */
  private final List<BucketMap> intact = new ArrayList<>();

  private final boolean none;
  private final long firstPeriod;
  private final long lastPeriod;

  MovedPartitions(Table table, Layout layout, Split split) {
    this.table = table;
    this.split = split;
    ResizeState resize = layout.resize();
    if (resize == null || resize.phase() != ResizeState.Phase.RETIRING) {
      intact.add(layout.baseRanges());
    }
    if (resize != null && resize.phase() != ResizeState.Phase.CANCELLED) {
      // A split has a new range only if reads had switched to it, which this lease may not show
      // yet.
      intact.add(resize.target());
    }
    this.none = intact.contains(split.ranges());
    PeriodSearch bounds = table.bounds();
    if (none || !table.timeline().hasPeriods()) {
      this.firstPeriod = 0;
      this.lastPeriod = 0;
    } else {
      this.firstPeriod =
          bounds.knowsOldestRow(layout) ? bounds.firstPeriod(layout) : Long.MIN_VALUE;
      this.lastPeriod = bounds.knowsLatestRow(layout) ? bounds.lastPeriod(layout) : Long.MAX_VALUE;
    }
  }

  /** Whether the split's ranges have all of the table's rows. */
  boolean areNone() {
    return none;
  }

  boolean hasMoved(Key key, long period) {
    return !none && hasMoved(map -> map.of(key), period);
  }

  private boolean hasMoved(Function<BucketMap, RangesByPeriod> ranges, long period) {
    BucketRange own = ranges.apply(split.ranges()).at(period);
    return intact.stream().noneMatch(map -> ranges.apply(map).at(period).equals(own));
  }

  /**
   * Those within the split's tokens, in order. Empty if they cannot be listed: the layout does not
   * name their keys, they are too many, or two of their periods have one label.
   */
  Optional<List<MovedPartition>> list() {
    if (none) {
      return Optional.of(List.of());
    }
    if (!movedPeriods(BucketMap::usual).isEmpty()) {
      return Optional.empty();
    }
    Set<Key> keys = new HashSet<>(split.ranges().keys().keySet());
    intact.forEach(map -> keys.addAll(map.keys().keySet()));
    List<MovedPartition> moved = new ArrayList<>();
    double count = 0;
    for (Key key : keys) {
      for (Timeline.PeriodRange periods : movedPeriods(map -> map.of(key))) {
        BucketRange range = split.ranges().at(key, periods.first());
        // In floating point, since a stretch with an open end has more periods than a long holds.
        count += ((double) periods.last() - periods.first() + 1) * range.count();
        if (count > MAX_LISTED) {
          return Optional.empty();
        }
        LongStream.rangeClosed(periods.first(), periods.last())
            .filter(table.timeline()::exists)
            .forEach(period -> addOwn(key, period, range, moved));
      }
    }
    moved.sort(Comparator.comparing(MovedPartition::position));
    boolean distinct =
        moved.stream().map(MovedPartition::position).distinct().count() == moved.size();
    return distinct ? Optional.of(moved) : Optional.empty();
  }

  private void addOwn(Key key, long period, BucketRange range, List<MovedPartition> moved) {
    for (int bucket : range.all()) {
      Partition partition = new Partition(table.partition(key, period, bucket));
      RingPosition position = RingPosition.of(table.structure(), partition);
      if (split.tokens().contains(position.token())) {
        moved.add(new MovedPartition(partition, position, period));
      }
    }
  }

  /**
   * The stretches of periods that may have rows and have moved, each with one range of the split.
   */
  private List<Timeline.PeriodRange> movedPeriods(Function<BucketMap, RangesByPeriod> ranges) {
    NavigableSet<Long> starts = new TreeSet<>(ranges.apply(split.ranges()).ranges().keySet());
    intact.forEach(map -> starts.addAll(ranges.apply(map).ranges().keySet()));
    List<Timeline.PeriodRange> stretches = new ArrayList<>();
    for (long start : starts) {
      Long next = starts.higher(start);
      long first = Math.max(start, firstPeriod);
      long last = next == null ? lastPeriod : Math.min(next - 1, lastPeriod);
      if (first <= last && hasMoved(ranges, start)) {
        stretches.add(new Timeline.PeriodRange(first, last));
      }
    }
    return stretches;
  }
}
