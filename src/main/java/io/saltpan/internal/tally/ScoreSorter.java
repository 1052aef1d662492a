package io.saltpan.internal.tally;

import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.table.Table;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** Collects the scores of a {@link ScoreScan} as {@link SortedScores}, up to a size in bytes. */
public final class ScoreSorter implements ScoreScan.Tally {
  /** What a member takes in the result if no other has its score. */
  private static final int MEMBER_BYTES = MemberPlaces.MEMBER_BYTES + Long.BYTES + Integer.BYTES;

  /** While it sorts, it holds the scores as they were collected, a copy and the result. */
  private static final int COPIES = 3;

  /** Several keys may be sorted at once, so one must leave most of the heap alone. */
  private static final long MAX_BYTES =
      Math.min(Integer.MAX_VALUE, Runtime.getRuntime().maxMemory() / 4 / COPIES);

  private final Table table;
  private final ScoreOrder order;
  private final long maxBytes;
  private final LongStream.Builder packed = LongStream.builder();
  private final LongStream.Builder packedMembers = LongStream.builder();
  private final List<BigDecimal> unpacked = new ArrayList<>();
  private final LongStream.Builder unpackedMembers = LongStream.builder();
  private long resultBytes;

  /** A sorter that gives up once its result might take more than {@code maxBytes}. */
  public ScoreSorter(Table table, ScoreOrder order, long maxBytes) {
    this.table = table;
    this.order = order;
    this.maxBytes = Math.min(maxBytes, MAX_BYTES);
  }

  @Override
  public boolean needsMembers(BucketRange range, int bucket) {
    return true;
  }

  @Override
  public void add(ByteBuffer score, List<ByteBuffer> member) {
    long[] hash = MemberPlaces.hash(table.canonical(member));
    BigDecimal number = order.hasFixedWidth() ? null : order.number(score);
    if (number == null || order.canPack(number)) {
      packed.add(number == null ? order.pack(score) : order.pack(number));
      packedMembers.add(hash[0]).add(hash[1]);
      resultBytes += MEMBER_BYTES;
    } else {
      unpacked.add(number);
      unpackedMembers.add(hash[0]).add(hash[1]);
      resultBytes += MemberPlaces.MEMBER_BYTES + SortedScores.bytes(number);
    }
  }

  @Override
  public long bytes() {
    return COPIES * resultBytes;
  }

  @Override
  public boolean isFull() {
    return resultBytes > maxBytes;
  }

  /** Empty if there were too many scores. It can be called once. */
  public Optional<SortedScores> sort() {
    if (isFull()) {
      return Optional.empty();
    }
    long[] hashes = LongStream.concat(packedMembers.build(), unpackedMembers.build()).toArray();
    return Optional.of(new SortedScores(order, packed.build().toArray(), unpacked, hashes));
  }
}
