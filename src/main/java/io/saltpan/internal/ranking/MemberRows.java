package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Fetches members' rows from the user's table, which alone says what their scores are. */
final class MemberRows {
  private final RankingSideTable side;
  private final StaleEntryCleaner cleaner;

  /** Gives the columns that were asked for, then the score if they lack it, then its write time. */
  private final MemberLookup lookup;

  private final int scoreAt;

  /** {@code selected} starts with the clustering columns. */
  MemberRows(RankingSideTable side, List<Column> selected, StaleEntryCleaner cleaner) {
    List<Column> columns =
        selected.contains(side.score)
            ? selected
            : KeyStructure.concat(selected, List.of(side.score));
    String selectors =
        Column.join(columns, Column::cql, ", ") + ", WRITETIME(" + side.score.cql() + ")";
    this.side = side;
    this.cleaner = cleaner;
    this.lookup = new MemberLookup(side.main, side.main, selectors, "");
    this.scoreAt = columns.indexOf(side.score);
  }

  /** One member, unless it does not exist or has no score. */
  CompletableFuture<Optional<RankedMember>> find(
      Key key, List<ByteBuffer> clustering, Layout layout, Call call) {
    Member member = Member.under(layout, side.main, key, clustering);
    return lookup
        .find(List.of(member), call, row -> row)
        .thenApply(rows -> Optional.ofNullable(ranked(member, rows.get(member))));
  }

  /**
   * The member of each entry, if it has a score. Entries that are not of their member's latest
   * write are handed to the cleaner.
   */
  CompletableFuture<List<RankedMember>> ofEntries(List<SideTableEntry> entries, Call call) {
    return lookup
        .find(entries.stream().map(SideTableEntry::member).toList(), call, row -> row)
        .thenApply(
            rows -> {
              List<RankedMember> members = new ArrayList<>(entries.size());
              List<SideTableEntry> suspects = new ArrayList<>();
              for (SideTableEntry entry : entries) {
                RankedMember found = ranked(entry.member(), rows.get(entry.member()));
                if (found != null) {
                  members.add(found);
                }
                if (found == null || writeTime(found.row()) > entry.timestamp()) {
                  suspects.add(entry);
                }
              }
              cleaner.offer(suspects, call.options());
              return members;
            });
  }

  private static long writeTime(Row row) {
    return row.getLong(row.size() - 1);
  }

  private @Nullable RankedMember ranked(Member member, @Nullable Row row) {
    ByteBuffer score = row == null ? null : row.getBytesUnsafe(scoreAt);
    return row == null || score == null || !side.grid.isScore(score)
        ? null
        : new RankedMember(
            member, RankingSideTable.position(new Ceiling(score, false), member), row);
  }
}
