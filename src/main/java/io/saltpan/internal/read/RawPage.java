package io.saltpan.internal.read;

import io.saltpan.Page;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A page whose rows are not yet mapped to objects, so that several callers can share it. One that
 * reached the search limit is shared in the same way, and each caller makes an exception of it.
 *
 * @param rows in the query's order
 * @param limitReached null unless it reached the search limit
 */
public record RawPage(
    List<RawRow> rows,
    Cursors cursors,
    Page.Cost cost,
    Extent extent,
    @Nullable LimitReached limitReached) {

  /** The cursors of a {@link Page}. */
  public record Cursors(
      Optional<String> next, Optional<String> previous, String start, String end) {
    /** Their characters together. */
    public int length() {
      return next.orElse("").length()
          + previous.orElse("").length()
          + start.length()
          + end.length();
    }
  }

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

  /** Why a page lacks rows, and the cursor that leads to them. */
  public record LimitReached(String reason, String cursor) {}

  /** This page with a cost of zero, as the cache returns it. */
  public RawPage free() {
    return new RawPage(rows, cursors, new Page.Cost(0, 0, 0, 0), extent, limitReached);
  }
}
