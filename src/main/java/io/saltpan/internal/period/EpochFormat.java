package io.saltpan.internal.period;

import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Times as whole numbers since 1970. As a function, it gives the time that a number stands for.
 * Unlike a user's own function, it can be stored with the table's definition.
 */
public enum EpochFormat implements Function<Long, Instant> {
  SECONDS("epoch-seconds", TimeUnit.SECONDS),
  MILLIS("epoch-millis", TimeUnit.MILLISECONDS);

  /** Gives the period column's value as the number for the period's start. */
  record StartNumber(EpochFormat format) implements Function<ZonedDateTime, Long> {
    @Override
    public Long apply(ZonedDateTime start) {
      return format == SECONDS ? start.toEpochSecond() : start.toInstant().toEpochMilli();
    }
  }

  private final String text;
  private final TimeUnit unit;

  EpochFormat(String text, TimeUnit unit) {
    this.text = text;
    this.unit = unit;
  }

  public static EpochFormat of(TimeUnit unit) {
    return Arrays.stream(values())
        .filter(format -> format.unit == unit)
        .findFirst()
        .orElseThrow(
            () -> new IllegalArgumentException("an epoch's unit must be SECONDS or MILLISECONDS"));
  }

  /**
   * The format with this {@link #text}. No such text is a valid pattern, so one setting holds
   * either.
   */
  public static Optional<EpochFormat> named(String text) {
    return Arrays.stream(values()).filter(format -> format.text.equals(text)).findFirst();
  }

  /** Its name in the configuration and in the stored definition. */
  public String text() {
    return text;
  }

  public TimeUnit unit() {
    return unit;
  }

  public Function<ZonedDateTime, Long> label() {
    return new StartNumber(this);
  }

  @Override
  public Instant apply(Long number) {
    return Instant.ofEpochMilli(unit.toMillis(number));
  }
}
