package io.saltpan.internal.scan;

import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A range of a partition's rows, which can be split when it has too many tombstones. The first
 * clustering columns equal a prefix, and the next one lies between two ends.
 *
 * @param columns all of the table's clustering columns
 * @param low by value, whatever the column's direction; null if that end is open
 */
record ClusteringRange(
    List<Column> columns, List<ByteBuffer> prefix, @Nullable End low, @Nullable End high) {

  record End(ByteBuffer value, boolean inclusive) {}

  static ClusteringRange of(List<Column> columns, List<ByteBuffer> prefix) {
    return new ClusteringRange(columns, prefix, null, null);
  }

  /** The part that starts at a value of the column after the prefix, in the table's order. */
  ClusteringRange startingAt(ByteBuffer value, boolean inclusive) {
    End start = new End(value, inclusive);
    return column().descending() ? between(low, start) : between(start, high);
  }

  ClusteringRange between(@Nullable End newLow, @Nullable End newHigh) {
    return new ClusteringRange(columns, prefix, newLow, newHigh);
  }

  /** The parts that follow one of its rows, in the table's order. */
  List<ClusteringRange> after(List<ByteBuffer> row) {
    List<ClusteringRange> parts = new ArrayList<>();
    for (int at = columns.size() - 1; at >= prefix.size(); at--) {
      ClusteringRange whole = at == prefix.size() ? this : of(columns, row.subList(0, at));
      parts.add(whole.startingAt(row.get(at), false));
    }
    return parts;
  }

  /**
   * Smaller ranges with the same rows, in the table's order, or none if it cannot be split. An
   * inclusive end becomes a range of its own, which a later split divides by the next column.
   */
  List<ClusteringRange> split() {
    if (isOneRow()) {
      return List.of();
    }
    List<ClusteringRange> pieces = new ArrayList<>();
    if (low != null && low.inclusive()) {
      pieces.add(only(low.value()));
    }
    End start = low == null ? null : new End(low.value(), false);
    for (ByteBuffer cut : ValueSplitter.between(column().type(), valueOf(low), valueOf(high))) {
      pieces.add(between(start, new End(cut, false)));
      start = new End(cut, true);
    }
    pieces.add(between(start, high == null ? null : new End(high.value(), false)));
    if (high != null && high.inclusive()) {
      pieces.add(only(high.value()));
    }
    if (column().descending()) {
      Collections.reverse(pieces);
    }
    return pieces.size() == 1 ? List.of() : pieces;
  }

  private ClusteringRange only(ByteBuffer value) {
    return of(columns, KeyStructure.concat(prefix, List.of(value)));
  }

  private static @Nullable ByteBuffer valueOf(@Nullable End end) {
    return end == null ? null : end.value();
  }

  boolean isOneRow() {
    return prefix.size() == columns.size();
  }

  /** The column that the ends apply to. A range of one row has none. */
  Column column() {
    return columns.get(prefix.size());
  }

  void restrict(List<String> conditions, List<ByteBuffer> values) {
    columns.subList(0, prefix.size()).forEach(column -> conditions.add(column.cql() + " = ?"));
    values.addAll(prefix);
    if (low != null) {
      conditions.add(column().cql() + (low.inclusive() ? " >= ?" : " > ?"));
      values.add(low.value());
    }
    if (high != null) {
      conditions.add(column().cql() + (high.inclusive() ? " <= ?" : " < ?"));
      values.add(high.value());
    }
  }
}
