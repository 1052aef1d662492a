package io.saltpan.internal.facade;

import io.saltpan.Page;
import io.saltpan.Ranking;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.ranking.QueryDeleter;
import io.saltpan.internal.read.Cursor;
import io.saltpan.internal.read.QuerySpec;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Implements {@link Ranking.Standings}: a key's members, or those on one side of a cursor. */
final class DefaultStandings<T> implements Ranking.Standings<T> {
  private final TableHandle<T> handle;
  private final MappedTable<T> open;
  private final MappedRanking<T> ranking;
  private final Key key;
  private final @Nullable Cursor cursor;
  private final boolean before;

  DefaultStandings(TableHandle<T> handle, MappedRanking<T> ranking, Key key) {
    this(handle, ranking, key, null, false);
  }

  private DefaultStandings(
      TableHandle<T> handle,
      MappedRanking<T> ranking,
      Key key,
      @Nullable Cursor cursor,
      boolean before) {
    this.handle = handle;
    this.open = handle.open;
    this.ranking = ranking;
    this.key = key;
    this.cursor = cursor;
    this.before = before;
  }

  @Override
  public Ranking.Standings<T> after(String text) {
    return at(text, false);
  }

  @Override
  public Ranking.Standings<T> before(String text) {
    return at(text, true);
  }

  private Ranking.Standings<T> at(String text, boolean otherBefore) {
    Cursor other = Cursor.decode(open.table.name(), text);
    if (cursor != null && before != otherBefore) {
      throw open.table.refuse("a query cannot have both after and before. Keep one.");
    }
    return new DefaultStandings<>(handle, ranking, key, other, otherBefore);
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
          open.checkPageSize(k, "members", ", or use stream()");
          return ranking.page(key, k, reader -> reader.page(key, cursor, before), call);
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
    open.table.countRead(List.of(key));
    return new RowChunks<>(
        mapped.mapping(), ranking.reader(mapped).chunks(key, cursor, before)::next);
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
          open.table.countRead(List.of(key));
          return ranking.reader(open.mapped()).count(key, cursor, before, call);
        });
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
          if (cursor != null) {
            throw open.table.refuse(
                "deleteAll takes no cursor. To remove some members, stream them and delete each.");
          }
          return QueryDeleter.run(open.pan.writer, QuerySpec.of(open.keysOnly, key), call);
        });
  }
}
