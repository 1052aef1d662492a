package io.saltpan.internal.period;

import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalField;
import java.time.temporal.TemporalQuery;
import java.time.temporal.WeekFields;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/**
 * Gives the period column's value by formatting the period's start with a pattern. Unlike a user's
 * own function, the pattern can be stored with the table's definition.
 */
public final class PatternLabel implements Function<ZonedDateTime, String> {
  private static final WeekFields US = WeekFields.of(Locale.US);
  private static final Map<TemporalField, TemporalField> ISO_FIELDS =
      Map.of(
          US.weekBasedYear(), WeekFields.ISO.weekBasedYear(),
          US.weekOfWeekBasedYear(), WeekFields.ISO.weekOfWeekBasedYear(),
          US.weekOfMonth(), WeekFields.ISO.weekOfMonth(),
          US.dayOfWeek(), WeekFields.ISO.dayOfWeek());

  /**
   * A time that answers a formatter's questions about US weeks with ISO weeks. Another locale would
   * also change the names of months, and its weeks depend on the JVM's locale data.
   */
  private record InIsoWeeks(ZonedDateTime time) implements TemporalAccessor {
    @Override
    public boolean isSupported(TemporalField field) {
      return time.isSupported(field);
    }

    @Override
    public long getLong(TemporalField field) {
      return time.getLong(ISO_FIELDS.getOrDefault(field, field));
    }

    @Override
    public <R> R query(TemporalQuery<R> query) {
      return time.query(query);
    }
  }

  private final String pattern;
  private final boolean isoWeeks;
  private final DateTimeFormatter formatter;

  public PatternLabel(String pattern, boolean isoWeeks) {
    this.pattern = pattern;
    this.isoWeeks = isoWeeks;
    this.formatter = DateTimeFormatter.ofPattern(pattern, Locale.US);
  }

  public String pattern() {
    return pattern;
  }

  boolean hasYearOfEra() {
    return hasLetter("y");
  }

  private boolean hasLetter(String letter) {
    return pattern.replaceAll("'[^']*'", "").contains(letter);
  }

  boolean numbersUsWeeks() {
    return !isoWeeks && hasLetter("w");
  }

  @Override
  public String apply(ZonedDateTime time) {
    return formatter.format(isoWeeks ? new InIsoWeeks(time) : time);
  }
}
