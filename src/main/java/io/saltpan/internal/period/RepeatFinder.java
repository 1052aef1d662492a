package io.saltpan.internal.period;

import io.saltpan.internal.period.Timeline.PeriodRange;
import java.nio.ByteBuffer;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds two periods with the same label, such as those a century apart under a two-digit year. They
 * would share partitions, and a read of both would return their rows twice.
 *
 * <p>One wide {@linkplain SampledPeriods sample} is taken at the start. It shows most labels never
 * to repeat, and the others to repeat only after some distance. Only a range that comes near that
 * distance is sampled itself.
 */
final class RepeatFinder {
  private static final int YEARS = 130;

  private final PeriodGrid grid;
  private final PeriodLabels labels;

  /** How many periods apart the closest two with one label are, in the wide sample. */
  private final long distance;

  /** The last range whose own sample had no repeat. */
  private volatile @Nullable PeriodRange cleared;

  /** The last result of {@link #longestUpTo}. */
  private volatile @Nullable PeriodRange longest;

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

  /** The longest range without a repeat that ends at a period. It may be open. */
  PeriodRange longestUpTo(long last) {
    PeriodRange known = longest;
    if (known == null || known.last() != last) {
      long from = grid.periodAt(grid.start(last).minusYears(YEARS));
      long first =
          pairsIn(new PeriodRange(from, last)).stream()
              .mapToLong(pair -> pair.first() + 1)
              .max()
              .orElse(PeriodRange.OPEN);
      known = new PeriodRange(first, last);
      longest = known;
    }
    return known;
  }

  private static long length(PeriodRange range) {
    return range.last() - range.first();
  }

  private Optional<PeriodRange> closest(PeriodRange range) {
    return pairsIn(range).stream().min(Comparator.comparingLong(RepeatFinder::length));
  }

  private List<PeriodRange> pairsIn(PeriodRange range) {
    Map<ByteBuffer, Long> latest = new HashMap<>();
    List<PeriodRange> pairs = new ArrayList<>();
    for (long period : SampledPeriods.of(grid, range)) {
      Optional<ByteBuffer> label = labels.find(period);
      Long earlier = label.isEmpty() ? null : latest.put(label.get(), period);
      if (earlier != null) {
        pairs.add(new PeriodRange(earlier, period));
      }
    }
    return pairs;
  }
}
