package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads each member's {@link MemberState} from the side table. */
final class MemberStateReader {

  /**
   * A state row.
   *
   * @param state null if the member was deleted, or has expired
   * @param timestamp that of the member's latest write
   */
  record Stored(@Nullable MemberState state, long timestamp) {}

  private final MemberLookup lookup;
  private final int first;

  /** {@code conditions} restricts the clustering columns of {@code side} to the state rows. */
  MemberStateReader(Table main, Table side, String conditions) {
    List<Column> member = main.structure().clustering();
    String selectors =
        "%1$s, %2$s, %3$s, %4$s, WRITETIME(%2$s), WRITETIME(%5$s)"
            .formatted(
                Column.join(member, Column::cql, ", "),
                SideTableSchema.SCORE,
                SideTableSchema.LEVEL.cql(),
                SideTableSchema.MOVES.cql(),
                SideTableSchema.DELETED.cql());
    this.lookup = new MemberLookup(main, side, selectors, conditions);
    this.first = member.size();
  }

  /** The state rows of those members that have one. */
  CompletableFuture<Map<Member, Stored>> stored(Collection<Member> members, Call call) {
    return lookup.find(
        members, call, row -> new Stored(state(row), Math.max(time(row, 3), time(row, 4))));
  }

  /** The states of those members that have a score, in a new map. */
  CompletableFuture<Map<Member, MemberState>> current(Collection<Member> members, Call call) {
    return lookup.find(members, call, this::state);
  }

  /** The timestamps of the members' last marked deletes, whatever was written after those. */
  CompletableFuture<Map<Member, Long>> deletes(Collection<Member> members, Call call) {
    return lookup.find(members, call, row -> time(row, 4));
  }

  private @Nullable MemberState state(Row row) {
    ByteBuffer score = row.getBytesUnsafe(first);
    return score == null
        ? null
        : new MemberState(score, row.getByte(first + 1), row.getShort(first + 2));
  }

  private long time(Row row, int offset) {
    return row.isNull(first + offset) ? Long.MIN_VALUE : row.getLong(first + offset);
  }
}
