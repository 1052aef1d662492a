package io.saltpan.internal.cql;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.VectorType;
import io.saltpan.internal.cql.CompositeValues.PartReader;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;

/**
 * Cassandra's ascending order on the raw bytes of a CQL value.
 *
 * <p>Decoded values will not do: Java orders text, blobs and both kinds of UUID differently, and
 * codecs lose empty values, which sort first in every type. Buffers are shared with the driver, so
 * they are read from position to limit and never moved.
 */
public final class ValueOrder {
  private static final long SIGN_OF_EACH_BYTE = 0x8080_8080_8080_8080L;

  private ValueOrder() {}

  /**
   * Returns the order of a type.
   *
   * @throws IllegalArgumentException if the type, or one nested in it, has no known order
   */
  public static Comparator<ByteBuffer> of(DataType type) {
    if (RawBytes.orders(type)) {
      return RawBytes::compare;
    }
    Comparator<ByteBuffer> order = ofNonEmpty(type);
    return (a, b) ->
        a.hasRemaining() && b.hasRemaining()
            ? order.compare(a, b)
            : Boolean.compare(a.hasRemaining(), b.hasRemaining());
  }

  private static Comparator<ByteBuffer> ofNonEmpty(DataType type) {
    List<Comparator<ByteBuffer>> parts =
        CompositeValues.typesOf(type).stream().map(ValueOrder::of).toList();
    if (CompositeValues.hasFields(type)) {
      return ofFields(parts);
    } else if (CompositeValues.isCollection(type)) {
      return ofEntries(parts);
    }
    return type instanceof VectorType vector ? ofVector(vector, parts.get(0)) : ofScalar(type);
  }

  private static Comparator<ByteBuffer> ofScalar(DataType type) {
    if (type.equals(DataTypes.VARINT)) {
      return Comparator.comparing(value -> integer(value, 0));
    } else if (type.equals(DataTypes.DECIMAL)) {
      return Comparator.comparing(ValueOrder::decimal);
    } else if (type.equals(DataTypes.UUID)) {
      return ofUuids(0);
    } else if (type.equals(DataTypes.TIMEUUID)) {
      // Unlike uuid, timeuuid compares each of its last eight bytes as signed.
      return ofUuids(SIGN_OF_EACH_BYTE);
    }
    SortPrefix prefix = SortPrefix.forType(type);
    if (prefix == SortPrefix.NONE) {
      throw new IllegalArgumentException(
          "values of type " + type.asCql(false, true) + " have no known order");
    }
    return Comparator.comparingLong(prefix::of);
  }

  private static Comparator<ByteBuffer> ofUuids(long flip) {
    return (a, b) -> {
      int high = Long.compare(SortPrefix.UUID.of(a), SortPrefix.UUID.of(b));
      return high != 0
          ? high
          : Long.compareUnsigned(RawBytes.word(a, 8) ^ flip, RawBytes.word(b, 8) ^ flip);
    };
  }

  public static BigDecimal decimal(ByteBuffer value) {
    return new BigDecimal(integer(value, Integer.BYTES), value.getInt(value.position()));
  }

  private static BigInteger integer(ByteBuffer value, int offset) {
    byte[] bytes = new byte[value.remaining() - offset];
    value.get(value.position() + offset, bytes);
    return new BigInteger(bytes);
  }

  /** Tuples and UDTs. A null field sorts first, and missing trailing fields count as null. */
  private static Comparator<ByteBuffer> ofFields(List<Comparator<ByteBuffer>> fields) {
    return (a, b) -> compareParts(fields, new PartReader(a), new PartReader(b));
  }

  /** Lists and sets, whose entries have one part, and maps, whose entries have two. */
  private static Comparator<ByteBuffer> ofEntries(List<Comparator<ByteBuffer>> parts) {
    return (a, b) -> {
      PartReader left = new PartReader(a);
      PartReader right = new PartReader(b);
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

  private static Comparator<ByteBuffer> ofVector(VectorType type, Comparator<ByteBuffer> elements) {
    int width = CompositeValues.width(type.getElementType());
    return (a, b) -> {
      PartReader left = new PartReader(a);
      PartReader right = new PartReader(b);
      for (int i = 0; i < type.getDimensions(); i++) {
        int order = elements.compare(left.nextElement(width), right.nextElement(width));
        if (order != 0) {
          return order;
        }
      }
      return 0;
    };
  }

  private static int compareParts(
      List<Comparator<ByteBuffer>> parts, PartReader left, PartReader right) {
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
}
