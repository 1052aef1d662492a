package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import io.saltpan.internal.cql.SortPrefix;
import io.saltpan.internal.cql.ValueOrder;
import java.nio.ByteBuffer;
import java.util.Comparator;

/**
 * Computes the merge's {@linkplain KeyCoder codes} for a column from its {@link SortPrefix}. It has
 * three digits: the prefix's high bits, its low bits, and whatever the prefix leaves out.
 */
final class PrefixCoder extends ColumnCoder {
  private final SortPrefix prefix;
  private final Comparator<ByteBuffer> order;

  PrefixCoder(DataType type, int column, int firstPlace, boolean descending) {
    super(column, firstPlace, descending);
    this.prefix = SortPrefix.forType(type);
    this.order = descending ? ValueOrder.of(type).reversed() : ValueOrder.of(type);
  }

  @Override
  long difference(Row a, Row b) {
    long x = key(a);
    long y = key(b);
    if (x != y) {
      return x < y ? code(x, y) : -code(y, x);
    }
    return prefix.identifies(x ^ flip)
        ? KeyCoder.EQUAL
        : Integer.signum(order.compare(cell(b), cell(a))) * KeyCoder.code(firstPlace + 2, 0);
  }

  @Override
  void encodePlain(CodedRows batch) {
    long base = key(batch.row(0));
    for (int i = 1; i < batch.size(); i++) {
      long key = key(batch.row(i));
      if (key != base) {
        batch.codes[i] = code(base, key);
      }
      base = key;
    }
  }

  /** The prefix, in the column's direction. */
  long key(Row row) {
    return prefix.of(cell(row)) ^ flip;
  }

  private long code(long base, long later) {
    return (base ^ later) >>> KeyCoder.VALUE_BITS != 0
        ? KeyCoder.code(firstPlace, (later ^ Long.MIN_VALUE) >>> KeyCoder.VALUE_BITS)
        : KeyCoder.code(firstPlace + 1, later & KeyCoder.VALUE_MASK);
  }
}
