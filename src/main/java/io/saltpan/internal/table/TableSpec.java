package io.saltpan.internal.table;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Periods;
import io.saltpan.Ranking;
import io.saltpan.TableBuilder;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Counts;
import io.saltpan.internal.layout.Salt;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.layout.Timeline;
import io.saltpan.internal.ranking.Ranked;
import io.saltpan.internal.schema.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Mapping;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.write.Mutations;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Collects a table's description, and checks it against the server when the table is opened. */
final class TableSpec<T> implements TableBuilder<T> {

  /** Cassandra's limit on a TTL, and more than any other duration here needs. */
  static final Duration MAX_DURATION = Duration.ofDays(20 * 365);

  private record PeriodSpec(String column, String timeColumn, Periods periods) {}

  private final Pan pan;
  private final TableName name;
  private final BiFunction<Shape, Codecs, Mapping<T>> mapping;
  private final TableSettings configured;
  private @Nullable SaltSpec salt;
  private final List<Seed.KeyCount> keyCounts = new ArrayList<>();
  private List<String> spreadBy = List.of();
  private @Nullable PeriodSpec period;
  private @Nullable Instant earliest;
  private @Nullable Duration retention;
  private @Nullable Duration cacheFor;
  private Duration maxAhead = Duration.ZERO;
  private boolean oneRowPerInstant;
  private boolean fixedLayout;
  private CallOptions options;

  TableSpec(Pan pan, TableName name, BiFunction<Shape, Codecs, Mapping<T>> mapping) {
    this.pan = pan;
    this.name = name;
    this.mapping = mapping;
    this.configured = pan.settings.tables().of(name);
    this.options = configured.options();
    configured.applyTo(this);
  }

  @Override
  public TableBuilder<T> buckets(String column, int count) {
    return salted(column, 0, count, (spread, codecs) -> new Salt.Hash(spread));
  }

  @Override
  public TableBuilder<T> buckets(
      String column, int first, int last, String id, ToIntFunction<List<Object>> function) {
    name.given("the function's name", id);
    name.given("the bucket function", function);
    return salted(
        column,
        first,
        1L + last - first,
        (spread, codecs) -> new Salt.Custom(name, id, spread, codecs, function));
  }

  @Override
  public TableBuilder<T> bucketsFor(int count, Object... key) {
    SaltSpec.range(name, 0, count);
    return bucketsFor(
        new Seed.KeyCount((columns, codecs) -> codecs.encodeKey("key", columns, key), count));
  }

  TableBuilder<T> bucketsFor(Seed.KeyCount count) {
    keyCounts.add(count);
    return this;
  }

  @Override
  public TableBuilder<T> randomBuckets(String column, int first, int last) {
    return salted(column, first, 1L + last - first, (spread, codecs) -> new Salt.Random());
  }

  private TableBuilder<T> salted(
      String column, int first, long count, BiFunction<List<Column>, Codecs, Salt> kind) {
    BucketRange range = SaltSpec.range(name, first, count);
    salt = new SaltSpec(name.given("the bucket column", column), range, kind);
    return this;
  }

  @Override
  public TableBuilder<T> spreadBy(String... columns) {
    if (name.given("spreadBy", columns).length == 0) {
      throw name.refuse("spreadBy has no columns, so it would spread nothing. Name at least one.");
    }
    spreadBy = Arrays.asList(columns.clone());
    return this;
  }

  @Override
  public TableBuilder<T> timeBuckets(String column, String timeColumn, Duration width) {
    Periods periods;
    try {
      periods = Periods.every(width);
    } catch (IllegalArgumentException e) {
      throw name.refuse(e.getMessage() + ".");
    }
    return timeBuckets(column, timeColumn, periods);
  }

  @Override
  public TableBuilder<T> timeBuckets(String column, String timeColumn, Periods periods) {
    period =
        new PeriodSpec(
            name.given("the period column", column),
            name.given("the time column", timeColumn),
            name.given("the periods", periods));
    return this;
  }

  @Override
  public TableBuilder<T> earliest(Instant time) {
    earliest = name.given("earliest", time);
    return this;
  }

  @Override
  public TableBuilder<T> maxAhead(Duration duration) {
    maxAhead = within("maxAhead", duration, Duration.ZERO);
    return this;
  }

  @Override
  public TableBuilder<T> retention(Duration duration) {
    retention = within("retention", duration, Duration.ofSeconds(1));
    return this;
  }

  @Override
  public TableBuilder<T> cacheFor(Duration maxAge) {
    cacheFor = within("cacheFor", maxAge, Duration.ofMillis(1));
    return this;
  }

  private Duration within(String setting, Duration value, Duration least) {
    if (name.given(setting, value).compareTo(least) < 0 || value.compareTo(MAX_DURATION) > 0) {
      throw name.refuse(
          "%s cannot be %s. Choose from %d ms to 20 years."
              .formatted(setting, value, least.toMillis()));
    }
    return value;
  }

  @Override
  public TableBuilder<T> oneRowPerInstant() {
    oneRowPerInstant = true;
    return this;
  }

  @Override
  public TableBuilder<T> fixedLayout() {
    fixedLayout = true;
    return this;
  }

  @Override
  public TableBuilder<T> options(CallOptions callOptions) {
    options = Options.over(name.given("the options", callOptions), configured.options());
    return this;
  }

  @Override
  public BucketedTable<T> open() {
    return pan.administer(name, () -> new TableHandle<>(openTable(table -> {}), options, null));
  }

  @Override
  public Ranking<T> openRanking(String scoreColumn) {
    return openRanking(new Ranked.Order(scoreColumn, /* lowestFirst= */ false));
  }

  @Override
  public Ranking<T> openRankingLowestFirst(String scoreColumn) {
    return openRanking(new Ranked.Order(scoreColumn, /* lowestFirst= */ true));
  }

  private Ranking<T> openRanking(Ranked.Order order) {
    return pan.administer(
        name, () -> RankingHandle.open(openTable(order::scoreIn), order, options));
  }

  private OpenTable<T> openTable(Consumer<Table> check) {
    Shape shape =
        Shape.of(
            SchemaReader.read(pan.session, name),
            Optional.ofNullable(salt).map(SaltSpec::column),
            Optional.ofNullable(period).map(PeriodSpec::column));
    checkClustering(shape);
    Codecs codecs = new Codecs(name, pan.session.getContext());
    Mapping<T> rows = mapping.apply(shape, codecs);
    Seed seed =
        new Seed(
            shape,
            salt(shape, codecs),
            salt == null ? BucketRange.UNSALTED : salt.range(),
            timeline(shape, codecs),
            pan.settings);
    Counts counts = seed.counts(keyCounts, codecs);
    Table declared = seed.table(counts);
    // Before anything is stored.
    Mutations.checkTtl(declared, options);
    check.accept(declared);
    Table table = declared.withLayouts(pan.layouts.open(declared, fixedLayout));
    seed.logDifferences(table, counts);
    return new OpenTable<>(pan, table, codecs, rows, counts, cacheFor);
  }

  private void checkClustering(Shape shape) {
    List<Column> clustering = shape.clustering();
    if (clustering.size() == 1
        && clustering.get(0).type().equals(DataTypes.TIMESTAMP)
        && !oneRowPerInstant) {
      throw name.refuse(
          "%s is the only clustering column, so rows of the same millisecond overwrite each other. Add a unique clustering column, or call oneRowPerInstant() if that is meant."
              .formatted(clustering.get(0)));
    }
    if (period != null && clustering.indexOf(shape.schema().column(period.timeColumn())) != 0) {
      throw name.refuse(
          "periods cannot come from %s, since they would not follow the order of rows. Name the first of the clustering columns %s."
              .formatted(period.timeColumn(), Column.names(clustering)));
    }
  }

  private Salt salt(Shape shape, Codecs codecs) {
    if (salt != null) {
      return salt.resolve(shape, codecs, spreadBy);
    }
    if (!spreadBy.isEmpty()) {
      throw name.refuse("spreadBy has no buckets to spread over. Add buckets(column, count).");
    }
    return new Salt.Hash(List.of());
  }

  private Timeline timeline(Shape shape, Codecs codecs) {
    return new Timeline(
        shape,
        codecs,
        new Timeline.Settings(
            Optional.ofNullable(period).map(PeriodSpec::periods),
            Optional.ofNullable(earliest),
            Optional.ofNullable(retention),
            maxAhead,
            pan.settings.clock()));
  }
}
