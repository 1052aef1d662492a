package io.saltpan.internal.read;

import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.merge.RowOrder;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What one read covers: a slice of the rows of some keys, a direction and a starting point.
 *
 * @param periods gives the periods that may hold its rows under a layout
 * @param reversed whether it runs against the table's own order
 * @param from where it starts, or null for the start of the slice
 */
public record KeyScan(
    SelectedColumns selection,
    List<Key> keys,
    Slice slice,
    Function<Layout, Timeline.PeriodRange> periods,
    boolean reversed,
    @Nullable CursorPosition from) {

  public Table table() {
    return selection.table();
  }

  public RowOrder order() {
    return table().order(reversed);
  }

  /** About how many requests it starts with. */
  public int width() {
    Key key = keys.get(0);
    BucketRange range = table().layout().read(key, periods.apply(table().layout()).last());
    return keys.size() * (table().decides(slice.fixed().size()) ? 1 : range.count());
  }

  /** The scan that leads the other way from the same position. */
  public KeyScan opposite() {
    return new KeyScan(selection, keys, slice, periods, !reversed, from);
  }

  KeyScan selecting(SelectedColumns other) {
    return new KeyScan(other, keys, slice, periods, reversed, from);
  }

  public KeyScan startingAt(@Nullable CursorPosition position) {
    return new KeyScan(selection, keys, slice, periods, reversed, position);
  }

  /** This scan, without the periods outside a range. */
  KeyScan within(Timeline.PeriodRange range) {
    return new KeyScan(
        selection, keys, slice, periods.andThen(all -> overlap(all, range)), reversed, from);
  }

  /** The periods in both. An empty result has small ends, since open ones would overflow sums. */
  static Timeline.PeriodRange overlap(Timeline.PeriodRange all, Timeline.PeriodRange other) {
    long first = Math.max(all.first(), other.first());
    long last = Math.min(all.last(), other.last());
    return first <= last ? new Timeline.PeriodRange(first, last) : new Timeline.PeriodRange(1, 0);
  }

  /** A period, and all that follow it in this scan's direction. */
  Timeline.PeriodRange periodsFrom(long period) {
    return table().timeline().hasPeriods() && order().descending(0)
        ? new Timeline.PeriodRange(Long.MIN_VALUE, period)
        : new Timeline.PeriodRange(period, Long.MAX_VALUE);
  }

  /**
   * The consecutive rows of a partition that one query can select.
   *
   * <p>CQL compares {@code (a, b) > (?, ?)} by value, so it resumes a scan only over columns that
   * run the same way. With {@code a DESC, b ASC}, what follows a row is two segments: {@code a = ?
   * AND b > ?}, then {@code a < ?}.
   *
   * @param values those that are bound after the partition's
   * @param last whether the scan of the partition ends with it
   */
  record Segment(LazyStatement select, String conditions, List<ByteBuffer> values, boolean last) {}

  /** The whole slice, as one segment. */
  List<Segment> segments() {
    return List.of(segmentOf(slice));
  }

  /** Some part of the slice, as one segment. */
  Segment segmentOf(Slice part) {
    return segment(part, "", List.of(), true);
  }

  /** The part of the slice that follows a clustering key, in order. */
  List<Segment> segmentsFrom(List<ByteBuffer> row, boolean inclusive) {
    RowOrder order = order();
    int side = slice.locate(row, order);
    int fixed = slice.fixed().size();
    if (side != 0 || fixed == row.size()) {
      return side < 0 || (side == 0 && inclusive) ? segments() : List.of();
    }
    List<Column> columns = table().structure().clustering();
    List<Segment> segments = new ArrayList<>();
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
      segments.add(segment(around, beyond, row.subList(start, end), start == fixed));
    }
    return segments;
  }

  private static String beyond(List<Column> columns, String operator) {
    String names = Column.join(columns, Column::cql, ", ");
    return columns.size() == 1
        ? " AND " + names + " " + operator + " ?"
        : " AND (" + names + ") " + operator + " (" + Column.join(columns, c -> "?", ", ") + ")";
  }

  private Segment segment(Slice part, String more, List<ByteBuffer> moreValues, boolean last) {
    String conditions = part.cql(table().structure().clustering()) + more;
    return new Segment(
        table().statements().of(selection.cql(conditions, reversed)),
        conditions,
        KeyStructure.concat(part.values(), moreValues),
        last);
  }
}
