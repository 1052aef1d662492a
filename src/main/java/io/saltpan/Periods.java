package io.saltpan;

import io.saltpan.internal.period.EpochFormat;
import io.saltpan.internal.period.PatternLabel;
import java.time.Duration;
import java.time.Instant;
import java.time.Period;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAmount;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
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
 * as the periods allow ({@code 2026}, {@code 2026-12}, {@code 2026-W53}, {@code 2026-12-30T14}); a
 * {@code date} or {@code timestamp} column holds its start; and an integer column counts periods
 * from the origin.
 */
public final class Periods {
  private static final Duration MAX_WIDTH = Duration.ofDays(36_500);
  private static final int MAX_MONTHS = 1_200;
  private static final Period ISO_WEEK = Period.ofWeeks(1);

  private final TemporalAmount length;
  private final ZoneId zone;
  private final Optional<Instant> origin;
  private final Optional<Function<ZonedDateTime, ?>> label;
  private final Optional<RowTime<?>> time;

  private Periods(
      TemporalAmount length,
      ZoneId zone,
      Optional<Instant> origin,
      Optional<Function<ZonedDateTime, ?>> label,
      Optional<RowTime<?>> time) {
    this.length = length;
    this.zone = zone;
    this.origin = origin;
    this.label = label;
    this.time = time;
  }

  /** Periods of a fixed width. */
  public static Periods every(Duration width) {
    if (given("width", width).toSeconds() < 1
        || width.toNanosPart() != 0
        || width.compareTo(MAX_WIDTH) > 0) {
      throw new IllegalArgumentException(
          "a period must be a whole number of seconds, from one second to 100 years");
    }
    return inUtc(width);
  }

  /** Calendar months. */
  public static Periods months() {
    return months(1);
  }

  /**
   * Several calendar months each, counted from the origin's month: 3 for quarters, 12 for years.
   */
  public static Periods months(int count) {
    if (count < 1 || count > MAX_MONTHS) {
      throw new IllegalArgumentException("a period must have from 1 to 1,200 months");
    }
    return inUtc(Period.ofMonths(count));
  }

  /** The weeks of ISO 8601: they start on Monday, and a year's first has its first Thursday. */
  public static Periods isoWeeks() {
    return inUtc(ISO_WEEK);
  }

  /** Follows the wall clock of a time zone. */
  public Periods in(ZoneId timeZone) {
    return new Periods(length, given("time zone", timeZone), origin, label, time);
  }

  /**
   * Starts period zero at this time, as for an epoch of one's own. Calendar periods start with the
   * month or the ISO week that the time is in.
   */
  public Periods from(Instant start) {
    return new Periods(length, zone, Optional.of(given("origin", start)), label, time);
  }

  /**
   * Stores each period's start in a {@link DateTimeFormatter} pattern, as text or as an integer.
   * Letters such as {@code Y} and {@code w} count ISO weeks with {@link #isoWeeks}, and otherwise
   * US weeks, which start on Sunday.
   */
  public Periods formatted(String pattern) {
    return labelled(new PatternLabel(given("pattern", pattern), length.equals(ISO_WEEK)));
  }

  /**
   * Stores each period's start in {@code SECONDS} or {@code MILLISECONDS} since 1970 began in UTC.
   */
  public Periods asEpoch(TimeUnit unit) {
    return labelled(EpochFormat.of(given("unit", unit)).label());
  }

  /** Stores the function's value for each period's start, which must be unique to the period. */
  public Periods labelled(Function<ZonedDateTime, ?> function) {
    return new Periods(length, zone, origin, Optional.of(given("function", function)), time);
  }

  /** Derives a row's time from its first clustering column, such as a Snowflake id. */
  public <V> Periods timedBy(Class<V> type, Function<V, Instant> function) {
    RowTime<V> rowTime = new RowTime<>(given("type", type), given("function", function));
    return new Periods(length, zone, origin, label, Optional.of(rowTime));
  }

  /** Dates a row by an integer column of {@code SECONDS} or {@code MILLISECONDS} since 1970. */
  public Periods timedByEpoch(TimeUnit unit) {
    return timedBy(Long.class, EpochFormat.of(given("unit", unit)));
  }

  /** Each period's length on the zone's wall clock, or empty for months and ISO weeks. */
  public Optional<Duration> width() {
    return length instanceof Duration width ? Optional.of(width) : Optional.empty();
  }

  /** Each period's length: a {@link Duration}, or a {@link Period} of months or of one ISO week. */
  public TemporalAmount length() {
    return length;
  }

  /** The time zone, UTC by default. */
  public ZoneId zone() {
    return zone;
  }

  /** When period zero starts. By default, it starts as 1970 begins in the zone. */
  public Optional<Instant> origin() {
    return origin;
  }

  /** The function that gives the period column's value for the period's start. */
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
            && length.equals(that.length)
            && zone.equals(that.zone)
            && origin.equals(that.origin)
            && label.equals(that.label)
            && time.equals(that.time));
  }

  @Override
  public int hashCode() {
    return Objects.hash(length, zone, origin, label, time);
  }

  @Override
  public String toString() {
    return "Periods[length=%s, zone=%s, origin=%s, label=%s, time=%s]"
        .formatted(length, zone, origin, label, time);
  }

  /**
   * The time that a value of the first clustering column stands for.
   *
   * @param <V> the column's Java type
   * @param type the column's Java type
   * @param function must never give an earlier time for a greater value
   */
  public record RowTime<V>(Class<V> type, Function<V, Instant> function) {}

  private static Periods inUtc(TemporalAmount length) {
    return new Periods(
        length, ZoneOffset.UTC, Optional.empty(), Optional.empty(), Optional.empty());
  }

  private static <V> V given(String name, V value) {
    if (value == null) {
      throw new IllegalArgumentException("the periods' " + name + " is null");
    }
    return value;
  }
}
