package io.saltpan.internal.period;

import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.function.Function;

/**
 * Gives the period column's value by formatting the period's start with a pattern. Unlike a user's
 * own function, the pattern can be stored with the table's definition.
 */
public final class PatternLabel implements Function<ZonedDateTime, String> {
  private final String pattern;
  private final DateTimeFormatter formatter;

  public PatternLabel(String pattern) {
    this.pattern = pattern;
    this.formatter = DateTimeFormatter.ofPattern(pattern, Locale.US);
  }

  public String pattern() {
    return pattern;
  }

  @Override
  public String apply(ZonedDateTime time) {
    return formatter.format(time);
  }
}
