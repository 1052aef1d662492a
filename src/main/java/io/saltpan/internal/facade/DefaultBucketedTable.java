package io.saltpan.internal.facade;

import com.datastax.oss.driver.api.core.CqlIdentifier;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.HotKey;
import io.saltpan.Inspection;
import io.saltpan.Job;
import io.saltpan.Query;
import io.saltpan.Resize;
import io.saltpan.internal.job.JobClient;
import io.saltpan.internal.job.JobRunner;
import io.saltpan.internal.layout.LayoutEdit;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.resize.BoundsFitter;
import io.saltpan.internal.resize.TableImport;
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
final class DefaultBucketedTable<T> implements BucketedTable<T> {
  private static final long INSPECTED_ROWS = 1_000_000;

  final MappedTable<T> open;
  final CallOptions options;

  private final Writer writer;

  DefaultBucketedTable(MappedTable<T> open, CallOptions options) {
    this.open = open;
    this.options = open.checked(options);

    this.writer = open.saltpan.writer;
  }

  @Override
  public void put(T row) {
    putting(row).block();
  }

  @Override
  public CompletionStage<Void> putAsync(T row) {
    return putting(row).async();
  }

  private UserCall<Void, Void> putting(T row) {
    return task(Operation.PUT, call -> open.put(mapped -> write(mapped, row), call));
  }

  /** The put of a row, unless it is past the retention. */
  Optional<Write> write(MappedTable.Mapped<T> mapped, T row) {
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

  UserCall<Void, Void> puttingAll(
      Iterable<? extends T> rows, BiFunction<MappedTable.Mapped<T>, T, Optional<Write>> toWrite) {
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

  private UserCall<MappedTable.MappedPage<T>, Optional<T>> getting(Object[] primaryKey) {
    return new UserCall<>(
        open.saltpan.engine,
        open.route,
        Operation.GET,
        options,
        call -> open.page(rowAt(open.primaryKey(primaryKey)), 1, call),
        page -> open.toPage(page).items().stream().findFirst());
  }

  private QuerySpec rowAt(List<ByteBuffer> primaryKey) {
    QuerySpec read = QuerySpec.of(open.mapped().selection(), open.table.key(primaryKey));
    List<ByteBuffer> clustering = open.table.clustering(primaryKey);
    for (int i = 0; i < clustering.size(); i++) {
      read = read.where(new QuerySpec.Equal(i, clustering.get(i)));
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

  private UserCall<Void, Void> deleting(Object[] primaryKey) {
    return task(Operation.DELETE, call -> writer.write(List.of(open.delete(primaryKey)), call));
  }

  @Override
  public Query<T> query(Object... key) {
    return new DefaultQuery<>(this, QuerySpec.of(open.mapped().selection(), open.key(key)));
  }

  @Override
  public Inspection inspect(Object... key) {
    return query(key).inspect(INSPECTED_ROWS, rows -> {});
  }

  @Override
  public List<HotKey> hotKeys() {
    return open.saltpan.hotKeys(open.table.name()).hottest().stream()
        .map(
            hot ->
                new HotKey(
                    open.codecs.decodeKey(open.table.structure().key(), hot.getKey().values()),
                    hot.getValue()))
        .toList();
  }

  @Override
  public Resize resize(int buckets) {
    return DefaultResize.to(this, buckets);
  }

  @Override
  public Resize resizeAsConfigured() {
    return DefaultResize.asConfigured(this);
  }

  @Override
  public Optional<Resize> pendingResize() {
    return DefaultResize.pending(this);
  }

  @Override
  public Job copyFrom(String table) {
    TableName source =
        TableName.parse(
            table, Optional.of(CqlIdentifier.fromInternal(open.table.name().keyspace())));
    return new DefaultJob(
        runner(), job -> TableImport.of(cluster(), writer, open.table, source, job));
  }

  @Override
  public void upgrade() {
    open.saltpan.administer(
        open.table.name(),
        () -> {
          open.table.catalog().apply(new LayoutEdit.Upgrade(open.described.bucketing()));
          return true;
        });
  }

  @Override
  public Job fitBounds() {
    return new DefaultJob(runner(), job -> new BoundsFitter(cluster(), open.table));
  }

  JobRunner runner() {
    return new JobRunner(open.table.name(), open.saltpan.engine);
  }

  JobClient cluster() {
    return new JobClient(open.saltpan.engine, open.table, options);
  }

  @Override
  public DefaultBucketedTable<T> with(CallOptions overrides) {
    return new DefaultBucketedTable<>(
        open, OptionInheritance.over(open.table.name().given("the options", overrides), options));
  }

  /** A task whose result needs no mapping. */
  <R> UserCall<R, R> task(Operation operation, Function<Call, CompletableFuture<R>> work) {
    return new UserCall<>(
        open.saltpan.engine, open.route, operation, options, work, Function.identity());
  }
}
