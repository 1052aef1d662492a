package io.saltpan.internal.tally;

import io.saltpan.internal.layout.BucketRange;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.BiPredicate;

/** Counts the scores of a {@link ScoreScan} that pass a test, in constant memory. */
public final class ScoreCounter implements ScoreScan.Tally {
  private final BiPredicate<BucketRange, Integer> needsMembers;
  private final BiPredicate<ByteBuffer, List<ByteBuffer>> counts;
  private long count;

  /** The two tests take what {@link #needsMembers} and {@link #add} do. */
  public ScoreCounter(
      BiPredicate<BucketRange, Integer> needsMembers,
      BiPredicate<ByteBuffer, List<ByteBuffer>> counts) {
    this.needsMembers = needsMembers;
    this.counts = counts;
  }

  @Override
  public boolean needsMembers(BucketRange range, int bucket) {
    return needsMembers.test(range, bucket);
  }

  @Override
  public void add(ByteBuffer score, List<ByteBuffer> member) {
    count += counts.test(score, member) ? 1 : 0;
  }

  public long count() {
    return count;
  }
}
