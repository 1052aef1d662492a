package io.saltpan.internal.table;

import io.saltpan.Page;
import io.saltpan.Ranking;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.read.Cursor;
import io.saltpan.internal.read.PageRequest;
import io.saltpan.internal.read.Read;
import io.saltpan.internal.request.Operation;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** A key's members, below a cursor unless that is null. */
record StandingsHandle<T>(
    TableHandle<T> table, OpenRanking<T> ranking, Key key, @Nullable Cursor cursor)
    implements Ranking.Standings<T> {

  @Override
  public Ranking.Standings<T> after(String text) {
    return new StandingsHandle<>(table, ranking, key, Cursor.decode(table.open.table.name(), text));
  }

  @Override
  public Page<T> first(int k) {
    return paging(k).block();
  }

  @Override
  public CompletionStage<Page<T>> firstAsync(int k) {
    return paging(k).async();
  }

  private Task<OpenTable.MappedPage<T>, Page<T>> paging(int k) {
    OpenTable<T> open = table.open;
    return new Task<>(
        open.pan.door,
        open.route,
        Operation.PAGE,
        table.options,
        call -> {
          if (k < 1 || k > QueryHandle.MAX_PAGE) {
            throw open.table
                .name()
                .refuse(
                    "a page cannot have %d members. Choose k from 1 to %,d."
                        .formatted(k, QueryHandle.MAX_PAGE));
          }
          return open.page(
              mapped ->
                  new PageRequest(
                      Read.of(mapped.selection(), key),
                      k,
                      Integer.MAX_VALUE,
                      call.options(),
                      ranking.reader(mapped).below(key, cursor)),
              call);
        },
        open::toPage);
  }
}
