package io.saltpan.internal.layout;

import java.util.Map;
import java.util.OptionalInt;

/**
 * The numbers of buckets that someone wants.
 *
 * @param keys those of single keys
 * @param others that of all other keys, or empty to leave them as they are
 * @param from the first period that this is about
 */
public record BucketCounts(Map<Key, Integer> keys, OptionalInt others, long from) {

  OptionalInt of(Key key) {
    Integer own = keys.get(key);
    return own == null ? others : OptionalInt.of(own);
  }
}
