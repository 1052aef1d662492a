package io.saltpan;

import java.util.List;
import java.util.Optional;

/**
 * One page of a query. Cursors are URL-safe and work on any instance. They hold a row's clustering
 * values, encoded but not encrypted.
 *
 * @param <T> the type of a row
 * @param items the rows, in the query's order
 * @param nextCursor for {@link Query#after}; empty only if nothing follows. Where it would take a
 *     long search of empty periods to know, it is present, and the next page may be empty.
 * @param previousCursor for {@link Query#before}; empty on a page read without a cursor, and on one
 *     read with {@code before} when nothing is found to precede it, as for {@code nextCursor}
 * @param cost what reading the page took
 * @param startCursor the gap before the first row, present on every page that Saltpan reads. With
 *     {@link Query#before} it polls for rows that come to precede the page. An empty page has the
 *     cursor that it was read from, or else one that leaves out no row.
 * @param endCursor as {@code startCursor}, for the gap after the last row and {@link Query#after}
 */
public record Page<T>(
    List<T> items,
    Optional<String> nextCursor,
    Optional<String> previousCursor,
    Cost cost,
    Optional<String> startCursor,
    Optional<String> endCursor) {

  /** Makes a page with an unmodifiable copy of {@code items}. */
  public Page {
    items = List.copyOf(items);
  }

  /** Makes a page that has no start or end cursor. */
  public Page(
      List<T> items, Optional<String> nextCursor, Optional<String> previousCursor, Cost cost) {
    this(items, nextCursor, previousCursor, cost, Optional.empty(), Optional.empty());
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
