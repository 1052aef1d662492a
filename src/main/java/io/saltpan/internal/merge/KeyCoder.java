package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.RawBytes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns a row's clustering key into one number, its <em>offset-value code</em>, so that the merge
 * can compare numbers and not bytes. A code is relative to an earlier key, its base. Immutable.
 *
 * <p>Read a key as a string of digits, each a part of one column, as its {@link ColumnCoder} cuts
 * it. The code holds the place of the first digit that differs from the base, and that digit's
 * value. A later place gives a smaller code, since the row is then closer to the base. For two rows
 * with the same base, it follows that:
 *
 * <ul>
 *   <li>if the codes differ, the smaller one belongs to the earlier row;
 *   <li>the later row then has the same code relative to the earlier row as it had to the base.
 * </ul>
 *
 * <p>Both hold even if a value only approximates its digit, so long as it never contradicts the
 * order. A digit that cannot be summed up has the value 0, and merely ties more often.
 *
 * <pre>
 * | 0 | place, counted down: 9 bits | value: 40 bits | left free for the input: 14 bits |
 * </pre>
 *
 * <p>Where 40 bits would tie too often, the value runs on into a second number, the code's tail.
 */
final class KeyCoder {
  static final int INPUT_BITS = 14;
  static final int VALUE_BITS = 40;
  static final long VALUE_MASK = (1L << VALUE_BITS) - 1;

  /** How many places the columns of a key can share out. */
  static final int PLACES = 510;

  private static final int PLACE_SHIFT = VALUE_BITS + INPUT_BITS;

  /** The row equals its base. */
  static final long EQUAL = 0;

  /** The row has no base yet: it ties with all others of its kind, from the first place on. */
  static final long UNKNOWN = (PLACES + 1L) << PLACE_SHIFT;

  /** There is no row: this follows every other code. */
  static final long END = UNKNOWN | VALUE_MASK << INPUT_BITS;

  private static final int MAX_COLUMNS = PLACES / ColumnCoder.MIN_PLACES;

  private final ColumnCoder[] columns;
  private final int placesPerColumn;

  /** Whether any code has a tail other than 0. */
  final boolean tailed;

  KeyCoder(List<DataType> types, List<Boolean> descending) {
    if (types.size() > MAX_COLUMNS) {
      throw new IllegalArgumentException(
          types.size() + " clustering columns, but at most " + MAX_COLUMNS + " are supported");
    }
    columns = new ColumnCoder[types.size()];
    placesPerColumn = PLACES / Math.max(1, columns.length);
    tailed = types.stream().anyMatch(RawBytes::orders);
    for (int i = 0; i < columns.length; i++) {
      columns[i] =
          RawBytes.orders(types.get(i))
              ? new BytesCoder(i, i * placesPerColumn, placesPerColumn, descending.get(i))
              : new PrefixCoder(types.get(i), i, i * placesPerColumn, descending.get(i));
    }
    if (columns.length > 1
        && types.get(0).equals(DataTypes.TIMESTAMP)
        && types.get(1).equals(DataTypes.UUID)) {
      columns[0] = new TimeAndIdCoder((PrefixCoder) columns[0], (PrefixCoder) columns[1]);
    }
  }

  /** Codes one or more sorted rows that follow a base, if there is one. */
  CodedRows encode(@Nullable Row base, List<Row> rows, boolean last) {
    CodedRows batch = new CodedRows(rows, tailed, last);
    if (columns.length > 0) {
      columns[0].encodePlain(batch);
    }
    set(batch, 0, base == null ? UNKNOWN : difference(base, batch.row(0), 0));
    for (int i = 1; i < batch.size(); i++) {
      if (batch.codes[i] == EQUAL) {
        set(batch, i, difference(batch.row(i - 1), batch.row(i), 0));
      }
    }
    return batch;
  }

  /** As {@link ColumnCoder#difference}, for two rows known to agree before a place. */
  long difference(Row a, Row b, int place) {
    for (int i = Math.max(0, place) / placesPerColumn; i < columns.length; i++) {
      long difference = columns[i].difference(a, b);
      if (difference != EQUAL) {
        return difference;
      }
    }
    return EQUAL;
  }

  /** The tail that goes with a row's code. */
  long tail(Row row, long code) {
    if (code <= EQUAL || code == UNKNOWN) {
      return 0;
    }
    int place = place(code);
    return columns[place / placesPerColumn].tail(row, place);
  }

  private void set(CodedRows batch, int index, long code) {
    batch.codes[index] = code;
    if (tailed) {
      batch.tails[index] = tail(batch.row(index), code);
    }
  }

  static long code(int place, long value) {
    return (long) (PLACES - place) << PLACE_SHIFT | value << INPUT_BITS;
  }

  /** As {@link ColumnCoder#difference}, for two values of one digit. */
  static long digitDifference(int place, long a, long b) {
    return Long.signum(b - a) * code(place, Math.max(a, b));
  }

  /** The place at which a row leaves its base; -1 for {@link #UNKNOWN}. */
  static int place(long code) {
    return PLACES - (int) (code >>> PLACE_SHIFT);
  }
}
