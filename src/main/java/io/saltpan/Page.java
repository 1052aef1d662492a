package io.saltpan;

import java.util.List;
import java.util.Optional;

/**
 * One page of a query. Cursors are URL-safe and work on any instance. They hold a row's clustering
 * values, encoded but not encrypted.
 *
 * @param <T> the type of a row
 * @param items the rows, in the query's order
 * @param nextCursor for {@link Query#after}; empty exactly when nothing follows
 * @param previousCursor for {@link Query#before}; empty on a page read without a cursor, and on one
 *     read with {@code before} when nothing precedes it
 * @param cost what reading the page took
 */
public record Page<T>(
    List<T> items, Optional<String> nextCursor, Optional<String> previousCursor, Cost cost) {

  /** Makes a page with an unmodifiable copy of {@code items}. */
  public Page {
    items = List.copyOf(items);
  }

  /**
   * The work behind a page. All zero when it came from the cache; callers that shared a read each
   * see its whole cost.
   *
   * @param requests queries sent, retries included
   * @param roundTrips how many times the read waited for the cluster
   * @param rowsFetched rows received, whether returned or not
   * @param retries requests that were repeated after a transient error
   */
  public record Cost(int requests, int roundTrips, long rowsFetched, int retries) {}
}
