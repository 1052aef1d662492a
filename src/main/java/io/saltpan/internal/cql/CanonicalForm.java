package io.saltpan.internal.cql;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.ListType;
import com.datastax.oss.driver.api.core.type.MapType;
import com.datastax.oss.driver.api.core.type.SetType;
import com.datastax.oss.driver.api.core.type.VectorType;
import io.saltpan.internal.schema.Column;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Gives the same bytes to all the serialized values that the server treats as the same key. */
public final class CanonicalForm {
  private CanonicalForm() {}

  /** The value as the server stores it once bound. */
  public static ByteBuffer asStored(Column column, ByteBuffer value) {
    return isRecoded(column) ? recoded(column.type(), value, true) : value;
  }

  /**
   * Whether the server decodes a bound value and encodes it again, which sorts the sets and maps in
   * it. It does so with a collection, except in a descending column and inside tuples and UDTs.
   */
  static boolean isRecoded(Column column) {
    return CompositeValues.isCollection(column.type()) && !column.descending();
  }

  private static ByteBuffer recoded(DataType type, ByteBuffer value, boolean outermost) {
    List<DataType> types = CompositeValues.typesOf(type);
    if (!value.hasRemaining()
        || CompositeValues.hasFields(type)
        || type.equals(DataTypes.DECIMAL)) {
      return value;
    } else if (types.isEmpty()) {
      return type.equals(DataTypes.INET) ? unmapped(value) : scalar(type, value);
    }
    List<@Nullable ByteBuffer> parts = CompositeValues.split(type, value);
    for (int i = 0; i < parts.size(); i++) {
      ByteBuffer part = parts.get(i);
      parts.set(i, part == null ? null : recoded(types.get(i % types.size()), part, false));
    }
    if (type instanceof VectorType vector) {
      return CompositeValues.pack(vector, parts);
    } else if (type instanceof ListType) {
      return CompositeValues.join(type, parts);
    }
    Comparator<ByteBuffer> order = ValueOrder.of(types.get(0));
    // Further in, the server tells 1.0 from 1.00, as Java's sets do.
    return CompositeValues.join(
        type, sorted(types, parts, outermost ? order : order.thenComparing(ByteBuffer::compareTo)));
  }

  /** Sorts a set's or a map's entries. Of those that tie, the first key and the last value stay. */
  private static List<@Nullable ByteBuffer> sorted(
      List<DataType> types, List<@Nullable ByteBuffer> parts, Comparator<ByteBuffer> order) {
    Map<ByteBuffer, List<@Nullable ByteBuffer>> entries = new TreeMap<>(order);
    for (int i = 0; i < parts.size(); i += types.size()) {
      entries.put(parts.get(i), parts.subList(i + 1, i + types.size()));
    }
    List<@Nullable ByteBuffer> sorted = new ArrayList<>();
    entries.forEach(
        (key, rest) -> {
          sorted.add(key);
          sorted.addAll(rest);
        });
    return sorted;
  }

  /** Java decodes an IPv4-mapped address as the IPv4 address. */
  private static ByteBuffer unmapped(ByteBuffer inet) {
    int at = inet.position();
    boolean mapped =
        inet.remaining() == 16 && inet.getLong(at) == 0 && inet.getInt(at + 8) == 0xFFFF;
    return mapped ? inet.slice(at + 12, 4) : inet;
  }

  /** Bytes that are equal exactly when the server finds two {@link #asStored} values equal. */
  public static ByteBuffer of(DataType type, ByteBuffer value) {
    return of(type, value, false);
  }

  /**
   * As {@link #of}, but also equal for values that only some columns tell apart, so that a bucket
   * does not depend on where a server recodes. It is a stored format: see docs/formats.md.
   */
  public static ByteBuffer forHash(DataType type, ByteBuffer value) {
    return of(type, value, true);
  }

  private static ByteBuffer of(DataType type, ByteBuffer value, boolean forHash) {
    List<DataType> types = CompositeValues.typesOf(type);
    if (!value.hasRemaining()) {
      return value;
    } else if (types.isEmpty()) {
      return forHash && type.equals(DataTypes.INET) ? unmapped(value) : scalar(type, value);
    }
    List<@Nullable ByteBuffer> parts = CompositeValues.split(type, value);
    for (int i = 0; i < parts.size(); i++) {
      ByteBuffer part = parts.get(i);
      parts.set(i, part == null ? null : of(types.get(i % types.size()), part, forHash));
    }
    if (forHash && (type instanceof SetType || type instanceof MapType)) {
      return CompositeValues.join(type, sorted(types, parts, RawBytes::compare));
    }
    // Trailing null fields equal missing ones, which also keeps a hash when a UDT gains a field.
    while (CompositeValues.hasFields(type)
        && parts.size() > 1
        && parts.get(parts.size() - 1) == null) {
      parts.remove(parts.size() - 1);
    }
    return CompositeValues.join(type, parts);
  }

  private static ByteBuffer scalar(DataType type, ByteBuffer value) {
    int at = value.position();
    if (type.equals(DataTypes.BOOLEAN)) {
      return ByteBuffer.wrap(new byte[] {(byte) (value.get(at) == 0 ? 0 : 1)});
    } else if (type.equals(DataTypes.FLOAT)) {
      return ByteBuffer.allocate(4).putInt(0, Float.floatToIntBits(value.getFloat(at)));
    } else if (type.equals(DataTypes.DOUBLE)) {
      return ByteBuffer.allocate(8).putLong(0, Double.doubleToLongBits(value.getDouble(at)));
    } else if (type.equals(DataTypes.VARINT)) {
      return ByteBuffer.wrap(new BigInteger(RawBytes.toArray(value)).toByteArray());
    } else if (type.equals(DataTypes.DECIMAL)) {
      BigDecimal decimal = ValueOrder.decimal(value).stripTrailingZeros();
      byte[] unscaled = decimal.unscaledValue().toByteArray();
      return ByteBuffer.allocate(4 + unscaled.length).putInt(decimal.scale()).put(unscaled).flip();
    }
    return value;
  }
}
