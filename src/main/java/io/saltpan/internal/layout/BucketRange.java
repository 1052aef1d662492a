package io.saltpan.internal.layout;

import java.util.stream.IntStream;

/**
 * Consecutive bucket numbers, over which a key's rows are spread.
 *
 * @param fence for a range that a resize filled, the write timestamp up to which deletes did not
 *     reach it: see {@link Layout}
 */
public record BucketRange(int first, int count, long fence) {
  public static final int MAX_COUNT = 1024;
  public static final long NO_FENCE = Long.MIN_VALUE;

  /** The fence of a range that began with periods which had no rows. It has always lapsed. */
  public static final long NOTHING_COPIED = 0;

  public static final BucketRange UNSALTED = new BucketRange(0, 1);

  /** A range that the table has had from the start. */
  public BucketRange(int first, int count) {
    this(first, count, NO_FENCE);
  }

  public int last() {
    return first + (count - 1);
  }

  public boolean contains(long bucket) {
    return bucket >= first && bucket <= last();
  }

  /** Whether they differ and yet share a bucket, as the ranges that a table starts with do. */
  boolean overlaps(BucketRange other) {
    return !equals(other) && first <= other.last() && other.first <= last();
  }

  public int[] all() {
    return IntStream.rangeClosed(first, last()).toArray();
  }
}
