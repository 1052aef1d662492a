package io.saltpan.internal.period;

import com.datastax.oss.driver.api.core.type.codec.TypeCodec;
import com.datastax.oss.driver.api.core.type.reflect.GenericType;
import io.saltpan.Periods;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.cql.RawBytes;
import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableName;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Tells which period a table's row is in, and refuses a row whose time is outside the declared
 * limits. A table without periods has just period zero.
 */
public final class Timeline {

  private static final Duration WARNING_TIME = Duration.ofDays(10 * 365);

  private static final Instant SAMPLE_TIME = Instant.parse("2030-11-23T14:35:46Z");

  /** The periods from {@code first} to {@code last}: none if the first is the greater. */
  public record PeriodRange(long first, long last) {
    /** The first period of a range that has no lower end. Only the period index can search one. */
    public static final long OPEN = -(1L << 62);

    public boolean isOpen() {
      return first == OPEN;
    }
  }

  private record Calendar(PeriodGrid grid, PeriodLabels labels, PeriodChecks checks) {}

  private final TableName table;
  private final Clock clock;
  private final @Nullable Periods periods;
  private final @Nullable Instant earliest;
  private final @Nullable Duration retention;
  private final Duration maxAhead;
  private final List<Column> clustering;
  private final ToLongFunction<ByteBuffer> time;
  private final @Nullable Calendar calendar;

  public Timeline(
      KeyStructure structure,
      Codecs codecs,
      @Nullable Periods periods,
      @Nullable Instant earliest,
      @Nullable Duration retention,
      Duration maxAhead,
      Clock clock) {
    this.table = structure.name();
    this.clock = clock;
    this.periods = periods;
    this.earliest = earliest;
    this.retention = retention;
    this.maxAhead = maxAhead;
    this.clustering = structure.clustering();
    this.time = timeOfRows(codecs);
    this.calendar =
        periods == null ? null : calendar(periods, structure.period().orElseThrow(), codecs);
    long now = now();
    requireRightBetween(oldestWritable(now, now), now + maxAheadMillis());
  }

  private ToLongFunction<ByteBuffer> timeOfRows(Codecs codecs) {
    if (periods != null && periods.time().isPresent()) {
      Optional<EpochFormat> epoch = StoredPeriods.timeFormat(periods);
      return epoch.isPresent() ? counting(epoch.get()) : decoding(periods.time().get(), codecs);
    }
    if (isDated() && (clustering.isEmpty() || !clustering.get(0).isTime())) {
      throw table.refuse(
          "periods, earliest and retention need a timestamp or timeuuid as the first of the clustering columns %s. For a number since 1970, use Periods.timedByEpoch or time-format. For ids that hold a time, use Periods.timedBy."
              .formatted(Column.names(clustering)));
    }
    return value -> TimeValues.millis(clustering.get(0), value);
  }

  private ToLongFunction<ByteBuffer> counting(EpochFormat format) {
    Column column = clustering.get(0);
    if (!IntegerValues.isInteger(column.type())) {
      throw table.refuse(
          "%s (%s) cannot hold %s. Leave out timedByEpoch or time-format."
              .formatted(column, column.declared(), format.text()));
    }
    return value -> {
      // An empty value sorts before all numbers.
      BigInteger number =
          value.hasRemaining()
              ? new BigInteger(RawBytes.toArray(value))
              : BigInteger.valueOf(Long.MIN_VALUE);
      long held =
          number.bitLength() < Long.SIZE ? number.longValue() : number.signum() * Long.MAX_VALUE;
      return TimeValues.millis(format.apply(held));
    };
  }

  private <V> ToLongFunction<ByteBuffer> decoding(Periods.RowTime<V> custom, Codecs codecs) {
    TypeCodec<Object> codec = codecs.codec(clustering.get(0), GenericType.of(custom.type()).wrap());
    return value -> {
      @SuppressWarnings("unchecked") // Class.cast would fail for a primitive's class.
      V decoded = (V) table.given("an empty value", codecs.decode(codec, value));
      return TimeValues.millis(custom.function().apply(decoded));
    };
  }

  private Calendar calendar(Periods given, Column column, Codecs codecs) {
    PeriodGrid grid = new PeriodGrid(given);
    PeriodLabels labels = new PeriodLabels(table, column, codecs, grid, given);
    return new Calendar(grid, labels, new PeriodChecks(table, grid, labels, clock.instant()));
  }

  /** The earliest date of a row that this instance would write at a time, if it declares one. */
  private long oldestWritable(long at, long otherwise) {
    if (retention != null) {
      return Math.max(earliestMillis(), at - retentionMillis());
    }
    return earliest == null ? otherwise : earliestMillis();
  }

  private void requireRightBetween(long from, long to) {
    if (calendar != null) {
      // Unless earliest says so, an old change of the clocks refuses only the rows that it affects.
      calendar
          .checks()
          .requireInOrder(earliest == null ? Math.max(from, PeriodChecks.MODERN_TIMES) : from, to);
      calendar.checks().requireDistinct(calendar.checks().between(from, to));
    }
  }

  /**
   * Refuses periods that are wrong for the rows that a first open has sampled. With no lower bound
   * declared, it also allows for rows of the last years that the sample may have missed.
   */
  public void requireRightFor(RowBounds sampled) {
    long now = now();
    requireRightBetween(
        Math.min(
            sampled.oldestAt(now), oldestWritable(now, Math.min(now, PeriodChecks.MODERN_TIMES))),
        now + Math.max(sampled.ahead(), maxAheadMillis()));
  }

  /**
   * Why reads or writes will begin to be refused within the next years, if they will.
   *
   * @param stored the table's bounds, which other instances or adopted rows may have widened
   */
  public Optional<String> comingProblem(RowBounds stored) {
    if (calendar == null) {
      return Optional.empty();
    }
    long now = now();
    long then = now + WARNING_TIME.toMillis();
    long own = oldestWritable(then, now);
    long oldest = stored.oldestAt(then);
    return calendar
        .checks()
        .problemBy(
            then + maxAheadMillis(),
            oldest == RowBounds.ANY_AGE ? own : Math.min(own, oldest),
            now);
  }

  /** The periods to search for rows between two times. Refuses times that they are wrong for. */
  public PeriodRange periodsBetween(long from, long to) {
    if (calendar == null) {
      return new PeriodRange(0, 0);
    }
    PeriodChecks checks = calendar.checks();
    // An older bound, such as 1970, mostly just stands for "all rows".
    checks.requireInOrder(Math.max(from, PeriodChecks.MODERN_TIMES), to);
    PeriodRange range = checks.between(from, to);
    checks.requireDistinct(range);
    return range;
  }

  /**
   * The periods for the period index to list, up to a time. The range is open unless labels repeat:
   * an entry may outlive its rows, and would then lead to those of a later period with its label.
   *
   * @param oldest how far back rows are known to go, or {@link RowBounds#ANY_AGE}
   */
  public PeriodRange periodsUpTo(long to, long oldest) {
    if (calendar == null) {
      return new PeriodRange(0, 0);
    }
    long now = now();
    PeriodRange known = periodsBetween(oldest == RowBounds.ANY_AGE ? now : oldest, to);
    long first = calendar.checks().firstDistinctUpTo(Math.max(to, now));
    return new PeriodRange(Math.min(first, known.first()), known.last());
  }

  /** Whether some periods share a label, so that writes need {@link #requireDistinctLabels}. */
  public boolean labelsRepeat() {
    return calendar != null && calendar.checks().labelsRepeat();
  }

  /** Refuses a row if, with it, the table's rows could be in two periods that share a label. */
  public void requireDistinctLabels(long dated, RowBounds others) {
    if (calendar != null) {
      long now = now();
      long oldest = others.oldestAt(now);
      // Format 1 may not know how far back rows go.
      long from = Math.min(dated, oldest == RowBounds.ANY_AGE ? oldestWritable(now, now) : oldest);
      PeriodChecks checks = calendar.checks();
      checks.requireDistinct(checks.between(from, Math.max(dated, now + others.ahead())));
    }
  }

  private boolean isDated() {
    return periods != null || earliest != null || retention != null;
  }

  public boolean hasPeriods() {
    return calendar != null;
  }

  public long now() {
    return clock.millis();
  }

  public long currentPeriod() {
    return periodAt(now());
  }

  public long periodAt(long millis) {
    return calendar == null ? 0 : calendar.grid().periodAt(millis);
  }

  /**
   * The settings of the periods, for the stored definition. A user's function cannot be stored, so
   * its label for one fixed time is.
   */
  public Map<String, String> describe() {
    if (periods == null || calendar == null) {
      return Map.of();
    }
    PeriodRange reach = calendar.checks().reach();
    long sampled =
        Math.max(reach.first(), Math.min(reach.last(), periodAt(SAMPLE_TIME.toEpochMilli())));
    Optional<byte[]> label = calendar.labels().find(sampled).map(RawBytes::toArray);
    return Map.of(
        "period", StoredPeriods.length(periods),
        "period-origin", calendar.grid().start(0).toInstant().toString(),
        "period-sample", label.map(HexFormat.of()::formatHex).orElse("none"),
        "time-zone", periods.zone().normalized().getId());
  }

  /**
   * Refuses values that differ from those of stored settings which agree with {@link #describe}.
   */
  public void requireSameLabels(Map<String, String> stored) {
    // With neither setting, the stored labels may come from a user's function.
    if (periods == null
        || calendar == null
        || !(stored.containsKey("period-format") || stored.containsKey("time-column"))) {
      return;
    }
    Periods others = StoredPeriods.parse(stored);
    boolean sameFormat =
        periods.label().isPresent() == others.label().isPresent()
            && StoredPeriods.periodFormat(periods).equals(StoredPeriods.periodFormat(others));
    if (!sameFormat) {
      calendar.labels().requireSameAs(others, currentPeriod());
    }
  }

  /** The period of the row with these clustering values. */
  public long periodOf(List<ByteBuffer> row) {
    return calendar == null ? 0 : calendar.grid().periodAt(timeOf(row));
  }

  /** Whether the first clustering column tells a row's time. */
  public boolean hasTimes() {
    return isDated() || (!clustering.isEmpty() && clustering.get(0).isTime());
  }

  public long timeOf(List<ByteBuffer> row) {
    return time.applyAsLong(row.get(0));
  }

  private boolean hasTimeColumn() {
    return periods == null || periods.time().isEmpty();
  }

  /** The latest time of a row below an upper bound on the first clustering column. */
  public long latestBelow(Slice.Bound upper) {
    return hasTimeColumn()
        ? TimeValues.latest(clustering.get(0), upper.value(), upper.inclusive())
        : time.applyAsLong(upper.value());
  }

  /** The least first clustering value in a period, or null if a user's function dates rows. */
  public @Nullable ByteBuffer firstValueIn(long period) {
    return hasTimeColumn() ? TimeValues.startOf(clustering.get(0), startMillis(period)) : null;
  }

  public String timeColumn() {
    return clustering.get(0).name();
  }

  /** False for a period that the clocks skip, or that the period column cannot hold. */
  public boolean exists(long period) {
    if (calendar == null) {
      return true;
    }
    PeriodRange reach = calendar.checks().reach();
    return reach.first() <= period && period <= reach.last() && calendar.grid().exists(period);
  }

  public Instant startOf(long period) {
    return calendar == null ? Instant.MIN : calendar.grid().start(period).toInstant();
  }

  public long startMillis(long period) {
    return TimeValues.millis(startOf(period));
  }

  /** The value of the period column, or null if there is none. */
  public @Nullable ByteBuffer label(long period) {
    return calendar == null ? null : calendar.labels().of(period);
  }

  public Optional<Duration> retention() {
    return Optional.ofNullable(retention);
  }

  /** This instance's earliest time, or {@link RowBounds#ANY_AGE}. */
  public long earliestMillis() {
    return earliest == null ? RowBounds.ANY_AGE : TimeValues.millis(earliest);
  }

  /** This instance's retention, or zero for none. */
  public long retentionMillis() {
    return retention == null ? 0 : retention.toMillis();
  }

  public long maxAheadMillis() {
    return maxAhead.toMillis();
  }

  /**
   * Refuses a row that is outside what this instance has declared.
   *
   * @return when the retention ends the row, or {@code Long.MAX_VALUE} if there is none
   */
  public long admit(List<ByteBuffer> row) {
    if (!isDated()) {
      return Long.MAX_VALUE;
    }
    long dated = timeOf(row);
    if (calendar != null && dated > now() + maxAheadMillis()) {
      throw table.refuse(
          "the row's %s is more than %s ahead of the clock, where reads do not look. Correct it, or raise maxAhead."
              .formatted(clustering.get(0), maxAhead));
    }
    if (dated < earliestMillis()) {
      throw tooOld(earliestMillis());
    }
    if (calendar != null) {
      calendar.checks().requirePlaceFor(dated);
    }
    return retention == null ? Long.MAX_VALUE : dated + retention.toMillis();
  }

  public IllegalArgumentException tooOld(long earliestMillis) {
    return table.refuse(
        "the row's %s is before %s, where reads stop. Correct it, or lower earliest."
            .formatted(clustering.get(0), Instant.ofEpochMilli(earliestMillis)));
  }
}
