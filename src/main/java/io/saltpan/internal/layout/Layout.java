package io.saltpan.internal.layout;

import java.util.List;

/** An immutable snapshot of which buckets hold a table's rows. */
public record Layout(BucketRange range) {

  /** The one range that has all of a key's rows in a period. */
  public BucketRange read(Key key, long period) {
    return range;
  }

  /** The ranges that a write must reach, each after the one before it. */
  public List<BucketRange> write(Key key, long period) {
    return List.of(range);
  }
}
