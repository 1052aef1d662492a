package io.saltpan.internal.resize;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Notes;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.read.Demand;
import io.saltpan.internal.read.RowSource;
import io.saltpan.internal.read.Scan;
import io.saltpan.internal.read.Selection;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.write.Write;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * A note of one row that a copy wrote early on. If that row is gone, the table may have been
 * truncated or restored, and the checkpoint cannot be trusted.
 */
final class Witness {
  private final Notes notes;
  private final String name;
  private boolean chosen;

  Witness(Notes notes, String name) {
    this.notes = notes;
    this.name = name;
  }

  /** Whether an earlier run chose a row that is still there. Blocks. */
  boolean isIn(Table table, Cluster cluster) {
    List<ByteBuffer> row = notes.read(LOCAL_QUORUM).getOrDefault(name, List.of());
    int keySize = table.shape().key().size();
    if (!row.isEmpty() && row.size() == table.shape().primaryKey().size()) {
      Slice slice = Slice.of(row.subList(keySize, row.size()));
      List<Key> key = List.of(new Key(row.subList(0, keySize)));
      Scan scan =
          new Scan(
              Selection.ofKeys(table),
              key,
              slice,
              layout -> table.bounds().periodsOf(slice, layout),
              false,
              null);
      chosen =
          !cluster
              .call(call -> new RowSource(scan, Integer.MAX_VALUE).pull(Demand.of(1), call))
              .isEmpty();
    }
    return chosen;
  }

  /** Notes one of some rows that were just written, unless there is a witness. Blocks. */
  void choose(List<Write> copies) {
    if (!chosen && !copies.isEmpty()) {
      Write copy = copies.get(copies.size() - 1);
      List<ByteBuffer> row = Shape.concat(copy.key().values(), copy.rows().fixed());
      Futures.await(notes.put(name, row));
      chosen = true;
    }
  }

  void clear() {
    Futures.await(notes.remove(name));
  }
}
