package io.saltpan.internal.facade;

import io.saltpan.internal.request.PublicErrors;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.BoundStatementBuilder;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.Batch;
import io.saltpan.CallOptions;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.TableBuilder;
import io.saltpan.internal.cache.PageCache;
import io.saltpan.internal.cache.SharedReads;
import io.saltpan.internal.concurrent.ThreadPools;
import io.saltpan.internal.inspect.HotKeyCounter;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.mapping.FunctionMapping;
import io.saltpan.internal.mapping.RecordMapping;
import io.saltpan.internal.ranking.RankingRegistry;
import io.saltpan.internal.read.PageRequest;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.table.TableOpener;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.Writer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** One instance of Saltpan: the parts that all of its tables share. */
final class DefaultSaltpan implements Saltpan {
  final CqlSession session;
  final RequestEngine engine;
  final SharedReads<PageRequest, RawPage> sharedReads = new SharedReads<>();
  final PageCache cache;
  final Writer writer;
  final TableOpener opener;
  final RankingRegistry rankings;
  final InstanceSettings settings;
  private final Map<TableName, HotKeyCounter> hotKeys = new ConcurrentHashMap<>();

  DefaultSaltpan(RequestEngine engine, InstanceSettings settings) {
    this.session = engine.session();
    this.engine = engine;
    this.cache = new PageCache(settings.cacheBytes(), sharedReads);
    this.rankings = new RankingRegistry(session);
    this.writer = new Writer(session.getContext().getTimestampGenerator(), rankings, this::written);
    this.opener =
        new TableOpener(
            engine, settings.clock(), settings.lease(), settings.clockSkew(), this::forget);
    this.settings = settings;
  }

  private void written(Write write, boolean copy) {
    cache.written(write);
    if (!copy) {
      hotKeys(write.table().name()).written(write.key());
    }
  }

  /** Lets go of all that is kept for a table that was dropped. */
  private void forget(TableName table) {
    engine.forget(table.toString());
    engine.forget(RankingDefinition.sideTableOf(table).toString());
    rankings.forget(table);
    hotKeys.remove(table);
    cache.clear();
  }

  HotKeyCounter hotKeys(TableName table) {
    HotKeyCounter known = hotKeys.get(table);
    return known != null
        ? known
        : hotKeys.computeIfAbsent(table, name -> new HotKeyCounter(System::nanoTime));
  }

  /** Does blocking work that goes straight to the driver, on schema and layouts. */
  <T> T administer(TableName table, Supplier<T> work) {
    ThreadPools.refuseDriverThread(table.toString());
    engine.checkOpen(table.toString());
    try {
      return work.get();
    } catch (DriverException e) {
      throw new SaltpanException(
          table + ": cannot read its schema or layout: " + e.getMessage(), e, false);
} catch (SaltpanException e) {
throw PublicErrors.of(e);
}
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
  public Batch batch() {
    return new DefaultBatch(this, List.of(), CallOptions.none());
  }

  @Override
  public void close() {
    engine.close();
    cache.clear();
  }
}
