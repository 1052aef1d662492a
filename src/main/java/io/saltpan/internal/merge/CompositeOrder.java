package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.VectorType;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Orders non-empty values that are made of other values, part by part. */
final class CompositeOrder {
  private static final int VARIABLE = 0;

  /**
   * The types that a vector stores without a length. The server does not count tinyint, smallint,
   * date or time among them.
   */
  private static final Map<DataType, Integer> FIXED_WIDTHS =
      Map.of(
          DataTypes.BOOLEAN, 1,
          DataTypes.INT, 4,
          DataTypes.FLOAT, 4,
          DataTypes.BIGINT, 8,
          DataTypes.DOUBLE, 8,
          DataTypes.TIMESTAMP, 8,
          DataTypes.UUID, 16,
          DataTypes.TIMEUUID, 16);

  private CompositeOrder() {}

  /** Tuples and UDTs. A null field sorts first, and missing trailing fields count as null. */
  static Comparator<ByteBuffer> ofFields(List<Comparator<ByteBuffer>> fields) {
    return (a, b) -> compareParts(fields, new Reader(a), new Reader(b));
  }

  /** Lists and sets, whose entries have one part, and maps, whose entries have two. */
  static Comparator<ByteBuffer> ofEntries(List<Comparator<ByteBuffer>> parts) {
    return (a, b) -> {
      Reader left = new Reader(a);
      Reader right = new Reader(b);
      int leftSize = left.nextInt();
      int rightSize = right.nextInt();
      for (int i = Math.min(leftSize, rightSize); i > 0; i--) {
        int order = compareParts(parts, left, right);
        if (order != 0) {
          return order;
        }
      }
      return Integer.compare(leftSize, rightSize);
    };
  }

  static Comparator<ByteBuffer> ofVector(VectorType type, Comparator<ByteBuffer> elements) {
    int width = width(type.getElementType());
    return (a, b) -> {
      Reader left = new Reader(a);
      Reader right = new Reader(b);
      for (int i = 0; i < type.getDimensions(); i++) {
        int order = elements.compare(left.nextElement(width), right.nextElement(width));
        if (order != 0) {
          return order;
        }
      }
      return 0;
    };
  }

  private static int width(DataType type) {
    return type instanceof VectorType vector
        ? vector.getDimensions() * width(vector.getElementType())
        : FIXED_WIDTHS.getOrDefault(type, VARIABLE);
  }

  private static int compareParts(List<Comparator<ByteBuffer>> parts, Reader left, Reader right) {
    for (Comparator<ByteBuffer> part : parts) {
      ByteBuffer a = left.nextPart();
      ByteBuffer b = right.nextPart();
      int order =
          a == null || b == null ? Boolean.compare(a != null, b != null) : part.compare(a, b);
      if (order != 0) {
        return order;
      }
    }
    return 0;
  }

  /** Walks a buffer with a position of its own. */
  private static final class Reader {
    private final ByteBuffer buffer;
    private int at;

    Reader(ByteBuffer buffer) {
      this.buffer = buffer;
      this.at = buffer.position();
    }

    int nextInt() {
      at += Integer.BYTES;
      return buffer.getInt(at - Integer.BYTES);
    }

    @Nullable ByteBuffer nextPart() {
      int length = at < buffer.limit() ? nextInt() : -1;
      return length < 0 ? null : next(length);
    }

    ByteBuffer nextElement(int width) {
      return next(width == VARIABLE ? nextUnsignedVint() : width);
    }

    /** The leading ones of the first byte count the bytes that follow it. */
    private int nextUnsignedVint() {
      int first = buffer.get(at++);
      int extra = Integer.numberOfLeadingZeros(~first << 24);
      int value = first & (0xFF >>> extra);
      for (int i = 0; i < extra; i++) {
        value = value << 8 | (buffer.get(at++) & 0xFF);
      }
      return value;
    }

    private ByteBuffer next(int length) {
      at += length;
      return buffer.slice(at - length, length);
    }
  }
}
