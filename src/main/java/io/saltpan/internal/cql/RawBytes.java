package io.saltpan.internal.cql;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import java.nio.ByteBuffer;
import java.util.Set;

/** Reads and compares buffers as unsigned bytes, without changing their positions. */
public final class RawBytes {
  private static final Set<DataType> TYPES =
      Set.of(DataTypes.TEXT, DataTypes.ASCII, DataTypes.BLOB, DataTypes.INET);

  private RawBytes() {}

  /** Whether the server orders values of this type by their bytes. */
  public static boolean orders(DataType type) {
    return TYPES.contains(type);
  }

  static int compare(ByteBuffer a, ByteBuffer b) {
    int mismatch = mismatch(a, b);
    return mismatch < 0 ? 0 : at(a, mismatch) - at(b, mismatch);
  }

  /** As {@link ByteBuffer#mismatch}, which is slower on values as short as keys. */
  public static int mismatch(ByteBuffer a, ByteBuffer b) {
    int length = Math.min(a.remaining(), b.remaining());
    int offset = 0;
    int left = a.position();
    int right = b.position();
    while (offset + Long.BYTES < length && a.getLong(left + offset) == b.getLong(right + offset)) {
      offset += Long.BYTES;
    }
    offset += Long.numberOfLeadingZeros(word(a, offset) ^ word(b, offset)) >>> 3;
    if (offset < length) {
      return offset;
    }
    return a.remaining() == b.remaining() ? -1 : length;
  }

  /** The unsigned byte at an offset, or -1 past the end. */
  public static int at(ByteBuffer value, int offset) {
    return offset < value.remaining() ? value.get(value.position() + offset) & 0xFF : -1;
  }

  /** The eight bytes from an offset, with zeros for those past the end. */
  public static long word(ByteBuffer value, int offset) {
    int length = value.remaining();
    if (length - offset >= Long.BYTES) {
      return value.getLong(value.position() + offset);
    }
    if (length < Long.BYTES) {
      return shortWord(value, offset);
    }
    // Near the end, read the last whole word and shift out what lies before the offset.
    int surplus = offset + Long.BYTES - length;
    return offset < length ? value.getLong(value.limit() - Long.BYTES) << (surplus * 8) : 0;
  }

  private static long shortWord(ByteBuffer value, int offset) {
    long word = 0;
    for (int at = value.position() + offset, shift = 56; at < value.limit(); at++, shift -= 8) {
      word |= (value.get(at) & 0xFFL) << shift;
    }
    return word;
  }

  /** The bytes that remain in a buffer, which is left as it is. */
  public static byte[] toArray(ByteBuffer bytes) {
    byte[] array = new byte[bytes.remaining()];
    bytes.get(bytes.position(), array);
    return array;
  }
}
