package io.saltpan.internal.read;

import io.saltpan.internal.request.Call;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Reads any number of rows a chunk at a time, in bounded memory, for streams, counts and the like.
 */
public final class ChunkReader {
  private final RowSource source;
  private final RowAllowance allowance;

  public ChunkReader(KeyScan scan, int maxEmpty) {
    this(new RowSource(scan, maxEmpty), new RowAllowance());
  }

  ChunkReader(RowSource source, RowAllowance allowance) {
    this.source = source;
    this.allowance = allowance;
  }

  /** The next rows, under a deadline of their own. Empty only at the end. */
  public CompletableFuture<List<RawRow>> next(Call call) {
    call.restartDeadline();
    source.resetEmptyCount();
    return source.pull(FetchSize.within(allowance), call).thenApply(this::measure);
  }

  private List<RawRow> measure(List<RawRow> rows) {
    allowance.recordSizes(rows.size(), rows.stream().mapToLong(RawRow::bytes).sum());
    return rows;
  }
}
