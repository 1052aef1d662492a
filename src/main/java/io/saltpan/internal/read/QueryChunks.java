package io.saltpan.internal.read;

import io.saltpan.SearchLimitException;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.Call;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Gives a stream the rows of a query, a chunk at a time. They come in the query's order, so with
 * {@code before} they run from the far end towards the cursor.
 */
public final class QueryChunks {
  private final QuerySpec read;
  private final KeyScan scan;
  private final @Nullable CursorPosition until;
  private final ChunkReader chunks;
  private @Nullable RawRow last;
  private long count;

  /** Refuses a query with no lower bound now, and not at its first row. */
  public QueryChunks(QuerySpec read, int maxEmpty) {
    KeyScan fromCursor = read.scan();
    Timeline.PeriodRange unused = fromCursor.periods().apply(read.table().layout());
    this.read = read;
    this.scan = read.before() ? towardsCursor(fromCursor) : fromCursor;
    this.until = read.before() ? fromCursor.from() : null;
    this.chunks = new ChunkReader(scan, maxEmpty);
  }

  /** The same rows from their far end. It searches no period beyond the cursor's. */
  private static KeyScan towardsCursor(KeyScan fromCursor) {
    CursorPosition cursor = fromCursor.from();
    KeyScan scan = fromCursor.opposite().startingAt(null);
    return cursor == null
        ? scan
        : scan.within(
            fromCursor.periodsFrom(scan.table().timeline().periodOf(cursor.clustering())));
  }

  /** The next rows, and none only at the end. One call runs at a time. */
  public CompletableFuture<List<RawRow>> next(Call call) {
    return chunks.next(call).thenApply(this::note).exceptionally(this::failAtLimit);
  }

  /** Whether a row lies beyond the {@code before} cursor, and so ends the stream. */
  public boolean isPastEnd(RawRow row) {
    return until != null && until.precedes(row, scan);
  }

  private List<RawRow> note(List<RawRow> rows) {
    last = rows.isEmpty() ? last : rows.get(rows.size() - 1);
    count += rows.size();
    return rows;
  }

  /** The stream's consumer meets the error only after all rows of earlier chunks. */
  private List<RawRow> failAtLimit(Throwable error) {
    SearchStoppedException stop = SearchStoppedException.orThrow(error);
    CursorPosition reached = last == null ? scan.from() : CursorPosition.after(last, scan);
    throw new SearchLimitException(
        stop.reason(), List.of(), count, read.cursorToGoOn(read.before() ? until : reached, stop));
  }
}
