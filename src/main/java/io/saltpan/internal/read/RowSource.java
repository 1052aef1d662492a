package io.saltpan.internal.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.CircuitOpenException;
import io.saltpan.OverloadException;
import io.saltpan.RequestFailedException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Lease;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.ListTooLongException;
import io.saltpan.internal.request.Request;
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
 * arrive. If the layout has changed, a guardrail has refused a group of buckets, or the {@link
 * FetchPlan} turns to or from fetching keys first, a new {@link ScanExecution} starts after the
 * last row given out.
 */
public final class RowSource {
  /** A page is mapped while its raw rows are held, which doubles it. */
  private static final long MAX_PAGE_BYTES = Runtime.getRuntime().maxMemory() / 2;

  private final KeyScan scan;
  private int maxEmpty;
  private @Nullable ScanExecution execution;
  private boolean keysFirst;
  private @Nullable RawRow last;

  /** The bytes of the rows that were given out for a page, all of which its reader keeps. */
  private long pageBytes;

  /** A source that fails once it has searched {@code maxEmpty} empty partitions. */
  public RowSource(KeyScan scan, int maxEmpty) {
    this.scan = scan;
    this.maxEmpty = maxEmpty;
  }

  /** The next rows: at most as many as wanted, and none only at the end. */
  public CompletableFuture<List<RawRow>> pull(FetchSize wanted, Call call) {
    FetchPlan plan = plan(wanted);
    List<RawRow> rows = new ArrayList<>();
    CompletableFuture<Void> pulled =
        plan.keysFirst()
            ? Futures.repeat(() -> pullByKeys(rows, wanted, plan, call))
            : fetchUntil(
                current -> current.drain(rows, wanted.rows()), plan.size(), plan.rowBytes(), call);
    return pulled.thenApply(
        unused -> {
          if (!rows.isEmpty()) {
            last = plan.keysFirst() ? last : rows.get(rows.size() - 1);
            if (wanted.isPage()) {
              addToPage(rows);
            }
          }
          return rows;
        });
  }

  private FetchPlan plan(FetchSize wanted) {
    FetchPlan plan = FetchPlan.of(scan, wanted);
    execution = plan.keysFirst() == keysFirst ? execution : null;
    keysFirst = plan.keysFirst();
    return plan;
  }

  private void addToPage(List<RawRow> rows) {
    for (RawRow row : rows) {
      pageBytes += row.bytes();
    }
    if (pageBytes > MAX_PAGE_BYTES) {
      throw new SaltpanException(
          scan.table().name()
              + ": the page would take more than half of the heap. Ask for fewer rows, or use stream().");
    }
  }

  /** Adds the rows of the next keys, and says whether to go on because none of those was found. */
  private CompletableFuture<Boolean> pullByKeys(
      List<RawRow> rows, FetchSize wanted, FetchPlan plan, Call call) {
    List<RawRow> keys = new ArrayList<>();
    return fetchUntil(current -> current.drain(keys, plan.size().rows()), wanted, 0, call)
        .thenCompose(
            unused ->
                keys.isEmpty()
                    ? completedFuture(false)
                    : lookUp(keys, plan, call).thenApply(found -> !rows.addAll(found)));
  }

  /**
   * Finds no row if the layout has changed since the keys were read, and then has them read again.
   */
  private CompletableFuture<List<RawRow>> lookUp(List<RawRow> keys, FetchPlan plan, Call call) {
    ScanExecution ofKeys = requireNonNull(execution);
    execution = null;
    return call.reserveMemory(pageBytes + keys.size() * plan.rowBytes())
        .thenCompose(
            unused ->
                underLease(
                    scan.table(),
                    call,
                    layout ->
                        ofKeys.canContinueUnder(layout)
                            ? RowLookup.find(keys, scan, call).thenApply(Optional::of)
                            : completedFuture(Optional.<List<RawRow>>empty())))
        .thenApply(
            found -> {
              if (found.isPresent()) {
                execution = ofKeys;
                last = keys.get(keys.size() - 1);
              }
              return found.orElse(List.of());
            });
  }

  /** Searches a little further for a row that has not been pulled. No pull may follow. */
  CompletableFuture<LookAhead> lookAhead(Call call) {
    // Without periods it never gives up, so that a cursor always leads to rows.
    return scan.table().timeline().hasPeriods()
        ? call.withEarlyDeadline(() -> findAnyRow(call)).exceptionally(RowSource::giveUpLookAhead)
        : findAnyRow(call);
  }

  private CompletableFuture<LookAhead> findAnyRow(Call call) {
    maxEmpty = Math.min(maxEmpty, LookAhead.MAX_EMPTY);
    resetEmptyCount();
    Predicate<ScanExecution> holdsRow = current -> current.anyHeld().isPresent();
    FetchSize size = FetchSize.of(1);
    long rowBytes = 0;
    // A search through empty periods opens many at once, and may then find wide rows in each.
    if (execution == null || !(keysFirst || holdsRow.test(execution) || execution.isFinished())) {
      FetchPlan plan = plan(size);
      size = plan.size();
      rowBytes = plan.keysFirst() ? 0 : plan.rowBytes();
    }
    return fetchUntil(holdsRow, size, rowBytes, call)
        .thenApply(
            unused -> LookAhead.of(Optional.ofNullable(execution).flatMap(ScanExecution::anyHeld)));
  }

  /** A page has its rows by now, so periods that it does not need must not fail it. */
  private static LookAhead giveUpLookAhead(Throwable wrapped) {
    Throwable error = Futures.unwrap(wrapped);
    if (error instanceof SearchStoppedException
        || error instanceof RequestFailedException
        || error instanceof CircuitOpenException
        || error instanceof OverloadException) {
      return LookAhead.UNKNOWN;
    }
    throw Futures.unchecked(error);
  }

  /** See {@link ScanExecution#periodHasMuchToFetch}. */
  boolean periodHasMuchToFetch() {
    return execution != null && execution.periodHasMuchToFetch();
  }

  /** Starts the count of empty partitions anew, for the next page of a long read. */
  void resetEmptyCount() {
    if (execution != null) {
      execution.resetEmptyCount(maxEmpty);
    }
  }

  private CompletableFuture<Void> fetchUntil(
      Predicate<ScanExecution> enough, FetchSize size, long rowBytes, Call call) {
    return Futures.repeat(
        () ->
            execution != null && (enough.test(execution) || execution.isFinished())
                ? completedFuture(false)
                : fetch(size, rowBytes, call).exceptionally(this::planAgain));
  }

  /** True if a failed round trip can be planned in another way. Throws any other error. */
  private boolean planAgain(Throwable error) {
    return (execution != null && execution.recoversFrom(Futures.unwrap(error)))
        || ListTooLongException.planAgain(error);
  }

  private CompletableFuture<Boolean> fetch(FetchSize size, long rowBytes, Call call) {
    return underLease(
            scan.table(),
            call,
            layout -> {
              ScanExecution current = executionUnder(layout);
              List<Request> requests = current.nextRequests(size, call);
              return call.reserveMemory(pageBytes + current.rowsAtMost() * rowBytes)
                  .thenCompose(unused -> current.send(requests, call));
            })
        .thenApply(
            answers -> {
              answers.ifPresent(some -> accept(some, call));
              return true;
            });
  }

  private void accept(List<AsyncResultSet> answers, Call call) {
    ScanExecution current = requireNonNull(execution);
    if (!keysFirst) {
      scan.selection().rowSizes().fetched(scan.keys(), answers.subList(0, current.fetches()));
    }
    call.fetched(current.accept(answers));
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
      execution =
          new ScanExecution(
              keysFirst ? rest.selecting(SelectedColumns.ofKeys(scan.table())) : rest,
              layout,
              maxEmpty);
    }
    return execution;
  }
}
