package io.saltpan.cli;

import io.saltpan.internal.layout.LayoutSettings;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How long the phases of a job are expected to take, from which its progress is estimated. */
final class Schedule {
  /** What a copy is assumed to reach, where no lower limit is set. */
  private static final int USUAL_ROWS_PER_SECOND = 20_000;

  private final Map<String, Duration> phases = new LinkedHashMap<>();
  private String phase = "";
  private long phaseBegan;

  static Duration toCopy(long rows, int rowsPerSecond) {
    return Duration.ofMillis(
        1000 * rows / Math.max(1, Math.min(rowsPerSecond, USUAL_ROWS_PER_SECOND)));
  }

  static Schedule of(String phase, Duration time) {
    Schedule schedule = new Schedule();
    schedule.phases.put(phase, time);
    return schedule;
  }

  /** That of a resize, with {@code copy} null if it copies nothing: see docs/resizing.md. */
  static Schedule ofResize(LayoutSettings settings, @Nullable Duration copy) {
    Duration lease = settings.outlastingLease();
    Schedule schedule =
        of(
            "announced",
            copy == null
                ? lease
                : lease.plus(lease.dividedBy(4)).plus(settings.skew().multipliedBy(2)));
    if (copy != null) {
      schedule.phases.put("copying", lease.plus(copy));
    }
    schedule.phases.put("switched", lease);
    schedule.phases.put("retiring", lease);
    return schedule;
  }

  /**
   * The time from the start of a phase to the end, or all of it for a phase that it does not have.
   */
  Duration from(String first) {
    return phases.entrySet().stream()
        .dropWhile(entry -> phases.containsKey(first) && !entry.getKey().equals(first))
        .map(Map.Entry::getValue)
        .reduce(Duration.ZERO, Duration::plus);
  }

  Duration total() {
    return from("");
  }

  /** How much is done, given the phase that is reported now. It stays below 1 until the end. */
  double fractionIn(String current) {
    if (!current.equals(phase)) {
      phase = current;
      phaseBegan = System.nanoTime();
    }
    long spent =
        Math.min(
            System.nanoTime() - phaseBegan, phases.getOrDefault(current, Duration.ZERO).toNanos());
    double done = (double) total().minus(from(current)).toNanos() + spent;
    return current.equals("done") ? 1 : Math.min(0.99, done / Math.max(1, total().toNanos()));
  }
}
