package io.saltpan.internal.period;

import io.saltpan.internal.period.Timeline.PeriodRange;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * Picks some thousands of periods on which to try labels, since a range may have millions. A label
 * goes wrong by how it shows one field of the time, so the sample steps by each field in turn and
 * keeps the finer ones equal.
 */
final class SampledPeriods {
  private static final int NEIGHBOURS = 800;
  private static final int MINUTES_OR_HOURS = 61;
  private static final int DAYS = 12 * 366;
  private static final int YEARS = 260;

  private SampledPeriods() {}

  static NavigableSet<Long> of(PeriodGrid grid, PeriodRange range) {
    NavigableSet<Long> periods = new TreeSet<>();
    for (long i = 0; i <= Math.min(NEIGHBOURS, range.last() - range.first()); i++) {
      periods.add(range.first() + i);
      periods.add(range.last() - i);
    }
    addSteps(periods, grid, range, ChronoUnit.MINUTES, MINUTES_OR_HOURS);
    addSteps(periods, grid, range, ChronoUnit.HOURS, MINUTES_OR_HOURS);
    addSteps(periods, grid, range, ChronoUnit.DAYS, DAYS);
    addSteps(periods, grid, range, ChronoUnit.YEARS, YEARS);
    periods.removeIf(period -> !grid.exists(period));
    return periods;
  }

  /** Adds the periods that are whole units before the last. */
  private static void addSteps(
      NavigableSet<Long> periods, PeriodGrid grid, PeriodRange range, ChronoUnit unit, int steps) {
    ZonedDateTime last = grid.start(range.last());
    for (int step = 1; step <= steps; step++) {
      long period = grid.periodAt(last.minus(step, unit));
      if (period < range.first()) {
        return;
      }
      periods.add(Math.min(period, range.last()));
    }
  }
}
