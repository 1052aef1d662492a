package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.read.CursorPosition;
import io.saltpan.internal.read.RawRow;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Keeps the best members seen so far: a page of them, and one more to show that a page follows. */
final class TopK {
  private record RankedMember(Member member, Row row) {}

  private final RankingSideTable side;
  private final int size;
  final @Nullable CursorPosition after;
  private final NavigableMap<List<ByteBuffer>, RankedMember> ranks;

  /** By clustering key alone, since a resize may show one member in two partitions. */
  private final Set<List<ByteBuffer>> identities = new HashSet<>();

  private long bytes;

  /** Collects a page of {@code size} members, who rank below {@code after} unless that is null. */
  TopK(RankingSideTable side, int size, @Nullable CursorPosition after) {
    this.side = side;
    this.size = size;
    this.after = after;
    this.ranks = new TreeMap<>(side::compare);
  }

  void offer(Member member, ByteBuffer score, Row row) {
    List<ByteBuffer> rank = RankingSideTable.position(new Ceiling(score, false), member);
    if (isAboveCursor(rank) || !identities.add(member.identity())) {
      return;
    }
    ranks.put(rank, new RankedMember(member, row));
    bytes += RawRow.bytes(row);
    if (ranks.size() > size + 1) {
      RankedMember dropped = ranks.pollLastEntry().getValue();
      identities.remove(dropped.member().identity());
      bytes -= RawRow.bytes(dropped.row());
    }
  }

  private boolean isAboveCursor(List<ByteBuffer> rank) {
    return after != null && side.compare(rank, after.clustering()) < (after.past() ? 1 : 0);
  }

  int count() {
    return ranks.size();
  }

  /** About how much of the heap its rows take. */
  long bytes() {
    return bytes;
  }

  /** How many more members are needed to fill it. */
  int missing() {
    return size + 1 - ranks.size();
  }

  /** The rank of the page's last member, if another is known to follow it. */
  Optional<List<ByteBuffer>> end() {
    return missing() > 0 ? Optional.empty() : Optional.of(ranks.lowerKey(ranks.lastKey()));
  }

  /** The gap above the page's first member, or the page's own cursor if it has none. */
  @Nullable CursorPosition gapAbove() {
    return ranks.isEmpty() ? after : new CursorPosition(ranks.firstKey(), 0, 0, /* past= */ false);
  }

  /** The gap below the page's last member, or the page's own cursor if it has none. */
  @Nullable CursorPosition gapBelow() {
    return ranks.isEmpty()
        ? after
        : new CursorPosition(end().orElseGet(ranks::lastKey), 0, 0, /* past= */ true);
  }

  /** Whether no entry from this one on can change the page: no member ranks above its ceiling. */
  boolean isSettledAt(SideTableEntry entry) {
    List<ByteBuffer> position = RankingSideTable.position(entry.ceiling(), entry.member());
    return end().filter(last -> side.compare(last, position) <= 0).isPresent();
  }

  List<RawRow> page() {
    return ranks.values().stream().limit(size).map(one -> RawRow.whole(one.row())).toList();
  }
}
