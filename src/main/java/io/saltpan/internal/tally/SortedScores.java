package io.saltpan.internal.tally;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * The scores that one scan of a key found, in a compact form that gives ranks by binary search.
 *
 * <p>A caller brings a member's present score, which may be worse than the one that the scan saw.
 * The member must not count that as somebody else's, so each member has a {@link MemberPlaces
 * place} too. Together they take 13 bytes for each member, and 12 for each distinct score.
 */
public final class SortedScores {
  /**
   * A member's rank among the others.
   *
   * @param asScanned whether the scan saw the member at this same rank
   */
  public record ScannedRank(long rank, boolean asScanned) {}

  private final ScoreOrder order;
  private final long[] distinct;

  /** For each index of {@link #distinct}, and for its end, how many packed scores come before. */
  private final int[] packedBefore;

  /** The varints and decimals that no long can hold, in order. */
  private final BigDecimal[] unpacked;

  private final MemberPlaces places;

  /**
   * Takes the scores in any order, as {@link ScoreOrder} gives them.
   *
   * @param hashes those of the scores' members in the same order, the packed ones first
   */
  SortedScores(
      ScoreOrder order, long[] packedScores, List<BigDecimal> unpackedScores, long[] hashes) {
    long[] packed = packedScores.clone();
    Arrays.sort(packed);
    int[] before = new int[packed.length + 1];
    int count = 0;
    for (int i = 0; i < packed.length; i++) {
      if (count == 0 || packed[i] != packed[count - 1]) {
        before[count] = i;
        packed[count++] = packed[i];
      }
    }
    before[count] = packed.length;
    this.order = order;
    this.distinct = Arrays.copyOf(packed, count);
    this.packedBefore = Arrays.copyOf(before, count + 1);
    this.unpacked = unpackedScores.stream().sorted().toArray(BigDecimal[]::new);
    this.places =
        new MemberPlaces(
            hashes,
            member ->
                member < packedScores.length
                    ? countBetter(packedScores[member])
                    : countBetter(unpackedScores.get(member - packedScores.length)));
  }

  /** The rank of a member that has this score now, given its canonical clustering values. */
  public ScannedRank rankOf(ByteBuffer score, List<ByteBuffer> identity) {
    int better =
        order.hasFixedWidth() ? countBetter(order.pack(score)) : countBetter(order.number(score));
    int place = places.of(identity).orElse(Integer.MAX_VALUE);
    // If the member has fallen, its own scanned score is among those that beat it now.
    boolean fell = place < better;
    return new ScannedRank(fell ? better : better + 1L, place == better);
  }

  private int countBetter(long packed) {
    int found = Arrays.binarySearch(distinct, packed);
    int others = unpacked.length == 0 ? 0 : countUnpackedBetter(order.unpack(packed));
    return packedBefore[found < 0 ? -found - 1 : found] + others;
  }

  private int countBetter(BigDecimal number) {
    int index = countLeading(distinct.length, i -> order.unpack(distinct[i]).compareTo(number) < 0);
    return packedBefore[index] + countUnpackedBetter(number);
  }

  private int countUnpackedBetter(BigDecimal number) {
    return countLeading(unpacked.length, i -> unpacked[i].compareTo(number) < 0);
  }

  /** How many indexes pass a test, which none passes after the first that fails. */
  private static int countLeading(int size, IntPredicate test) {
    int low = 0;
    int high = size;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (test.test(middle)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /** About how much of the heap it takes. */
  public long bytes() {
    return places.bytes()
        + (long) distinct.length * (Long.BYTES + Integer.BYTES)
        + Arrays.stream(unpacked).mapToLong(SortedScores::bytes).sum();
  }

  /** The objects of a big number, and its digits. */
  static long bytes(BigDecimal number) {
    return 112L + number.unscaledValue().bitLength() / Byte.SIZE;
  }
}
