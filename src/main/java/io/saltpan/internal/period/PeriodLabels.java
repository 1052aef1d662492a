package io.saltpan.internal.period;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.Periods;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.period.Timeline.PeriodRange;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZonedDateTime;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Computes each period's label, the value of the period column: see docs/formats.md. */
public final class PeriodLabels {
  private static final int COMPARED_YEARS = 12;
  private static final LocalDateTime YEAR_ONE = LocalDateTime.of(1, 1, 1, 0, 0);

  private record Label(long period, ByteBuffer bytes) {}

  private final TableName table;
  private final Column column;
  private final Codecs codecs;
  private final PeriodGrid grid;
  private final PatternLabel iso;
  private final @Nullable Function<ZonedDateTime, ?> custom;

  /** Nearly every write is to the same period as the one before it. */
  private volatile @Nullable Label latest;

  public PeriodLabels(
      TableName table, Column column, Codecs codecs, PeriodGrid grid, Periods periods) {
    this.table = table;
    this.column = column;
    this.codecs = codecs;
    this.grid = grid;
    this.iso = grid.isoLabel();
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
    boolean text = type.equals(DataTypes.TEXT) || type.equals(DataTypes.ASCII);
    if (custom instanceof EpochFormat.StartNumber number && text) {
      return number.apply(time).toString();
    } else if (custom != null) {
      return custom.apply(time);
    } else if (IntegerValues.isInteger(type)) {
      return period;
    } else if (text) {
      return iso.apply(time);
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
      return encodeByCodec(value);
    }
    long number;
    try {
      number = new BigDecimal(String.valueOf(value)).longValueExact();
    } catch (NumberFormatException | ArithmeticException e) {
      throw refuseLabels("are not whole numbers. Use a pattern of digits, such as yyyyMMdd");
    }
    if (!IntegerValues.fits(column.type(), number)) {
      throw refuseLabels("do not fit. Use a wider type, wider periods or a shorter format");
    }
    return IntegerValues.encode(column.type(), number);
  }

  private ByteBuffer encodeByCodec(@Nullable Object value) {
    try {
      return codecs.encodeKeyPart(column, value);
    } catch (IllegalArgumentException e) {
      boolean formatted =
          custom instanceof PatternLabel || custom instanceof EpochFormat.StartNumber;
      if (formatted
          && (column.type().equals(DataTypes.DATE) || column.type().equals(DataTypes.TIMESTAMP))) {
        throw refuseLabels(
            "need no format, since that type holds a period's start itself. Leave out period-format, formatted or asEpoch");
      }
      throw e;
    }
  }

  /** The label, unless the column or a user's function does not reach that period. */
  Optional<ByteBuffer> find(long period) {
    try {
      return Optional.of(of(period));
    } catch (RuntimeException e) {
      return Optional.empty();
    }
  }

  /** Refuses labels that cannot be right even for the current period. */
  void check(long current) {
    var unused = of(current);
    // Such numbers agree with those of ISO weeks in most years, so sampled rows may not show it.
    if (custom instanceof PatternLabel pattern
        && pattern.numbersUsWeeks()
        && grid.isWholeWeeks()
        && grid.start(current).getDayOfWeek() != DayOfWeek.SUNDAY) {
      throw refuseLabels(
          "change within a period, since the pattern counts US weeks, which start on Sunday. For ISO weeks, use Periods.isoWeeks() or period = iso-week");
    }
  }

  /**
   * Refuses labels that differ from those of the stored periods in the next years. The one stored
   * sample cannot tell {@code yyyy} from {@code YYYY}, which differ only around New Year.
   */
  void requireSameAs(Periods stored, long current) {
    PeriodLabels others = new PeriodLabels(table, column, codecs, grid, stored);
    long last = grid.periodAt(grid.start(current).plusYears(COMPARED_YEARS));
    for (long period : SampledPeriods.of(grid, new PeriodRange(current, last))) {
      Optional<ByteBuffer> own = find(period);
      Optional<ByteBuffer> other = others.find(period);
      if (own.isPresent() && other.isPresent() && !own.equals(other)) {
        throw refuseLabels(
            "differ from those of its stored format, %s, which would hide rows. Declare it as it was"
                .formatted(StoredPeriods.periodFormat(stored).orElse("the default")));
      }
    }
  }

  /** False if each period has a label of its own by construction. */
  boolean mayRepeat() {
    return custom == null
        ? column.type().equals(DataTypes.DATE) && grid.isFinerThanDays()
        : !(custom instanceof EpochFormat.StartNumber);
  }

  /** A range outside which no period has a label, and so no row can be. */
  PeriodRange reach(long current) {
    long first = grid.periodAt(TimeValues.millis(Instant.MIN));
    long last = grid.periodAt(TimeValues.millis(Instant.MAX));
    if (custom instanceof PatternLabel pattern && pattern.hasYearOfEra()) {
      // Such years count up again before the year 1.
      long yearOne = grid.periodAt(YEAR_ONE.atZone(grid.zone()));
      return new PeriodRange(grid.start(yearOne).getYear() < 1 ? yearOne + 1 : yearOne, last);
    }
    return IntegerValues.isInteger(column.type()) && !mayRepeat()
        ? new PeriodRange(furthestThatFits(current, first), furthestThatFits(current, last))
        : new PeriodRange(first, last);
  }

  /** A binary search, for numbers that grow with the period. */
  private long furthestThatFits(long current, long limit) {
    long fits = current;
    long tooFar = limit;
    if (fits(limit)) {
      return limit;
    }
    while (Math.abs(tooFar - fits) > 1) {
      long middle = fits + (tooFar - fits) / 2;
      if (fits(middle)) {
        fits = middle;
      } else {
        tooFar = middle;
      }
    }
    return fits;
  }

  private boolean fits(long period) {
    return valueAt(period, grid.start(period)) instanceof Long number
        && IntegerValues.fits(column.type(), number);
  }

  IllegalArgumentException refuseLabels(String problem) {
    return table.refuse(
        "the values for the period column %s (%s) %s."
            .formatted(column, column.declared(), problem));
  }
}
