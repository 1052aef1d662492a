package io.saltpan.internal.cql;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.ListType;
import com.datastax.oss.driver.api.core.type.VectorType;
import io.saltpan.internal.schema.Column;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Checks that untrusted bytes, such as a cursor's, are a valid value of a CQL type. */
public final class ValueValidator {
  private static final Map<DataType, Integer> NEVER_EMPTY =
      Map.of(DataTypes.TINYINT, 1, DataTypes.SMALLINT, 2, DataTypes.DATE, 4, DataTypes.TIME, 8);

  private ValueValidator() {}

  public static boolean is(Column column, ByteBuffer value) {
    return is(column.type(), value, CanonicalForm.isRecoded(column));
  }

  /** The server is stricter with what it decodes: see {@link CanonicalForm#isRecoded}. */
  private static boolean is(DataType type, ByteBuffer value, boolean decoded) {
    int size = value.remaining();
    if (NEVER_EMPTY.containsKey(type)) {
      return size == NEVER_EMPTY.get(type);
    } else if (size == 0) {
      return !(type instanceof VectorType || CompositeValues.isCollection(type));
    } else if (!CompositeValues.typesOf(type).isEmpty()) {
      return isComposite(type, value, decoded && !CompositeValues.hasFields(type));
    } else if (type.equals(DataTypes.TIMEUUID)) {
      return size == 16 && (value.get(value.position() + 6) & 0xF0) == 0x10;
    } else if (type.equals(DataTypes.DECIMAL)) {
      return size > Integer.BYTES;
    } else if (type.equals(DataTypes.INET)) {
      return size == 4 || size == 16;
    } else if (type.equals(DataTypes.ASCII)) {
      return survivesDecoding(US_ASCII, value);
    } else if (type.equals(DataTypes.TEXT)) {
      return decoded ? survivesDecoding(UTF_8, value) : isLooseText(value);
    }
    return size == CompositeValues.FIXED_WIDTHS.getOrDefault(type, size);
  }

  private static boolean isComposite(DataType type, ByteBuffer value, boolean decoded) {
    List<DataType> types = CompositeValues.typesOf(type);
    List<@Nullable ByteBuffer> parts;
    try {
      parts = CompositeValues.split(type, value);
    } catch (IndexOutOfBoundsException e) {
      return false;
    }
    boolean sequence = type instanceof ListType || type instanceof VectorType;
    for (int i = 0; i < parts.size(); i++) {
      DataType partType = types.get(i % types.size());
      ByteBuffer part = parts.get(i);
      if (part == null ? !CompositeValues.hasFields(type) : !is(partType, part, decoded)) {
        return false;
      }
      if (decoded && sequence && part != null && decodesToNull(partType, part)) {
        return false;
      }
    }
    return !CompositeValues.hasFields(type) || parts.size() <= types.size();
  }

  private static boolean decodesToNull(DataType type, ByteBuffer value) {
    boolean string = RawBytes.orders(type) && !type.equals(DataTypes.INET);
    return !value.hasRemaining() && !string && !CompositeValues.hasFields(type);
  }

  private static boolean survivesDecoding(Charset charset, ByteBuffer value) {
    return charset.encode(charset.decode(value.duplicate())).equals(value);
  }

  /** The server's UTF-8, which allows surrogates, code points past Unicode and a two-byte zero. */
  private static boolean isLooseText(ByteBuffer value) {
    int continuationBytes = 0;
    int previous = 0;
    for (int i = value.position(); i < value.limit(); i++) {
      int current = value.get(i) & 0xFF;
      int leadingOnes = Integer.numberOfLeadingZeros(~current << 24);
      if ((leadingOnes == 1) != (continuationBytes > 0)
          || leadingOnes > 4
          || isOverlong(previous, current)) {
        return false;
      }
      continuationBytes =
          continuationBytes > 0 ? continuationBytes - 1 : Math.max(0, leadingOnes - 1);
      previous = current;
    }
    return continuationBytes == 0;
  }

  private static boolean isOverlong(int first, int second) {
    return switch (first) {
      case 0xC0 -> second != 0x80;
      case 0xC1 -> true;
      case 0xE0 -> second < 0xA0;
      case 0xF0 -> second < 0x90;
      default -> false;
    };
  }
}
