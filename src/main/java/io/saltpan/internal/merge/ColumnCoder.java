package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import java.nio.ByteBuffer;
import java.util.Comparator;

/** Cuts one clustering column into digits, and finds where two values part. See {@link Code}. */
abstract sealed class ColumnCoder {
  private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

  /** The fewest places that a column can work with. */
  static final int MIN_PLACES = 3;

  final int firstPlace;

  /** All ones in a descending column, where it turns the order around; otherwise zero. */
  final long flip;

  private ColumnCoder(int firstPlace, boolean descending) {
    this.firstPlace = firstPlace;
    this.flip = descending ? -1 : 0;
  }

  static ColumnCoder of(DataType type, boolean descending, int firstPlace, int places) {
    return Bytes.orders(type)
        ? new OfBytes(descending, firstPlace, places)
        : new OfPrefix(type, descending, firstPlace);
  }

  /** A row's value. It is null only in the row that stands for a partition of static columns. */
  static ByteBuffer cell(Row row, int column) {
    ByteBuffer value = row.getBytesUnsafe(column);
    return value == null ? EMPTY : value;
  }

  /**
   * Returns the code of the later value relative to the earlier: as it is if {@code b} is the
   * later, negated if {@code a} is, and {@link Code#EQUAL} if neither.
   */
  abstract long difference(ByteBuffer a, ByteBuffer b);

  /**
   * Three digits: the high bits of the {@link Prefix}, its low bits, and whatever it leaves out.
   */
  private static final class OfPrefix extends ColumnCoder {
    private final Prefix prefix;
    private final Comparator<ByteBuffer> order;

    OfPrefix(DataType type, boolean descending, int firstPlace) {
      super(firstPlace, descending);
      this.prefix = Prefix.forType(type);
      this.order = descending ? ValueOrder.of(type).reversed() : ValueOrder.of(type);
    }

    @Override
    long difference(ByteBuffer a, ByteBuffer b) {
      long x = prefix.of(a) ^ flip;
      long y = prefix.of(b) ^ flip;
      if (x != y) {
        return x < y ? code(x, y) : -code(y, x);
      }
      return prefix.identifies(x ^ flip)
          ? Code.EQUAL
          : Integer.signum(order.compare(b, a)) * Code.of(firstPlace + 2, 0);
    }

    private long code(long base, long later) {
      return (base ^ later) >>> Code.VALUE_BITS != 0
          ? Code.of(firstPlace, (later ^ Long.MIN_VALUE) >>> Code.VALUE_BITS)
          : Code.of(firstPlace + 1, later & Code.VALUE_MASK);
    }
  }

  /** Five bytes to a digit. The column's last place stands for all that remains. */
  private static final class OfBytes extends ColumnCoder {
    private static final int DIGIT_BYTES = Code.VALUE_BITS / Byte.SIZE;

    private final int lastDigit;

    OfBytes(boolean descending, int firstPlace, int places) {
      super(firstPlace, descending);
      this.lastDigit = places - 1;
    }

    @Override
    long difference(ByteBuffer a, ByteBuffer b) {
      int order = flip == 0 ? Bytes.compare(b, a) : Bytes.compare(a, b);
      int digit = Math.min(Bytes.shared(a, b) / DIGIT_BYTES, lastDigit);
      long word = Bytes.word(order > 0 ? b : a, digit * DIGIT_BYTES) ^ flip;
      long value = digit == lastDigit ? 0 : word >>> (Long.SIZE - Code.VALUE_BITS);
      return Integer.signum(order) * Code.of(firstPlace + digit, value);
    }
  }
}
