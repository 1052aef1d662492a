package io.saltpan.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.Call;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Counts a query's rows. It merges their keys as a stream would, which suits sparse periods, until
 * a period proves full. The rest of that period is counted on the server by {@link SliceCounter},
 * if the salt allows.
 */
public final class RowCounter {
  /** A chunk of this many rows from one period shows it to be full. */
  private static final int FULL_CHUNK = 256;

  private final KeyScan scan;
  private final int maxEmpty;
  private final Call call;
  private ChunkReader chunks;
  private long count;

  private RowCounter(KeyScan scan, int maxEmpty, Call call) {
    this.scan = scan;
    this.maxEmpty = maxEmpty;
    this.call = call;
    this.chunks = new ChunkReader(scan, maxEmpty);
  }

  /** Counts the rows of a scan that selects only their keys. */
  public static CompletableFuture<Long> count(KeyScan scan, int maxEmpty, Call call) {
    RowCounter counter = new RowCounter(scan, maxEmpty, call);
    return Futures.repeat(() -> counter.chunks.next(call).thenCompose(counter::add))
        .thenApply(unused -> counter.count);
  }

  /** Says whether more rows may follow. */
  private CompletableFuture<Boolean> add(List<RawRow> chunk) {
    count += chunk.size();
    if (chunk.size() < FULL_CHUNK || !scan.table().spreadsEvenly()) {
      return completedFuture(!chunk.isEmpty());
    }
    RawRow last = chunk.get(chunk.size() - 1);
    long period = periodOf(last);
    if (periodOf(chunk.get(chunk.size() - FULL_CHUNK)) != period) {
      return completedFuture(true);
    }
    return new SliceCounter(scan, period, last, call)
        .run()
        .thenApply(
            rest -> {
              count += rest;
              chunks = new ChunkReader(beyond(period), maxEmpty);
              return scan.table().structure().period().isPresent();
            });
  }

  private long periodOf(RawRow row) {
    return scan.table().timeline().periodOf(CursorPosition.after(row, scan).clustering());
  }

  private KeyScan beyond(long period) {
    Function<Layout, Timeline.PeriodRange> periods =
        scan.periods()
            .andThen(
                all ->
                    scan.order().descending(0)
                        ? new Timeline.PeriodRange(all.first(), period - 1)
                        : new Timeline.PeriodRange(period + 1, all.last()));
    return new KeyScan(scan.selection(), scan.keys(), scan.slice(), periods, scan.reversed(), null);
  }
}
