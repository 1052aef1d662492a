package io.saltpan.internal.read;

import io.saltpan.internal.cql.ValueOrder;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A query, as a value: two that are equal select the same rows whenever they run together.
 *
 * @param keys distinct and in order
 * @param before whether the rows are those before the cursor, or those after it
 */
public record QuerySpec(
    SelectedColumns selection,
    List<Key> keys,
    Restrictions restrictions,
    boolean reversed,
    @Nullable Cursor cursor,
    boolean before) {

  private static final int MAX_KEYS = 64;

  public static QuerySpec of(SelectedColumns selection, Key key) {
    return new QuerySpec(selection, List.of(key), Restrictions.NONE, false, null, false);
  }

  public Table table() {
    return selection.table();
  }

  public QuerySpec selecting(SelectedColumns other) {
    return new QuerySpec(other, keys, restrictions, reversed, cursor, before);
  }

  public QuerySpec where(Restrictions.Restriction restriction) {
    return new QuerySpec(selection, keys, restrictions.and(restriction), reversed, cursor, before);
  }

  public QuerySpec turned() {
    return new QuerySpec(selection, keys, restrictions, !reversed, cursor, before);
  }

  public QuerySpec at(Cursor other, boolean otherBefore) {
    if (cursor != null && before != otherBefore) {
      throw table().name().refuse("a query cannot have both after and before. Keep one.");
    }
    return new QuerySpec(selection, keys, restrictions, reversed, other, otherBefore);
  }

  public QuerySpec orKey(Key key) {
    if (keys.contains(key)) {
      return this;
    }
    if (keys.size() == MAX_KEYS) {
      throw table().name().refuse("a query takes at most " + MAX_KEYS + " keys. Split it.");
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

  /** Checks the query, and fixes its times. The scan leads away from the cursor. */
  public KeyScan scan() {
    Slice slice = restrictions.slice(table());
    CursorPosition from = cursor == null ? null : cursor.positionIn(table(), keys, reversed);
    Function<Layout, Timeline.PeriodRange> periods =
        layout -> table().bounds().periodsOf(slice, layout);
    return new KeyScan(selection, keys, slice, periods, reversed != before, from);
  }

  public String cursorAt(CursorPosition position) {
    return new Cursor(Cursor.fingerprint(table(), keys, reversed), position).encode();
  }
}
