package io.saltpan.internal.period;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.Periods;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Computes each period's label, the value of the period column: see docs/formats.md. */
public final class PeriodLabels {
  private static final int SAMPLED_PERIODS = 800;
  private static final int SAMPLED_YEARS = 10;
  private static final int SAMPLED_PAST_YEARS = 100;

  private record Label(long period, ByteBuffer bytes) {}

  private final TableName table;
  private final Column column;
  private final Codecs codecs;
  private final PeriodGrid grid;
  private final DateTimeFormatter iso;
  private final @Nullable Function<ZonedDateTime, ?> custom;

  /** Nearly every write is to the same period as the one before it. */
  private volatile @Nullable Label latest;

  public PeriodLabels(
      TableName table, Column column, Codecs codecs, PeriodGrid grid, Periods periods) {
    this.table = table;
    this.column = column;
    this.codecs = codecs;
    this.grid = grid;
    this.iso = DateTimeFormatter.ofPattern(grid.isoPattern(), Locale.ROOT);
    this.custom = periods.label().orElse(null);
  }

  public ByteBuffer of(long period) {
    Label label = latest;
    if (label == null || label.period() != period) {
      label = new Label(period, encode(valueAt(period, grid.start(period))));
      latest = label;
    }
    return label.bytes();
  }

  private @Nullable Object valueAt(long period, ZonedDateTime time) {
    DataType type = column.type();
    if (custom != null) {
      return custom.apply(time);
    } else if (IntegerValues.isInteger(type)) {
      return period;
    } else if (type.equals(DataTypes.TEXT) || type.equals(DataTypes.ASCII)) {
      return iso.format(time);
    } else if (type.equals(DataTypes.DATE)) {
      return time.toLocalDate();
    } else if (type.equals(DataTypes.TIMESTAMP)) {
      return time.toInstant();
    }
    throw table.refuse(
        "the period column %s is of type %s. Use text, date, timestamp or an integer type, or give its values with Periods.labelled."
            .formatted(column, column.declared()));
  }

  private ByteBuffer encode(@Nullable Object value) {
    if (!IntegerValues.isInteger(column.type())) {
      return codecs.encodeKeyPart(column, value);
    }
    long number;
    try {
      number = new BigDecimal(String.valueOf(value)).longValueExact();
    } catch (NumberFormatException | ArithmeticException e) {
      throw refuseLabels("are not whole numbers. Use a pattern of digits, such as yyyyMMdd");
    }
    if (!IntegerValues.fits(column.type(), number)) {
      throw refuseLabels("do not fit. Use a wider type, or wider periods");
    }
    return IntegerValues.encode(column.type(), number);
  }

  /**
   * Checks the labels of future periods. A label that two share would return their rows twice, and
   * one that changes within a period would hide the rows that other clients wrote with it.
   */
  void check(Instant now) {
    ZonedDateTime today = now.atZone(ZoneOffset.UTC);
    Set<Long> periods = new TreeSet<>();
    for (int years = 0; years <= SAMPLED_YEARS; years++) {
      periods.add(grid.periodAt(today.plusYears(years).toInstant().toEpochMilli()));
    }
    long first = grid.periodAt(now.toEpochMilli());
    long last = grid.periodAt(today.plusYears(SAMPLED_YEARS).toInstant().toEpochMilli());
    for (long period = first; period < Math.min(first + SAMPLED_PERIODS, last); period++) {
      periods.add(period);
    }
    periods.removeIf(period -> !grid.exists(period));

    Set<ByteBuffer> seen = new HashSet<>();
    for (long period : periods) {
      if (!seen.add(of(period))) {
        throw refuseLabels("repeat. Give each period a value of its own, or use wider periods");
      }
      ZonedDateTime end = grid.start(period + 1).minus(1, ChronoUnit.MILLIS);
      if (custom != null && !of(period).equals(encode(valueAt(period, end)))) {
        throw refuseLabels("change within a period. Make the format and the width agree");
      }
    }
  }

  /**
   * Checks that no past period has today's label, as one with a two-digit year would. A read that
   * went back so far would return today's rows again.
   */
  void checkSince(Instant from, Instant now) {
    long current = grid.periodAt(now.toEpochMilli());
    ByteBuffer label = of(current);
    for (int years = 1; custom != null && years <= SAMPLED_PAST_YEARS; years++) {
      Instant then = now.atZone(ZoneOffset.UTC).minusYears(years).toInstant();
      long period = grid.periodAt(then.toEpochMilli());
      if (!then.isBefore(from) && period != current && hasLabel(period, label)) {
        throw refuseLabels("repeat after " + years + " years. Declare a later earliest(…)");
      }
    }
  }

  private boolean hasLabel(long period, ByteBuffer label) {
    try {
      return of(period).equals(label);
    } catch (RuntimeException e) {
      // The column or the function need not reach that far back.
      return false;
    }
  }

  private IllegalArgumentException refuseLabels(String problem) {
    return table.refuse(
        "the values for the period column %s (%s) %s."
            .formatted(column, column.declared(), problem));
  }
}
