package io.saltpan.internal.facade;

import com.datastax.oss.driver.api.core.CqlIdentifier;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.HotKey;
import io.saltpan.Inspection;
import io.saltpan.Job;
import io.saltpan.Query;
import io.saltpan.Resize;
import io.saltpan.internal.config.OptionRules;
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
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * Implements {@link BucketedTable}: a handle that makes calls on an open table with one set of
 * options.
 */
final class DefaultBucketedTable<T> implements BucketedTable<T> {
  private static final long INSPECTED_ROWS = 1_000_000;

  final MappedTable<T> open;
  final CallOptions options;

  DefaultBucketedTable(MappedTable<T> open, CallOptions options) {
    this.open = open;
    this.options = OptionRules.checked(options, open.table, open.engine.session());
  }

  @Override
  public void put(T row) {
    putCall(row).block();
  }

  @Override
  public CompletionStage<Void> putAsync(T row) {
    return putCall(row).async();
  }

  private UserCall<Void, Void> putCall(T row) {
    return newCall(Operation.PUT, call -> open.put(mapped -> write(mapped, row), call));
  }

  /** The put of a row, unless it is past the retention. */
  Optional<Write> write(MappedTable.MappingVersion<T> mapped, T row) {
    return mapped.put(row, options);
  }

  @Override
  public void putAll(Iterable<? extends T> rows) {
    putAllCall(rows, this::write).block();
  }

  @Override
  public CompletionStage<Void> putAllAsync(Iterable<? extends T> rows) {
    return putAllCall(rows, this::write).async();
  }

  UserCall<Void, Void> putAllCall(
      Iterable<? extends T> rows,
      BiFunction<MappedTable.MappingVersion<T>, T, Optional<Write>> toWrite) {
    return newCall(
        Operation.PUT_ALL,
        call -> {
          open.table.name().given("the input", rows);
          return open.withMapping(
              call,
              mapped ->
                  new PutAll<T>(
                          open.writer.windows(call), rows, row -> toWrite.apply(mapped, row), call)
                      .run());
        });
  }

  @Override
  public Optional<T> get(Object... primaryKey) {
    return getCall(primaryKey).block();
  }

  @Override
  public CompletionStage<Optional<T>> getAsync(Object... primaryKey) {
    return getCall(primaryKey).async();
  }

  private UserCall<MappedTable.MappedPage<T>, Optional<T>> getCall(Object[] primaryKey) {
    return newCall(
        Operation.GET,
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
    deleteCall(primaryKey).block();
  }

  @Override
  public CompletionStage<Void> deleteAsync(Object... primaryKey) {
    return deleteCall(primaryKey).async();
  }

  private UserCall<Void, Void> deleteCall(Object[] primaryKey) {
    return newCall(
        Operation.DELETE, call -> open.writer.write(List.of(open.delete(primaryKey)), call));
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
    return open.hotKeys.of(open.table.name()).hottest().stream()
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
        runner(), job -> TableImport.of(jobClient(), open.writer, open.table, source, job));
  }

  @Override
  public void upgrade() {
    administer(
        () -> open.table.catalog().apply(new LayoutEdit.Upgrade(open.described.bucketing())));
  }

  void administer(Runnable work) {
    UserCall.administer(
        open.engine,
        open.table.name(),
        () -> {
          work.run();
          return true;
        });
  }

  @Override
  public Job fitBounds() {
    return new DefaultJob(runner(), job -> new BoundsFitter(jobClient(), open.table));
  }

  JobRunner runner() {
    return new JobRunner(open.table.name(), open.engine);
  }

  JobClient jobClient() {
    return new JobClient(open.engine, open.table, options);
  }

  @Override
  public DefaultBucketedTable<T> with(CallOptions overrides) {
    return new DefaultBucketedTable<>(
        open, OptionRules.inherit(open.table.name().given("the options", overrides), options));
  }

  /** A call with this handle's options, whose result needs no mapping. */
  <R> UserCall<R, R> newCall(Operation operation, Function<Call, CompletableFuture<R>> work) {
    return newCall(operation, work, Function.identity());
  }

  <R, V> UserCall<R, V> newCall(
      Operation operation, Function<Call, CompletableFuture<R>> work, Function<R, V> finish) {
    return new UserCall<>(open.engine, open.policies, operation, options, work, finish);
  }
}
