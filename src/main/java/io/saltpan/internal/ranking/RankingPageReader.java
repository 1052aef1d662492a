package io.saltpan.internal.ranking;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.read.Cursor;
import io.saltpan.internal.read.CursorPosition;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.request.Call;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads one page of a ranking under one layout: says which {@link NearestMembers} it needs, and
 * makes its cursors. A cursor is a gap beside a member's position in the side table.
 */
final class RankingPageReader {
  private record PageEnds(String start, String end) {}

  private final RankingQuery query;
  private final QuerySpec entries;
  private final Key key;
  private final Layout layout;
  private final Call call;

  /** {@code entries} selects the key's entries, and has the page's cursor if there is one. */
  RankingPageReader(RankingQuery query, QuerySpec entries, Layout layout, Call call) {
    this.query = query;
    this.entries = entries;
    this.key = entries.keys().get(0);
    this.layout = layout;
    this.call = call;
  }

  /** The members that are nearest to the cursor, or the best if there is none. */
  CompletableFuture<RawPage> fromCursor(int size) {
    CursorPosition gap = entries.scan().from();
    TopK own = new TopK(query.side, size, gap, entries.before());
    if (!entries.before()) {
      return fill(List.of(own), List.of())
          .thenApply(
              unused -> {
                PageEnds ends = ends(own.page(), gap);
                Optional<String> previous =
                    entries.cursor() == null
                        ? Optional.empty()
                        : Optional.of(gap == null ? ends.start() : cursorAt(gap));
                return page(own.page(), onlyIf(own.isFull(), ends.end()), previous, ends);
              });
    }
    // The cursor's member may be gone, so only a read shows that members follow.
    TopK below = new TopK(query.side, 0, gap, /* upward= */ false);
    return fill(gap == null ? List.of(own) : List.of(own, below), List.of())
        .thenApply(
            unused -> {
              PageEnds ends = ends(own.page(), gap);
              return page(
                  own.page(),
                  onlyIf(below.isFull(), cursorAt(gap)),
                  onlyIf(own.isFull(), ends.start()),
                  ends);
            });
  }

  /** A member and up to {@code each} on either side, or no members if it has no rank. */
  CompletableFuture<RawPage> around(List<ByteBuffer> clustering, int each) {
    return query
        .members
        .find(key, clustering, layout, call)
        .thenCompose(
            found ->
                found.isPresent()
                    ? around(found.get(), each)
                    : completedFuture(
                        page(
                            List.of(), Optional.empty(), Optional.empty(), ends(List.of(), null))));
  }

  private CompletableFuture<RawPage> around(RankedMember middle, int each) {
    TopK below = new TopK(query.side, each, middle.gapBelow(), /* upward= */ false);
    TopK above = new TopK(query.side, each, middle.gapAbove(), /* upward= */ true);
    return fill(List.of(below, above), middle.member().identity())
        .thenApply(
            unused -> {
              List<RankedMember> all = new ArrayList<>(above.page());
              all.add(middle);
              all.addAll(below.page());
              PageEnds ends = ends(all, null);
              return page(
                  all,
                  onlyIf(below.isFull(), ends.end()),
                  onlyIf(above.isFull(), ends.start()),
                  ends);
            });
  }

  private CompletableFuture<Void> fill(List<TopK> pages, List<ByteBuffer> excluded) {
    return new NearestMembers(query, key, pages, excluded, layout, call).run();
  }

  private static Optional<String> onlyIf(boolean leadsToMembers, String cursor) {
    return leadsToMembers ? Optional.of(cursor) : Optional.empty();
  }

  /** The cursors at a page's two ends. An empty page has both at the gap that it was read from. */
  private PageEnds ends(List<RankedMember> page, @Nullable CursorPosition gap) {
    return page.isEmpty()
        ? new PageEnds(cursorAt(gap), cursorAt(gap))
        : new PageEnds(
            cursorAt(page.get(0).gapAbove()), cursorAt(page.get(page.size() - 1).gapBelow()));
  }

  private RawPage page(
      List<RankedMember> members, Optional<String> next, Optional<String> previous, PageEnds ends) {
    // With no extent, any write to the key drops a cached page.
    RawPage.Extent all = new RawPage.Extent(Optional.empty(), Optional.empty(), Optional.empty());
    return new RawPage(
        members.stream().map(member -> RawRow.whole(member.row())).toList(),
        new RawPage.Cursors(next, previous, ends.start(), ends.end()),
        call.cost(),
        all,
        null);
  }

  /** The first version of Saltpan would take the gap above a member for the one below it. */
  private String cursorAt(@Nullable CursorPosition gap) {
    Cursor cursor = entries.cursorAt(gap);
    return (gap == null || gap.past() ? cursor : cursor.inLatestVersion()).encode();
  }
}
