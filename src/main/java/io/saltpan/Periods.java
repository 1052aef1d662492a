package io.saltpan;

import io.saltpan.internal.period.PatternLabel;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How time is cut into periods, and what the period column holds for each.
 *
 * <pre>{@code
 * Periods.months().in(ZoneId.of("Europe/Paris")).formatted("yyyyMM")
 * Periods.every(Duration.ofDays(10)).from(epoch).timedBy(Long.class, id -> epoch.plusMillis(id >> 22))
 * }</pre>
 *
 * <p>Unless told otherwise, a {@code text} column holds the period's start in ISO 8601, as coarse
 * as the periods allow ({@code 2026-12}, {@code 2026-12-30}, {@code 2026-12-30T14}); a {@code date}
 * or {@code timestamp} column holds its start; and an integer column counts periods from the
 * origin.
 */
public final class Periods {
  private static final Duration MAX_WIDTH = Duration.ofDays(36_500);

  private final Optional<Duration> width;
  private final ZoneId zone;
  private final Optional<Instant> origin;
  private final Optional<Function<ZonedDateTime, ?>> label;
  private final Optional<RowTime<?>> time;

  private Periods(
      Optional<Duration> width,
      ZoneId zone,
      Optional<Instant> origin,
      Optional<Function<ZonedDateTime, ?>> label,
      Optional<RowTime<?>> time) {
    if (width
        .filter(w -> w.getSeconds() < 1 || w.getNano() != 0 || w.compareTo(MAX_WIDTH) > 0)
        .isPresent()) {
      throw new IllegalArgumentException(
          "a period must be a whole number of seconds, from one second to 100 years");
    }
    this.width = width;
    this.zone = zone;
    this.origin = origin;
    this.label = label;
    this.time = time;
  }

  /** Periods of a fixed width. */
  public static Periods every(Duration width) {
    return inUtc(Optional.of(given("width", width)));
  }

  /** Calendar months. */
  public static Periods months() {
    return inUtc(Optional.empty());
  }

  /** Follows the wall clock of a time zone. */
  public Periods in(ZoneId timeZone) {
    return new Periods(width, given("time zone", timeZone), origin, label, time);
  }

  /** Starts period zero at this time: for weeks that begin on Monday, or an epoch of one's own. */
  public Periods from(Instant start) {
    return new Periods(width, zone, Optional.of(given("origin", start)), label, time);
  }

  /** Stores each period in a {@link DateTimeFormatter} pattern, as text or as an integer. */
  public Periods formatted(String pattern) {
    return labelled(new PatternLabel(given("pattern", pattern)));
  }

  /** Stores the function's value, which must be the same throughout a period and unique to it. */
  public Periods labelled(Function<ZonedDateTime, ?> function) {
    return new Periods(width, zone, origin, Optional.of(given("function", function)), time);
  }

  /** Derives a row's time from its first clustering column, such as a Snowflake id. */
  public <V> Periods timedBy(Class<V> type, Function<V, Instant> function) {
    RowTime<V> rowTime = new RowTime<>(given("type", type), given("function", function));
    return new Periods(width, zone, origin, label, Optional.of(rowTime));
  }

  /** Each period's length on the zone's wall clock, or empty for calendar months. */
  public Optional<Duration> width() {
    return width;
  }

  /** The time zone, UTC by default. */
  public ZoneId zone() {
    return zone;
  }

  /** When period zero starts. By default, it starts as 1970 begins in the zone. */
  public Optional<Instant> origin() {
    return origin;
  }

  /** The function that gives the period column's value for a time in the period. */
  public Optional<Function<ZonedDateTime, ?>> label() {
    return label;
  }

  /** The function that gives the time of a row whose first clustering column is not a time. */
  public Optional<RowTime<?>> time() {
    return time;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Periods that
            && width.equals(that.width)
            && zone.equals(that.zone)
            && origin.equals(that.origin)
            && label.equals(that.label)
            && time.equals(that.time));
  }

  @Override
  public int hashCode() {
    return Objects.hash(width, zone, origin, label, time);
  }

  @Override
  public String toString() {
    return "Periods[width=%s, zone=%s, origin=%s, label=%s, time=%s]"
        .formatted(width, zone, origin, label, time);
  }

  /**
   * The time that a value of the first clustering column stands for.
   *
   * @param <V> the column's Java type
   * @param type the column's Java type
   * @param function must never give an earlier time for a greater value
   */
  public record RowTime<V>(Class<V> type, Function<V, Instant> function) {}

  private static Periods inUtc(Optional<Duration> width) {
    return new Periods(width, ZoneOffset.UTC, Optional.empty(), Optional.empty(), Optional.empty());
  }

  private static <V> V given(String name, V value) {
    if (value == null) {
      throw new IllegalArgumentException("the periods' " + name + " is null");
    }
    return value;
  }
}
