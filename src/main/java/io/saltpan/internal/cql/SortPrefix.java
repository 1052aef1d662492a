package io.saltpan.internal.cql;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.UUID;

/**
 * Maps a value to a {@code long} in the same order: a smaller prefix means a smaller value. Equal
 * prefixes prove nothing, unless {@link #identifies} says so.
 */
public enum SortPrefix {
  INT64,
  INT32,
  INT16,
  INT8,
  UINT64,
  UINT32,
  BOOLEAN,
  FLOAT,
  DOUBLE,
  /** The version, then the time for version 1 and the rest of the high half for the others. */
  UUID,
  /** For the remaining types: all values tie. */
  NONE;

  /** Empty values sort first. They share this prefix with the least value of some types. */
  private static final long EMPTY = Long.MIN_VALUE;

  private static final Map<DataType, SortPrefix> BY_TYPE =
      Map.ofEntries(
          Map.entry(DataTypes.BIGINT, INT64),
          Map.entry(DataTypes.TIMESTAMP, INT64),
          Map.entry(DataTypes.INT, INT32),
          Map.entry(DataTypes.SMALLINT, INT16),
          Map.entry(DataTypes.TINYINT, INT8),
          Map.entry(DataTypes.TIME, UINT64),
          Map.entry(DataTypes.DATE, UINT32),
          Map.entry(DataTypes.BOOLEAN, BOOLEAN),
          Map.entry(DataTypes.FLOAT, FLOAT),
          Map.entry(DataTypes.DOUBLE, DOUBLE),
          Map.entry(DataTypes.UUID, UUID),
          Map.entry(DataTypes.TIMEUUID, UUID));

  public static SortPrefix forType(DataType type) {
    return BY_TYPE.getOrDefault(type, NONE);
  }

  public long of(ByteBuffer value) {
    if (!value.hasRemaining()) {
      return EMPTY;
    }
    int at = value.position();
    // The commonest keys stay out of the switch, which keeps this small enough to inline.
    if (this == INT64) {
      return value.getLong(at);
    }
    return this == UUID ? ofUuid(value.getLong(at)) : ofOther(value, at);
  }

  /** Whether all values with this prefix are equal. */
  public boolean identifies(long prefix) {
    return prefix != EMPTY && this != UUID && this != NONE;
  }

  private long ofOther(ByteBuffer value, int at) {
    return switch (this) {
      case INT32 -> value.getInt(at);
      case INT16 -> value.getShort(at);
      case INT8 -> value.get(at);
      case UINT64 -> value.getLong(at) ^ Long.MIN_VALUE;
      case UINT32 -> Integer.toUnsignedLong(value.getInt(at));
      case BOOLEAN -> value.get(at) == 0 ? 0 : 1;
      case FLOAT -> ofDouble(value.getFloat(at));
      case DOUBLE -> ofDouble(value.getDouble(at));
      default -> 0;
    };
  }

  /** As {@link Double#compare}: -0.0 before 0.0, and all NaNs equal and last. */
  private static long ofDouble(double value) {
    long bits = Double.doubleToLongBits(value);
    return bits ^ ((bits >> 63) >>> 1);
  }

  private static long ofUuid(long high) {
    long version = (high >>> 12) & 0xF;
    long rest =
        version == 1
            ? (high & 0xFFF) << 48 | (high & 0xFFFF_0000L) << 16 | high >>> 32
            : (high >>> 16) << 12 | (high & 0xFFF);
    return (version << 60 | rest) ^ Long.MIN_VALUE;
  }
}
