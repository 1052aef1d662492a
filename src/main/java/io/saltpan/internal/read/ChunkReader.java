package io.saltpan.internal.read;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.Call;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** Pulls a scan of any length in bounded memory. */
public final class ChunkReader {
  private final RowSource source;
  private final RowAllowance room = new RowAllowance();

  public ChunkReader(KeyScan scan, int maxEmpty) {
    this.source = new RowSource(scan, maxEmpty);
  }

  /** The next rows, under a deadline of their own. Empty only at the end. */
  public CompletableFuture<List<RawRow>> next(Call call) {
    call.restartDeadline();
    source.forgetEmpties();
    return source.pull(FetchSize.within(room), call).thenApply(this::measure);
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
    room.saw(rows.size(), rows.stream().mapToLong(RawRow::bytes).sum());
    return rows;
  }
}
