package io.saltpan.internal.ranking;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads the score cells of given members and, for those that have none, when they were deleted. */
public final class ScoreLookup {
  /**
   * A member's score as it is stored.
   *
   * @param value null if it has none
   * @param timestamp that of the score or else of the member's last recorded delete, if there is
   *     one
   * @param ttl the seconds that the score has left, or zero for ever
   */
  public record ScoreCell(@Nullable ByteBuffer value, long timestamp, int ttl) {}

  private final RankingSideTable side;
  private final AddsTable adds;
  private final MemberLookup lookup;
  private final int first;

  ScoreLookup(RankingSideTable side, AddsTable adds) {
    List<Column> clustering = side.main.structure().clustering();
    String selectors =
        Column.join(clustering, Column::cql, ", ")
            + ", "
            + String.join(", ", CopySource.cellOf(side.score));
    this.side = side;
    this.adds = adds;
    this.lookup = new MemberLookup(side.main, side.main, selectors, "");
    this.first = clustering.size();
  }

  /** The cells of the members with these primary keys, in the same order. */
  public CompletableFuture<List<ScoreCell>> find(
      List<List<ByteBuffer>> primaryKeys, Layout layout, Call call) {
    List<Member> members = membersOf(primaryKeys, layout);
    return lookup
        .find(members, call, this::cellIn)
        .thenCompose(
            cells ->
                addDeletes(
                    members.stream().filter(member -> !cells.containsKey(member)).toList(),
                    cells,
                    call))
        .thenApply(
            cells -> members.stream().map(member -> requireNonNull(cells.get(member))).toList());
  }

  /**
   * The timestamps of the scores that the side table has for these members, in the same order. It
   * is the least long for a member that has none there.
   */
  public CompletableFuture<List<Long>> rankedAt(
      List<List<ByteBuffer>> primaryKeys, Layout layout, Call call) {
    List<Member> members = membersOf(primaryKeys, layout);
    return side.states
        .stored(members, call)
        .thenApply(
            states ->
                members.stream()
                    .map(states::get)
                    .map(
                        row ->
                            row == null || row.state() == null ? Long.MIN_VALUE : row.timestamp())
                    .toList());
  }

  private List<Member> membersOf(List<List<ByteBuffer>> primaryKeys, Layout layout) {
    Table main = side.main;
    return primaryKeys.stream()
        .map(values -> Member.under(layout, main, main.key(values), main.clustering(values)))
        .toList();
  }

  private @Nullable ScoreCell cellIn(Row row) {
    ByteBuffer score = row.getBytesUnsafe(first);
    return side.grid.isScore(score)
        ? new ScoreCell(
            score,
            row.getLong(first + 1),
            row.isNull(first + 2) ? 0 : Math.max(1, row.getInt(first + 2)))
        : null;
  }

  private CompletableFuture<Map<Member, ScoreCell>> addDeletes(
      List<Member> absent, Map<Member, ScoreCell> cells, Call call) {
    if (absent.isEmpty()) {
      return completedFuture(cells);
    }
    List<Key> keys = absent.stream().map(this::keyOf).distinct().toList();
    return call.send(keys.stream().map(adds::selectKeyDelete).toList())
        .thenCombine(
            side.states.deletes(absent, call),
            (answers, ofMembers) -> {
              Map<Key, Long> ofKeys = new HashMap<>();
              for (int i = 0; i < keys.size(); i++) {
                Row row = answers.get(i).one();
                ofKeys.put(keys.get(i), row == null ? Long.MIN_VALUE : AddsTable.timestampIn(row));
              }
              for (Member member : absent) {
                long deletedAt =
                    Math.max(
                        requireNonNull(ofKeys.get(keyOf(member))),
                        ofMembers.getOrDefault(member, Long.MIN_VALUE));
                cells.put(member, new ScoreCell(null, deletedAt, 0));
              }
              return cells;
            });
  }

  private Key keyOf(Member member) {
    return member.partition().key(side.main.structure());
  }
}
