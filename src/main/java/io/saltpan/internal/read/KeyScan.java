package io.saltpan.internal.read;

import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.merge.RowOrder;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.table.Table;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a slice of some keys.
 *
 * @param periods those that may hold its rows under a layout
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
  public KeyScan turned() {
    return new KeyScan(selection, keys, slice, periods, !reversed, from);
  }

  public KeyScan startingAt(@Nullable CursorPosition position) {
    return new KeyScan(selection, keys, slice, periods, reversed, position);
  }
}
