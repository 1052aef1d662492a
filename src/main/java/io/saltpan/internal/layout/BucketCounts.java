package io.saltpan.internal.layout;

import java.util.Map;
import java.util.OptionalInt;

/**
 * The numbers of buckets that a resize or a table's configuration asks for.
 *
 * @param keys the counts of individual keys
 * @param others the count of all other keys, or empty to leave them as they are
 * @param from the first period that the counts apply to
 */
public record BucketCounts(Map<Key, Integer> keys, OptionalInt others, long from) {

  OptionalInt of(Key key) {
    Integer own = keys.get(key);
    return own == null ? others : OptionalInt.of(own);
  }
}
