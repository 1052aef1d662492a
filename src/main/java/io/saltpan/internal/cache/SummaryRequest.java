package io.saltpan.internal.cache;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.table.Table;
import java.time.Duration;

/**
 * Asks for a <em>summary</em>: a value that depends on all the rows of a key, such as its sorted
 * scores. Two requests that give the same value must be equal.
 */
public interface SummaryRequest<V> {
  Table table();

  Key key();

  Duration maxAge();

  /** About how much of the heap a value takes. */
  long bytes(V value);

  /** False for a value that is about the key, but depends on none of its rows. */
  default boolean isDroppedByWrites() {
    return true;
  }
}
