package io.saltpan.internal.read;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Estimates how much heap a row of some columns takes, from the rows that this instance has lately
 * read and written. The server pages by rows and does not tell their size in advance, so this is
 * all that reads have to bound their bytes by.
 */
public final class RowSizes {
  /** What a row is taken for while nothing is known of it. */
  static final long UNKNOWN_BYTES = 1024 * 1024;

  /** A request for each row is worth its cost from this size on. */
  static final long WIDE_ROW = 16 * 1024;

  private static final int MAX_KEYS = 1024;

  /** A key's estimate weighs as much as this many new rows, so that a few do not undo it. */
  private static final int ROWS_REMEMBERED = 64;

  /**
   * The table's estimate falls by this share with each narrower read, so that wide keys are not
   * soon forgotten.
   */
  private static final int DECAY = 64;

  private static final Set<DataType> FIXED_SIZE =
      Set.of(
          DataTypes.BOOLEAN,
          DataTypes.TINYINT,
          DataTypes.SMALLINT,
          DataTypes.INT,
          DataTypes.BIGINT,
          DataTypes.FLOAT,
          DataTypes.DOUBLE,
          DataTypes.TIMESTAMP,
          DataTypes.DATE,
          DataTypes.TIME,
          DataTypes.UUID,
          DataTypes.TIMEUUID,
          DataTypes.INET);

  private final int columns;
  private final boolean mayBeWide;

  /** By the hash of the key, since a key itself may be large. */
  private final Cache<Integer, AtomicLong> byKey =
      Caffeine.newBuilder().maximumSize(MAX_KEYS).executor(Runnable::run).build();

  /**
   * Zero while no row has been seen. Racing updates may lose one another, which an estimate can
   * bear.
   */
  private volatile long ofTable;

  RowSizes(KeyStructure structure, List<Column> selected) {
    this.columns = selected.size();
    this.mayBeWide =
        selected.stream()
            .anyMatch(
                column -> structure.schema().regular().contains(column) && !hasFixedSize(column));
  }

  /** Whether all of a column's values are a few bytes long. */
  public static boolean hasFixedSize(Column column) {
    return FIXED_SIZE.contains(column.type());
  }

  /** Whether a row may be much larger than its primary key. */
  boolean mayBeWide() {
    return mayBeWide;
  }

  /** Takes note of a put whose values have this many bytes. */
  public void written(Key key, long valueBytes) {
    long bytes = RawRow.bytes(columns, valueBytes);
    if (bytes > ofTable) {
      ofTable = bytes;
    }
    AtomicLong ofKey = bytes < WIDE_ROW ? null : byKey.getIfPresent(List.of(key).hashCode());
    if (ofKey != null) {
      ofKey.updateAndGet(before -> Math.max(before, mean(before, bytes, 1)));
    }
  }

  /**
   * Takes note of unread answers for some keys. All of their rows count, since those that a merge
   * drops may be the wide ones.
   */
  void fetched(List<Key> keys, List<AsyncResultSet> answers) {
    int rows = 0;
    long answerBytes = 0;
    for (AsyncResultSet answer : answers) {
      if (answer.remaining() > 0) {
        rows += answer.remaining();
        answerBytes += answer.getExecutionInfo().getResponseSizeInBytes();
      }
    }
    if (rows > 0) {
      fetched(keys, RawRow.bytes(columns, answerBytes / rows), rows);
    }
  }

  private void fetched(List<Key> keys, long bytes, int rows) {
    long ofAll = ofTable;
    ofTable = Math.max(bytes, ofAll - ofAll / DECAY);
    if (mayBeWide) {
      requireNonNull(byKey.get(keys.hashCode(), unused -> new AtomicLong()))
          .updateAndGet(before -> Math.max(bytes, mean(before, bytes, rows)));
    }
  }

  private static long mean(long before, long bytes, int rows) {
    return (before * ROWS_REMEMBERED + bytes * rows) / (ROWS_REMEMBERED + rows);
  }

  /** About the size of the rows that reads of these keys have lately fetched, or zero. */
  long ofKeys(List<Key> keys) {
    AtomicLong known = mayBeWide ? byKey.getIfPresent(keys.hashCode()) : null;
    return known == null ? 0 : known.get();
  }

  /** The size of the widest rows seen lately, or zero. */
  long ofTable() {
    return ofTable;
  }

  /** The size of a row whose values are all short. */
  long ofNarrowRow() {
    return RawRow.bytes(columns, 16L * columns);
  }
}
