package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import java.nio.ByteBuffer;
import java.util.Set;

/** The order of unsigned bytes, shorter first, read eight at a time without moving a buffer. */
final class Bytes {
  private static final Set<DataType> TYPES =
      Set.of(DataTypes.TEXT, DataTypes.ASCII, DataTypes.BLOB, DataTypes.INET);

  private Bytes() {}

  /** Whether this is the order of the type. */
  static boolean orders(DataType type) {
    return TYPES.contains(type);
  }

  static int compare(ByteBuffer a, ByteBuffer b) {
    int shared = shared(a, b);
    return shared == Math.min(a.remaining(), b.remaining())
        ? Integer.compare(a.remaining(), b.remaining())
        : Byte.compareUnsigned(a.get(a.position() + shared), b.get(b.position() + shared));
  }

  /** The number of leading bytes that two values have in common. */
  static int shared(ByteBuffer a, ByteBuffer b) {
    int length = Math.min(a.remaining(), b.remaining());
    for (int offset = 0; offset < length; offset += Long.BYTES) {
      long difference = word(a, offset) ^ word(b, offset);
      if (difference != 0) {
        return Math.min(length, offset + (Long.numberOfLeadingZeros(difference) >>> 3));
      }
    }
    return length;
  }

  /** The eight bytes from an offset, with zeros for those past the end. */
  static long word(ByteBuffer value, int offset) {
    int from = value.position() + offset;
    int end = value.limit();
    if (end - from >= Long.BYTES) {
      return value.getLong(from);
    }
    long word = 0;
    for (int at = from, shift = 56; at < end; at++, shift -= 8) {
      word |= (value.get(at) & 0xFFL) << shift;
    }
    return word;
  }
}
