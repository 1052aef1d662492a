package io.saltpan.internal.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.SearchLimitException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Counts a query's rows. It merges their keys as a stream would, which suits sparse periods, until
 * a period proves full. The rest of that period is counted on the server by {@link SliceCounter},
 * if the salt allows.
 */
public final class RowCounter {
  /**
   * A chunk needs this many rows of one period for each key to show it to be full, since the server
   * counts one key after another.
   */
  private static final int FULL_CHUNK_PER_KEY = 128;

  private final KeyScan scan;
  private final int maxEmpty;
  private final Call call;

  /** Outlasts each source, so that chunks grow until one fetch covers a period of middling size. */
  private final RowAllowance allowance = new RowAllowance();

  private RowSource source;
  private long count;

  private RowCounter(KeyScan scan, int maxEmpty, Call call) {
    this.scan = scan;
    this.maxEmpty = maxEmpty;
    this.call = call;
    this.source = new RowSource(scan, maxEmpty);
  }

  /** Counts the rows of a query that selects only their keys. */
  public static CompletableFuture<Long> count(QuerySpec read, int maxEmpty, Call call) {
    RowCounter counter = new RowCounter(read.scan(), maxEmpty, call);
    return Futures.repeat(counter::step)
        .thenApply(unused -> counter.count)
        .exceptionally(
            error -> {
              SearchStoppedException stop = SearchStoppedException.orThrow(error);
              throw new SearchLimitException(
                  stop.reason(),
                  List.of(),
                  counter.count,
                  read.cursorToGoOn(counter.scan.from(), stop));
            });
  }

  private CompletableFuture<Boolean> step() {
    return new ChunkReader(source, allowance).next(call).thenCompose(this::add);
  }

  /** Says whether more rows may follow. */
  private CompletableFuture<Boolean> add(List<RawRow> chunk) {
    count += chunk.size();
    if (!endsInFullPeriod(chunk)) {
      return completedFuture(!chunk.isEmpty());
    }
    RawRow last = chunk.get(chunk.size() - 1);
    long period = periodOf(last);
    return new SliceCounter(scan, period, last, call)
        .run()
        .thenApply(
            rest -> {
              count += rest;
              source = new RowSource(beyond(period), maxEmpty);
              return scan.table().structure().period().isPresent();
            });
  }

  private boolean endsInFullPeriod(List<RawRow> chunk) {
    int full = FULL_CHUNK_PER_KEY * scan.keys().size();
    if (chunk.size() < full || !scan.table().spreadsEvenly() || !source.periodHasMuchToFetch()) {
      return false;
    }
    RawRow last = chunk.get(chunk.size() - 1);
    long period = periodOf(last);
    // Another client may have put the row in another period than its time says.
    Partition partition = new Partition(requireNonNull(last.origin()).partition());
    return periodOf(chunk.get(chunk.size() - full)) == period
        && scan.table().isInPeriod(partition, period);
  }

  private long periodOf(RawRow row) {
    return scan.table().timeline().periodOf(CursorPosition.after(row, scan).clustering());
  }

  private KeyScan beyond(long period) {
    long next =
        scan.table().timeline().hasPeriods() && scan.order().descending(0)
            ? period - 1
            : period + 1;
    return scan.startingAt(null).within(scan.periodsFrom(next));
  }
}
