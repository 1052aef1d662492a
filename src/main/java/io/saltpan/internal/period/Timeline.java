package io.saltpan.internal.period;

import static java.util.Objects.requireNonNullElse;

import com.datastax.oss.driver.api.core.type.codec.TypeCodec;
import com.datastax.oss.driver.api.core.type.reflect.GenericType;
import io.saltpan.Periods;
import io.saltpan.internal.cql.RawBytes;
import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableName;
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

  /** No zone has set its clocks back across midnight since then. */
  private static final Instant MODERN_TIMES = Instant.parse("2012-01-01T00:00:00Z");

  private static final Instant SAMPLE_TIME = Instant.parse("2030-11-23T14:35:46Z");

  /** The periods from {@code first} to {@code last}: none if the first is the greater. */
  public record PeriodRange(long first, long last) {
    /** The first period of a range that has no lower end. Only the period index can search one. */
    public static final long OPEN = -(1L << 62);

    public boolean isOpen() {
      return first == OPEN;
    }
  }

  private record Calendar(PeriodGrid grid, PeriodLabels labels) {}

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
  }

  private ToLongFunction<ByteBuffer> timeOfRows(Codecs codecs) {
    if (periods != null && periods.time().isPresent()) {
      return decoding(periods.time().get(), codecs);
    }
    if (isDated() && (clustering.isEmpty() || !clustering.get(0).isTime())) {
      throw table.refuse(
          "periods, earliest and retention need a timestamp or timeuuid as the first of the clustering columns %s. For ids that hold a time, use Periods.timedBy."
              .formatted(Column.names(clustering)));
    }
    return value -> TimeValues.millis(clustering.get(0), value);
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
    Instant now = clock.instant();
    if (!grid.runsForward(
        requireNonNullElse(earliest, MODERN_TIMES), now.plus(Duration.ofDays(2 * 366)))) {
      throw table.refuse(
          "when the clocks go back in %s, an earlier period would begin again. Use UTC, or wider periods."
              .formatted(given.zone()));
    }
    PeriodLabels labels = new PeriodLabels(table, column, codecs, grid, given);
    labels.check(now);
    if (retention == null) {
      labels.checkSince(requireNonNullElse(earliest, Instant.MIN), now);
    }
    return new Calendar(grid, labels);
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
    byte[] label = RawBytes.toArray(calendar.labels().of(periodAt(SAMPLE_TIME.toEpochMilli())));
    return Map.of(
        "period", periods.width().map(Duration::toString).orElse("month"),
        "period-origin", calendar.grid().start(0).toInstant().toString(),
        "period-sample", HexFormat.of().formatHex(label),
        "time-zone", periods.zone().normalized().getId());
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

  public boolean exists(long period) {
    return calendar == null || calendar.grid().exists(period);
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
    return retention == null ? Long.MAX_VALUE : dated + retention.toMillis();
  }

  public IllegalArgumentException tooOld(long earliestMillis) {
    return table.refuse(
        "the row's %s is before %s, where reads stop. Correct it, or lower earliest."
            .formatted(clustering.get(0), Instant.ofEpochMilli(earliestMillis)));
  }
}
