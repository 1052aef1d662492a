package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import io.saltpan.internal.cql.ValueOrder;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;

/**
 * Compares rows in a table's clustering order. The clustering columns must come first in each
 * {@link Row}. Immutable, and meant to be built once per table.
 */
public final class RowOrder {
  private final List<DataType> types;
  private final List<Boolean> descending;
  private final List<Comparator<ByteBuffer>> ascending;
  final KeyCoder coder;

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
    this.types = List.copyOf(types);
    this.descending = List.copyOf(descending);
    this.ascending = types.stream().map(ValueOrder::of).toList();
    this.coder = new KeyCoder(types, descending);
  }

  /** The same columns with every direction turned around. */
  public RowOrder reversed() {
    return new RowOrder(types, descending.stream().map(down -> !down).toList());
  }

  /** The order of rows that lack the first few columns. */
  public RowOrder withoutFirst(int columns) {
    return columns == 0
        ? this
        : new RowOrder(
            types.subList(columns, types.size()), descending.subList(columns, types.size()));
  }

  /** Whether greater values of a column come first. */
  public boolean descending(int column) {
    return descending.get(column);
  }

  /** Compares two values of a column, in that column's direction. */
  public int compare(int column, ByteBuffer a, ByteBuffer b) {
    Comparator<ByteBuffer> order = ascending.get(column);
    return descending(column) ? order.compare(b, a) : order.compare(a, b);
  }

  /** Compares the clustering keys of two rows. */
  public int compare(Row a, Row b) {
    return -Long.signum(coder.difference(a, b, 0));
  }
}
