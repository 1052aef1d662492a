package io.saltpan.internal.read;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.layout.Timeline;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.merge.ValueOrder;
import io.saltpan.internal.schema.Column;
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
public record Read(
    Selection selection,
    List<Key> keys,
    Restrictions restrictions,
    boolean reversed,
    @Nullable Cursor cursor,
    boolean before) {

  private static final int MAX_KEYS = 64;

  public static Read of(Selection selection, Key key) {
    return new Read(selection, List.of(key), Restrictions.NONE, false, null, false);
  }

  public Table table() {
    return selection.table();
  }

  public Read selecting(Selection other) {
    return new Read(other, keys, restrictions, reversed, cursor, before);
  }

  public Read where(Restrictions.Restriction restriction) {
    return new Read(selection, keys, restrictions.and(restriction), reversed, cursor, before);
  }

  public Read turned() {
    return new Read(selection, keys, restrictions, !reversed, cursor, before);
  }

  public Read at(Cursor other, boolean otherBefore) {
    if (cursor != null && before != otherBefore) {
      throw table().name().refuse("a query cannot have both after and before. Keep one.");
    }
    return new Read(selection, keys, restrictions, reversed, other, otherBefore);
  }

  public Read orKey(Key key) {
    if (keys.contains(key)) {
      return this;
    }
    if (keys.size() == MAX_KEYS) {
      throw table().name().refuse("a query takes at most " + MAX_KEYS + " keys. Split it.");
    }
    List<Key> all = new ArrayList<>(keys);
    all.add(key);
    all.sort(this::compare);
    return new Read(selection, all, restrictions, reversed, cursor, before);
  }

  private int compare(Key first, Key second) {
    List<Column> columns = table().shape().key();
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
  public Scan scan() {
    Slice slice = restrictions.slice(table());
    Position from = cursor == null ? null : cursor.positionIn(table(), keys, reversed);
    Function<Layout, Timeline.Span> periods = layout -> table().bounds().periodsOf(slice, layout);
    return new Scan(selection, keys, slice, periods, reversed != before, from);
  }

  public String cursorAt(Position position) {
    return new Cursor(Cursor.fingerprint(table(), keys, reversed), position).encode();
  }
}
