package io.saltpan.simulation;

import io.saltpan.internal.layout.Partition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntPredicate;

/**
 * A table with one regular column on three replicas, under Cassandra's rules for timestamps and
 * tombstones. Instances write and read two replicas, and the third may lag for long.
 */
final class Data {
  static final int REPLICAS = 3;

  /** What a read shows of a row. Tombstones, and a row marker's timestamp, are not among it. */
  record Visible(Integer value, long written) {}

  private static final long NEVER = Long.MIN_VALUE;

  /** One replica's copy of a row. A range tombstone is kept in each row that it covers. */
  private static final class Row {
    long deleted = NEVER;
    long marker = NEVER;
    long written = NEVER;
    Integer value;
  }

  /** By replica, and then by the row's number. */
  private final Map<Partition, Row[][]> partitions = new LinkedHashMap<>();

  private Row row(Partition partition, int replica, int id) {
    Row[] rows =
        partitions.computeIfAbsent(partition, p -> new Row[REPLICAS][Events.ROWS])[replica];
    rows[id] = rows[id] == null ? new Row() : rows[id];
    return rows[id];
  }

  /** Writes a row, where a null clears its value. */
  void put(Partition partition, int replica, int id, Integer value, long stamp) {
    mark(partition, replica, id, stamp);
    Row row = row(partition, replica, id);
    if (stamp > row.written) {
      row.written = stamp;
      row.value = value;
    }
  }

  void mark(Partition partition, int replica, int id, long stamp) {
    Row row = row(partition, replica, id);
    row.marker = Math.max(row.marker, stamp);
  }

  void delete(Partition partition, int replica, IntPredicate ids, long stamp) {
    for (int id = 0; id < Events.ROWS; id++) {
      if (ids.test(id)) {
        Row row = row(partition, replica, id);
        row.deleted = Math.max(row.deleted, stamp);
      }
    }
  }

  List<Partition> partitions() {
    return List.copyOf(partitions.keySet());
  }

  /** The live rows of a partition, as some replicas together have them. */
  Map<Integer, Visible> read(Partition partition, IntPredicate replicas) {
    Row[][] copies = partitions.get(partition);
    if (copies == null) {
      return Map.of();
    }
    Map<Integer, Visible> rows = new TreeMap<>();
    for (int id = 0; id < Events.ROWS; id++) {
      Row merged = new Row();
      for (int replica = 0; replica < REPLICAS; replica++) {
        Row row = copies[replica][id];
        if (row != null && replicas.test(replica)) {
          merged.deleted = Math.max(merged.deleted, row.deleted);
          merged.marker = Math.max(merged.marker, row.marker);
          merged.value = row.written > merged.written ? row.value : merged.value;
          merged.written = Math.max(merged.written, row.written);
        }
      }
      if (merged.marker > merged.deleted) {
        rows.put(
            id, new Visible(merged.written > merged.deleted ? merged.value : null, merged.written));
      }
    }
    return rows;
  }
}
