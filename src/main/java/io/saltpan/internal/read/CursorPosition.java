package io.saltpan.internal.read;

import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * The place where a read resumes: a gap between rows, named by a row beside it, which need not
 * exist any more. Rows are ordered by clustering key, then key, then bucket, as in {@link RawRow}.
 *
 * @param past whether the gap follows that row in the table's own order, or precedes it
 */
public record CursorPosition(List<ByteBuffer> clustering, int key, int bucket, boolean past) {

  /** The gap that a scan reaches as it leaves a row. */
  static CursorPosition after(RawRow row, KeyScan scan) {
    return beside(row, scan.table(), !scan.reversed());
  }

  static CursorPosition beside(RawRow row, Table table, boolean past) {
    int columns = table.structure().clustering().size();
    return new CursorPosition(row.clustering(columns), row.key(), row.tieBreaker(), past);
  }

  /** Whether a scan meets a row of this key and bucket after the gap, if their clustering ties. */
  boolean precedesTie(int otherKey, int otherBucket, boolean reversed) {
    boolean rowIsLater;
    if (otherKey != key) {
      rowIsLater = otherKey > key;
    } else if (otherBucket != bucket) {
      rowIsLater = otherBucket > bucket;
    } else {
      rowIsLater = !past;
    }
    return rowIsLater != reversed;
  }

  /** Whether a scan meets a row after this gap. */
  public boolean precedes(RawRow row, KeyScan scan) {
    List<ByteBuffer> other = row.clustering(clustering.size());
    for (int i = 0; i < other.size(); i++) {
      int order = scan.order().compare(i, clustering.get(i), other.get(i));
      if (order != 0) {
        return order < 0;
      }
    }
    return precedesTie(row.key(), row.tieBreaker(), scan.reversed());
  }
}
