package io.saltpan.internal.period;

import io.saltpan.Periods;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;

/** Converts between times and period numbers, counted from an origin on a zone's wall clock. */
public final class PeriodGrid {
  private static final long MONTHS = 0;

  private final ZoneId zone;
  private final long widthMillis;
  private final LocalDateTime origin;
  private final long originMillis;

  public PeriodGrid(Periods periods) {
    zone = periods.zone();
    widthMillis = periods.width().map(Duration::toMillis).orElse(MONTHS);
    origin =
        periods
            .origin()
            .map(start -> LocalDateTime.ofInstant(start.truncatedTo(ChronoUnit.MILLIS), zone))
            .orElse(LocalDate.EPOCH.atStartOfDay());
    originMillis = origin.toInstant(ZoneOffset.UTC).toEpochMilli();
  }

  public long periodAt(long millis) {
    Instant time = Instant.ofEpochMilli(millis);
    if (widthMillis == MONTHS) {
      return YearMonth.from(origin).until(YearMonth.from(time.atZone(zone)), ChronoUnit.MONTHS);
    }
    long wallClock = millis + 1000L * zone.getRules().getOffset(time).getTotalSeconds();
    return Math.floorDiv(wallClock - originMillis, widthMillis);
  }

  ZonedDateTime start(long period) {
    LocalDateTime start =
        widthMillis == MONTHS
            ? YearMonth.from(origin).plusMonths(period).atDay(1).atStartOfDay()
            : origin.plus(period * widthMillis, ChronoUnit.MILLIS);
    ZoneOffsetTransition change = zone.getRules().getTransition(start);
    return change != null && change.isGap() ? change.getInstant().atZone(zone) : start.atZone(zone);
  }

  /** False for a period that the clocks skip when they go forward. */
  boolean exists(long period) {
    return zone.getRules().isFixedOffset()
        || periodAt(start(period).toInstant().toEpochMilli()) == period;
  }

  /** Whether, between two times, the clocks never go back into an earlier period. */
  boolean runsForward(Instant from, Instant to) {
    ZoneOffsetTransition change = zone.getRules().nextTransition(from);
    while (change != null && change.getInstant().isBefore(to)) {
      long at = change.getInstant().toEpochMilli();
      if (periodAt(at) < periodAt(at - 1)) {
        return false;
      }
      change = zone.getRules().nextTransition(change.getInstant());
    }
    return true;
  }

  /** The coarsest ISO 8601 pattern that can show where each period starts. */
  String isoPattern() {
    if (widthMillis == MONTHS) {
      return "uuuu-MM";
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
