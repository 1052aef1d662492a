package io.saltpan.internal.read;

import io.saltpan.Page;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/**
 * A page whose rows are not yet mapped to objects, so that several callers can share it.
 *
 * @param rows in the query's order
 */
public record RawPage(
    List<RawRow> rows,
    Optional<String> nextCursor,
    Optional<String> previousCursor,
    Page.Cost cost,
    Extent extent) {

  /**
   * The clustering keys that the page depends on, besides its cursor.
   *
   * @param end the last row that the scan took
   * @param beyond a row that showed the scan to go on
   * @param behind a row that showed something to lie on the other side of a {@code before} cursor
   */
  public record Extent(
      Optional<List<ByteBuffer>> end,
      Optional<List<ByteBuffer>> beyond,
      Optional<List<ByteBuffer>> behind) {}

  /** This page with a cost of zero, as the cache returns it. */
  public RawPage free() {
    return new RawPage(rows, nextCursor, previousCursor, new Page.Cost(0, 0, 0, 0), extent);
  }
}
