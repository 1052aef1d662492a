package io.saltpan.simulation;

import io.saltpan.internal.layout.BucketRange;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** A table with one regular column, under Cassandra's rules for timestamps and tombstones. */
final class Data {

  /** What a read shows of a row. Tombstones, and a row marker's timestamp, are not among it. */
  record Visible(Integer value, long written) {}

  record Place(int key, int bucket) {}

  private static final long NEVER = Long.MIN_VALUE;

  private static final class Row {
    long deleted = NEVER;
    long marker = NEVER;
    long written = NEVER;
    Integer value;
  }

  private final Map<Place, Map<Integer, Row>> partitions = new HashMap<>();
  private final Map<Place, Long> dropped = new HashMap<>();

  static Place placeOf(int key, int id, BucketRange range) {
    return new Place(key, range.first() + id % range.count());
  }

  private Row row(Place place, int id) {
    return partitions
        .computeIfAbsent(place, p -> new TreeMap<>())
        .computeIfAbsent(id, i -> new Row());
  }

  /** Writes a row, where a null clears its value. */
  void put(Place place, int id, Integer value, long stamp) {
    mark(place, id, stamp);
    Row row = row(place, id);
    if (stamp > row.written) {
      row.written = stamp;
      row.value = value;
    }
  }

  void mark(Place place, int id, long stamp) {
    Row row = row(place, id);
    row.marker = Math.max(row.marker, stamp);
  }

  void delete(Place place, int id, long stamp) {
    Row row = row(place, id);
    row.deleted = Math.max(row.deleted, stamp);
  }

  void drop(Place place, long stamp) {
    dropped.merge(place, stamp, Math::max);
  }

  Set<Place> places() {
    return Set.copyOf(partitions.keySet());
  }

  Map<Integer, Visible> read(Place place) {
    Map<Integer, Visible> rows = new TreeMap<>();
    partitions
        .getOrDefault(place, Map.of())
        .forEach(
            (id, row) -> {
              long deleted = Math.max(row.deleted, dropped.getOrDefault(place, NEVER));
              if (row.marker > deleted) {
                rows.put(id, new Visible(row.written > deleted ? row.value : null, row.written));
              }
            });
    return rows;
  }
}
