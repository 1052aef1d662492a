package io.saltpan.internal.scan;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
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
 */
public final class UnreadRows {

  /** The rows of one request, which may be none although more follow. */
  public record Fetched(List<Row> rows, UnreadRows rest) {}

  private final PartitionQuery query;
  private final Partition partition;
  private final List<ClusteringRange> ranges;
  private final @Nullable ByteBuffer pagingState;

  /** The clustering key of the last row that the first range gave, or empty if it gave none. */
  private final List<ByteBuffer> lastRow;

  private final @Nullable ByteBuffer reached;

  UnreadRows(
      PartitionQuery query,
      Partition partition,
      List<ClusteringRange> ranges,
      @Nullable ByteBuffer pagingState,
      List<ByteBuffer> lastRow,
      @Nullable ByteBuffer reached) {
    this.query = query;
    this.partition = partition;
    this.ranges = ranges;
    this.pagingState = pagingState;
    this.lastRow = lastRow;
    this.reached = reached;
  }

  public Partition partition() {
    return partition;
  }

  public boolean isEmpty() {
    return ranges.isEmpty();
  }

  /** Where {@link PartitionQuery#open} can go on without missing a row; null for the start. */
  public @Nullable ByteBuffer reached() {
    return reached;
  }

  /**
   * Sends one request for at most so many rows. Fails with a {@link TombstoneLimitException} where
   * no request is narrow enough.
   */
  public CompletableFuture<Fetched> fetch(int rows, Call call) {
    return PageAttempt.send(call, query.select(partition, ranges.get(0)), rows, pagingState)
        .thenApply(page -> page.map(this::take).orElseGet(() -> new Fetched(List.of(), narrow())));
  }

  private Fetched take(AsyncResultSet page) {
    List<Row> rows = PartitionRows.of(partition, page).rows();
    List<ByteBuffer> last =
        rows.isEmpty() ? lastRow : query.clusteringOf(rows.get(rows.size() - 1));
    ByteBuffer nowReached = rows.isEmpty() ? reached : query.resumeAt(last);
    if (!page.hasMorePages()) {
      return new Fetched(rows, replaceFirst(List.of(), nowReached));
    }
    ByteBuffer next = page.getExecutionInfo().getPagingState();
    return new Fetched(rows, new UnreadRows(query, partition, ranges, next, last, nowReached));
  }

  private UnreadRows narrow() {
    ClusteringRange failed = ranges.get(0);
    if (lastRow.isEmpty()) {
      List<ClusteringRange> pieces = failed.split();
      if (pieces.isEmpty()) {
        throw TombstoneLimitException.in(query.table(), failed);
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
    return new UnreadRows(query, partition, rest, null, List.of(), nowReached);
  }
}
