package io.saltpan.internal.read;

import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Futures;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** Pulls a scan of any length in bounded memory. */
public final class Chunks {
  private final RowSource source;
  private final Room room = new Room();

  public Chunks(Scan scan, int maxEmpty) {
    this.source = new RowSource(scan, maxEmpty);
  }

  /** The next rows, under a deadline of their own. Empty only at the end. */
  public CompletableFuture<List<Found>> next(Call call) {
    call.restartDeadline();
    source.forgetEmpties();
    return source
        .pull(new Demand(Math.max(1, room.rows() / 2), room.rows()), call)
        .thenApply(this::measure);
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
    room.saw(rows.size(), rows.stream().mapToLong(Found::bytes).sum());
    return rows;
  }
}
