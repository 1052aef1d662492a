package io.saltpan.internal.period;

import io.saltpan.internal.period.Timeline.PeriodRange;
import java.nio.ByteBuffer;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Finds two periods with the same label, such as those a century apart under a two-digit year. They
 * would share partitions, and a read of both would return their rows twice.
 *
 * <p>A range may have millions of periods, so it is sampled. A label repeats because it leaves out
 * a field of the time, or runs two together. So the sample steps by each field in turn, keeping the
 * finer ones equal.
 *
 * <p>One wide sample is taken at the start. It shows most labels never to repeat, and the others to
 * repeat only after some distance. Only a range that comes near that distance is sampled itself.
 */
final class RepeatFinder {
  private static final int NEIGHBOURS = 800;
  private static final int DAYS = 12 * 366;
  private static final int YEARS = 130;
  private static final int MINUTES_OR_HOURS = 61;

  private final PeriodGrid grid;
  private final PeriodLabels labels;

  /** How many periods apart the closest two with one label are, in the wide sample. */
  private final long distance;

  /** The last range whose own sample had no repeat. */
  private volatile @Nullable PeriodRange cleared;

  RepeatFinder(PeriodGrid grid, PeriodLabels labels, long current) {
    this.grid = grid;
    this.labels = labels;
    ZonedDateTime today = grid.start(current);
    PeriodRange wide =
        new PeriodRange(
            grid.periodAt(today.minusYears(YEARS)),
            Math.max(current + 2, grid.periodAt(today.plusYears(10))));
    this.distance =
        labels.mayRepeat()
            ? closest(wide).map(RepeatFinder::length).orElse(Long.MAX_VALUE)
            : Long.MAX_VALUE;
  }

  boolean foundAny() {
    return distance != Long.MAX_VALUE;
  }

  /** Two periods of a range that have the same label. */
  Optional<PeriodRange> within(PeriodRange range) {
    // Half, because months and years vary in length.
    if (length(range) < distance / 2 || length(range) < 1) {
      return Optional.empty();
    }
    PeriodRange known = cleared;
    if (known != null && known.first() <= range.first() && range.last() <= known.last()) {
      return Optional.empty();
    }
    Optional<PeriodRange> pair = closest(range);
    if (pair.isEmpty()) {
      cleared = range;
    }
    return pair;
  }

  private static long length(PeriodRange range) {
    return range.last() - range.first();
  }

  private Optional<PeriodRange> closest(PeriodRange range) {
    Map<ByteBuffer, Long> latest = new HashMap<>();
    List<PeriodRange> pairs = new ArrayList<>();
    for (long period : sample(range)) {
      Optional<ByteBuffer> label = grid.exists(period) ? labels.find(period) : Optional.empty();
      Long earlier = label.isEmpty() ? null : latest.put(label.get(), period);
      if (earlier != null) {
        pairs.add(new PeriodRange(earlier, period));
      }
    }
    return pairs.stream().min(Comparator.comparingLong(RepeatFinder::length));
  }

  private NavigableSet<Long> sample(PeriodRange range) {
    NavigableSet<Long> periods = new TreeSet<>();
    for (long i = 0; i <= Math.min(NEIGHBOURS, length(range)); i++) {
      periods.add(range.first() + i);
      periods.add(range.last() - i);
    }
    addSteps(periods, range, ChronoUnit.MINUTES, MINUTES_OR_HOURS);
    addSteps(periods, range, ChronoUnit.HOURS, MINUTES_OR_HOURS);
    addSteps(periods, range, ChronoUnit.DAYS, DAYS);
    addSteps(periods, range, ChronoUnit.YEARS, 2 * YEARS);
    return periods;
  }

  /** Adds the periods that are whole units before the last. */
  private void addSteps(NavigableSet<Long> periods, PeriodRange range, ChronoUnit unit, int steps) {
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
