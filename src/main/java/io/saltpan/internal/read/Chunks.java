package io.saltpan.internal.read;

import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Pulls a scan of any length in bounded memory. The server pages by rows and not by bytes, so this
 * starts small, and grows as far as the size of the rows seen allows.
 */
public final class Chunks {
  private static final long MAX_BYTES = 16 * 1024 * 1024;
  private static final int FIRST_ROOM = 128;
  private static final int MAX_ROOM = 16_384;

  private final RowSource source;
  private int room = FIRST_ROOM;
  private long rowBytes = 1;

  public Chunks(Scan scan, int maxEmpty) {
    this.source = new RowSource(scan, maxEmpty);
  }

  /** The next rows, under a deadline of their own. Empty only at the end. */
  public CompletableFuture<List<Found>> next(Call call) {
    call.restartDeadline();
    source.forgetEmpties();
    return source.pull(new Demand(Math.max(1, room / 2), room), call).thenApply(this::measure);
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

  private List<Found> measure(List<Found> rows) {
    if (!rows.isEmpty()) {
      long mean = rows.stream().mapToLong(Found::bytes).sum() / rows.size();
      rowBytes = Math.max(mean, rowBytes / 2);
      long grown = Math.min(MAX_ROOM, room + 8L * rows.size());
      room = (int) Math.max(1, Math.min(grown, MAX_BYTES / rowBytes));
    }
    return rows;
  }
}
