package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.RawBytes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives whole keys their {@link OffsetValueCode}s, by sharing the places out among the columns.
 * Immutable.
 */
public final class KeyCoder {
  private static final int MAX_COLUMNS = OffsetValueCode.PLACES / ColumnCoder.MIN_PLACES;

  private final ColumnCoder[] columns;
  private final int placesPerColumn;
  private final boolean tailed;

  public KeyCoder(List<DataType> types, List<Boolean> descending) {
    if (types.size() > MAX_COLUMNS) {
      throw new IllegalArgumentException(
          types.size() + " clustering columns, but at most " + MAX_COLUMNS + " are supported");
    }
    columns = new ColumnCoder[types.size()];
    placesPerColumn = OffsetValueCode.PLACES / Math.max(1, columns.length);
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

  /** Whether any code has a tail other than 0. */
  boolean tailed() {
    return tailed;
  }

  /** Codes one or more sorted rows that follow a base, if there is one. */
  CodedRows encode(@Nullable Row base, List<Row> rows, boolean last) {
    CodedRows batch = new CodedRows(rows, tailed, last);
    if (columns.length > 0) {
      columns[0].encodePlain(batch);
    }
    set(batch, 0, base == null ? OffsetValueCode.UNKNOWN : difference(base, batch.row(0), 0));
    for (int i = 1; i < batch.size(); i++) {
      if (batch.codes[i] == OffsetValueCode.EQUAL) {
        set(batch, i, difference(batch.row(i - 1), batch.row(i), 0));
      }
    }
    return batch;
  }

  /** As {@link ColumnCoder#difference}, for two rows known to agree before a place. */
  public long difference(Row a, Row b, int place) {
    for (int i = Math.max(0, place) / placesPerColumn; i < columns.length; i++) {
      long difference = columns[i].difference(a, b);
      if (difference != OffsetValueCode.EQUAL) {
        return difference;
      }
    }
    return OffsetValueCode.EQUAL;
  }

  /** The tail that goes with a row's code. */
  long tail(Row row, long code) {
    if (code <= OffsetValueCode.EQUAL || code == OffsetValueCode.UNKNOWN) {
      return 0;
    }
    int place = OffsetValueCode.place(code);
    return columns[place / placesPerColumn].tail(row, place);
  }

  private void set(CodedRows batch, int index, long code) {
    batch.codes[index] = code;
    if (tailed) {
      batch.tails[index] = tail(batch.row(index), code);
    }
  }
}
