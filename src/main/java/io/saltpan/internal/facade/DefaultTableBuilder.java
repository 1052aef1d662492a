package io.saltpan.internal.facade;

import io.saltpan.AutoResize;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Periods;
import io.saltpan.Ranking;
import io.saltpan.TableBuilder;
import io.saltpan.internal.autoresize.AutoResizeRegistry;
import io.saltpan.internal.config.HandleSettings;
import io.saltpan.internal.config.OptionRules;
import io.saltpan.internal.config.TableSettings;
import io.saltpan.internal.layout.BucketCounts;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.ranking.RankingOpener;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.table.SaltDefinition;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.table.TableDefinition;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** Implements {@link TableBuilder}: adds to the configured definition, and opens the table. */
final class DefaultTableBuilder<T> implements TableBuilder<T> {

  private final TableName name;
  private final DefaultSaltpan pan;
  private final MappedTable.MappingFactory<T> mappings;
  private final CallOptions configuredOptions;
  private final List<TableDefinition.KeyCount> keyCounts;

  private TableDefinition definition;
  private @Nullable Duration cacheFor;
  private boolean oneRowPerInstant;
  private boolean fixedLayout;
  private @Nullable AutoResize autoResize;
  private CallOptions options;

  DefaultTableBuilder(DefaultSaltpan pan, TableName name, MappedTable.MappingFactory<T> mappings) {
    TableSettings configured = pan.settings.tables().of(name);
    HandleSettings handle = configured.handle();
    this.pan = pan;
    this.name = name;
    this.mappings = mappings;
    this.definition = configured.definition();
    this.keyCounts = new ArrayList<>(definition.keyCounts());
    this.cacheFor = handle.cacheFor();
    this.oneRowPerInstant = handle.oneRowPerInstant();
    this.fixedLayout = handle.fixedLayout();
    this.autoResize = handle.autoResize();
    this.options = handle.options();
    this.configuredOptions = handle.options();
  }

  @Override
  public TableBuilder<T> buckets(String column, int count) {
    return salted(column, 0, count, false, null);
  }

  @Override
  public TableBuilder<T> buckets(
      String column, int first, int last, String id, ToIntFunction<List<Object>> function) {
    SaltDefinition.NamedFunction own =
        new SaltDefinition.NamedFunction(
            name.given("the function's name", id), name.given("the bucket function", function));
    return salted(column, first, 1L + last - first, false, own);
  }

  @Override
  public TableBuilder<T> bucketsFor(int count, Object... key) {
    SaltDefinition.range(name, 0, count);
    keyCounts.add(
        new TableDefinition.KeyCount(
            (columns, codecs) -> codecs.encodeKey("key", columns, key), count));
    return this;
  }

  @Override
  public TableBuilder<T> randomBuckets(String column, int first, int last) {
    return salted(column, first, 1L + last - first, true, null);
  }

  private TableBuilder<T> salted(
      String column,
      int first,
      long count,
      boolean random,
      SaltDefinition.@Nullable NamedFunction function) {
    BucketRange range = SaltDefinition.range(name, first, count);
    definition =
        definition.withSalt(
            new SaltDefinition(name.given("the bucket column", column), range, random, function));
    return this;
  }

  @Override
  public TableBuilder<T> spreadBy(String... columns) {
    if (name.given("spreadBy", columns).length == 0) {
      throw name.refuse("spreadBy has no columns, so it would spread nothing. Name at least one.");
    }
    definition = definition.withSpreadBy(Arrays.asList(columns.clone()));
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
    definition =
        definition.withPeriods(
            new TableDefinition.PeriodDefinition(
                name.given("the period column", column),
                name.given("the time column", timeColumn),
                name.given("the periods", periods)));
    return this;
  }

  @Override
  public TableBuilder<T> periodIndex() {
    definition = definition.withPeriodIndex(true);
    return this;
  }

  @Override
  public TableBuilder<T> earliest(Instant time) {
    definition = definition.withEarliest(name.given("earliest", time));
    return this;
  }

  @Override
  public TableBuilder<T> maxAhead(Duration duration) {
    definition = definition.withMaxAhead(within("maxAhead", duration, Duration.ZERO));
    return this;
  }

  @Override
  public TableBuilder<T> retention(Duration duration) {
    definition = definition.withRetention(within("retention", duration, Duration.ofSeconds(1)));
    return this;
  }

  @Override
  public TableBuilder<T> cacheFor(Duration maxAge) {
    cacheFor = within("cacheFor", maxAge, Duration.ofMillis(1));
    return this;
  }

  private Duration within(String setting, Duration value, Duration least) {
    if (name.given(setting, value).compareTo(least) < 0
        || value.compareTo(TableDefinition.MAX_DURATION) > 0) {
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
  public TableBuilder<T> autoResize(int writesPerBucket, int maxBuckets) {
    try {
      return autoResize(AutoResize.above(writesPerBucket).withMaxBuckets(maxBuckets));
    } catch (IllegalArgumentException e) {
      throw name.refuse(e.getMessage() + ".");
    }
  }

  @Override
  public TableBuilder<T> autoResize(AutoResize settings) {
    autoResize = name.given("the settings of autoResize", settings);
    return this;
  }

  @Override
  public TableBuilder<T> fixedLayout() {
    fixedLayout = true;
    return this;
  }

  @Override
  public TableBuilder<T> options(CallOptions callOptions) {
    options = OptionRules.inherit(name.given("the options", callOptions), configuredOptions);
    return this;
  }

  @Override
  public BucketedTable<T> open() {
    return UserCall.administer(
        pan.engine, name, () -> watched(openTable(handle -> {}, table -> {})));
  }

  @Override
  public Ranking<T> openRanking(String scoreColumn) {
    return openRanking(scoreColumn, /* lowestFirst= */ false);
  }

  @Override
  public Ranking<T> openRankingLowestFirst(String scoreColumn) {
    return openRanking(scoreColumn, /* lowestFirst= */ true);
  }

  private Ranking<T> openRanking(String scoreColumn, boolean lowestFirst) {
    RankingOpener ranking =
        new RankingOpener(pan.engine.session(), pan.rankings, scoreColumn, lowestFirst);
    return UserCall.administer(
        pan.engine,
        name,
        () -> {
          DefaultBucketedTable<T> handle =
              openTable(
                  open -> ranking.check(open.table, open.mapped().mapping().written()),
                  ranking::createSideTable);
          return watched(
              new DefaultRanking<>(
                  handle.open,
                  handle.options,
                  new MappedRanking<>(handle.open, ranking.open(handle.open.table))));
        });
  }

  /** Starts autoResize, if it is asked for, once nothing else can make the open fail. */
  private <H extends TableHandle<T>> H watched(H handle) {
    if (autoResize != null) {
      BucketCounts configured = handle.open.described.counts();
      pan.autoResizes.start(
          handle.resizeWork(handle.runner()),
          autoResize,
          configured == null ? Set.of() : configured.keys().keySet());
    }
    return handle;
  }

  private DefaultBucketedTable<T> openTable(
      Consumer<MappedTable<T>> check, Consumer<Table> beforeSeeding) {
    HandleSettings settings =
        new HandleSettings(cacheFor, oneRowPerInstant, fixedLayout, autoResize, options);
    return pan.opener.open(
        name,
        definition.withKeyCounts(List.copyOf(keyCounts)),
        described -> {
          settings.refuseLoneTimestamp(described.table().structure());
          if (settings.autoResize() != null) {
            AutoResizeRegistry.check(described.table(), settings.autoResize(), fixedLayout);
          }
          DefaultBucketedTable<T> handle =
              new DefaultBucketedTable<>(
                  new MappedTable<>(pan, described, mappings, settings), options);
          settings.refuseLateExpiry(described.table(), definition.maxAhead(), pan.engine.session());
          check.accept(handle.open);
          return handle;
        },
        beforeSeeding);
  }
}
