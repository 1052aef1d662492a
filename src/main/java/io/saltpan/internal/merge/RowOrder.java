package io.saltpan.internal.merge;

import static io.saltpan.internal.merge.ColumnCoder.cell;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * The order of a table's rows, whose clustering columns come first in each {@link Row}. Immutable,
 * and meant to be built once per table.
 */
public final class RowOrder {
  private static final int MAX_COLUMNS = Code.PLACES / ColumnCoder.MIN_PLACES;

  private final List<DataType> types;
  private final List<Boolean> descending;
  private final ColumnCoder[] columns;
  private final int placesPerColumn;

  /**
   * Takes the type and the direction of each clustering column. There may be none.
   *
   * @throws IllegalArgumentException if a type has no known order
   */
  public RowOrder(List<DataType> types, List<Boolean> descending) {
    if (types.size() != descending.size()) {
      throw new IllegalArgumentException(
          types.size() + " clustering columns but " + descending.size() + " directions");
    }
    if (types.size() > MAX_COLUMNS) {
      throw new IllegalArgumentException(
          types.size() + " clustering columns, but at most " + MAX_COLUMNS + " are supported");
    }
    this.types = List.copyOf(types);
    this.descending = List.copyOf(descending);
    this.columns = new ColumnCoder[types.size()];
    this.placesPerColumn = Code.PLACES / Math.max(1, columns.length);
    for (int i = 0; i < columns.length; i++) {
      columns[i] =
          ColumnCoder.of(types.get(i), descending.get(i), i * placesPerColumn, placesPerColumn);
    }
  }

  /** The same columns with every direction turned around. */
  public RowOrder reversed() {
    return new RowOrder(types, descending.stream().map(down -> !down).toList());
  }

  /** Whether greater values of a column come first. */
  public boolean descending(int column) {
    return descending.get(column);
  }

  /** Compares two values of a column, in that column's direction. */
  public int compare(int column, ByteBuffer a, ByteBuffer b) {
    return -Long.signum(columns[column].difference(a, b));
  }

  /** Compares the clustering keys of two rows. */
  public int compare(Row a, Row b) {
    return -Long.signum(difference(a, b, 0));
  }

  /** As {@link ColumnCoder#difference}, for two rows known to agree before a place. */
  long difference(Row a, Row b, int place) {
    for (int i = Math.max(0, place) / placesPerColumn; i < columns.length; i++) {
      long difference = columns[i].difference(cell(a, i), cell(b, i));
      if (difference != Code.EQUAL) {
        return difference;
      }
    }
    return Code.EQUAL;
  }

  /** Codes each row but the first relative to the row before it. */
  void encode(Row[] rows, long[] codes) {
    for (int i = 1; i < rows.length; i++) {
      codes[i] = difference(rows[i - 1], rows[i], 0);
    }
  }
}
