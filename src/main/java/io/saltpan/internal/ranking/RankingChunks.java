package io.saltpan.internal.ranking;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.read.CursorPosition;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.read.RowAllowance;
import io.saltpan.internal.request.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Gives a stream the members between two gaps, as pages that grow as far as their rows allow. */
public final class RankingChunks {
  private static final int FIRST_ROWS = 16;

  /** A page of this size usually needs one batch of {@link NearestMembers}. */
  private static final int MAX_ROWS = 2048;

  private final RankingQuery query;
  private final Key key;
  private final @Nullable CursorPosition until;
  private final RowAllowance allowance = RowAllowance.perRequest(FIRST_ROWS, MAX_ROWS);
  private @Nullable CursorPosition from;
  private boolean ended;

  /** A gap that is null is that end of the ranking. */
  RankingChunks(
      RankingQuery query, Key key, @Nullable CursorPosition from, @Nullable CursorPosition until) {
    this.query = query;
    this.key = key;
    this.from = from;
    this.until = until;
  }

  /** The next members, and none only at the end. One call runs at a time. */
  public CompletableFuture<List<RawRow>> next(Call call) {
    if (ended) {
      return completedFuture(List.of());
    }
    return query
        .guard
        .read(
            call,
            layout -> {
              TopK page = new TopK(query.side, allowance.rows(), from, /* upward= */ false);
              return new NearestMembers(query, key, List.of(page), List.of(), layout, call)
                  .run()
                  .thenApply(unused -> page);
            })
        .thenApply(this::advance);
  }

  private List<RawRow> advance(TopK page) {
    allowance.recordSizes(page.count(), page.bytes());
    ended = !page.isFull();
    List<RawRow> rows = new ArrayList<>();
    for (RankedMember member : page.page()) {
      if (until != null && !TopK.isAbove(query.side, member.position(), until)) {
        ended = true;
        break;
      }
      rows.add(RawRow.whole(member.row()));
      from = member.gapBelow();
    }
    return rows;
  }
}
