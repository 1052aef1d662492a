package io.saltpan.internal.facade;

import io.saltpan.CallOptions;
import io.saltpan.Page;
import io.saltpan.SearchLimitException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.config.HandleSettings;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.mapping.Mapping;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.read.PageRequest;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.read.SelectedColumns;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.TablePolicies;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.table.TableOpener;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.WrittenColumns;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An open table and the mapping between its rows and the user's objects, shared by all of its
 * handles. It makes the mapping again when the table's columns are altered.
 */
final class MappedTable<T> {
  private static final Logger LOG = LoggerFactory.getLogger(MappedTable.class);
  private static final int MAX_PAGE = 100_000;

  /** Makes the mapping for a table's columns. {@code first} is false after an ALTER. */
  interface MappingFactory<T> {
    Mapping<T> map(KeyStructure structure, Codecs codecs, boolean first);
  }

  /** A mapping, with the statements for the columns that the table had when it was made. */
  record MappingVersion<T>(
      TableSchema schema, Mapping<T> mapping, SelectedColumns selection, WrittenColumns written) {
    /** The put of a row, unless it is past the retention. */
    Optional<Write> put(@Nullable T row, CallOptions options) {
      Optional<Write> put = Write.put(written, encode(row), options);
      put.ifPresent(write -> selection.rowSizes().written(write.key(), write.bytes()));
      return put;
    }

    @Nullable ByteBuffer[] encode(@Nullable T row) {
      return mapping.write(schema.name().given("the row", row));
    }
  }

  /** A page of raw rows, and the mapping that chose their columns and so can decode them. */
  record MappedPage<T>(RawPage page, Mapping<T> mapping) {}

  final DefaultSaltpan pan;
  final RequestEngine engine;

  final int maxEmptyPartitions;
  final Table table;
  final Codecs codecs;
  final TablePolicies policies;
  final SelectedColumns keysOnly;

  /** The definition that the table was opened with, whatever resizes have followed. */
  final TableOpener.Described described;

  final HandleSettings settings;

  private final MappingFactory<T> mappings;
  private volatile MappingVersion<T> mapped;

  MappedTable(
      DefaultSaltpan pan,
      TableOpener.Described described,
      MappingFactory<T> mappings,
      HandleSettings settings) {
    this.pan = pan;
    this.engine = pan.engine;

    this.maxEmptyPartitions = pan.settings.maxEmptyPartitions();
    this.table = described.table();
    this.codecs = new Codecs(table.name(), engine.session().getContext());
    this.keysOnly = SelectedColumns.ofKeys(table);
    this.described = described;
    this.settings = settings;
    this.mappings = mappings;
    this.mapped = map(table.structure().schema(), true);
    this.policies = engine.policies(table.name().toString());
    for (String component : mapped.mapping().awaiting()) {
      LOG.warn(
          "{}: its record has a component {} that matches no column. Until that is added, it reads as null, and a put that gives it a value is refused.",
          table.name(),
          component);
    }
  }

  private MappingVersion<T> map(TableSchema schema, boolean first) {
    Mapping<T> mapping = mappings.map(table.structure().withSchema(schema), codecs, first);
    return new MappingVersion<>(
        schema,
        mapping,
        mapping.needsWholeRows()
            ? new SelectedColumns(table, mapping.selected())
            : SelectedColumns.unlessFixed(table, mapping.selected()),
        new WrittenColumns(table, mapping.written()));
  }

  MappingVersion<T> mapped() {
    return mapped;
  }

  /** Reads the table's schema, if that has changed. The mapping stays as it is. */
  CompletableFuture<?> checkSchema(Call call) {
    return call.awaitShared(table.catalog().schema().check(), "the schema");
  }

  /** Brings the mapping up to date with the table's columns, or returns null if it is. */
  @Nullable CompletableFuture<Void> followSchema(Call call) {
    if (!mayBeOutdated()) {
      return null;
    }
    return call.awaitShared(
        table
            .catalog()
            .schema()
            .check()
            .thenCompose(node -> hasOtherColumns() ? mapAgain() : Futures.done()),
        "the schema");
  }

  /**
   * Whether the schema must be checked before the mapping is used. While a record has a component
   * without a column, every call checks, since the column may have just been added and filled.
   */
  boolean mayBeOutdated() {
    Mapping<T> mapping = mapped.mapping();
    return !mapping.awaiting().isEmpty()
        || (mapping.followsColumns() && (table.catalog().schema().isBehind() || hasOtherColumns()));
  }

  private boolean hasOtherColumns() {
    return !mapped.schema().regular().equals(table.currentSchema().regular());
  }

  private CompletableFuture<Void> mapAgain() {
    return CompletableFuture.runAsync(
        () -> {
          synchronized (this) {
            mapped =
                hasOtherColumns() && mayBeOutdated() ? map(table.currentSchema(), false) : mapped;
          }
        },
        engine.threads().blocking());
  }

  /** Does some work with a mapping that is up to date. */
  <R> CompletableFuture<R> withMapping(
      Call call, Function<MappingVersion<T>, CompletableFuture<R>> work) {
    CompletableFuture<Void> schemaChecked = followSchema(call);
    return schemaChecked == null
        ? work.apply(mapped)
        : schemaChecked.thenCompose(unused -> work.apply(mapped));
  }

  /** Writes a row. Its timestamp is taken now, even if the mapping has to wait for the schema. */
  CompletableFuture<Void> put(Function<MappingVersion<T>, Optional<Write>> row, Call call) {
    long reserved = mayBeOutdated() ? pan.writer.reserve(call) : Write.NO_TIMESTAMP;
    return withMapping(
        call,
        current ->
            pan.writer.write(
                row.apply(current).map(List::of).orElse(List.of()), false, reserved, call));
  }

  Key key(Object @Nullable [] values) {
    return table.key(codecs.encodeKey("key", table.structure().key(), values));
  }

  List<ByteBuffer> primaryKey(Object @Nullable [] values) {
    return codecs.encodeKey("primary key", table.structure().primaryKey(), values);
  }

  Write delete(Object @Nullable [] primaryKey) {
    return Write.delete(table, primaryKey(primaryKey));
  }

  void checkPageSize(int k, String items, String otherRemedy) {
    if (k < 1 || k > MAX_PAGE) {
      String problem = "a page cannot have %d %s. Choose k from 1 to %,d%s.";
      throw table.refuse(problem.formatted(k, items, MAX_PAGE, otherRemedy));
    }
  }

  CompletableFuture<MappedPage<T>> page(QuerySpec read, int size, Call call) {
    return page(
        current ->
            new PageRequest(
                read.selecting(current.selection()),
                size,
                maxEmptyPartitions,
                call.options(),
                null),
        call);
  }

  CompletableFuture<MappedPage<T>> page(
      Function<MappingVersion<T>, PageRequest> request, Call call) {
    return withMapping(
        call,
        current ->
            Futures.map(
                fetch(request.apply(current), call),
                page -> new MappedPage<>(page, current.mapping())));
  }

  private CompletableFuture<RawPage> fetch(PageRequest request, Call call) {
    table.countRead(request.read().keys());
    Duration cacheFor = settings.cacheFor();
    return cacheFor == null
        ? pan.sharedReads.read(request, call, request::fetch)
        : pan.cache.read(request, cacheFor, call);
  }

  Page<T> toPage(MappedPage<T> fetched) {
    RawPage raw = fetched.page();
    List<T> items = new ArrayList<>(raw.rows().size());
    for (RawRow row : raw.rows()) {
      items.add(fetched.mapping().read(row));
    }
    policies.meters().count(Meters.Event.ROW_RETURNED, items.size());
    RawPage.LimitReached limitReached = raw.limitReached();
    if (limitReached != null) {
      throw new SearchLimitException(
          limitReached.reason(), items, items.size(), limitReached.cursor());
    }
    RawPage.Cursors cursors = raw.cursors();
    return new Page<>(
        items,
        cursors.next(),
        cursors.previous(),
        raw.cost(),
        Optional.of(cursors.start()),
        Optional.of(cursors.end()));
  }
}
