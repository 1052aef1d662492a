package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.VectorType;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells whether bytes from outside could be a value of a type, and so are safe to compare. */
public final class WellFormed {
  private static final Map<DataType, Integer> NEVER_EMPTY =
      Map.of(DataTypes.TINYINT, 1, DataTypes.SMALLINT, 2, DataTypes.DATE, 4, DataTypes.TIME, 8);

  private WellFormed() {}

  public static boolean is(DataType type, ByteBuffer value) {
    int size = value.remaining();
    if (NEVER_EMPTY.containsKey(type)) {
      return size == NEVER_EMPTY.get(type);
    } else if (size == 0) {
      return !(type instanceof VectorType);
    } else if (!Parts.typesOf(type).isEmpty()) {
      return isComposite(type, value);
    } else if (type.equals(DataTypes.TIMEUUID)) {
      return size == 16 && (value.get(value.position() + 6) & 0xF0) == 0x10;
    } else if (type.equals(DataTypes.DECIMAL)) {
      return size > Integer.BYTES;
    } else if (type.equals(DataTypes.INET)) {
      return size == 4 || size == 16;
    } else if (type.equals(DataTypes.TEXT) || type.equals(DataTypes.ASCII)) {
      return isText(value, type.equals(DataTypes.ASCII));
    }
    return size == Parts.FIXED_WIDTHS.getOrDefault(type, size);
  }

  private static boolean isComposite(DataType type, ByteBuffer value) {
    List<DataType> types = Parts.typesOf(type);
    List<@Nullable ByteBuffer> parts;
    try {
      parts = Parts.split(type, value);
    } catch (IndexOutOfBoundsException e) {
      return false;
    }
    for (int i = 0; i < parts.size(); i++) {
      ByteBuffer part = parts.get(i);
      if (part == null ? !Parts.hasFields(type) : !is(types.get(i % types.size()), part)) {
        return false;
      }
    }
    return !Parts.hasFields(type) || parts.size() <= types.size();
  }

  /** Checks only the framing of UTF-8: the server stores some text that a decoder would refuse. */
  private static boolean isText(ByteBuffer value, boolean ascii) {
    int owed = 0;
    for (int i = value.position(); i < value.limit(); i++) {
      int leadingOnes = Integer.numberOfLeadingZeros(~value.get(i) << 24);
      if ((leadingOnes == 1) != (owed > 0) || leadingOnes > (ascii ? 0 : 4)) {
        return false;
      }
      owed = owed > 0 ? owed - 1 : Math.max(0, leadingOnes - 1);
    }
    return owed == 0;
  }
}
