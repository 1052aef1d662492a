package io.saltpan.internal.period;

import io.saltpan.internal.period.Timeline.PeriodRange;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.time.Instant;
import java.util.NavigableSet;
import java.util.Optional;

/**
 * Refuses the times for which a table's periods would give wrong results: where two periods have
 * one label, or where the clocks go back into an earlier period, which puts rows out of order.
 *
 * <p>A description may be right for some years only. So an open checks just the times that rows can
 * have, and each read and write checks its own, since the clock and the bounds move on.
 */
final class PeriodChecks {
  /** No zone has set its clocks back across midnight since then. */
  static final long MODERN_TIMES = Instant.parse("2012-01-01T00:00:00Z").toEpochMilli();

  private static final Duration CENTURY = Duration.ofDays(36_525);

  private final TableName table;
  private final PeriodGrid grid;
  private final PeriodLabels labels;
  private final PeriodRange reach;
  private final RepeatFinder repeats;
  private final NavigableSet<Long> stepsBack;

  PeriodChecks(TableName table, PeriodGrid grid, PeriodLabels labels, Instant now) {
    long current = grid.periodAt(now.toEpochMilli());
    labels.check(current);
    this.table = table;
    this.grid = grid;
    this.labels = labels;
    this.reach = labels.reach(current);
    this.repeats = new RepeatFinder(grid, labels, current);
    this.stepsBack = grid.stepsBack(now.plus(CENTURY));
    if (repeats.within(new PeriodRange(current, current + 2)).isPresent()) {
      throw labels.refuseLabels(
          "repeat from one period to the next. Use wider periods, or a type or format that tells them apart");
    }
  }

  /** The periods that the column can hold. */
  PeriodRange reach() {
    return reach;
  }

  boolean labelsRepeat() {
    return repeats.foundAny();
  }

  /** The periods between two times, as far as the column can hold them. */
  PeriodRange between(long from, long to) {
    return new PeriodRange(
        Math.max(reach.first(), grid.periodAt(from)), Math.min(reach.last(), grid.periodAt(to)));
  }

  /** The first period from which all have labels of their own, up to a time. */
  long firstDistinctUpTo(long time) {
    return labelsRepeat() ? repeats.longestUpTo(grid.periodAt(time)).first() : PeriodRange.OPEN;
  }

  void requireDistinct(PeriodRange range) {
    // The dates are left out, since one of them may be a row's.
    if (repeats.within(range).isPresent()) {
      throw labels.refuseLabels(
          "repeat within the times that are to be written or searched. Give each period a value of its own, or narrow those times: for a query with its bounds, and for the table with earliest, retention or maxAhead and then fitBounds()");
    }
  }

  void requireInOrder(long from, long to) {
    Long step = stepsBack.higher(from);
    if (step != null && step <= to) {
      throw refuseStep(step);
    }
  }

  /** Refuses a row that the column cannot hold, or that would follow rows of a later period. */
  void requirePlaceFor(long dated) {
    Long step = stepsBack.floor(dated);
    long period = grid.periodAt(dated);
    if (step != null && period < grid.periodAt(step - 1)) {
      throw refuseStep(step);
    }
    if (period < reach.first() || period > reach.last()) {
      throw labels.refuseLabels(
          "do not fit at the row's time. Correct the time, or use a wider type");
    }
  }

  private IllegalArgumentException refuseStep(long step) {
    return table.refuse(
        "when the clocks go back in %s at %s, an earlier period begins again. Use UTC or wider periods, or keep rows and queries to one side of that time."
            .formatted(grid.zone(), Instant.ofEpochMilli(step)));
  }

  /** What will go wrong by a later time, when rows will be dated from {@code oldestThen}. */
  Optional<String> problemBy(long later, long oldestThen, long now) {
    Long step = stepsBack.higher(now);
    if (step != null && step <= later) {
      return Optional.of(
          "at %s the clocks go back into an earlier period".formatted(Instant.ofEpochMilli(step)));
    }
    if (reach.last() < grid.periodAt(later)) {
      return Optional.of(
          "from %s their values do not fit the column"
              .formatted(grid.start(reach.last() + 1).toInstant()));
    }
    if (labels.find(grid.periodAt(later)).isEmpty()) {
      return Optional.of("the column has no value for " + Instant.ofEpochMilli(later));
    }
    return repeats
        .within(between(oldestThen, later))
        .map(
            pair ->
                "those of %s and %s have the same value"
                    .formatted(
                        grid.start(pair.first()).toInstant(), grid.start(pair.last()).toInstant()));
  }
}
