package io.saltpan.internal.scan;

import java.util.ArrayList;
import java.util.List;

/** The Murmur3 tokens from one to another, both included. */
record TokenSpan(long first, long last) {
  static final TokenSpan RING = new TokenSpan(Long.MIN_VALUE + 1, Long.MAX_VALUE);

  /** One part in 16 million of the ring, which holds few partitions even of a huge table. */
  private static final long NARROW = 1L << 40;

  boolean isNarrow() {
    return Long.compareUnsigned(last - first, NARROW) <= 0;
  }

  /** Spans of equal width with the same tokens, in order, or none if it is a single token. */
  List<TokenSpan> split() {
    if (first == last) {
      return List.of();
    }
    long width = Long.divideUnsigned(last - first, ValueSplitter.PIECES) + 1;
    List<TokenSpan> pieces = new ArrayList<>();
    long start = first;
    for (; Long.compareUnsigned(last - start, width) >= 0; start += width) {
      pieces.add(new TokenSpan(start, start + width - 1));
    }
    pieces.add(new TokenSpan(start, last));
    return pieces;
  }
}
