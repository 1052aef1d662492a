package io.saltpan.internal.write;

import io.saltpan.internal.cql.Unset;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.schema.TableName;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Makes changes that are sent together take effect in the order in which they were made. They would
 * share a timestamp, and the server settles a tie cell by cell, by value, whatever their order was.
 *
 * <p>A change that a later one of the same row wholly replaces is dropped, and puts that differ
 * only in their values are merged. Any other earlier change gets a timestamp one microsecond lower.
 *
 * @param rows for each row, what is left of its changes, in order
 */
record WriteOrder(Collection<List<Write>> rows) {
  private record RowId(TableName table, Key key, long period, List<ByteBuffer> clustering) {}

  /** Orders some writes. Those that have timestamps of their own are left as they are. */
  static WriteOrder of(List<Write> writes) {

    Map<Object, List<Write>> rows = new LinkedHashMap<>(2 * writes.size());
    for (Write write : writes) {
      Object id =
          write.ownTimestamp() != Write.NO_TIMESTAMP || write.isRange()
              ? new Object()
              : new RowId(
                  write.table().name(),
                  write.key(),
                  write.period(),
                  write.table().canonical(write.rows().fixed()));
      append(rows.computeIfAbsent(id, unused -> new ArrayList<>(1)), write);
    }
    return new WriteOrder(rows.values());
  }

  private static void append(List<Write> row, Write later) {
    if (later.change().deletes()) {
      row.clear();
    }
    Write earlier = row.isEmpty() ? null : row.get(row.size() - 1);
    if (earlier != null && earlier.change().deletes() && later.table().isRandom()) {
      throw later
          .table()
          .refuse("with random buckets, one batch cannot delete a row and put it. Only put it.");
    }
    Change merged =
        earlier != null
                && earlier.change() instanceof Change.Put first
                && later.change() instanceof Change.Put second
            ? merge(first, second)
            : null;
    if (merged == null) {
      row.add(later);
    } else {
      row.set(row.size() - 1, later.with(merged));
    }
  }

  /** One put with the effect of both, or null if there is none. */
  private static @Nullable Change merge(Change.Put first, Change.Put second) {
    if (!first.isPlain()
        || !second.isPlain()
        || !first.columns().list().equals(second.columns().list())) {
      return null;
    }
    List<@Nullable ByteBuffer> values = new ArrayList<>(second.values());
    for (int i = 0; i < values.size(); i++) {
      ByteBuffer kept = first.values().get(i);
      if (Unset.is(values.get(i)) && !Unset.is(kept)) {
        if (!first.lifetime().equals(second.lifetime())) {
          return null;
        }
        values.set(i, kept);
      }
    }
    return new Change.Put(second.rows(), second.columns(), values, second.lifetime());
  }

  /** How many microseconds before the operation's timestamp the earlier changes need. */
  int lead() {
    return rows.stream().mapToInt(row -> row.size() - 1).max().orElse(0);
  }

  /** The writes to send, for an operation with this timestamp. */
  List<Write> writes(long timestamp) {
    List<Write> all = new ArrayList<>(rows.size());
    for (List<Write> row : rows) {
      for (int i = 0, last = row.size() - 1; i <= last; i++) {
        all.add(i == last ? row.get(i) : row.get(i).at(timestamp - (last - i)));
      }
    }
    return all;
  }
}
