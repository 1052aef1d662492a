package io.saltpan.internal.cql;

import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.uuid.Uuids;
import io.saltpan.internal.schema.Column;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;

/** Converts between times and the values of {@code timestamp} and {@code timeuuid} columns. */
public final class TimeValues {

  /** Times are held to 73 million years either side of 1970, so sums of them cannot overflow. */
  private static final long LIMIT = 1L << 61;

  private static final long FIRST_UUID = Instant.parse("1582-10-15T00:00:00Z").toEpochMilli();
  private static final long LAST_UUID = FIRST_UUID + (1L << 60) / 10_000 - 1;

  private TimeValues() {}

  public static long millis(Instant time) {
    long seconds = Math.max(-LIMIT / 1000, Math.min(LIMIT / 1000, time.getEpochSecond()));
    return seconds * 1000 + time.getNano() / 1_000_000;
  }

  public static long micros(Instant time) {
    return time.getEpochSecond() * 1_000_000 + time.getNano() / 1000;
  }

  public static long millis(Duration duration) {
    return duration.toSeconds() > LIMIT / 1000 ? LIMIT : duration.toMillis();
  }

  public static long millis(Column column, ByteBuffer value) {
    if (!value.hasRemaining()) {
      return -LIMIT;
    }
    long high = value.getLong(value.position());
    return column.type().equals(DataTypes.TIMESTAMP)
        ? Math.max(-LIMIT, Math.min(LIMIT, high))
        : Uuids.unixTimestamp(new UUID(high, 0));
  }

  /** The least value of a column at a time. */
  public static ByteBuffer startOf(Column column, long millis) {
    if (column.type().equals(DataTypes.TIMESTAMP)) {
      return ByteBuffer.allocate(Long.BYTES).putLong(0, millis);
    }
    // Out of this range, the driver's bound would wrap around.
    UUID uuid = Uuids.startOf(Math.max(FIRST_UUID, Math.min(LAST_UUID, millis)));
    return ByteBuffer.allocate(2 * Long.BYTES)
        .putLong(uuid.getMostSignificantBits())
        .putLong(uuid.getLeastSignificantBits())
        .flip();
  }

  /** The latest time that an upper bound admits, so that "before midnight" ends with yesterday. */
  public static long latest(Column column, ByteBuffer upper, boolean inclusive) {
    long millis = millis(column, upper);
    return !inclusive && upper.equals(startOf(column, millis)) ? millis - 1 : millis;
  }
}
