package io.saltpan.internal.table;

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
import io.saltpan.internal.inspect.HotKeys;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.layout.TableOpener;
import io.saltpan.internal.ranking.Rankings;
import io.saltpan.internal.read.PageRequest;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.request.Door;
import io.saltpan.internal.request.Threads;
import io.saltpan.internal.schema.FunctionMapping;
import io.saltpan.internal.schema.RecordMapping;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.Writer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** One instance of Saltpan: the parts that all of its tables share. */
final class Pan implements Saltpan {
  final CqlSession session;
  final Door door;
  final SharedReads<PageRequest, RawPage> sharedReads = new SharedReads<>();
  final PageCache cache;
  final Writer writer;
  final TableOpener opener;
  final Rankings rankings;
  final Settings settings;
  private final Map<TableName, HotKeys> hotKeys = new ConcurrentHashMap<>();

  Pan(Door door, Settings settings) {
    this.session = door.session();
    this.door = door;
    this.cache = new PageCache(settings.cacheBytes(), sharedReads);
    this.rankings = new Rankings(session);
    this.writer = new Writer(session.getContext().getTimestampGenerator(), rankings, this::written);
    this.opener =
        new TableOpener(
            door, settings.clock(), settings.lease(), settings.clockSkew(), this::forget);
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
    door.forget(table.toString());
    door.forget(RankingDefinition.sideTableOf(table).toString());
    rankings.forget(table);
    hotKeys.remove(table);
    cache.clear();
  }

  HotKeys hotKeys(TableName table) {
    HotKeys known = hotKeys.get(table);
    return known != null
        ? known
        : hotKeys.computeIfAbsent(table, name -> new HotKeys(System::nanoTime));
  }

  /** Does blocking work that goes straight to the driver, on schema and layouts. */
  <T> T administer(TableName table, Supplier<T> work) {
    Threads.refuseDriverThread(table.toString());
    door.checkOpen(table.toString());
    try {
      return work.get();
    } catch (DriverException e) {
      throw new SaltpanException(
          table + ": cannot read its schema or layout: " + e.getMessage(), e, false);
    }
  }

  @Override
  public <T extends Record> TableBuilder<T> table(String name, Class<T> type) {
    TableName table = TableName.parse(name, session.getKeyspace());
    table.given("the record type", type);
    return new TableSpec<>(
        this, table, (shape, codecs, first) -> new RecordMapping<>(shape, type, codecs, first));
  }

  @Override
  public <T> TableBuilder<T> table(
      String name, Function<Row, T> reader, BiConsumer<T, BoundStatementBuilder> binder) {
    TableName table = TableName.parse(name, session.getKeyspace());
    table.given("the reader", reader);
    table.given("the writer", binder);
    return new TableSpec<>(
        this,
        table,
        (shape, codecs, first) -> new FunctionMapping<>(session, shape, reader, binder));
  }

  @Override
  public Batch batch() {
    return new BatchHandle(this, List.of(), CallOptions.none());
  }

  @Override
  public void close() {
    door.close();
    cache.clear();
  }
}
