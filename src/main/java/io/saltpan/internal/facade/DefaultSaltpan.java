package io.saltpan.internal.facade;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.BoundStatementBuilder;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.Batch;
import io.saltpan.CallOptions;
import io.saltpan.CountersBuilder;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.internal.autoresize.AutoResizeRegistry;
import io.saltpan.internal.cache.PageCache;
import io.saltpan.internal.cache.SharedReads;
import io.saltpan.internal.config.ConfiguredTables;
import io.saltpan.internal.counter.CounterRegistry;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.mapping.FunctionMapping;
import io.saltpan.internal.mapping.RecordMapping;
import io.saltpan.internal.ranking.RankingRegistry;
import io.saltpan.internal.read.PageRequest;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.score.ScoreRegistry;
import io.saltpan.internal.table.TableOpener;
import io.saltpan.internal.write.LateWrites;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.Writer;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Implements {@link Saltpan}: creates the parts that all tables share, and lends them to each. */
final class DefaultSaltpan implements Saltpan {
  final RequestEngine engine;
  final SharedReads<PageRequest, RawPage> sharedReads = new SharedReads<>();
  final PageCache cache;
  final Writer writer;
  final TableOpener opener;
  final RankingRegistry rankings;
  final CounterRegistry counters;
  final ScoreRegistry scores;
  final AutoResizeRegistry autoResizes;
  final InstanceSettings settings;
  private final CqlSession session;

  /** The settings of an instance, apart from those that its {@link RequestEngine} holds. */
  record InstanceSettings(
      Clock clock,
      int maxEmptyPartitions,
      long cacheBytes,
      Duration lease,
      Duration clockSkew,
      ConfiguredTables tables) {}

  DefaultSaltpan(RequestEngine engine, InstanceSettings settings) {
    this.session = engine.session();
    this.engine = engine;
    this.cache = new PageCache(settings.cacheBytes(), sharedReads);

    this.rankings = new RankingRegistry(session);
    this.counters = new CounterRegistry(session);
    this.writer =
        new Writer(
            session.getContext().getTimestampGenerator(),
            rankings,
            this::findOvertaken,
            cache::written);
    this.scores =
        new ScoreRegistry(new ScoreRegistry.AddServices(engine, writer, rankings, counters));
    this.autoResizes = new AutoResizeRegistry(engine, settings.maxEmptyPartitions());
    this.opener =
        new TableOpener(
            engine, settings.clock(), settings.lease(), settings.clockSkew(), this::forget);
    this.settings = settings;
  }

  /** Adds are written through the writer, so it cannot be given their registry itself. */
  private CompletableFuture<LateWrites.Overtaken> findOvertaken(List<Write> writes, Call call) {
    return scores.among(writes, call);
  }

  /** Releases everything that is kept for a table that was dropped. */
  private void forget(TableName table) {
    engine.forget(table.toString());
    engine.forget(RankingDefinition.sideTableOf(table).toString());
    rankings.forget(table);
    counters.forget(table);
    scores.forget(table);
    autoResizes.forget(table);

    cache.clear();
  }

  @Override
  public <T extends Record> TableBuilder<T> table(String name, Class<T> type) {
    TableName table = TableName.parse(name, session.getKeyspace());
    table.given("the record type", type);
    return new DefaultTableBuilder<>(
        this,
        table,
        (structure, codecs, first) -> new RecordMapping<>(structure, type, codecs, first));
  }

  @Override
  public <T> TableBuilder<T> table(
      String name, Function<Row, T> reader, BiConsumer<T, BoundStatementBuilder> binder) {
    TableName table = TableName.parse(name, session.getKeyspace());
    table.given("the reader", reader);
    table.given("the writer", binder);
    return new DefaultTableBuilder<>(
        this,
        table,
        (structure, codecs, first) -> new FunctionMapping<>(session, structure, reader, binder));
  }

  @Override
  public CountersBuilder counters(String name) {
    return new DefaultCountersBuilder(this, TableName.parse(name, session.getKeyspace()));
  }

  @Override
  public Batch batch() {
    return new DefaultBatch(this, List.of(), CallOptions.none());
  }

  @Override
  public void close() {
    autoResizes.close();
    scores.close();
    engine.close();
    counters.close();
    cache.clear();
  }
}
