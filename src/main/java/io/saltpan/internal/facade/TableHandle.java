package io.saltpan.internal.facade;

import io.saltpan.CallOptions;
import io.saltpan.HotKey;
import io.saltpan.Inspection;
import io.saltpan.Resize;
import io.saltpan.RowLocation;
import io.saltpan.Scan;
import io.saltpan.TableLayout;
import io.saltpan.Update;
import io.saltpan.internal.autoresize.LoadReport;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.config.OptionRules;
import io.saltpan.internal.inspect.LayoutReader;
import io.saltpan.internal.inspect.RowLocator;
import io.saltpan.internal.job.JobClient;
import io.saltpan.internal.job.JobRunner;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutEdit;
import io.saltpan.internal.load.KeyRate;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.resize.ResizeWork;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.PutAll;
import io.saltpan.internal.write.Write;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Makes calls on an open table with one set of options. It has the methods that {@code
 * BucketedTable} and {@code Ranking} have in common, and is public so that reflection can call
 * them.
 */
public abstract class TableHandle<T> {
  private static final long INSPECTED_ROWS = 1_000_000;
  private static final int HOT_KEYS = 10;

  final MappedTable<T> open;
  final CallOptions options;

  TableHandle(MappedTable<T> open, CallOptions options) {
    this.open = open;
    this.options = OptionRules.checked(options, open.table, open.engine.session());
  }

  public void put(T row) {
    putCall(row).block();
  }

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

  public void putAll(Iterable<? extends T> rows) {
    putAllCall(rows, this::write).block();
  }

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
                          open.pan.writer.windows(call),
                          rows,
                          row -> toWrite.apply(mapped, row),
                          call)
                      .run());
        });
  }

  public Update update(Object... primaryKey) {
    return new DefaultUpdate(this, open.primaryKey(primaryKey), List.of(), false);
  }

  /** Returns an update, unless this kind of handle refuses it. */
  Write checkUpdate(Write update) {
    return update;
  }

  public Optional<T> get(Object... primaryKey) {
    return getCall(primaryKey).block();
  }

  public CompletionStage<Optional<T>> getAsync(Object... primaryKey) {
    return getCall(primaryKey).async();
  }

  private UserCall<MappedTable.MappedPage<T>, Optional<T>> getCall(Object[] primaryKey) {
    return newCall(
        Operation.GET,
        call -> fetchRow(open.primaryKey(primaryKey), call),
        page -> open.toPage(page).items().stream().findFirst());
  }

  CompletableFuture<MappedTable.MappedPage<T>> fetchRow(List<ByteBuffer> primaryKey, Call call) {
    return open.page(rowAt(primaryKey), 1, call);
  }

  private QuerySpec rowAt(List<ByteBuffer> primaryKey) {
    return QuerySpec.ofRow(
        open.mapped().selection(), open.table.key(primaryKey), open.table.clustering(primaryKey));
  }

  public void delete(Object... primaryKey) {
    deleteCall(primaryKey).block();
  }

  public CompletionStage<Void> deleteAsync(Object... primaryKey) {
    return deleteCall(primaryKey).async();
  }

  private UserCall<Void, Void> deleteCall(Object[] primaryKey) {
    return newCall(
        Operation.DELETE,
        call ->
            open.pan.writer.write(
                List.of(open.delete(primaryKey)), false, Write.NO_TIMESTAMP, call));
  }

  DefaultQuery<T> rowsOf(Object... key) {
    return new DefaultQuery<>(this, QuerySpec.of(open.mapped().selection(), open.key(key)));
  }

  public Scan<T> scan() {
    return new DefaultScan<>(this, null);
  }

  public Inspection inspect(Object... key) {
    return rowsOf(key).inspect(INSPECTED_ROWS, rows -> {});
  }

  public TableLayout layout() {
    return UserCall.administer(
        open.engine,
        open.table.name(),
        () -> {
          open.table.catalog().refresh();
          return new LayoutReader(
                  open.engine.session(), open.table.currentSchema(), open.table.layout())
              .read();
        });
  }

  public RowLocation locate(Object... primaryKey) {
    List<ByteBuffer> row = open.primaryKey(primaryKey);
    return newCall(
            Operation.INSPECT,
            open.table.catalog()::lease,
            lease -> RowLocator.locate(open.engine.session(), open.table, lease.layout(), row))
        .block();
  }

  public List<HotKey> hotKeys() {
    LoadReport load = open.pan.autoResizes.loadOf(open.table);
    return Stream.concat(
            load.writes().hottest(HOT_KEYS).stream(), load.reads().hottest(HOT_KEYS).stream())
        .distinct()
        .map(key -> hotKey(key, load))
        .toList();
  }

  private HotKey hotKey(Key key, LoadReport load) {
    Table table = open.table;
    KeyRate writes = load.writes().of(key);
    return new HotKey(
        open.codecs.decodeKey(table.structure().key(), key.values()),
        writes.rate() == 0 ? 0 : Math.min(1, writes.rate() / load.writes().total()),
        writes.rate(),
        load.reads().of(key).rate(),
        table.layout().read(key, table.timeline().currentPeriod()).count(),
        writes.isMostlyOneRow());
  }

  public void pauseAutoResize() {
    setAutoResizePaused(true);
  }

  public void resumeAutoResize() {
    setAutoResizePaused(false);
  }

  /**
   * It needs no wait, since an automatic move is proposed by compare-and-set on the same layout.
   */
  private void setAutoResizePaused(boolean paused) {
    TableCatalog catalog = open.table.catalog();
    UnaryOperator<Layout> change =
        latest -> {
          if (paused && latest.format() == Layout.Format.FIRST) {
            throw open.table.refuse(
                "nothing resizes it by itself until upgrade() has run. Pause it after that.");
          }
          return latest.withAutomatic(latest.automatic().withPaused(paused));
        };
    administer(() -> catalog.refresh(catalog.editor().update(change)));
  }

  public Resize resize(int buckets) {
    return DefaultResize.to(this, buckets);
  }

  public Resize resizeAsConfigured() {
    return DefaultResize.asConfigured(this);
  }

  public Optional<Resize> pendingResize() {
    return DefaultResize.pending(this);
  }

  public void upgrade() {
    administer(
        () -> {
          open.table.catalog().apply(new LayoutEdit.Upgrade(open.described.bucketing()));
          open.pan.rankings.afterUpgrade(open.table);
        });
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

  JobRunner runner() {
    return new JobRunner(open.table.name(), open.engine);
  }

  ResizeWork resizeWork(JobRunner runner) {
    return new ResizeWork(
        jobClient(), open.table, layout -> open.pan.rankings.copyOf(open.table, layout), runner);
  }

  JobClient jobClient() {
    return new JobClient(open.engine, open.table, options);
  }

  /** This handle's options, with some overridden. */
  CallOptions overriddenBy(CallOptions overrides) {
    return OptionRules.inherit(open.table.name().given("the options", overrides), options);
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
