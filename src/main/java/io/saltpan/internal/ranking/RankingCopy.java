package io.saltpan.internal.ranking;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.ListType;
import io.saltpan.internal.cql.CompositeValues;
import io.saltpan.internal.job.CopyRefusedException;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.resize.SideTableCopy;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.Lifetime;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.WrittenColumns;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Fills the side table's new ranges during a resize. Entries are not copied: each score gets a
 * fresh one, in the batch that copies its row. Tombstones are written again from their {@link
 * TombstoneMarks}, so a ranked table can accept writes with timestamps before the fence.
 */
record RankingCopy(RankingSideTable side) implements SideTableCopy {

  /** A mark as it was read. */
  private record Mark(Member member, int slot, long timestamp, int ttl) {}

  @Override
  public Write accompanyCopy(Write copy) {
    ByteBuffer score = side.scoreOf(copy.change());
    if (score == null || !(copy.change() instanceof Change.Put put)) {
      return copy;
    }
    Change.Put fixed = SideTableUpdates.withFixedTtl(put, copy.table());
    MemberState state = MemberState.first(score);
    int ttl = requireNonNullElse(fixed.lifetime().ttl(), 0);
    return copy.with(fixed)
        .withSideWrites(
            partition -> {
              Member member = Member.of(side.main, partition, put.rows().fixed());
              return side.rank(member, null, state, copy.ownTimestamp(), ttl);
            });
  }

  @Override
  public CopySource marks() {
    KeyStructure structure = side.table.structure();
    String deleted = SideTableSchema.DELETED.cql();
    List<String> selectors = new ArrayList<>();
    side.main.structure().clustering().forEach(column -> selectors.add(column.cql()));
    selectors.addAll(
        List.of(
            "WRITETIME(" + deleted + ")",
            "TTL(" + deleted + ")",
            structure.clustering().get(1).cql(),
            SideTableSchema.LOOSE.cql()));
    return new CopySource(
        structure.schema(),
        structure.partition(),
        side.table.statements(),
        selectors,
        List.of(RankingSideTable.FALSE));
  }

  @Override
  public CompletableFuture<List<Write>> deletes(
      List<PartitionRows> pages, TableSchema schema, Call call) {
    List<Mark> marks = new ArrayList<>();
    int at = side.main.structure().clustering().size();
    for (PartitionRows page : pages) {
      for (Row row : page.rows()) {
        if (!row.isNull(at)) {
          int slot =
              row.getBoolean(at + 3)
                  ? side.grid.wholeNumberIn(requireNonNull(row.getBytesUnsafe(at + 2)))
                  : TombstoneMarks.WHOLE_MEMBER;
          int ttl = row.isNull(at + 1) ? 0 : Math.max(1, row.getInt(at + 1));
          marks.add(
              new Mark(Member.of(side.main, page.partition(), row), slot, row.getLong(at), ttl));
        }
      }
    }
    // A live cell is never deleted: the mark may be for a TTL that has not ended yet.
    String selectors =
        Column.join(side.main.structure().clustering(), Column::cql, ", ")
            + Column.join(schema.regular(), column -> ", WRITETIME(" + column.cql() + ")", "");
    return new MemberLookup(side.main, side.main, selectors, "")
        .find(marks.stream().map(Mark::member).toList(), call, row -> writeTimes(row, schema))
        .thenApply(live -> marks.stream().map(mark -> replay(mark, schema, live)).toList());
  }

  /** The earliest write time in each column that has a live cell. */
  private Map<Column, Long> writeTimes(Row row, TableSchema schema) {
    Map<Column, Long> times = new HashMap<>();
    int first = side.main.structure().clustering().size();
    for (int i = 0; i < schema.regular().size(); i++) {
      ByteBuffer value = row.getBytesUnsafe(first + i);
      DataType type = row.getType(first + i);
      for (ByteBuffer time :
          value != null && type instanceof ListType
              ? CompositeValues.split(type, value)
              : Collections.singletonList(value)) {
        if (time != null) {
          times.merge(schema.regular().get(i), time.getLong(time.position()), Math::min);
        }
      }
    }
    return times;
  }

  /** The write that makes a mark's tombstone again, and carries the mark along. */
  private Write replay(Mark mark, TableSchema schema, Map<Member, Map<Column, Long>> live) {
    Member member = mark.member();
    Key key = member.partition().key(side.main.structure());
    return new Write(
            side.main, key, 0, tombstone(mark, schema, live.getOrDefault(member, Map.of())))
        .at(mark.timestamp())
        .withSideWrites(
            there ->
                List.of(side.mark(member.in(there), mark.slot(), mark.timestamp(), mark.ttl())));
  }

  private Change tombstone(Mark mark, TableSchema schema, Map<Column, Long> live) {
    Slice row = Slice.of(mark.member().clustering());
    List<Column> dead = new ArrayList<>(schema.regular());
    if (mark.slot() == TombstoneMarks.WHOLE_MEMBER) {
      // Under format 1, a put marked the whole member even if it did not write every column.
      if (live.values().stream().allMatch(time -> time > mark.timestamp())) {
        return new Change.Delete(row);
      }
    } else if (mark.slot() == TombstoneMarks.ROW_MARKER) {
      // CQL cannot delete a marker alone. One that expires at once hides older ones just as well.
      WrittenColumns none = new WrittenColumns(side.main, List.of());
      return live.values().stream().anyMatch(time -> time >= mark.timestamp())
          ? new Change.None(row)
          : new Change.Put(row, none, List.of(), new Lifetime(1, Long.MAX_VALUE));
    } else {
      dead.removeIf(column -> side.marks.slotOf(column) != mark.slot());
      if (dead.size() > 1) {
        throw new CopyRefusedException(
            side.main.name(),
            "its ranking cannot tell which of %s a put has cleared. Resize once gc_grace_seconds have passed since such a put."
                .formatted(Column.names(dead)));
      }
    }
    dead.removeAll(live.keySet());
    return dead.isEmpty() ? new Change.None(row) : new Change.Delete(row, dead);
  }
}
