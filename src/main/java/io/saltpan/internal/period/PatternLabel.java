package io.saltpan.internal.period;

import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.function.Function;

/** Formats a period's start with a pattern. Unlike any other function, it can be stored. */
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
