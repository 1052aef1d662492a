package io.saltpan.internal.facade;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.Inspection;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.inspect.Inspector;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.ranking.QueryDeleter;
import io.saltpan.internal.read.Cursor;
import io.saltpan.internal.read.QueryChunks;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.read.RowCounter;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/**
 * Implements {@link Query} by building a {@link QuerySpec}. Each column and value is checked as it
 * is given, and the query as a whole when it runs.
 */
final class DefaultQuery<T> implements Query<T> {

  private final TableHandle<T> handle;
  private final MappedTable<T> open;
  private final Table table;
  private final QuerySpec read;

  DefaultQuery(TableHandle<T> handle, QuerySpec read) {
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
    int index = table.structure().clusteringIndex(column);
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
    int index = table.structure().clusteringIndex(name);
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
      throw table.refuse("last cannot take a negative duration. Pass how far to look back.");
    }
    return with(read.where(new QuerySpec.Last(table.structure().firstTimeIndex(), duration)));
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
    return with(read.opposite());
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
    return pageCall(k).block();
  }

  @Override
  public CompletionStage<Page<T>> firstAsync(int k) {
    return pageCall(k).async();
  }

  private UserCall<MappedTable.MappedPage<T>, Page<T>> pageCall(int k) {
    return handle.newCall(
        Operation.PAGE,
        call -> {
          open.checkPageSize(k, "rows", ", or use stream()");
          return open.page(read, k, call);
        },
        open::toPage);
  }

  @Override
  public Stream<T> stream() {
    return RowStream.of(handle, Operation.STREAM, this::chunks);
  }

  @Override
  public Flow.Publisher<T> publisher() {
    return new RowPublisher<>(handle, this::chunks);
  }

  private RowChunks<T> chunks(MappedTable.MappingVersion<T> mapped) {
    table.countRead(read.keys());
    QueryChunks chunks =
        new QueryChunks(read.selecting(mapped.selection()), open.maxEmptyPartitions);
    return new RowChunks<>(mapped.mapping(), chunks::next, chunks::isPastEnd);
  }

  @Override
  public long count() {
    return countCall().block();
  }

  @Override
  public CompletionStage<Long> countAsync() {
    return countCall().async();
  }

  private UserCall<Long, Long> countCall() {
    return handle.newCall(
        Operation.COUNT,
        call -> {
          table.countRead(read.keys());
          return RowCounter.count(read.selecting(open.keysOnly), open.maxEmptyPartitions, call);
        });
  }

  @Override
  public Inspection inspect(long maxRows, LongConsumer progress) {
    table.name().given("the progress listener", progress);
    if (maxRows < 1) {
      throw table.refuse("inspect must count at least 1 row, not " + maxRows + ".");
    }

    Inspector inspector =
        UserCall.administer(
            open.engine,
            table.name(),
            () -> new Inspector(open.engine.session(), read, maxRows, progress));
    return handle
        .newCall(Operation.INSPECT, call -> inspector.run(open.maxEmptyPartitions, call))
        .block();
  }

  @Override
  public void deleteAll() {
    deleteAllCall().block();
  }

  @Override
  public CompletionStage<Void> deleteAllAsync() {
    return deleteAllCall().async();
  }

  private UserCall<Void, Void> deleteAllCall() {
    return handle.newCall(
        Operation.DELETE_ALL,
        call -> {
          if (read.cursor() != null) {
            throw table.refuse("deleteAll takes no cursor. Bound it with gt or lt instead.");
          }
          return QueryDeleter.run(open.pan.writer, read.selecting(open.keysOnly), call);
        });
  }
}
