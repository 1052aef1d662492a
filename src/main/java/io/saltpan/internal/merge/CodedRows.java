package io.saltpan.internal.merge;

import com.datastax.oss.driver.api.core.cql.Row;
import java.util.List;

/**
 * A batch of rows that waits in one input of a {@link Merge}, each with its {@linkplain KeyCoder
 * code} relative to the row before it.
 */
final class CodedRows {
  private static final long[] NO_TAILS = {};
  private static final CodedRows FINISHED = new CodedRows(List.of(), false, true);
  private static final CodedRows STARVED = new CodedRows(List.of(), false, false);

  /** Not a {@code Row[]}: filling one would check the class of each row. */
  private final Object[] rows;

  final long[] codes;

  /** Empty unless the codes have tails. */
  final long[] tails;

  /** Whether nothing follows in this input. */
  final boolean last;

  private int next;

  CodedRows(List<Row> rows, boolean tailed, boolean last) {
    this.rows = rows.toArray();
    this.codes = new long[size()];
    this.tails = tailed ? new long[size()] : NO_TAILS;
    this.last = last;
  }

  /** Stands in for a used-up batch, so that its rows can be collected. */
  static CodedRows empty(boolean last) {
    return last ? FINISHED : STARVED;
  }

  int size() {
    return rows.length;
  }

  Row row(int index) {
    return (Row) rows[index];
  }

  int waiting() {
    return size() - next;
  }

  boolean starved() {
    return this == STARVED;
  }

  Row head() {
    return row(next);
  }

  /** The code of the row that is {@code ahead} rows after the head. */
  long code(int ahead) {
    return next + ahead < codes.length ? codes[next + ahead] : KeyCoder.END;
  }

  long tail(int ahead) {
    return next + ahead < tails.length ? tails[next + ahead] : 0;
  }

  Row take() {
    return row(next++);
  }
}
