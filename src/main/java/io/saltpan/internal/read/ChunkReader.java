package io.saltpan.internal.read;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.Call;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** Reads any number of rows a chunk at a time, in bounded memory, for streams and counts. */
public final class ChunkReader {
  private final RowSource source;
  private final RowAllowance allowance = new RowAllowance();

  public ChunkReader(KeyScan scan, int maxEmpty) {
    this.source = new RowSource(scan, maxEmpty);
  }

  /** The next rows, under a deadline of their own. Empty only at the end. */
  public CompletableFuture<List<RawRow>> next(Call call) {
    call.restartDeadline();
    source.resetEmptyCount();
    return source.pull(FetchSize.within(allowance), call).thenApply(this::measure);
  }

  public CompletableFuture<Long> count(Call call) {
    AtomicLong count = new AtomicLong();
    return Futures.repeat(
            () ->
                next(call)
                    .thenApply(
                        rows -> {
                          count.addAndGet(rows.size());
                          return !rows.isEmpty();
                        }))
        .thenApply(unused -> count.get());
  }

  private List<RawRow> measure(List<RawRow> rows) {
    allowance.recordSizes(rows.size(), rows.stream().mapToLong(RawRow::bytes).sum());
    return rows;
  }
}
