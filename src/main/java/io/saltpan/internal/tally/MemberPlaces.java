package io.saltpan.internal.tally;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.apache.commons.codec.digest.MurmurHash3;

/**
 * Finds a member's <em>place</em> in a scan: how many scores were better than its own. Each member
 * is one long, with its place in the low bits and a hash of its key in the rest.
 *
 * <p>Among a million members, one in 17 million lookups also finds a stranger's place. That can
 * matter only to a member whose score has changed since the scan, and by one rank.
 */
final class MemberPlaces {
  private final long[] members;
  private final long placeMask;

  /** Takes the members' hashes. It cannot be asked until {@link #fill} has run. */
  MemberPlaces(long[] hashes) {
    this.members = hashes;
    this.placeMask = 2L * Integer.highestOneBit(hashes.length | 1) - 1;
  }

  /** Gives each member its place, by the index of its hash. */
  void fill(IntUnaryOperator placeAt) {
    Arrays.setAll(members, i -> (members[i] & ~placeMask) | placeAt.applyAsInt(i));
    Arrays.sort(members);
  }

  /** The hash of a member's canonical clustering values. */
  static long hash(List<ByteBuffer> identity) {
    int size = 0;
    for (ByteBuffer value : identity) {
      size += Integer.BYTES + value.remaining();
    }
    ByteBuffer bytes = ByteBuffer.allocate(size);
    for (ByteBuffer value : identity) {
      bytes.putInt(value.remaining()).put(value.duplicate());
    }
    return MurmurHash3.hash128x64(bytes.array())[0];
  }

  /** The places of all that have a member's hash: nearly always its own, or none. */
  int[] of(List<ByteBuffer> identity) {
    long least = hash(identity) & ~placeMask;
    int start = SortedScores.countLeading(members.length, i -> members[i] < least);
    int end = SortedScores.countLeading(members.length, i -> members[i] <= (least | placeMask));
    return Arrays.stream(members, start, end).mapToInt(one -> (int) (one & placeMask)).toArray();
  }

  long bytes() {
    return (long) members.length * Long.BYTES;
  }
}
