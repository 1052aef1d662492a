package io.saltpan.internal.ranking;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.read.RawRow;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The best members met so far: those of a page, and one more to show that something follows. */
final class TopK {
  private record RankedMember(Member member, Row row) {}

  private final RankingSideTable index;
  private final int size;
  private final @Nullable List<ByteBuffer> after;
  private final NavigableMap<List<ByteBuffer>, RankedMember> ranks;

  /** By clustering key alone, since a resize may show one member in two partitions. */
  private final Set<List<ByteBuffer>> held = new HashSet<>();

  /** Collects a page of {@code size} members, who rank below {@code after} unless that is null. */
  TopK(RankingSideTable index, int size, @Nullable List<ByteBuffer> after) {
    this.index = index;
    this.size = size;
    this.after = after;
    this.ranks = new TreeMap<>(index::compare);
  }

  void offer(Member member, ByteBuffer score, Row row) {
    List<ByteBuffer> rank = RankingSideTable.position(new Ceiling(score, false), member);
    if ((after != null && index.compare(rank, after) <= 0) || !held.add(member.identity())) {
      return;
    }
    ranks.put(rank, new RankedMember(member, row));
    if (ranks.size() > size + 1) {
      held.remove(ranks.pollLastEntry().getValue().member().identity());
    }
  }

  /** How many more members it has room for. */
  int missing() {
    return size + 1 - ranks.size();
  }

  /** The rank of the page's last member, if another is known to follow it. */
  Optional<List<ByteBuffer>> end() {
    return missing() > 0 ? Optional.empty() : Optional.of(ranks.lowerKey(ranks.lastKey()));
  }

  /** Whether no entry from this one on can change the page: no member ranks above its ceiling. */
  boolean areSettledAt(SideTableEntry entry) {
    return end()
        .filter(
            last ->
                index.compare(last, RankingSideTable.position(entry.ceiling(), entry.member()))
                    <= 0)
        .isPresent();
  }

  List<RawRow> page() {
    return ranks.values().stream().limit(size).map(one -> new RawRow(one.row(), 0, 0)).toList();
  }
}
