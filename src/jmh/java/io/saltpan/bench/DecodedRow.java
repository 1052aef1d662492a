package io.saltpan.bench;

import com.datastax.oss.driver.api.core.cql.Row;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * A row with its key decoded once, for the baselines.
 *
 * <p>Each subclass is written for one schema and reads the raw cell. That is the fastest a caller
 * could do: {@code row.getLong(0)} and its kin would add a codec look-up and, for most types, an
 * object to follow in each comparison.
 */
abstract class DecodedRow implements Comparable<DecodedRow> {
  final Row row;

  /** The next row of the same bucket, which saves the priority queue a cursor object. */
  DecodedRow next;

  DecodedRow(Row row) {
    this.row = row;
  }

  static final class ByLong extends DecodedRow {
    private final long key;

    ByLong(Row row) {
      super(row);
      key = row.getBytesUnsafe(0).getLong(0);
    }

    @Override
    public int compareTo(DecodedRow other) {
      return Long.compare(key, ((ByLong) other).key);
    }
  }

  /** A timestamp and a version 4 UUID, both descending. */
  static final class NewestFirst extends DecodedRow {
    private final long time;
    private final long high;
    private final long low;

    NewestFirst(Row row) {
      super(row);
      time = row.getBytesUnsafe(0).getLong(0);
      ByteBuffer id = row.getBytesUnsafe(1);
      high = id.getLong(0);
      low = id.getLong(8);
    }

    @Override
    public int compareTo(DecodedRow other) {
      NewestFirst that = (NewestFirst) other;
      if (time != that.time) {
        return Long.compare(that.time, time);
      }
      return high != that.high
          ? Long.compareUnsigned(that.high, high)
          : Long.compareUnsigned(that.low, low);
    }
  }

  /** Bytes measure faster than a {@code String}, whose order is not quite Cassandra's anyway. */
  static final class ByText extends DecodedRow {
    private final byte[] key;

    @SuppressWarnings("ByteBufferBackingArray") // The driver gives each cell an array of its own.
    ByText(Row row) {
      super(row);
      key = row.getBytesUnsafe(0).array();
    }

    @Override
    public int compareTo(DecodedRow other) {
      return Arrays.compareUnsigned(key, ((ByText) other).key);
    }
  }
}
