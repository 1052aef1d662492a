package io.saltpan.internal.facade;

import io.saltpan.Page;
import io.saltpan.Ranking;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.read.Cursor;
import io.saltpan.internal.read.PageRequest;
import io.saltpan.internal.read.QuerySpec;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link Ranking.Standings}: pages through a key's members, from the best or from a
 * cursor.
 */
record DefaultStandings<T>(
    TableHandle<T> table, MappedRanking<T> ranking, Key key, @Nullable Cursor cursor)
    implements Ranking.Standings<T> {

  @Override
  public Ranking.Standings<T> after(String text) {
    return new DefaultStandings<>(
        table, ranking, key, Cursor.decode(table.open.table.name(), text));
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
    MappedTable<T> open = table.open;
    return table.newCall(
        Operation.PAGE,
        call -> {
          open.checkPageSize(k, "members", "");
          return open.page(
              mapped ->
                  new PageRequest(
                      QuerySpec.of(mapped.selection(), key),
                      k,
                      Integer.MAX_VALUE,
                      call.options(),
                      ranking.reader(mapped).below(key, cursor)),
              call);
        },
        open::toPage);
  }
}
