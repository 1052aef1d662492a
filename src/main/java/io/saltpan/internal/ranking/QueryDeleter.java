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
import java.util.function.Function;

/**
 * Runs {@code deleteAll}, and on a ranked table first deletes the query's members one by one.
 *
 * <p>A side table is in the order of scores, so no range tombstone there covers a range of members.
 * The members are therefore read and deleted one by one, before the range itself is.
 */
public final class QueryDeleter {
  private QueryDeleter() {}

  /** Deletes the rows of a query that selects only their primary keys. */
  public static CompletableFuture<Void> run(Writer writer, QuerySpec read, Call call) {
    long timestamp = writer.reserve(call);
    return writer.asOneWrite(read.table(), timestamp, runAt(timestamp, writer, read, call));
  }

  private static CompletableFuture<Void> runAt(
      long timestamp, Writer writer, QuerySpec read, Call call) {
    Table table = read.table();
    Slice slice = read.slice();
    CompletableFuture<Void> members =
        table.layout().ranking() != null && !slice.equals(Slice.ALL)
            ? eachChunk(read, call, deletes -> writer.write(deletes, false, timestamp, call))
            : Futures.done();
    return members
        .thenCompose(
            unused -> new DeleteAll(writer, table, read.keys(), slice, timestamp, call).run())
        .thenCompose(
            unused ->
                Writer.mayBeOvertaken(table, timestamp)
                    // The rows that are left were written later, or else adds have overtaken the
                    // delete.
                    ? eachChunk(
                        read,
                        call,
                        deletes -> writer.repeatIfOvertaken(deletes, Writer.even(timestamp), call))
                    : Futures.done());
  }

  /** Does some work with the deletes of a query's rows, a chunk at a time. */
  private static CompletableFuture<Void> eachChunk(
      QuerySpec read, Call call, Function<List<Write>, CompletableFuture<Void>> work) {
    ChunkReader chunks = new ChunkReader(read.scan(), Integer.MAX_VALUE);
    return Futures.repeat(
        () ->
            chunks
                .next(call)
                .thenCompose(
                    rows ->
                        work.apply(deletesOf(rows, read)).thenApply(unused -> !rows.isEmpty())));
  }

  private static List<Write> deletesOf(List<RawRow> rows, QuerySpec read) {
    int columns = read.table().structure().clustering().size();
    List<Write> deletes = new ArrayList<>();
    for (RawRow row : rows) {
      Change delete = new Change.Delete(Slice.of(Partition.of(row.row(), columns).values()));
      deletes.add(new Write(read.table(), read.keys().get(row.key()), 0, delete));
    }
    return deletes;
  }
}
