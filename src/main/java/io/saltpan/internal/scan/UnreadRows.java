package io.saltpan.internal.scan;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.cql.ValueOrder;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one partition that are still to be read, in the table's order. It is immutable, so a
 * caller that could not use a page can read it again.
 *
 * <p>The server fails a request that passes too many tombstones before its page is full. Such a
 * request is replaced by several, each for a part of its clustering range.
 *
 * @param lastRow the clustering key of the last row read from the first range, or empty if none was
 * @param reached where {@link CopySource#open} can resume and miss no row; null for the start
 * @param end the clustering key of the last row that is wanted; empty if that could not be found,
 *     and null if it was not asked for
 */
public record UnreadRows(
    CopySource source,
    Partition partition,
    List<ClusteringRange> ranges,
    @Nullable ByteBuffer pagingState,
    List<ByteBuffer> lastRow,
    @Nullable ByteBuffer reached,
    @Nullable List<ByteBuffer> end) {

  /** The rows of one request, which may be none although more follow. */
  public record Fetched(List<Row> rows, UnreadRows rest) {}

  public boolean isEmpty() {
    return ranges.isEmpty();
  }

  /**
   * Sends one request for at most so many rows. Fails with a {@link TombstoneLimitException} where
   * no request is narrow enough.
   */
  public CompletableFuture<Fetched> fetch(int rows, Call call) {
    return PageAttempt.send(call, source.select(partition, ranges.get(0)), rows, pagingState)
        .thenApply(
            page -> page.map(this::rowsOf).orElseGet(() -> new Fetched(List.of(), narrow())));
  }

  /**
   * These rows, without those that are appended from now on. A reader of a partition that grows
   * faster than it is read would otherwise never end. It sends one request, the first time.
   */
  public CompletableFuture<UnreadRows> endingAtLastRow(Call call) {
    if (end != null) {
      return completedFuture(this);
    }
    return PageAttempt.send(call, source.selectLast(partition), 1, null)
        .thenApply(
            page -> page.map(AsyncResultSet::one).map(source::clusteringOf).orElse(List.of()))
        .thenApply(
            last -> new UnreadRows(source, partition, ranges, pagingState, lastRow, reached, last));
  }

  private boolean hasReachedEnd(List<ByteBuffer> row) {
    if (end == null || end.isEmpty() || row.isEmpty()) {
      return false;
    }
    for (int i = 0; i < row.size(); i++) {
      Column column = source.schema().clustering().get(i);
      int order = ValueOrder.of(column.type()).compare(row.get(i), end.get(i));
      if (order != 0) {
        return (order > 0) != column.descending();
      }
    }
    return true;
  }

  private Fetched rowsOf(AsyncResultSet page) {
    List<Row> rows = PartitionRows.of(partition, page).rows();
    List<ByteBuffer> last =
        rows.isEmpty() ? lastRow : source.clusteringOf(rows.get(rows.size() - 1));
    ByteBuffer nowReached = rows.isEmpty() ? reached : source.resumeAt(last);
    if (hasReachedEnd(last)) {
      return new Fetched(
          rows, new UnreadRows(source, partition, List.of(), null, last, nowReached, end));
    } else if (!page.hasMorePages()) {
      return new Fetched(rows, replaceFirst(List.of(), nowReached));
    }
    ByteBuffer next = page.getExecutionInfo().getPagingState();
    return new Fetched(
        rows, new UnreadRows(source, partition, ranges, next, last, nowReached, end));
  }

  private UnreadRows narrow() {
    ClusteringRange failed = ranges.get(0);
    if (lastRow.isEmpty()) {
      List<ClusteringRange> pieces = failed.split();
      if (pieces.isEmpty()) {
        throw TombstoneLimitException.in(source.schema().name(), failed);
      }
      return replaceFirst(pieces, reached);
    }
    // The last part is the widest, so asking for all of it would most likely fail again.
    List<ClusteringRange> parts = new ArrayList<>(failed.after(lastRow));
    List<ClusteringRange> pieces =
        parts.isEmpty() ? List.of() : parts.get(parts.size() - 1).split();
    if (!pieces.isEmpty()) {
      parts.remove(parts.size() - 1);
      parts.addAll(pieces);
    }
    return replaceFirst(parts, reached);
  }

  private UnreadRows replaceFirst(List<ClusteringRange> parts, @Nullable ByteBuffer nowReached) {
    List<ClusteringRange> rest = KeyStructure.concat(parts, ranges.subList(1, ranges.size()));
    return new UnreadRows(source, partition, rest, null, List.of(), nowReached, end);
  }
}
