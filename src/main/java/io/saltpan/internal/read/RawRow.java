package io.saltpan.internal.read;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.Row;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A row from the driver, with the key and bucket that order it among equal clustering keys.
 *
 * @param key the index of its key among those of the read
 * @param bucket its bucket if the salt is random, or else zero
 */
public record RawRow(Row row, int key, int bucket) {

  /** What the driver's objects add on the heap to a row and to each of its values. */
  private static final int ROW_OVERHEAD = 128;

  private static final int VALUE_OVERHEAD = 80;

  /** The first {@code columns} values of the row, which are its clustering key. */
  List<ByteBuffer> clustering(int columns) {
    List<ByteBuffer> values = new ArrayList<>(columns);
    for (int i = 0; i < columns; i++) {
      values.add(requireNonNull(row.getBytesUnsafe(i)));
    }
    return values;
  }

  /** About how much of the heap it takes. */
  public long bytes() {
    return bytes(row);
  }

  public static long bytes(Row row) {
    long bytes = ROW_OVERHEAD;
    for (int i = row.size() - 1; i >= 0; i--) {
      ByteBuffer value = row.getBytesUnsafe(i);
      bytes += value == null ? Long.BYTES : VALUE_OVERHEAD + value.remaining();
    }
    return bytes;
  }
}
