package io.saltpan.cli;

import com.typesafe.config.ConfigValueFactory;
import io.saltpan.internal.config.ConfigSetting;
import io.saltpan.internal.table.TableDefinition;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;

/** Reads and prints times and durations. */
final class Times {
  static final String FORMS =
      "2026-01-31T09:00:00Z, or as 2026-01-31 for the start of that day in UTC";

  private Times() {}

  static Instant instant(String typed) {
    String text = typed.strip();
    return text.contains(":")
        ? OffsetDateTime.parse(text.replace(' ', 'T')).toInstant()
        : LocalDate.parse(text).atStartOfDay(ZoneOffset.UTC).toInstant();
  }

  static Instant instant(String option, String typed) {
    try {
      return instant(typed);
    } catch (DateTimeException e) {
      throw Failure.badInput(
          "%s: '%s' is not a time. Write it as %s.".formatted(option, typed, FORMS));
    }
  }

  static Duration duration(String option, String typed) {
    return new ConfigSetting(option, ConfigValueFactory.fromAnyRef(typed, "the command line"))
        .duration(Duration.ZERO, TableDefinition.MAX_DURATION);
  }

  /** A duration, to about the precision that an estimate has. */
  static String roughly(Duration time) {
    if (time.toSeconds() < 90) {
      return Math.max(1, time.toSeconds()) + " s";
    }
    return time.toMinutes() < 90
        ? Math.round(time.toSeconds() / 60.0) + " minutes"
        : Math.round(time.toMinutes() / 60.0) + " hours";
  }
}
