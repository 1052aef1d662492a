package io.saltpan.internal.layout;

import com.datastax.oss.driver.api.core.type.codec.TypeCodec;
import com.datastax.oss.driver.api.core.type.reflect.GenericType;
import io.saltpan.Periods;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.schema.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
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
 * A table's relation to time: which period a row is in, and which times its rows may have. A table
 * without periods has just period zero.
 */
public final class Timeline {

  /** A reader looks this much further ahead than a writer may write, since their clocks differ. */
  private static final long CLOCK_SLACK = Duration.ofSeconds(5).toMillis();

  /** No zone has set its clocks back across midnight since then. */
  private static final Instant MODERN_TIMES = Instant.parse("2012-01-01T00:00:00Z");

  private static final Instant LABELLED = Instant.parse("2030-11-23T14:35:46Z");

  /** What a table's builder was told about time. */
  public record Settings(
      Optional<Periods> periods,
      Optional<Instant> earliest,
      Optional<Duration> retention,
      Duration maxAhead,
      Clock clock) {}

  /** The periods from {@code first} to {@code last}: none if the first is the greater. */
  public record Span(long first, long last) {}

  private record Cuts(PeriodGrid grid, PeriodLabels labels) {}

  private final TableName table;
  private final Settings settings;
  private final List<Column> clustering;
  private final ToLongFunction<ByteBuffer> time;
  private final @Nullable Cuts cuts;
  private volatile long othersAhead;

  public Timeline(Shape shape, Codecs codecs, Settings settings) {
    this.table = shape.name();
    this.settings = settings;
    this.clustering = shape.clustering();
    this.time = timeOfRows(codecs);
    this.cuts =
        settings.periods().map(p -> cuts(p, shape.period().orElseThrow(), codecs)).orElse(null);
  }

  private ToLongFunction<ByteBuffer> timeOfRows(Codecs codecs) {
    Optional<Periods.RowTime<?>> custom = settings.periods().flatMap(Periods::time);
    if (custom.isPresent()) {
      return decoding(custom.get(), codecs);
    }
    if (isDated() && (clustering.isEmpty() || !clustering.get(0).isTime())) {
      throw table.refuse(
          "periods, earliest and retention need a timestamp or timeuuid as the first of the clustering columns %s. For ids that hold a time, use Periods.timedBy."
              .formatted(Column.names(clustering)));
    }
    return value -> Times.millis(clustering.get(0), value);
  }

  private <V> ToLongFunction<ByteBuffer> decoding(Periods.RowTime<V> custom, Codecs codecs) {
    TypeCodec<Object> codec = codecs.codec(clustering.get(0), GenericType.of(custom.type()).wrap());
    return value -> {
      @SuppressWarnings("unchecked") // Class.cast would fail for a primitive's class.
      V decoded = (V) table.given("an empty value", codecs.decode(codec, value));
      return Times.millis(custom.function().apply(decoded));
    };
  }

  private Cuts cuts(Periods periods, Column column, Codecs codecs) {
    PeriodGrid grid = new PeriodGrid(periods);
    Instant now = settings.clock().instant();
    Instant from = settings.earliest().orElse(MODERN_TIMES);
    if (!grid.runsForward(from, now.plus(Duration.ofDays(2 * 366)))) {
      throw table.refuse(
          "when the clocks go back in %s, an earlier period would begin again. Use UTC, or wider periods."
              .formatted(periods.zone()));
    }
    PeriodLabels labels = new PeriodLabels(table, column, codecs, grid, periods);
    labels.check(now);
    if (settings.retention().isEmpty()) {
      labels.checkSince(settings.earliest().orElse(Instant.MIN), now);
    }
    return new Cuts(grid, labels);
  }

  private boolean isDated() {
    return settings.periods().isPresent()
        || settings.earliest().isPresent()
        || settings.retention().isPresent();
  }

  public long now() {
    return settings.clock().millis();
  }

  public long currentPeriod() {
    return cuts == null ? 0 : cuts.grid().periodAt(now());
  }

  public long periodAt(Instant instant) {
    return cuts == null ? 0 : cuts.grid().periodAt(Times.millis(instant));
  }

  /** The period that a writer's clock may have reached after a while. */
  public long periodIn(Duration ahead) {
    return periodAt(Instant.ofEpochMilli(now() + CLOCK_SLACK).plus(ahead));
  }

  /** Makes reads look as far ahead as another instance may write. */
  synchronized void lookAhead(long millis) {
    othersAhead = Math.max(othersAhead, millis);
  }

  public Duration maxAhead() {
    return settings.maxAhead();
  }

  /** The periods, as the stored layout names them. A label stands in for a user's function. */
  public Map<String, String> describe() {
    Periods periods = settings.periods().orElse(null);
    if (periods == null || cuts == null) {
      return Map.of();
    }
    byte[] label = Codecs.array(cuts.labels().of(periodAt(LABELLED)));
    return Map.of(
        "period", periods.width().map(Duration::toString).orElse("month"),
        "period-origin", cuts.grid().start(0).toInstant().toString(),
        "period-sample", HexFormat.of().formatHex(label),
        "time-zone", periods.zone().normalized().getId());
  }

  /** The period of the row with these clustering values. */
  public long periodOf(List<ByteBuffer> row) {
    return cuts == null ? 0 : cuts.grid().periodAt(time.applyAsLong(row.get(0)));
  }

  /** The periods that may hold rows of a slice. */
  public Span periodsOf(Slice slice) {
    if (cuts == null || !slice.fixed().isEmpty()) {
      long only = periodOf(slice.fixed());
      return new Span(only, only);
    }
    long now = now();
    long from = settings.earliest().map(Times::millis).orElse(Long.MIN_VALUE);
    if (settings.retention().isPresent()) {
      from = Math.max(from, now - settings.retention().get().toMillis() - CLOCK_SLACK);
    }
    if (slice.lower() != null) {
      from = Math.max(from, time.applyAsLong(slice.lower().value()));
    } else if (from == Long.MIN_VALUE) {
      throw table.refuse(
          "the query has no lower bound on %1$s, so it would search periods for ever. Add gte(\"%1$s\", …) or last(…), or open the table with earliest(…) or retention(…)."
              .formatted(clustering.get(0).name()));
    }
    long to = horizon(slice);
    return from > to
        ? new Span(1, 0)
        : new Span(cuts.grid().periodAt(from), cuts.grid().periodAt(to));
  }

  /** Whether a slice's periods have a first. */
  public boolean isBounded(Slice slice) {
    return cuts == null
        || !slice.fixed().isEmpty()
        || slice.lower() != null
        || settings.earliest().isPresent()
        || settings.retention().isPresent();
  }

  /** The periods of a slice that is not bounded, from the one before its latest that has begun. */
  public Span lastPeriodsOf(Slice slice) {
    long to = horizon(slice);
    long begun = periodAt(Instant.ofEpochMilli(Math.min(to, now())));
    return new Span(begun - 1, periodAt(Instant.ofEpochMilli(to)));
  }

  private long horizon(Slice slice) {
    long to = now() + Math.max(Times.millis(settings.maxAhead()), othersAhead) + CLOCK_SLACK;
    return slice.upper() == null ? to : Math.min(to, latest(slice.upper()));
  }

  /** Whether the first clustering column tells a row's time. */
  public boolean hasTimes() {
    return isDated() || (!clustering.isEmpty() && clustering.get(0).isTime());
  }

  public long timeOf(List<ByteBuffer> row) {
    return time.applyAsLong(row.get(0));
  }

  private long latest(Slice.Bound upper) {
    return settings.periods().flatMap(Periods::time).isPresent()
        ? time.applyAsLong(upper.value())
        : Times.latest(clustering.get(0), upper);
  }

  public boolean exists(long period) {
    return cuts == null || cuts.grid().exists(period);
  }

  public Instant startOf(long period) {
    return cuts == null ? Instant.MIN : cuts.grid().start(period).toInstant();
  }

  /** The value of the period column, or null if there is none. */
  public @Nullable ByteBuffer label(long period) {
    return cuts == null ? null : cuts.labels().of(period);
  }

  public Optional<Duration> retention() {
    return settings.retention();
  }

  /**
   * Refuses a row that reads would not find.
   *
   * @return the milliseconds for which the retention keeps it, if there is one
   */
  public long admit(List<ByteBuffer> row) {
    if (!isDated()) {
      return Long.MAX_VALUE;
    }
    long dated = time.applyAsLong(row.get(0));
    long now = now();
    if (cuts != null && dated > now + Times.millis(settings.maxAhead())) {
      throw table.refuse(
          "the row's %s is more than %s ahead of the clock, where reads do not look. Correct it, or raise maxAhead."
              .formatted(clustering.get(0), settings.maxAhead()));
    }
    if (settings.earliest().isPresent() && dated < Times.millis(settings.earliest().get())) {
      throw table.refuse(
          "the row's %s is before %s, where reads stop. Correct it, or lower earliest."
              .formatted(clustering.get(0), settings.earliest().get()));
    }
    return keptMillis(row);
  }

  /** The milliseconds for which the retention keeps a row; without one, {@code Long.MAX_VALUE}. */
  public long keptMillis(List<ByteBuffer> row) {
    return settings
        .retention()
        .map(kept -> time.applyAsLong(row.get(0)) + kept.toMillis() - now())
        .orElse(Long.MAX_VALUE);
  }
}
