package io.saltpan.internal.read;

import static java.util.Objects.requireNonNullElse;

import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import java.util.List;
import java.util.Set;

/**
 * Estimates how much heap a row of some columns takes, from the rows that this instance has lately
 * read and written. The server pages by rows and does not tell their size, so this is all that
 * reads have to bound their bytes by.
 */
public final class RowSizes {
  /** What a row is taken for while nothing is known of it. */
  static final long UNKNOWN_BYTES = 1024 * 1024;

  private static final int MAX_KEYS = 1024;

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
  private final Cache<Integer, Long> byKey =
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
                column ->
                    structure.schema().regular().contains(column)
                        && !FIXED_SIZE.contains(column.type()));
  }

  /** Whether a row may be much larger than its primary key. */
  boolean mayBeWide() {
    return mayBeWide;
  }

  /** Takes note of a put whose values have this many bytes. */
  public void written(long valueBytes) {
    long bytes = RawRow.bytes(columns, valueBytes);
    if (bytes > ofTable) {
      ofTable = bytes;
    }
  }

  /** Takes note of the mean size of the rows that a read of some keys found. */
  void read(List<Key> keys, long bytes) {
    long before = ofTable;
    ofTable = Math.max(bytes, before - before / DECAY);
    if (mayBeWide && Math.abs(bytes - ofKeys(keys)) > bytes / 4) {
      byKey.put(keys.hashCode(), bytes);
    }
  }

  /** About the size of the rows that the last read of these keys found, or zero. */
  long ofKeys(List<Key> keys) {
    return mayBeWide ? requireNonNullElse(byKey.getIfPresent(keys.hashCode()), 0L) : 0;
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
