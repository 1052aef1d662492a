package io.saltpan.internal.ranking;

import io.saltpan.internal.read.CursorPosition;
import io.saltpan.internal.read.RawRow;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the members seen so far that are nearest to a gap, on one side of it: a page of them, and
 * one more to show that others lie beyond.
 */
final class TopK {
  /** Null for the end of the ranking from which all members lie on this side. */
  final @Nullable CursorPosition gap;

  /** Whether it keeps members that rank above the gap, or below it. */
  final boolean upward;

  final int size;

  private final RankingSideTable side;
  private final Comparator<List<ByteBuffer>> nearestFirst;
  private final NavigableMap<List<ByteBuffer>, RankedMember> members;

  /** By clustering key alone, since a resize may show one member in two partitions. */
  private final Set<List<ByteBuffer>> identities = new HashSet<>();

  private long bytes;

  /** With a size of zero, it only finds out whether any member lies on its side. */
  TopK(RankingSideTable side, int size, @Nullable CursorPosition gap, boolean upward) {
    this.side = side;
    this.size = size;
    this.gap = gap;
    this.upward = upward;
    this.nearestFirst = upward ? (a, b) -> side.compare(b, a) : side::compare;
    this.members = new TreeMap<>(nearestFirst);
  }

  /** Whether a position lies above a gap. */
  static boolean isAbove(RankingSideTable side, List<ByteBuffer> position, CursorPosition gap) {
    return side.compare(position, gap.clustering()) < (gap.past() ? 1 : 0);
  }

  void offer(RankedMember offered) {
    if ((gap != null && isAbove(side, offered.position(), gap) != upward)
        || !identities.add(offered.member().identity())) {
      return;
    }
    members.put(offered.position(), offered);
    bytes += RawRow.bytes(offered.row());
    if (members.size() > size + 1) {
      RankedMember dropped = members.pollLastEntry().getValue();
      identities.remove(dropped.member().identity());
      bytes -= RawRow.bytes(dropped.row());
    }
  }

  boolean has(Member member) {
    return identities.contains(member.identity());
  }

  int count() {
    return members.size();
  }

  /** About how much of the heap its rows take. */
  long bytes() {
    return bytes;
  }

  /** Whether a member is known to lie beyond the page. */
  boolean isFull() {
    return members.size() > size;
  }

  /** The position of the page's farthest member. It must be full, and have a size. */
  List<ByteBuffer> farthest() {
    return members.lowerKey(members.lastKey());
  }

  /** Whether the page is full, and ends no farther from the gap than an entry lies. */
  boolean endsBy(SideTableEntry entry) {
    return isFull()
        && (size == 0
            || nearestFirst.compare(
                    farthest(), RankingSideTable.position(entry.ceiling(), entry.member()))
                <= 0);
  }

  /** The page, best first. */
  List<RankedMember> page() {
    List<RankedMember> page =
        new ArrayList<>(members.values()).subList(0, Math.min(size, members.size()));
    if (upward) {
      Collections.reverse(page);
    }
    return page;
  }
}
