package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.cql.Row;
import java.nio.ByteBuffer;

/**
 * Computes the merge's {@linkplain KeyCoder codes} for one clustering column: it cuts the value
 * into digits, and finds the first at which two rows differ.
 */
abstract class ColumnCoder {
  private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

  /** The fewest places that a column can work with. */
  static final int MIN_PLACES = 3;

  private final int column;
  final int firstPlace;

  /** All ones in a descending column, where it turns the order around; otherwise zero. */
  final long flip;

  ColumnCoder(int column, int firstPlace, boolean descending) {
    this.column = column;
    this.firstPlace = firstPlace;
    this.flip = descending ? -1 : 0;
  }

  /**
   * Returns the code of the later row relative to the earlier: as it is if {@code b} is the later,
   * negated if {@code a} is, and {@link KeyCoder#EQUAL} if they are equal in this column.
   */
  abstract long difference(Row a, Row b);

  /**
   * For the first column: codes the rows that plainly differ from the row before, in a tight loop.
   * The others are left as {@link KeyCoder#EQUAL}, and the first row's code means nothing.
   */
  abstract void encodePlain(CodedRows batch);

  /** The tail of a row's digit at one of this column's places. */
  long tail(Row row, int place) {
    return 0;
  }

  /** A row's value. It is null only in the row that stands for a partition of static columns. */
  final ByteBuffer cell(Row row) {
    ByteBuffer value = row.getBytesUnsafe(column);
    return value == null ? EMPTY : value;
  }
}
