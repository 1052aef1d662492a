package io.saltpan.internal.layout;

import java.util.stream.IntStream;

/** Consecutive bucket numbers, over which a key's rows are spread. */
public record BucketRange(int first, int count) {
  public static final int MAX_COUNT = 1024;

  /** The range of a table that has no salt. */
  public static final BucketRange UNSALTED = new BucketRange(0, 1);

  public int last() {
    return first + (count - 1);
  }

  public int[] all() {
    return IntStream.rangeClosed(first, last()).toArray();
  }
}
