package io.saltpan.internal.read;

import io.saltpan.internal.merge.RowOrder;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A stretch of a partition that one query can select.
 *
 * <p>CQL compares {@code (a, b) > (?, ?)} by value, so it resumes a scan only over columns that run
 * the same way. With {@code a DESC, b ASC}, what follows a row is two segments: {@code a = ? AND b
 * > ?}, then {@code a < ?}.
 *
 * @param values those that are bound after the partition's
 * @param last whether the scan of the partition ends with it
 */
record PartitionSegment(
    LazyStatement select, String conditions, List<ByteBuffer> values, boolean last) {

  /** The whole of a scan's slice. */
  static List<PartitionSegment> whole(KeyScan scan) {
    return List.of(of(scan, scan.slice(), "", List.of(), true));
  }

  /** The part of a scan's slice that follows a clustering key, in order. */
  static List<PartitionSegment> from(KeyScan scan, List<ByteBuffer> row, boolean inclusive) {
    Slice slice = scan.slice();
    RowOrder order = scan.order();
    int side = slice.locate(row, order);
    int fixed = slice.fixed().size();
    if (side != 0 || fixed == row.size()) {
      return side < 0 || (side == 0 && inclusive) ? whole(scan) : List.of();
    }
    List<Column> columns = scan.table().structure().clustering();
    List<PartitionSegment> segments = new ArrayList<>();
    for (int end = row.size(), start; end > fixed; end = start) {
      start = end - 1;
      while (start > fixed && order.descending(start - 1) == order.descending(start)) {
        start--;
      }
      String operator =
          (order.descending(start) ? "<" : ">") + (inclusive && end == row.size() ? "=" : "");
      // The server takes one bound per side, so the row replaces the slice's own.
      Slice around = start == fixed ? slice.withoutStart(order) : Slice.of(row.subList(0, start));
      String beyond = beyond(columns.subList(start, end), operator);
      segments.add(of(scan, around, beyond, row.subList(start, end), start == fixed));
    }
    return segments;
  }

  private static String beyond(List<Column> columns, String operator) {
    String names = Column.join(columns, Column::cql, ", ");
    return columns.size() == 1
        ? " AND " + names + " " + operator + " ?"
        : " AND (" + names + ") " + operator + " (" + Column.join(columns, c -> "?", ", ") + ")";
  }

  private static PartitionSegment of(
      KeyScan scan, Slice slice, String more, List<ByteBuffer> moreValues, boolean last) {
    String conditions = slice.cql(scan.table().structure().clustering()) + more;
    return new PartitionSegment(
        scan.table().templates().of(scan.selection().cql(conditions, scan.reversed())),
        conditions,
        KeyStructure.concat(slice.values(), moreValues),
        last);
  }
}
