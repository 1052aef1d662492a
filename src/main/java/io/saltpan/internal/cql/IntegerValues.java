package io.saltpan.internal.cql;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Map;

/** Serializes whole numbers for a column of any integer type, and checks that they fit. */
public final class IntegerValues {
  private static final Map<DataType, Integer> BYTES =
      Map.of(
          DataTypes.TINYINT, 1,
          DataTypes.SMALLINT, 2,
          DataTypes.INT, 4,
          DataTypes.BIGINT, 8,
          DataTypes.VARINT, 8);

  private IntegerValues() {}

  public static boolean isInteger(DataType type) {
    return BYTES.containsKey(type);
  }

  public static boolean fits(DataType type, long value) {
    return BigInteger.valueOf(value).bitLength() < Byte.SIZE * BYTES.getOrDefault(type, 0);
  }

  /** The greatest value of an integer type, as far as a long goes. */
  public static long max(DataType type) {
    return Long.MAX_VALUE >> (Long.SIZE - Byte.SIZE * BYTES.getOrDefault(type, 1));
  }

  /** Encodes a value that {@link #fits}. */
  public static ByteBuffer encode(DataType type, long value) {
    if (type.equals(DataTypes.VARINT)) {
      return ByteBuffer.wrap(BigInteger.valueOf(value).toByteArray());
    }
    byte[] bytes = new byte[BYTES.getOrDefault(type, 0)];
    for (int i = 0; i < bytes.length; i++) {
      bytes[bytes.length - 1 - i] = (byte) (value >> (Byte.SIZE * i));
    }
    return ByteBuffer.wrap(bytes);
  }
}
