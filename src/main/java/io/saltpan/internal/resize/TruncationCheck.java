package io.saltpan.internal.resize;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;

import io.saltpan.internal.catalog.NoteStore;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.job.JobClient;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.read.FetchSize;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.read.RowSource;
import io.saltpan.internal.read.SelectedColumns;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Write;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Detects that the target of a {@code copyFrom} was truncated or restored between two runs, so that
 * the copy starts again. It keeps the key of one copied row in a note. If that row is gone, the
 * checkpoint cannot be trusted.
 */
final class TruncationCheck {
  private final NoteStore notes;
  private final String name;
  private boolean chosen;

  TruncationCheck(NoteStore notes, String name) {
    this.notes = notes;
    this.name = name;
  }

  /** Whether an earlier run chose a row that is still there. Blocks. */
  boolean rowIsStillIn(Table table, JobClient client) {
    List<ByteBuffer> row = notes.read(LOCAL_QUORUM).getOrDefault(name, List.of());
    int keySize = table.structure().key().size();
    if (!row.isEmpty() && row.size() == table.structure().primaryKey().size()) {
      Key key = new Key(row.subList(0, keySize));
      QuerySpec read =
          QuerySpec.ofRow(SelectedColumns.ofKeys(table), key, row.subList(keySize, row.size()));
      RowSource source = new RowSource(read.scan(), Integer.MAX_VALUE);
      chosen = !client.call(call -> source.pull(FetchSize.of(1), call)).isEmpty();
    }
    return chosen;
  }

  /** Notes one of the rows that were just written, unless a row is noted already. Blocks. */
  void noteRow(List<Write> copies) {
    if (!chosen && !copies.isEmpty()) {
      Write copy = copies.get(copies.size() - 1);
      List<ByteBuffer> row = KeyStructure.concat(copy.key().values(), copy.rows().fixed());
      Futures.await(notes.put(name, row));
      chosen = true;
    }
  }

  void clear() {
    Futures.await(notes.remove(name));
  }
}
