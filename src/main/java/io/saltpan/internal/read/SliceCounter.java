package io.saltpan.internal.read;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.merge.RowOrder;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Counts the rest of one period's rows on the server, a slice at a time.
 *
 * <p>{@code count(*)} takes no limit, so on a large partition it would time out. A hash fills all
 * buckets evenly, though, and one of them can serve as a measure: a page of its keys ends at some
 * value, and up to that value each other bucket has about as many rows, which the server counts.
 */
final class SliceCounter {
  /** About how many rows are counted under one deadline. */
  private static final int ROWS_PER_STEP = 65_536;

  /** Some rows of the key at an index. */
  private record KeySlice(int key, Slice rows) {}

  /** The rows that a step has counted, and the slices that it has left. */
  private record Counted(long rows, List<Slice> rest) {}

  private final KeyScan scan;
  private final Table table;
  private final RowOrder order;
  private final long period;
  private final Call call;
  private final SelectedColumns countAll;
  private final long keyBytes;
  private final Deque<KeySlice> uncounted = new ArrayDeque<>();
  private long count;

  /** Prepares to count the rows that follow {@code last} in its period. */
  SliceCounter(KeyScan scan, long period, RawRow last, Call call) {
    this.scan = scan;
    this.table = scan.table();
    this.order = scan.order();
    this.period = period;
    this.call = call;
    this.countAll = new SelectedColumns(table, List.of(), "count(*)");
    this.keyBytes = last.bytes();
    CursorPosition gap = CursorPosition.after(last, scan);
    List<ByteBuffer> row = gap.clustering();
    int fixed = scan.slice().fixed().size();
    for (int key = 0; key < scan.keys().size(); key++) {
      for (int column = fixed; column < row.size(); column++) {
        boolean tieFollows = column == row.size() - 1 && gap.precedesTie(key, 0, scan.reversed());
        Slice around = column == fixed ? scan.slice() : Slice.of(row.subList(0, column));
        uncounted.add(
            new KeySlice(
                key, around.startingAt(new Slice.Bound(row.get(column), tieFollows), order)));
      }
    }
  }

  CompletableFuture<Long> run() {
    return Futures.repeat(this::step).thenApply(unused -> count);
  }

  private CompletableFuture<Boolean> step() {
    KeySlice next = uncounted.pop();
    call.restartDeadline();
    // A row may change its bucket with the layout, so the page and the counts need the same one.
    return RowSource.underLease(table, call, layout -> countStart(next, layout))
        .thenApply(
            counted -> {
              count += counted.rows();
              counted.rest().forEach(rows -> uncounted.push(new KeySlice(next.key(), rows)));
              return !uncounted.isEmpty();
            });
  }

  private CompletableFuture<Counted> countStart(KeySlice slice, Layout layout) {
    Key key = scan.keys().get(slice.key());
    int[] buckets = table.bucketsWith(layout.read(key, period), key, slice.rows().fixed());
    PartitionReader measure =
        new PartitionReader(
            scan,
            slice.key(),
            buckets[0],
            buckets.length,
            table.partition(key, period, buckets[0]),
            scan.segmentOf(slice.rows()));
    int rows = (int) Math.min(ROWS_PER_STEP / buckets.length, FetchPlan.MAX_BYTES / keyBytes);
    return Futures.repeat(
            () ->
                call.send(List.of(measure.request(rows)))
                    .thenApply(
                        answers -> {
                          call.fetched(answers.get(0).remaining());
                          measure.accept(answers.get(0));
                          return !measure.finished() && measure.buffered().isEmpty();
                        }))
        .thenCompose(unused -> countBeside(measure, slice.rows(), key, buckets));
  }

  /** Counts the other buckets as far as the first one's page reaches. */
  private CompletableFuture<Counted> countBeside(
      PartitionReader measure, Slice slice, Key key, int[] buckets) {
    List<Row> page = measure.buffered();
    int column = slice.fixed().size();
    if (measure.finished() || column == table.structure().clustering().size()) {
      return countOthers(slice, key, buckets)
          .thenApply(others -> new Counted(page.size() + others, List.of()));
    }
    // More rows may have the page's last value, so the slice ends before it.
    ByteBuffer end = valueOf(page.get(page.size() - 1), column);
    long own =
        page.stream().filter(row -> order.compare(column, valueOf(row, column), end) != 0).count();
    // If the whole page has one value, that value's rows are sliced by the next column.
    List<Slice> rest =
        own > 0
            ? List.of(slice.startingAt(new Slice.Bound(end, true), order))
            : List.of(
                slice.startingAt(new Slice.Bound(end, false), order),
                Slice.of(KeyStructure.concat(slice.fixed(), List.of(end))));
    return countOthers(slice.endingAt(new Slice.Bound(end, false), order), key, buckets)
        .thenApply(others -> new Counted(own + others, rest));
  }

  private static ByteBuffer valueOf(Row row, int column) {
    return requireNonNull(row.getBytesUnsafe(column));
  }

  private CompletableFuture<Long> countOthers(Slice slice, Key key, int[] buckets) {
    LazyStatement select =
        table.statements().of(countAll.cql(slice.cql(table.structure().clustering()), false));
    List<Request> requests = new ArrayList<>();
    for (int i = 1; i < buckets.length; i++) {
      List<ByteBuffer> values =
          KeyStructure.concat(table.partition(key, period, buckets[i]), slice.values());
      // The server pages through the rows by this size, and limits the tombstones of each page.
      requests.add(new Request.Select(buckets[i], select.bind(values), countAll.maxPage(), null));
    }
    return call.send(requests)
        .thenApply(
            answers ->
                answers.stream()
                    .mapToLong(answer -> requireNonNull(answer.one()).getLong(0))
                    .sum());
  }
}
