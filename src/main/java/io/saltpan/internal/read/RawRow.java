package io.saltpan.internal.read;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.mapping.SelectedRow;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row from the driver, with the partition that it came from.
 *
 * @param origin null for a row that has all of its columns, and no place in a merge
 */
public record RawRow(Row row, @Nullable Origin origin) implements SelectedRow {
  /** What the driver's objects add on the heap to a row and to each of its values. */
  private static final int ROW_OVERHEAD = 128;

  private static final int VALUE_OVERHEAD = 80;

  /**
   * What the rows of one partition in one read have in common.
   *
   * @param key the index of their key among those of the read
   * @param fixed the leading clustering values that the query fixes
   */
  record Origin(
      SelectedColumns selection,
      int key,
      int bucket,
      List<ByteBuffer> partition,
      List<ByteBuffer> fixed) {}

  /** A row that was looked up, with all of its columns. */
  public static RawRow whole(Row row) {
    return new RawRow(row, null);
  }

  /** The index of its key among those of the read. */
  public int key() {
    return origin == null ? 0 : origin.key();
  }

  /** What orders it among rows of one key and clustering key: its bucket, if the salt is random. */
  int tieBreaker() {
    return origin != null && origin.selection().table().isRandom() ? origin.bucket() : 0;
  }

  @Override
  public @Nullable ByteBuffer value(int column) {
    return origin == null
        ? row.getBytesUnsafe(column)
        : origin.selection().valueOf(column, row, origin);
  }

  /** The first {@code columns} values of the row, which are its clustering key. */
  public List<ByteBuffer> clustering(int columns) {
    List<ByteBuffer> values = new ArrayList<>(columns);
    for (int i = 0; i < columns; i++) {
      values.add(requireNonNull(value(i)));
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

  /** As {@link #bytes()}, for a row whose values take {@code valueBytes} together. */
  public static long bytes(int values, long valueBytes) {
    return ROW_OVERHEAD + (long) values * VALUE_OVERHEAD + valueBytes;
  }
}
