package io.saltpan.internal.cql;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.type.ContainerType;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.ListType;
import com.datastax.oss.driver.api.core.type.MapType;
import com.datastax.oss.driver.api.core.type.SetType;
import com.datastax.oss.driver.api.core.type.TupleType;
import com.datastax.oss.driver.api.core.type.UserDefinedType;
import com.datastax.oss.driver.api.core.type.VectorType;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Splits serialized tuples, UDTs, collections and vectors into parts, and joins parts again. */
public final class CompositeValues {
  private static final int VARIABLE = 0;

  /**
   * The types that a vector stores without a length. The server does not count tinyint, smallint,
   * date or time among them.
   */
  static final Map<DataType, Integer> FIXED_WIDTHS =
      Map.of(
          DataTypes.BOOLEAN, 1,
          DataTypes.INT, 4,
          DataTypes.FLOAT, 4,
          DataTypes.BIGINT, 8,
          DataTypes.DOUBLE, 8,
          DataTypes.TIMESTAMP, 8,
          DataTypes.UUID, 16,
          DataTypes.TIMEUUID, 16);

  private CompositeValues() {}

  /** The types of a value's parts, which repeat for each element. Empty for a scalar. */
  public static List<DataType> typesOf(DataType type) {
    if (type instanceof TupleType tuple) {
      return tuple.getComponentTypes();
    } else if (type instanceof UserDefinedType udt) {
      return udt.getFieldTypes();
    } else if (type instanceof MapType map) {
      return List.of(map.getKeyType(), map.getValueType());
    }
    return type instanceof ContainerType one ? List.of(one.getElementType()) : List.of();
  }

  static boolean hasFields(DataType type) {
    return type instanceof TupleType || type instanceof UserDefinedType;
  }

  static boolean isCollection(DataType type) {
    return type instanceof ListType || type instanceof SetType || type instanceof MapType;
  }

  /**
   * The parts of a value that is not empty.
   *
   * @throws IndexOutOfBoundsException if its lengths do not add up
   */
  public static List<@Nullable ByteBuffer> split(DataType type, ByteBuffer value) {
    PartReader reader = new PartReader(value);
    List<@Nullable ByteBuffer> parts = new ArrayList<>();
    long expected = typesOf(type).size();
    if (type instanceof VectorType vector) {
      expected = vector.getDimensions();
    } else if (isCollection(type)) {
      expected *= reader.nextInt();
    }
    while (reader.hasMore()) {
      parts.add(
          type instanceof VectorType vector
              ? reader.nextElement(width(vector.getElementType()))
              : reader.nextPart());
    }
    if (!hasFields(type) && parts.size() != expected) {
      throw new IndexOutOfBoundsException("the value has the wrong number of elements");
    }
    return parts;
  }

  /** A collection's count, then each part after its length, which is -1 for null. */
  public static ByteBuffer join(DataType type, List<@Nullable ByteBuffer> parts) {
    int size = Integer.BYTES * (parts.size() + 1);
    for (ByteBuffer part : parts) {
      size += part == null ? 0 : part.remaining();
    }
    ByteBuffer joined = ByteBuffer.allocate(size);
    if (isCollection(type)) {
      joined.putInt(parts.size() / typesOf(type).size());
    }
    for (ByteBuffer part : parts) {
      if (part == null) {
        joined.putInt(-1);
      } else {
        joined.putInt(part.remaining()).put(part.duplicate());
      }
    }
    return joined.flip();
  }

  /** A vector of these elements, each of which is shorter than 2 MiB. */
  static ByteBuffer pack(VectorType type, List<@Nullable ByteBuffer> elements) {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    boolean sized = width(type.getElementType()) == VARIABLE;
    for (ByteBuffer element : elements) {
      byte[] bytes = RawBytes.toArray(requireNonNull(element));
      int extra = bytes.length < 1 << 7 ? 0 : bytes.length < 1 << 14 ? 1 : 2;
      int vint = (((0xFF00 >> extra) & 0xFF) << (Byte.SIZE * extra)) | bytes.length;
      for (int i = extra; sized && i >= 0; i--) {
        packed.write(vint >> (Byte.SIZE * i));
      }
      packed.writeBytes(bytes);
    }
    return ByteBuffer.wrap(packed.toByteArray());
  }

  static int width(DataType type) {
    return type instanceof VectorType vector
        ? vector.getDimensions() * width(vector.getElementType())
        : FIXED_WIDTHS.getOrDefault(type, VARIABLE);
  }

  /** Reads the parts of a value in turn, without changing its buffer's position. */
  static final class PartReader {
    private final ByteBuffer buffer;
    private int at;

    PartReader(ByteBuffer buffer) {
      this.buffer = buffer;
      this.at = buffer.position();
    }

    boolean hasMore() {
      return at < buffer.limit();
    }

    int nextInt() {
      at += Integer.BYTES;
      return buffer.getInt(at - Integer.BYTES);
    }

    @Nullable ByteBuffer nextPart() {
      int length = hasMore() ? nextInt() : -1;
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
