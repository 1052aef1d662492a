package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.MapType;
import com.datastax.oss.driver.api.core.type.SetType;
import io.saltpan.internal.schema.Codecs;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One byte form for all the values that the server treats as the same clustering key. The bucket
 * hash is taken over it, so it is a stored format and must never change.
 */
public final class Canonical {
  private Canonical() {}

  /**
   * The value as the server stores it once bound: a set or map is sorted, at the top level only.
   */
  public static ByteBuffer asStored(DataType type, ByteBuffer value) {
    if (!value.hasRemaining() || !(type instanceof SetType || type instanceof MapType)) {
      return value;
    }
    List<DataType> types = Parts.typesOf(type);
    int width = types.size();
    List<@Nullable ByteBuffer> parts = Parts.split(type, value);
    Map<ByteBuffer, List<@Nullable ByteBuffer>> entries =
        new TreeMap<>(ValueOrder.of(types.get(0)));
    for (int i = 0; i < parts.size(); i += width) {
      entries.put(parts.get(i), parts.subList(i, i + width));
    }
    List<@Nullable ByteBuffer> sorted = new ArrayList<>();
    entries.values().forEach(sorted::addAll);
    return Parts.join(type, sorted);
  }

  /** The canonical bytes of a value that is {@linkplain #asStored as stored}. */
  public static ByteBuffer of(DataType type, ByteBuffer value) {
    if (!value.hasRemaining()) {
      return value;
    }
    return Parts.typesOf(type).isEmpty() ? scalar(type, value) : composite(type, value);
  }

  private static ByteBuffer composite(DataType type, ByteBuffer value) {
    List<DataType> types = Parts.typesOf(type);
    List<@Nullable ByteBuffer> parts = Parts.split(type, value);
    for (int i = 0; i < parts.size(); i++) {
      ByteBuffer part = parts.get(i);
      parts.set(i, part == null ? null : of(types.get(i % types.size()), part));
    }
    // Trailing null fields equal missing ones, which also keeps a hash when a UDT gains a field.
    while (Parts.hasFields(type) && parts.size() > 1 && parts.get(parts.size() - 1) == null) {
      parts.remove(parts.size() - 1);
    }
    return Parts.join(type, parts);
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
      return ByteBuffer.wrap(new BigInteger(Codecs.array(value)).toByteArray());
    } else if (type.equals(DataTypes.DECIMAL)) {
      byte[] bytes = Codecs.array(value);
      BigDecimal decimal =
          new BigDecimal(new BigInteger(bytes, 4, bytes.length - 4), value.getInt(at))
              .stripTrailingZeros();
      byte[] unscaled = decimal.unscaledValue().toByteArray();
      return ByteBuffer.allocate(4 + unscaled.length).putInt(decimal.scale()).put(unscaled).flip();
    }
    return value;
  }
}
