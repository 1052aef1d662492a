package io.saltpan.internal.read;

import static java.util.Objects.requireNonNull;

import io.saltpan.internal.catalog.Lease;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.ListTooLongException;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Gives the raw rows of a {@link KeyScan} in order, and fetches them as they are pulled. One pull
 * runs at a time, and each may belong to another call.
 *
 * <p>Answers count only if the layout under which they were requested is still leased when they
 * arrive. If the layout has changed, or a guardrail has refused a group of buckets, a new {@link
 * ScanExecution} starts after the last row given out.
 */
public final class RowSource {
  private final KeyScan scan;
  private final int maxEmpty;
  private @Nullable ScanExecution execution;
  private @Nullable RawRow last;

  /** A source that fails once it has searched {@code maxEmpty} empty partitions. */
  public RowSource(KeyScan scan, int maxEmpty) {
    this.scan = scan;
    this.maxEmpty = maxEmpty;
  }

  /** The next rows: at most as many as wanted, and none only at the end. */
  public CompletableFuture<List<RawRow>> pull(FetchSize wanted, Call call) {
    List<RawRow> rows = new ArrayList<>();
    return fetchUntil(current -> current.drain(rows, wanted.rows()), wanted, call)
        .thenApply(
            unused -> {
              last = rows.isEmpty() ? last : rows.get(rows.size() - 1);
              return rows;
            });
  }

  /** Some row that has not been pulled, if any is left. It need not be the next. */
  CompletableFuture<Optional<RawRow>> anyRemaining(Call call) {
    return fetchUntil(current -> current.anyHeld().isPresent(), FetchSize.of(1), call)
        .thenApply(unused -> Optional.ofNullable(execution).flatMap(ScanExecution::anyHeld));
  }

  /** Starts the count of empty partitions anew, for the next page of a long read. */
  void resetEmptyCount() {
    if (execution != null) {
      execution.resetEmptyCount();
    }
  }

  private CompletableFuture<Void> fetchUntil(
      Predicate<ScanExecution> enough, FetchSize wanted, Call call) {
    return Futures.repeat(
        () ->
            execution != null && (enough.test(execution) || execution.isFinished())
                ? CompletableFuture.completedFuture(false)
                : fetch(wanted, call).exceptionally(ListTooLongException::planAgain));
  }

  private CompletableFuture<Boolean> fetch(FetchSize wanted, Call call) {
    return underLease(
            scan.table(),
            call,
            layout -> call.send(executionUnder(layout).nextRequests(wanted, call)))
        .thenApply(
            answers -> {
              call.fetched(requireNonNull(execution).accept(answers));
              return true;
            });
  }

  /** Does some reading under a layout, and again if that turns out to have changed meanwhile. */
  public static <T> CompletableFuture<T> underLease(
      Table table, Call call, Function<Layout, CompletableFuture<T>> read) {
    return Futures.underLease(
        () -> table.catalog().lease(call), Lease::isValid, lease -> read.apply(lease.layout()));
  }

  private ScanExecution executionUnder(Layout layout) {
    if (execution == null || !execution.canContinueUnder(layout)) {
      KeyScan rest = last == null ? scan : scan.startingAt(CursorPosition.after(last, scan));
      execution = new ScanExecution(rest, layout, maxEmpty);
    }
    return execution;
  }
}
