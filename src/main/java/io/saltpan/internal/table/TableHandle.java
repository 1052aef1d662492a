package io.saltpan.internal.table;

import com.datastax.oss.driver.api.core.CqlIdentifier;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.HotKey;
import io.saltpan.Inspection;
import io.saltpan.Job;
import io.saltpan.Query;
import io.saltpan.Resize;
import io.saltpan.internal.layout.LayoutEdit;
import io.saltpan.internal.read.Read;
import io.saltpan.internal.read.Restrictions;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Operation;
import io.saltpan.internal.resize.BoundsFitter;
import io.saltpan.internal.resize.Cluster;
import io.saltpan.internal.resize.Import;
import io.saltpan.internal.resize.Runner;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.write.PutAll;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.Writer;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Function;

/** An open table with a set of options. */
final class TableHandle<T> implements BucketedTable<T> {
  private static final long INSPECTED_ROWS = 1_000_000;

  final OpenTable<T> open;
  final CallOptions options;

  private final Writer writer;

  TableHandle(OpenTable<T> open, CallOptions options) {
    this.open = open;
    this.options = open.checked(options);

    this.writer = open.pan.writer;
  }

  @Override
  public void put(T row) {
    putting(row).block();
  }

  @Override
  public CompletionStage<Void> putAsync(T row) {
    return putting(row).async();
  }

  private Task<Void, Void> putting(T row) {
    return task(Operation.PUT, call -> open.put(mapped -> write(mapped, row), call));
  }

  /** The put of a row, unless it is past the retention. */
  Optional<Write> write(OpenTable.Mapped<T> mapped, T row) {
    return mapped.put(row, options);
  }

  @Override
  public void putAll(Iterable<? extends T> rows) {
    puttingAll(rows, this::write).block();
  }

  @Override
  public CompletionStage<Void> putAllAsync(Iterable<? extends T> rows) {
    return puttingAll(rows, this::write).async();
  }

  Task<Void, Void> puttingAll(
      Iterable<? extends T> rows, BiFunction<OpenTable.Mapped<T>, T, Optional<Write>> toWrite) {
    return task(
        Operation.PUT_ALL,
        call -> {
          open.table.name().given("the input", rows);
          return open.withMapping(
              call,
              mapped ->
                  new PutAll<T>(writer.windows(call), rows, row -> toWrite.apply(mapped, row), call)
                      .run());
        });
  }

  @Override
  public Optional<T> get(Object... primaryKey) {
    return getting(primaryKey).block();
  }

  @Override
  public CompletionStage<Optional<T>> getAsync(Object... primaryKey) {
    return getting(primaryKey).async();
  }

  private Task<OpenTable.MappedPage<T>, Optional<T>> getting(Object[] primaryKey) {
    return new Task<>(
        open.pan.door,
        open.route,
        Operation.GET,
        options,
        call -> open.page(rowAt(open.primaryKey(primaryKey)), 1, call),
        page -> open.toPage(page).items().stream().findFirst());
  }

  private Read rowAt(List<ByteBuffer> primaryKey) {
    Read read = Read.of(open.mapped().selection(), open.table.key(primaryKey));
    List<ByteBuffer> clustering = open.table.clustering(primaryKey);
    for (int i = 0; i < clustering.size(); i++) {
      read = read.where(new Restrictions.Equal(i, clustering.get(i)));
    }
    return read;
  }

  @Override
  public void delete(Object... primaryKey) {
    deleting(primaryKey).block();
  }

  @Override
  public CompletionStage<Void> deleteAsync(Object... primaryKey) {
    return deleting(primaryKey).async();
  }

  private Task<Void, Void> deleting(Object[] primaryKey) {
    return task(Operation.DELETE, call -> writer.write(List.of(open.delete(primaryKey)), call));
  }

  @Override
  public Query<T> query(Object... key) {
    return new QueryHandle<>(this, Read.of(open.mapped().selection(), open.key(key)));
  }

  @Override
  public Inspection inspect(Object... key) {
    return query(key).inspect(INSPECTED_ROWS, rows -> {});
  }

  @Override
  public List<HotKey> hotKeys() {
    return open.pan.hotKeys(open.table.name()).hottest().stream()
        .map(
            hot ->
                new HotKey(
                    open.codecs.decodeKey(open.table.shape().key(), hot.getKey().values()),
                    hot.getValue()))
        .toList();
  }

  @Override
  public Resize resize(int buckets) {
    return ResizeHandle.to(this, buckets);
  }

  @Override
  public Resize resizeAsConfigured() {
    return ResizeHandle.asConfigured(this);
  }

  @Override
  public Optional<Resize> pendingResize() {
    return ResizeHandle.pending(this);
  }

  @Override
  public Job copyFrom(String table) {
    TableName source =
        TableName.parse(
            table, Optional.of(CqlIdentifier.fromInternal(open.table.name().keyspace())));
    return new JobHandle(runner(), job -> Import.of(cluster(), writer, open.table, source, job));
  }

  @Override
  public void upgrade() {
    open.pan.administer(
        open.table.name(),
        () -> {
          open.table.catalog().apply(new LayoutEdit.Upgrade(open.described.bucketing()));
          return true;
        });
  }

  @Override
  public Job fitBounds() {
    return new JobHandle(runner(), job -> new BoundsFitter(cluster(), open.table));
  }

  Runner runner() {
    return new Runner(open.table.name(), open.pan.door);
  }

  Cluster cluster() {
    return new Cluster(open.pan.door, open.table, options);
  }

  @Override
  public TableHandle<T> with(CallOptions overrides) {
    return new TableHandle<>(
        open, Options.over(open.table.name().given("the options", overrides), options));
  }

  /** A task whose result needs no mapping. */
  <R> Task<R, R> task(Operation operation, Function<Call, CompletableFuture<R>> work) {
    return new Task<>(open.pan.door, open.route, operation, options, work, Function.identity());
  }
}
