package io.saltpan.internal.period;

import io.saltpan.Periods;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Period;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.util.NavigableSet;
import java.util.TreeSet;

/** Converts between times and period numbers, counted from an origin on a zone's wall clock. */
public final class PeriodGrid {
  private final ZoneId zone;

  /** The months in a period, or zero if it has a width. */
  private final long months;

  private final long widthMillis;
  private final boolean isoWeeks;
  private final LocalDateTime origin;
  private final long originMillis;

  public PeriodGrid(Periods periods) {
    zone = periods.zone();
    months = periods.length() instanceof Period calendar ? calendar.toTotalMonths() : 0;
    isoWeeks = months == 0 && periods.width().isEmpty();
    widthMillis = periods.width().orElse(Duration.ofDays(isoWeeks ? 7 : 0)).toMillis();
    LocalDateTime given =
        periods
            .origin()
            .map(start -> LocalDateTime.ofInstant(start.truncatedTo(ChronoUnit.MILLIS), zone))
            .orElse(LocalDate.EPOCH.atStartOfDay());
    origin = isoWeeks ? given.toLocalDate().with(DayOfWeek.MONDAY).atStartOfDay() : given;
    originMillis = origin.toInstant(ZoneOffset.UTC).toEpochMilli();
  }

  public long periodAt(long millis) {
    Instant time = Instant.ofEpochMilli(millis);
    if (months > 0) {
      return Math.floorDiv(
          YearMonth.from(origin).until(YearMonth.from(time.atZone(zone)), ChronoUnit.MONTHS),
          months);
    }
    long wallClock = millis + 1000L * zone.getRules().getOffset(time).getTotalSeconds();
    return Math.floorDiv(wallClock - originMillis, widthMillis);
  }

  ZoneId zone() {
    return zone;
  }

  long periodAt(ZonedDateTime time) {
    return periodAt(time.toInstant().toEpochMilli());
  }

  public ZonedDateTime start(long period) {
    LocalDateTime start =
        months > 0
            ? YearMonth.from(origin).plusMonths(period * months).atDay(1).atStartOfDay()
            : origin.plus(period * widthMillis, ChronoUnit.MILLIS);
    ZoneOffsetTransition change = zone.getRules().getTransition(start);
    return change != null && change.isGap() ? change.getInstant().atZone(zone) : start.atZone(zone);
  }

  /** False for a period that the clocks skip when they go forward. */
  boolean exists(long period) {
    return zone.getRules().isFixedOffset() || periodAt(start(period)) == period;
  }

  /** The times, up to a last one, at which the clocks go back into an earlier period. */
  NavigableSet<Long> stepsBack(Instant until) {
    NavigableSet<Long> steps = new TreeSet<>();
    ZoneOffsetTransition change = zone.getRules().previousTransition(until);
    while (change != null) {
      long at = change.getInstant().toEpochMilli();
      if (periodAt(at) < periodAt(at - 1)) {
        steps.add(at);
      }
      change = zone.getRules().previousTransition(change.getInstant());
    }
    return steps;
  }

  /** Whether two periods can start on one day. */
  boolean isFinerThanDays() {
    return months == 0 && widthMillis < Duration.ofDays(1).toMillis();
  }

  /** Whether all periods start on the same day of the week. */
  boolean isWholeWeeks() {
    return months == 0 && widthMillis % Duration.ofDays(7).toMillis() == 0;
  }

  /** The coarsest ISO 8601 form that can show where each period starts. */
  PatternLabel isoLabel() {
    return new PatternLabel(isoPattern(), isoWeeks);
  }

  private String isoPattern() {
    if (months > 0) {
      return months % 12 == 0 && origin.getMonthValue() == 1 ? "uuuu" : "uuuu-MM";
    } else if (isoWeeks) {
      return "YYYY-'W'ww";
    } else if (startsOn(ChronoUnit.DAYS)) {
      return "uuuu-MM-dd";
    } else if (startsOn(ChronoUnit.HOURS)) {
      return "uuuu-MM-dd'T'HH";
    }
    return startsOn(ChronoUnit.MINUTES) ? "uuuu-MM-dd'T'HH:mm" : "uuuu-MM-dd'T'HH:mm:ss";
  }

  private boolean startsOn(ChronoUnit unit) {
    long millis = unit.getDuration().toMillis();
    return widthMillis % millis == 0 && originMillis % millis == 0;
  }
}
