package io.saltpan.internal.tally;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.IntUnaryOperator;
import org.apache.commons.codec.digest.MurmurHash3;

/**
 * Finds a member's <em>place</em> in a scan: how many scores were better than its own.
 *
 * <p>Keys may be long, so it knows members by a hash of 128 bits. One half chooses a group of about
 * four members, and the other half tells those apart. However many members there are, a lookup thus
 * compares 64 bits about four times: at a million lookups a second, a false match would take more
 * than 100,000 years.
 */
final class MemberPlaces {
  private static final int MEMBERS_PER_GROUP = 4;

  /** A fingerprint, a place, and a share of its group's start. */
  static final int MEMBER_BYTES = Long.BYTES + Integer.BYTES + Integer.BYTES / MEMBERS_PER_GROUP;

  /** For each group, and for the end, its first index in the two arrays below. */
  private final int[] groupStarts;

  private final long[] fingerprints;
  private final int[] places;

  /**
   * Sorts members into their groups.
   *
   * @param hashes both halves of each member's {@link #hash}, one member after another
   * @param placeOf gives a member's place, by its number in that order
   */
  MemberPlaces(long[] hashes, IntUnaryOperator placeOf) {
    int members = hashes.length / 2;
    int groups = members / MEMBERS_PER_GROUP + 1;
    this.groupStarts = new int[groups + 1];
    this.fingerprints = new long[members];
    this.places = new int[members];
    for (int member = 0; member < members; member++) {
      groupStarts[Math.floorMod(hashes[2 * member], groups)]++;
    }
    // Each group is filled backward from its end, which leaves its start in the array.
    for (int group = 1; group <= groups; group++) {
      groupStarts[group] += groupStarts[group - 1];
    }
    for (int member = 0; member < members; member++) {
      int index = --groupStarts[Math.floorMod(hashes[2 * member], groups)];
      fingerprints[index] = hashes[2 * member + 1];
      places[index] = placeOf.applyAsInt(member);
    }
  }

  /** The two halves of the hash of a member's canonical clustering values. */
  static long[] hash(List<ByteBuffer> identity) {
    int size = 0;
    for (ByteBuffer value : identity) {
      size += Integer.BYTES + value.remaining();
    }
    ByteBuffer bytes = ByteBuffer.allocate(size);
    for (ByteBuffer value : identity) {
      bytes.putInt(value.remaining()).put(value.duplicate());
    }
    return MurmurHash3.hash128x64(bytes.array());
  }

  /** A member's place, unless the scan did not see it. */
  OptionalInt of(List<ByteBuffer> identity) {
    long[] hash = hash(identity);
    int group = Math.floorMod(hash[0], groupStarts.length - 1);
    for (int index = groupStarts[group]; index < groupStarts[group + 1]; index++) {
      if (fingerprints[index] == hash[1]) {
        return OptionalInt.of(places[index]);
      }
    }
    return OptionalInt.empty();
  }

  long bytes() {
    return (long) places.length * MEMBER_BYTES;
  }
}
