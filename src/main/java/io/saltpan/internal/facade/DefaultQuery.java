package io.saltpan.internal.facade;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.Inspection;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.inspect.Inspector;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.read.ChunkReader;
import io.saltpan.internal.read.Cursor;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.DeleteAll;
import io.saltpan.internal.write.Write;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/** Checks each column and value as it is given, and the query as a whole when it runs. */
final class DefaultQuery<T> implements Query<T> {
  static final int MAX_PAGE = 100_000;

  private final DefaultBucketedTable<T> handle;
  private final MappedTable<T> open;
  private final Table table;
  private final QuerySpec read;

  DefaultQuery(DefaultBucketedTable<T> handle, QuerySpec read) {
    this.handle = handle;
    this.open = handle.open;
    this.table = open.table;
    this.read = read;
  }

  private Query<T> with(QuerySpec other) {
    return new DefaultQuery<>(handle, other);
  }

  @Override
  public Query<T> eq(String column, Object value) {
    int index = indexOf(column);
    return with(read.where(new QuerySpec.Equal(index, encode(index, value))));
  }

  @Override
  public Query<T> gt(String column, Object value) {
    return bounded(column, value, /* lower= */ true, /* inclusive= */ false);
  }

  @Override
  public Query<T> gte(String column, Object value) {
    return bounded(column, value, /* lower= */ true, /* inclusive= */ true);
  }

  @Override
  public Query<T> lt(String column, Object value) {
    return bounded(column, value, /* lower= */ false, /* inclusive= */ false);
  }

  @Override
  public Query<T> lte(String column, Object value) {
    return bounded(column, value, /* lower= */ false, /* inclusive= */ true);
  }

  private Query<T> bounded(String name, Object value, boolean lower, boolean inclusive) {
    int index = indexOf(name);
    Column column = table.structure().clustering().get(index);
    Slice.Bound bound;
    if (value instanceof Instant time && column.type().equals(DataTypes.TIMEUUID)) {
      // A millisecond has many timeuuids: gt and lte both cut at the start of the next one.
      long cut = TimeValues.millis(time) + (lower == inclusive ? 0 : 1);
      bound = new Slice.Bound(TimeValues.startOf(column, cut), lower);
    } else {
      bound = new Slice.Bound(encode(index, value), inclusive);
    }
    return with(read.where(new QuerySpec.Inequality(index, lower, bound)));
  }

  @Override
  public Query<T> last(Duration duration) {
    if (table.name().given("the duration", duration).isNegative()) {
      throw table.name().refuse("last cannot take a negative duration. Pass how far to look back.");
    }
    List<Column> clustering = table.structure().clustering();
    for (int i = 0; i < clustering.size(); i++) {
      if (clustering.get(i).isTime()) {
        return with(read.where(new QuerySpec.Last(i, duration)));
      }
    }
    throw table
        .name()
        .refuse(
            "last needs a timestamp or timeuuid among the clustering columns %s. Use gte."
                .formatted(Column.names(clustering)));
  }

  private int indexOf(String name) {
    Column column = table.structure().schema().column(name);
    int index = table.structure().clustering().indexOf(column);
    if (index < 0) {
      throw table
          .name()
          .refuse(
              "cannot restrict %s, which is not a clustering column. Pass the key to query(…), and restrict only %s."
                  .formatted(column, Column.names(table.structure().clustering())));
    }
    return index;
  }

  private ByteBuffer encode(int index, Object value) {
    Column column = table.structure().clustering().get(index);
    return table.stored(List.of(column), List.of(open.codecs.encodeKeyPart(column, value))).get(0);
  }

  @Override
  public Query<T> orKey(Object... key) {
    return with(read.orKey(open.key(key)));
  }

  @Override
  public Query<T> reversed() {
    return with(read.turned());
  }

  @Override
  public Query<T> after(String cursor) {
    return with(read.at(Cursor.decode(table.name(), cursor), false));
  }

  @Override
  public Query<T> before(String cursor) {
    return with(read.at(Cursor.decode(table.name(), cursor), true));
  }

  @Override
  public Page<T> first(int k) {
    return paging(k).block();
  }

  @Override
  public CompletionStage<Page<T>> firstAsync(int k) {
    return paging(k).async();
  }

  private UserCall<MappedTable.MappedPage<T>, Page<T>> paging(int k) {
    return new UserCall<>(
        open.saltpan.engine,
        open.route,
        Operation.PAGE,
        handle.options,
        call -> {
          if (k < 1 || k > MAX_PAGE) {
            throw table
                .name()
                .refuse(
                    "a page cannot have %d rows. Choose k from 1 to %,d, or use stream()."
                        .formatted(k, MAX_PAGE));
          }
          return open.page(read, k, call);
        },
        open::toPage);
  }

  @Override
  public Stream<T> stream() {
    return RowStream.of(handle, read);
  }

  @Override
  public long count() {
    return counting().block();
  }

  @Override
  public CompletionStage<Long> countAsync() {
    return counting().async();
  }

  private UserCall<Long, Long> counting() {
    return handle.task(
        Operation.COUNT,
        call ->
            new ChunkReader(
                    read.selecting(open.keysOnly).scan(),
                    open.saltpan.settings.maxEmptyPartitions())
                .count(call));
  }

  @Override
  public Inspection inspect(long maxRows, LongConsumer progress) {
    table.name().given("the progress listener", progress);
    if (maxRows < 1) {
      throw table.name().refuse("inspect must count at least 1 row, not " + maxRows + ".");
    }
    DefaultSaltpan saltpan = open.saltpan;
    Inspector inspector =
        saltpan.administer(
            table.name(), () -> new Inspector(saltpan.session, read, maxRows, progress));
    return handle
        .task(Operation.INSPECT, call -> inspector.run(saltpan.settings.maxEmptyPartitions(), call))
        .block();
  }

  @Override
  public void deleteAll() {
    deletingAll().block();
  }

  @Override
  public CompletionStage<Void> deleteAllAsync() {
    return deletingAll().async();
  }

  private UserCall<Void, Void> deletingAll() {
    return handle.task(
        Operation.DELETE_ALL,
        call -> {
          if (read.cursor() != null) {
            throw table.name().refuse("deleteAll takes no cursor. Bound it with gt or lt instead.");
          }
          Slice slice = read.slice();
          long timestamp = open.saltpan.writer.reserve(call);
          CompletableFuture<Void> members =
              table.layout().ranking() == null || slice.equals(Slice.ALL)
                  ? Futures.done()
                  : deleteMembers(timestamp, call);
          return members.thenCompose(
              unused ->
                  DeleteAll.run(open.saltpan.writer, table, read.keys(), slice, timestamp, call));
        });
  }

  /** A range tombstone cannot reach a ranking's side table, which is in the order of scores. */
  private CompletableFuture<Void> deleteMembers(long timestamp, Call call) {
    ChunkReader chunks = new ChunkReader(read.selecting(open.keysOnly).scan(), Integer.MAX_VALUE);
    int columns = table.structure().clustering().size();
    return Futures.repeat(
        () ->
            chunks
                .next(call)
                .thenCompose(
                    rows -> {
                      List<Write> deletes = new ArrayList<>();
                      for (RawRow row : rows) {
                        Slice member = Slice.of(Partition.of(row.row(), columns).values());
                        deletes.add(
                            new Write(
                                table, read.keys().get(row.key()), 0, new Change.Delete(member)));
                      }
                      return open.saltpan
                          .writer
                          .write(deletes, false, timestamp, call)
                          .thenApply(unused -> !rows.isEmpty());
                    }));
  }
}
