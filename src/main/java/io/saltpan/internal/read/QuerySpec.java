package io.saltpan.internal.read;

import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.cql.ValueOrder;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An immutable query: its columns, keys, restrictions, direction and cursor. Two that are equal
 * select the same rows whenever they run together.
 *
 * @param keys distinct and in order
 * @param before whether the rows are those before the cursor, or those after it
 */
public record QuerySpec(
    SelectedColumns selection,
    List<Key> keys,
    List<Restriction> restrictions,
    boolean reversed,
    @Nullable Cursor cursor,
    boolean before) {

  private static final int MAX_KEYS = 64;

  /** One condition, on the clustering column with this index. */
  public sealed interface Restriction {
    int column();
  }

  /** The column has this value. */
  public record Equal(int column, ByteBuffer value) implements Restriction {}

  /** The column is bounded on one side. */
  public record Inequality(int column, boolean lower, Slice.Bound bound) implements Restriction {}

  /**
   * The column's time is within this duration of now. It is resolved only when the query runs, so
   * that two such queries stay equal as time passes.
   */
  public record Last(int column, Duration duration) implements Restriction {}

  public static QuerySpec of(SelectedColumns selection, Key key) {
    return new QuerySpec(selection, List.of(key), List.of(), false, null, false);
  }

  /** The query for the one row of a key that has these clustering values. */
  public static QuerySpec ofRow(SelectedColumns selection, Key key, List<ByteBuffer> clustering) {
    List<Restriction> row = new ArrayList<>();
    clustering.forEach(value -> row.add(new Equal(row.size(), value)));
    return new QuerySpec(selection, List.of(key), row, false, null, false);
  }

  public Table table() {
    return selection.table();
  }

  public QuerySpec selecting(SelectedColumns other) {
    return new QuerySpec(other, keys, restrictions, reversed, cursor, before);
  }

  public QuerySpec where(Restriction restriction) {
    List<Restriction> all = KeyStructure.concat(restrictions, List.of(restriction));
    return new QuerySpec(selection, keys, all, reversed, cursor, before);
  }

  public QuerySpec opposite() {
    return new QuerySpec(selection, keys, restrictions, !reversed, cursor, before);
  }

  public QuerySpec at(Cursor other, boolean otherBefore) {
    if (cursor != null && before != otherBefore) {
      throw table().refuse("a query cannot have both after and before. Keep one.");
    }
    other.checkUse(table().name(), otherBefore);
    return new QuerySpec(selection, keys, restrictions, reversed, other, otherBefore);
  }

  public QuerySpec orKey(Key key) {
    if (keys.contains(key)) {
      return this;
    }
    if (keys.size() == MAX_KEYS) {
      throw table().refuse("a query takes at most " + MAX_KEYS + " keys. Split it.");
    }
    List<Key> all = new ArrayList<>(keys);
    all.add(key);
    all.sort(this::compare);
    return new QuerySpec(selection, all, restrictions, reversed, cursor, before);
  }

  private int compare(Key first, Key second) {
    List<Column> columns = table().structure().key();
    for (int i = 0; i < columns.size(); i++) {
      ByteBuffer a = first.values().get(i);
      ByteBuffer b = second.values().get(i);
      int order = ValueOrder.of(columns.get(i).type()).compare(a, b);
      // The decimals 1.0 and 1.00 tie, and yet are two partitions.
      order = order != 0 ? order : a.compareTo(b);
      if (order != 0) {
        return order;
      }
    }
    return 0;
  }

  /** Checks the query, and resolves relative times. The scan leads away from the cursor. */
  public KeyScan scan() {
    Slice slice = slice();
    CursorPosition from = cursor == null ? null : cursor.positionIn(table(), keys, reversed);
    Function<Layout, Timeline.PeriodRange> periods =
        layout -> table().bounds().periodsOf(slice, layout);
    KeyScan scan =
        new KeyScan(
            selection.given(slice.fixed().size()), keys, slice, periods, reversed != before, from);
    Cursor.Remainder remainder = remainder();
    return remainder == null ? scan : scan.within(remainder.periods());
  }

  Cursor.@Nullable Remainder remainder() {
    return cursor == null ? null : cursor.remainder();
  }

  /** The cursor at a position or, for null, the one that leaves out no row. */
  public Cursor cursorAt(@Nullable CursorPosition position) {
    return Cursor.at(Cursor.fingerprint(table(), keys, reversed), position);
  }

  /** The cursor with which this query goes on from a position, past what it has searched. */
  String cursorToGoOn(@Nullable CursorPosition position, SearchStoppedException stop) {
    Cursor.Remainder earlier = remainder();
    Timeline.PeriodRange periods =
        earlier == null ? stop.unsearched() : KeyScan.overlap(earlier.periods(), stop.unsearched());
    return cursorAt(position).with(new Cursor.Remainder(periods, before)).encode();
  }

  /** The rows that the restrictions select now. Refuses those that CQL would refuse. */
  public Slice slice() {
    Table table = table();
    List<Column> columns = table.structure().clustering();
    List<Restriction> sorted = new ArrayList<>(restrictions);
    sorted.sort(Comparator.comparingInt(Restriction::column));
    List<ByteBuffer> fixed = new ArrayList<>();
    Slice.Bound lower = null;
    Slice.Bound upper = null;
    for (Restriction restriction : sorted) {
      Column column = columns.get(restriction.column());
      boolean ranged = lower != null || upper != null;
      if (restriction.column() > fixed.size()) {
        throw skipped(table, column, columns.get(fixed.size()), ranged);
      }
      if (restriction.column() < fixed.size() || (ranged && restriction instanceof Equal)) {
        throw table.refuse(column + " has an eq and another restriction. Keep one.");
      }
      if (restriction instanceof Equal equal) {
        fixed.add(equal.value());
      } else if (restriction instanceof Last last) {
        long since = table.timeline().now() - TimeValues.millis(last.duration());
        lower =
            narrower(column, lower, new Slice.Bound(TimeValues.startOf(column, since), true), 1);
      } else if (restriction instanceof Inequality limit && limit.lower()) {
        lower = narrower(column, lower, limit.bound(), 1);
      } else if (restriction instanceof Inequality limit) {
        upper = narrower(column, upper, limit.bound(), -1);
      }
    }
    return new Slice(fixed, lower, upper);
  }

  private static Slice.Bound narrower(
      Column column, Slice.@Nullable Bound old, Slice.Bound bound, int inward) {
    if (old == null) {
      return bound;
    }
    int order = inward * ValueOrder.of(column.type()).compare(bound.value(), old.value());
    return order > 0 || (order == 0 && !bound.inclusive()) ? bound : old;
  }

  private static IllegalArgumentException skipped(
      Table table, Column column, Column earlier, boolean ranged) {
    String problem =
        ranged
            ? "cannot restrict %1$s after a range on %2$s, which comes before it in the clustering key. Use eq(\"%2$s\", …) for that range."
            : "cannot restrict %1$s without %2$s, which comes before it in the clustering key. Add eq(\"%2$s\", …) first.";
    return table.refuse(problem.formatted(column.name(), earlier.name()));
  }
}
