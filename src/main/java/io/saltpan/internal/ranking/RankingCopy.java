package io.saltpan.internal.ranking;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.ListType;
import io.saltpan.internal.cql.CompositeValues;
import io.saltpan.internal.job.CopyRefusedException;
import io.saltpan.internal.job.CopySource;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.resize.SideTableCopy;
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
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Fills the side table's new ranges during a resize. Entries are not copied: each score gets a
 * fresh one, in the batch that copies its row. Tombstones are written again from their {@link
 * TombstoneMarks}, so a ranked table can accept writes with timestamps before the fence.
 */
record RankingCopy(RankingSideTable side) implements SideTableCopy {

  /** A mark as it was read. Without a slot, it is that of a whole member. */
  private record Mark(Member member, OptionalInt slot, long timestamp, int ttl) {}

  @Override
  public Write accompanyCopy(Write copy) {
    if (!(copy.change() instanceof Change.Put put) || !side.grid.isScore(side.scoreOf(put))) {
      return copy;
    }
    Change.Put fixed = SideTableUpdates.withFixedTtl(put, copy.table());
    MemberState state = MemberState.first(requireNonNull(side.scoreOf(put)));
    int ttl = requireNonNullElse(fixed.lifetime().ttl(), 0);
    return copy.with(fixed)
        .beside(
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
          OptionalInt slot =
              row.getBoolean(at + 3)
                  ? OptionalInt.of(
                      side.grid.wholeNumberIn(requireNonNull(row.getBytesUnsafe(at + 2))))
                  : OptionalInt.empty();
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
    return MemberLookup.inUserTable(side.main, selectors)
        .find(marks.stream().map(Mark::member).toList(), call)
        .thenApply(
            rows ->
                marks.stream()
                    .map(mark -> replay(mark, schema, writeTimes(rows.get(mark.member()), schema)))
                    .toList());
  }

  /** The earliest write time in each column that has a live cell. */
  private Map<Column, Long> writeTimes(@Nullable Row row, TableSchema schema) {
    Map<Column, Long> times = new HashMap<>();
    int first = side.main.structure().clustering().size();
    for (int i = 0; row != null && i < schema.regular().size(); i++) {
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
  private Write replay(Mark mark, TableSchema schema, Map<Column, Long> live) {
    Member member = mark.member();
    Key key = member.partition().key(side.main.structure());
    return new Write(side.main, key, 0, tombstone(mark, schema, live))
        .at(mark.timestamp())
        .beside(partition -> List.of(copyOf(mark, member.in(partition))));
  }

  private LazyStatement.WithValues copyOf(Mark mark, Member member) {
    return mark.slot().isPresent()
        ? side.marks.ofSlot(member, mark.slot().getAsInt(), mark.timestamp(), mark.ttl())
        : side.marks.ofMember(member, mark.timestamp(), mark.ttl());
  }

  private Change tombstone(Mark mark, TableSchema schema, Map<Column, Long> live) {
    Slice row = Slice.of(mark.member().clustering());
    List<Column> dead = new ArrayList<>(schema.regular());
    if (mark.slot().isEmpty()) {
      // Under format 1, a put marked the whole member even if it did not write every column.
      if (live.values().stream().allMatch(time -> time > mark.timestamp())) {
        return new Change.Delete(row);
      }
    } else if (mark.slot().getAsInt() == TombstoneMarks.ROW_MARKER) {
      // CQL cannot delete a marker alone. One that expires at once hides older ones just as well.
      WrittenColumns none = new WrittenColumns(side.main, List.of());
      return live.values().stream().anyMatch(time -> time >= mark.timestamp())
          ? new Change.None(row)
          : new Change.Put(row, none, List.of(), new Lifetime(1, Long.MAX_VALUE));
    } else {
      dead.removeIf(column -> side.marks.slotOf(column) != mark.slot().getAsInt());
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
