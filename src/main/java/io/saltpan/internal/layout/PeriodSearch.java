package io.saltpan.internal.layout;

import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.period.Timeline.PeriodRange;
import io.saltpan.internal.schema.TableName;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which periods a query searches, and when a write has to widen the {@link StoredBounds}.
 *
 * <p>A query searches all that the stored bounds cover, and also what this instance has declared or
 * sampled, since other clients may have written there. A bound that a caller gives is cut short
 * only where the stored bounds are known to cover every row.
 */
public final class PeriodSearch {
  /** Reads look this much further, since clocks differ and a TTL starts only on arrival. */
  private static final long MIN_SLACK = Duration.ofSeconds(5).toMillis();

  private static final int FEW_PERIODS = 4;

  /** This many also count as few if they make up no more than {@link #SHORT_TIME}. */
  private static final int FEW_SHORT_PERIODS = 128;

  private static final long SHORT_TIME = Duration.ofHours(2).toMillis();

  private final TableName table;
  private final Timeline timeline;
  private final Predicate<Layout> indexed;

  /** Covers the rows that were found outside the stored bounds when the table was opened. */
  private volatile RowBounds outliers = RowBounds.EMPTY;

  /** {@code indexed} says whether reads under a layout can use the period index. */
  public PeriodSearch(TableName table, Timeline timeline, Predicate<Layout> indexed) {
    this.indexed = indexed;
    this.table = table;
    this.timeline = timeline;
  }

  /** Also searches {@code found}. Unless that is empty, the stored bounds count as incomplete. */
  public void alsoSearch(RowBounds found) {
    outliers = found;
  }

  public boolean declaresLowerBound() {
    return timeline.earliestMillis() != RowBounds.ANY_AGE || timeline.retention().isPresent();
  }

  /**
   * The bounds of the rows that this instance writes.
   *
   * @param dated a row to cover, for an instance that has declared no lower bound
   */
  public RowBounds declared(long dated) {
    return declaredFrom(declaresLowerBound() ? timeline.earliestMillis() : somewhatBefore(dated));
  }

  private RowBounds declaredFrom(long from) {
    return timeline.retention().isPresent()
        ? RowBounds.expiring(from, timeline.retentionMillis(), timeline.maxAheadMillis())
        : RowBounds.kept(from, timeline.maxAheadMillis());
  }

  /**
   * A time a little before {@code dated}. The margin grows with age, so that loading rows backwards
   * in time seldom has to widen the bounds.
   */
  private long somewhatBefore(long dated) {
    long period = timeline.periodAt(dated);
    long margin = 1 + Math.max(0, timeline.currentPeriod() - period) / 8;
    return Math.min(dated, timeline.startMillis(period - margin));
  }

  /** Refuses a row from before the stored earliest time, unless this instance has its own. */
  public void refuseTooOld(List<ByteBuffer> row, long expiresAt, Layout layout) {
    StoredBounds stored = layout.bounds();
    if (stored.earliest() != RowBounds.ANY_AGE && timeline.earliestMillis() == RowBounds.ANY_AGE) {
      long dated = timeline.timeOf(row);
      if (dated < stored.earliest() && !stored.writable().reachBackTo(dated, expiresAt)) {
        throw timeline.tooOld(stored.earliest());
      }
    }
  }

  /** The widening that has to come before a row is written, or null if it needs none. */
  public @Nullable LayoutEdit wideningFor(List<ByteBuffer> row, long expiresAt, Layout layout) {
    if (!timeline.hasPeriods()) {
      return null;
    }
    StoredBounds stored = layout.bounds();
    long dated = timeline.timeOf(row);
    long now = timeline.now();
    if (timeline.labelsRepeat()) {
      timeline.requireDistinctLabels(dated, stored.searched().union(declared(dated)));
    }
    // The row was within maxAhead when it was admitted, though the clock may have gone back since.
    if (stored.writable().cover(Math.min(dated, now + timeline.maxAheadMillis()), expiresAt, now)) {
      return null;
    }
    if (timeline.earliestMillis() != RowBounds.ANY_AGE) {
      return new LayoutEdit.Widen(declared(dated));
    }
    refuseTooOld(row, expiresAt, layout);
    if (stored.writable().reachBackTo(dated, expiresAt)) {
      return new LayoutEdit.Widen(RowBounds.kept(RowBounds.NO_ROWS, timeline.maxAheadMillis()));
    }
    if (timeline.retention().isPresent()) {
      return new LayoutEdit.Widen(declaredFrom(stored.earliest()));
    }
    // Reads go back to the oldest row that could be alive anyway, so covering that costs nothing.
    long from = Math.min(somewhatBefore(dated), stored.writable().oldestAt(now));
    return new LayoutEdit.Widen(declaredFrom(Math.max(stored.earliest(), from)));
  }

  /**
   * The periods that may hold rows of a slice. Without the period index, it refuses a slice that
   * nothing bounds from below.
   */
  public PeriodRange periodsOf(Slice slice, Layout layout) {
    if (!timeline.hasPeriods() || !slice.fixed().isEmpty()) {
      long only = timeline.periodOf(slice.fixed());
      return new PeriodRange(only, only);
    }
    long from = oldest(layout);
    if (slice.lower() != null) {
      long given = timeline.timeOf(List.of(slice.lower().value()));
      from = knowsOldestRow(layout) ? Math.max(from, given) : given;
    } else if (!knowsOldestRow(layout) && indexed.test(layout)) {
      return timeline.periodsUpTo(latest(slice, layout), from);
    } else if (from == RowBounds.ANY_AGE) {
      throw table.refuse(
          "the query has no lower bound on %1$s, so it would search periods for ever. Add gte(\"%1$s\", …) or last(…), or %2$s."
              .formatted(timeline.timeColumn(), remedyForNoLowerBound(layout)));
    }
    return timeline.periodsBetween(from, latest(slice, layout));
  }

  private String remedyForNoLowerBound(Layout layout) {
    if (layout.index() != null) {
      return "run indexPeriods(): its period index is not complete";
    } else if (!declaresLowerBound()) {
      return "open the table with earliest(…) or retention(…), or run indexPeriods() once";
    }
    return layout.bounds().isUnbounded()
        ? "run fitBounds() once: some rows were written with no retention, and may be of any age"
        : "open the table once with these settings and a role that may write saltpan_layouts";
  }

  /** As {@link #periodsOf}, for a delete, which must not leave a row behind unnoticed. */
  public PeriodRange periodsToDelete(Slice slice, Layout layout) {
    PeriodRange periods = periodsOf(slice, layout);
    if (!lacksFirstPeriod(slice) || knowsOldestRow(layout)) {
      return periods;
    }
    if (!indexed.test(layout)) {
      throw table.refuse(
          "deleteAll could leave rows behind, since other clients or an earlier version of Saltpan may have written some before its bounds. Add gte(\"%s\", …), or run fitBounds() or indexPeriods() once."
              .formatted(timeline.timeColumn()));
    }
    // Unlike a read, a delete does no harm by visiting a partition twice.
    return new PeriodRange(PeriodRange.OPEN, periods.last());
  }

  /** As {@link #periodsOf}, but a slice with no first period gets the last two that have begun. */
  public PeriodRange periodsOrLastTwo(Slice slice, Layout layout) {
    if (!lacksFirstPeriod(slice) || oldest(layout) != RowBounds.ANY_AGE || indexed.test(layout)) {
      return periodsOf(slice, layout);
    }
    long to = latest(slice, layout);
    return new PeriodRange(
        timeline.periodAt(Math.min(to, timeline.now())) - 1, timeline.periodAt(to));
  }

  /**
   * Whether to ask the period index which of some periods were written. A few are searched
   * directly, or else all reads of a hot key would meet in its one partition of the index.
   */
  public boolean needsIndex(PeriodRange periods, Layout layout) {
    if (periods.isOpen()) {
      return true;
    }
    long count = periods.last() - periods.first() + 1;
    return count > FEW_PERIODS
        && indexed.test(layout)
        && (count > FEW_SHORT_PERIODS
            || timeline.startMillis(periods.last()) - timeline.startMillis(periods.first())
                > SHORT_TIME);
  }

  private boolean lacksFirstPeriod(Slice slice) {
    return timeline.hasPeriods() && slice.fixed().isEmpty() && slice.lower() == null;
  }

  /** Whether no row is in a period before {@link #firstPeriod}. */
  public boolean knowsOldestRow(Layout layout) {
    StoredBounds stored = layout.bounds();
    return stored.complete() && stored.reliedOn() && !stored.isUnbounded() && hasNoOutliers();
  }

  /** Whether no row is in a period after {@link #lastPeriod}. */
  public boolean knowsLatestRow(Layout layout) {
    return (layout.bounds().complete() || !layout.settings().adopted()) && hasNoOutliers();
  }

  private boolean hasNoOutliers() {
    return outliers.equals(RowBounds.EMPTY);
  }

  public long firstPeriod(Layout layout) {
    return timeline.periodAt(oldest(layout));
  }

  public long lastPeriod(Layout layout) {
    return timeline.periodAt(latest(Slice.ALL, layout));
  }

  /**
   * The last period in which any instance can have written within some time from now. It holds only
   * where {@link #knowsLatestRow} does, and in format 2.
   */
  public long lastWritablePeriod(Layout layout, Duration within) {
    return timeline.periodAt(
        timeline.now() + within.toMillis() + layout.bounds().searched().ahead() + slack(layout));
  }

  /** The period before which no row will be alive some time from now, if one is known. */
  public OptionalLong firstLivePeriod(Layout layout, Duration after) {
    return timeline.hasPeriods() && knowsOldestRow(layout)
        ? OptionalLong.of(
            timeline.periodAt(
                layout
                    .bounds()
                    .searched()
                    .oldestAt(timeline.now() + after.toMillis() - slack(layout))))
        : OptionalLong.empty();
  }

  /** The time at which a query with no lower bound starts, or {@link RowBounds#ANY_AGE}. */
  private long oldest(Layout layout) {
    StoredBounds stored = layout.bounds();
    long laggingNow = timeline.now() - slack(layout);
    if (stored.isUnbounded()) {
      // A retention says nothing of the rows that were written without one.
      return Math.min(timeline.earliestMillis(), outliers.oldestAt(laggingNow));
    }
    if (layout.format() == Layout.Format.FIRST && !stored.complete() && !declaresLowerBound()) {
      // Under format 1, another instance's earliest time may not be the least that was in use.
      return RowBounds.ANY_AGE;
    }
    RowBounds own = declaresLowerBound() ? declared(laggingNow) : RowBounds.EMPTY;
    return stored.reliedOn()
        ? Math.min(stored.searched().union(outliers).oldestAt(laggingNow), own.oldestAt(laggingNow))
        : RowBounds.ANY_AGE;
  }

  private long latest(Slice slice, Layout layout) {
    long ahead =
        Math.max(layout.bounds().searched().union(outliers).ahead(), timeline.maxAheadMillis());
    long horizon = timeline.now() + ahead + slack(layout);
    if (slice.upper() == null) {
      return horizon;
    }
    long given = timeline.latestBelow(slice.upper());
    return knowsLatestRow(layout) ? Math.min(horizon, given) : given;
  }

  private static long slack(Layout layout) {
    return Math.max(MIN_SLACK, layout.settings().skew().toMillis());
  }
}
