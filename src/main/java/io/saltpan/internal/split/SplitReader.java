package io.saltpan.internal.split;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.read.FetchSize;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.read.RowAllowance;
import io.saltpan.internal.read.RowSource;
import io.saltpan.internal.read.SelectedColumns;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.scan.ScanRowLimit;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableSchema;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Gives the raw rows of a {@link Split}, and fetches them as they are pulled. One pull runs at a
 * time, each may belong to another call, and none may follow one that failed.
 *
 * <p>An answer counts only if the layout under which it was requested is still leased when it
 * arrives, since until then no resize deletes a range that this layout calls intact. If the layout
 * has changed, a new {@link SplitExecution} starts after the last row given out.
 */
public final class SplitReader {

  /** How many rows the first request asks for, to learn their size, if they may be wide. */
  private static final int ROWS_TO_MEASURE = 4;

  /** A small page still asks for this many, since the next rows may all be copies to skip. */
  private static final int MIN_ROWS = 100;

  private final Table table;
  private final SelectedColumns selection;
  private final CopySource source;
  private final RowAllowance allowance;
  private final @Nullable Split start;

  /** Null until the first request. */
  private @Nullable SplitExecution execution;

  /** Whether {@link #execution} holds an answer for which the lease has not been checked. */
  private boolean unconfirmed;

  /** The size of the first {@link #measured} rows of the page that is being read. */
  private long pageBytes;

  private int measured;

  /**
   * Prepares a reading, and sends nothing yet.
   *
   * @param columns those of {@code selection}
   * @param start null for the whole table
   */
  public SplitReader(SelectedColumns selection, List<Column> columns, @Nullable Split start) {
    this.table = selection.table();
    this.selection = selection;
    this.start = start;
    List<Column> partition = table.structure().partition();
    List<String> selectors =
        KeyStructure.concat(
                columns, partition.stream().filter(column -> !columns.contains(column)).toList())
            .stream()
            .map(Column::cql)
            .toList();
    TableSchema schema = table.currentSchema();
    this.source =
        new CopySource(
            table.structure().schema(), partition, table.statements(), selectors, List.of());
    int maxRows = FetchSize.maxPage(schema);
    this.allowance =
        RowAllowance.perRequest(
            ScanRowLimit.max(schema) < maxRows ? ROWS_TO_MEASURE : maxRows, maxRows);
  }

  /** The rows of the next request that finds any. Empty only at the end. */
  public CompletableFuture<List<RawRow>> nextChunk(Call call) {
    return pull(1, Integer.MAX_VALUE, call);
  }

  /** The next {@code k} rows, or fewer at the end or if they are wide. */
  public CompletableFuture<List<RawRow>> nextPage(int k, Call call) {
    return pull(k, k, call);
  }

  /** What the pulls so far have left, or nothing if they are known to have reached the end. */
  public Optional<Split> rest() {
    SplitExecution current = requireNonNull(execution);
    return current.isFinished() ? Optional.empty() : Optional.of(current.rest());
  }

  private CompletableFuture<List<RawRow>> pull(int least, int most, Call call) {
    List<RawRow> rows = new ArrayList<>();
    pageBytes = 0;
    measured = 0;
    CompletableFuture<Void> checked =
        execution == null ? ScanChecks.require(table, call) : Futures.done();
    return checked
        .thenCompose(unused -> Futures.repeat(() -> step(rows, least, most, call)))
        .thenApply(unused -> rows);
  }

  /** Takes the rows that are ready and, unless they are enough, fetches and says to go on. */
  private CompletableFuture<Boolean> step(List<RawRow> rows, int least, int most, Call call) {
    SplitExecution current = execution;
    if (current != null) {
      current.drain(rows, most);
      if (rows.size() >= least || current.isFinished() || bytesOf(rows) >= allowance.maxBytes()) {
        return completedFuture(false);
      }
    }
    call.restartDeadline();
    return (current != null && current.isMovedPartitionDue()
            ? current.fetchMoved(call)
            : fetchSpan(Math.min(allowance.rows(), Math.max(most - rows.size(), MIN_ROWS)), call))
        .thenApply(unused -> true);
  }

  private long bytesOf(List<RawRow> rows) {
    for (; measured < rows.size(); measured++) {
      pageBytes += rows.get(measured).bytes();
    }
    return pageBytes;
  }

  private CompletableFuture<Void> fetchSpan(int rows, Call call) {
    return call.reserveMemory(pageBytes + rows * allowance.rowBytes())
        .thenCompose(
            unused ->
                RowSource.underLease(
                    table, call, layout -> executionUnder(layout).fetchSpan(rows, call)))
        .thenAccept(
            fetched -> {
              ScanChecks.requireUnmaskedKey(table);
              unconfirmed = false;
              call.fetched(fetched.size());
              allowance.recordSizes(
                  fetched.size(), fetched.stream().mapToLong(RawRow::bytes).sum());
            });
  }

  private SplitExecution executionUnder(Layout layout) {
    SplitExecution current = execution;
    if (current == null || unconfirmed || !current.isUnder(layout)) {
      Split rest = current != null ? current.rest() : start != null ? start : Split.whole(layout);
      current = SplitExecution.of(selection, source, layout, rest);
      execution = current;
    }
    unconfirmed = true;
    return current;
  }
}
