package io.saltpan.internal.ranking;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.read.ChunkReader;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Change;
import io.saltpan.internal.write.DeleteAll;
import io.saltpan.internal.write.Write;
import io.saltpan.internal.write.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Deletes a query's rows, and with them their entries in the side table if the table is ranked.
 *
 * <p>A side table is in the order of scores, so no range tombstone there covers a range of members.
 * The members are therefore read and deleted one by one, before the range itself is.
 */
public final class RangeDeleter {
  private RangeDeleter() {}

  /** Deletes the rows of a query that selects only their primary keys. */
  public static CompletableFuture<Void> run(Writer writer, QuerySpec read, Call call) {
    Table table = read.table();
    Slice slice = read.slice();
    long timestamp = writer.reserve(call);
    CompletableFuture<Void> members =
        table.layout().ranking() == null || slice.equals(Slice.ALL)
            ? Futures.done()
            : deleteMembers(writer, read, timestamp, call);
    return members.thenCompose(
        unused -> DeleteAll.run(writer, table, read.keys(), slice, timestamp, call));
  }

  private static CompletableFuture<Void> deleteMembers(
      Writer writer, QuerySpec read, long timestamp, Call call) {
    Table table = read.table();
    ChunkReader chunks = new ChunkReader(read.scan(), Integer.MAX_VALUE);
    int columns = table.structure().clustering().size();
    return Futures.repeat(
        () ->
            chunks
                .next(call)
                .thenCompose(
                    rows -> {
                      List<Write> deletes = new ArrayList<>();
                      for (RawRow row : rows) {
                        Slice member = Slice.of(Partition.of(row.row(), columns).values());
                        deletes.add(
                            new Write(
                                table, read.keys().get(row.key()), 0, new Change.Delete(member)));
                      }
                      return writer
                          .write(deletes, false, timestamp, call)
                          .thenApply(unused -> !rows.isEmpty());
                    }));
  }
}
