package io.saltpan.internal.split;

import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.scan.RingPosition;
import io.saltpan.internal.scan.RowAddress;
import io.saltpan.internal.scan.TokenSpan;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one part of a scan has yet to give.
 *
 * <p>A resize moves rows to other tokens, and the splits of a scan never hear from one another. So
 * a split keeps the bucket ranges that reads used when the scan began. A row's <em>place</em> is
 * its partition under those ranges, and then its clustering key. The place decides which split
 * gives the row and when, wherever the row is stored by then. Copies in other ranges are skipped.
 *
 * <p>Rows are stored at their places until a resize retires their range. From then on:
 *
 * <ul>
 *   <li>If the {@link MovedPartitions} can be listed, each is read in its turn from its key's new
 *       buckets.
 *   <li>Otherwise the split's rows may be anywhere. It starts another pass, over all tokens and
 *       under the new ranges, for the rows that the pass before had left. Each unfinished split
 *       would read the whole table, so a scan with many splits fails instead.
 * </ul>
 *
 * @param parts how many splits the scan has
 * @param after the place of the last row given, which is within {@code tokens}
 * @param earlier what the pass before had left, to which this one is limited
 */
public record Split(
    int parts,
    BucketMap ranges,
    TokenSpan tokens,
    @Nullable RowAddress after,
    @Nullable Split earlier) {
  public static final int MAX_SPLITS = 65_536;

  /** The most splits of a scan that may each read the whole table once more. */
  static final int MAX_PARTS_FOR_ANOTHER_PASS = 16;

  /** Each pass makes the split's string longer, and its check of a row slower. */
  static final int MAX_PASSES = 16;

  public static Split whole(Layout layout) {
    return new Split(1, layout.reading(), TokenSpan.RING, null, null);
  }

  /** Splits with the same rows: {@code n} of them, unless hardly any tokens are left. */
  public List<Split> divide(int n, KeyStructure structure) {
    long first =
        after == null ? tokens.first() : RingPosition.of(structure, after.partition()).token();
    int allParts = (int) Math.min(Integer.MAX_VALUE, (long) parts * n);
    return new TokenSpan(first, tokens.last())
        .divide(n).stream()
            .map(
                span ->
                    new Split(
                        allParts, ranges, span, span.first() == first ? after : null, earlier))
            .toList();
  }

  Split advancedTo(RowAddress place) {
    return new Split(parts, ranges, tokens, place, earlier);
  }

  /** The same rows, in another pass under the ranges that reads now use. */
  Split inAnotherPass(TableName table, Layout layout) {
    if (after == null && tokens.equals(TokenSpan.RING)) {
      return new Split(parts, layout.reading(), tokens, null, earlier);
    }
    if (parts > MAX_PARTS_FOR_ANOTHER_PASS) {
      throw new SaltpanException(
          "%s: a resize has moved more partitions than the scan can list, so each of its splits would have to search the whole table for its rows. Start the scan again with new splits, and discard the rows read so far. A scan of at most %d splits goes on through such a resize."
              .formatted(table, MAX_PARTS_FOR_ANOTHER_PASS));
    }
    if (passes() == MAX_PASSES) {
      throw new SaltpanException(
          "%s: %d resizes have each made the scan search the whole table again, which is its limit. Start the scan again, and discard the rows read so far."
              .formatted(table, MAX_PASSES));
    }
    return new Split(parts, layout.reading(), TokenSpan.RING, null, this);
  }

  int passes() {
    return earlier == null ? 1 : 1 + earlier.passes();
  }
}
