package io.saltpan.internal.resize;

import io.saltpan.internal.job.CopyRefusedException;
import io.saltpan.internal.job.JobClient;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.PeriodSearch;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.layout.RemovedRules;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.read.FetchSize;
import io.saltpan.internal.read.KeyScan;
import io.saltpan.internal.read.RowSource;
import io.saltpan.internal.read.SearchStoppedException;
import io.saltpan.internal.read.SelectedColumns;
import io.saltpan.internal.request.ErrorKind;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the keys under whose own rule no row lies, by reading from all replicas. Blocks. */
public record EmptyKeys(JobClient client, Table table) {
  /** A key whose rule covers more empty partitions counts as one that may have rows. */
  private static final int MAX_EMPTY_PARTITIONS = 100_000;

  /**
   * Those of some keys whose rules can be removed, as far as the layout has room to record that.
   */
  public Set<Key> among(Collection<Key> keys, Layout layout) {
    Set<Key> empty = new HashSet<>();
    int room = RemovedRules.MAX - layout.removed().list().size();
    for (Key key : layout.format() == Layout.Format.CURRENT ? keys : List.<Key>of()) {
      int stretches = layout.baseRanges().ownPeriods(key).size();
      if (stretches > 0
          && stretches <= room
          && layout.baseRanges().isApartFromUsual(key)
          && isEmpty(key, layout)) {
        empty.add(key);
        room -= stretches;
      }
    }
    return empty;
  }

  /** Checks one key in each step, and refuses the resize at the first that has rows. */
  JobSteps requiring(List<Key> keys, Layout layout) {
    Queue<Key> unchecked = new ArrayDeque<>(keys);
    return () -> {
      if (!isEmpty(unchecked.element(), layout)) {
        throw new CopyRefusedException(
            table.name(),
            "a key was written while its rule was being removed. Run the resize again.");
      }
      unchecked.remove();
      return JobSteps.goOnIf(!unchecked.isEmpty());
    };
  }

  private boolean isEmpty(Key key, Layout layout) {
    return layout.baseRanges().ownPeriods(key).stream()
        .allMatch(periods -> isEmpty(key, periods, layout));
  }

  private boolean isEmpty(Key key, Timeline.PeriodRange own, Layout layout) {
    Timeline.PeriodRange periods =
        table.timeline().hasPeriods() ? withRows(own, layout) : new Timeline.PeriodRange(0, 0);
    if (periods == null) {
      return false;
    }
    if (periods.first() > periods.last()) {
      return true;
    }
    KeyScan scan =
        new KeyScan(
            SelectedColumns.ofKeys(table), List.of(key), Slice.ALL, unused -> periods, false, null);
    RowSource source = new RowSource(scan, MAX_EMPTY_PARTITIONS);
    try {
      return client.call(call -> source.pull(FetchSize.of(1), call)).isEmpty();
    } catch (RuntimeException e) {
      if (e instanceof SearchStoppedException || ErrorKind.isTombstoneLimit(e)) {
        return false;
      }
      throw e;
    }
  }

  /** Those of some periods that may have rows, or null if the bounds do not limit them. */
  private Timeline.@Nullable PeriodRange withRows(Timeline.PeriodRange periods, Layout layout) {
    PeriodSearch bounds = table.bounds();
    OptionalLong oldest = bounds.firstLivePeriod(layout, Duration.ZERO);
    long first = Math.max(periods.first(), oldest.orElse(RangesByPeriod.ALWAYS));
    return first == RangesByPeriod.ALWAYS || !bounds.knowsLatestRow(layout)
        ? null
        : new Timeline.PeriodRange(first, Math.min(periods.last(), bounds.lastPeriod(layout)));
  }
}
