package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.KeyStructure;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One segment of one partition, fetched a page at a time. The answer to a {@link BucketGroup} has
 * no paging state, so after one the lane pages from its start again, and skips what it has had.
 */
final class PartitionReader {
  final int key;
  final int bucket;

  /** How many buckets share this lane's key in its period. */
  final int buckets;

  final List<ByteBuffer> partition;
  final KeyScan.Segment segment;

  private final KeyScan scan;
  private @Nullable ByteBuffer pagingState;
  private @Nullable Row had;
  private List<Row> spare = List.of();
  private boolean finished;
  private int asked;

  PartitionReader(
      KeyScan scan,
      int key,
      int bucket,
      int buckets,
      List<ByteBuffer> partition,
      KeyScan.Segment segment) {
    this.scan = scan;
    this.key = key;
    this.bucket = bucket;
    this.buckets = buckets;
    this.partition = partition;
    this.segment = segment;
  }

  ByteBuffer bucketValue() {
    return partition.get(partition.size() - 1);
  }

  Request ask(int rows) {
    int repeated = had != null && pagingState == null ? asked : 0;
    int maxPage = scan.selection().maxPage();
    asked = Math.max(1, Math.min(rows, maxPage));
    LazyStatement.WithValues select =
        segment.select().bind(KeyStructure.concat(partition, segment.values()));
    return new Request.ReadPartition(
        bucket, select, Math.min(repeated + asked, maxPage), pagingState);
  }

  /** Takes the answer to {@link #ask}. A short page need not be the last. */
  void accept(AsyncResultSet answer) {
    List<Row> all = new ArrayList<>(spare.size() + answer.remaining());
    all.addAll(spare);
    for (Row row : answer.currentPage()) {
      if (had == null || scan.order().compare(row, had) > 0) {
        had = null;
        all.add(row);
      }
    }
    spare = all;
    finished = !answer.hasMorePages();
    pagingState = answer.getExecutionInfo().getPagingState();
  }

  /** Takes its part of a group's answer, which the server may have {@code cut} short. */
  void acceptFirst(List<Row> rows, int quota, boolean cut) {
    spare = rows;
    asked = quota;
    finished = rows.size() < quota && !cut;
    had = rows.isEmpty() ? null : rows.get(rows.size() - 1);
  }

  /** The rows that were fetched and have not gone to the merge. */
  List<Row> spare() {
    return spare;
  }

  List<Row> takeSpare() {
    List<Row> rows = spare;
    spare = List.of();
    return rows;
  }

  boolean finished() {
    return finished;
  }

  /** How many new rows it last asked for. */
  int asked() {
    return asked;
  }
}
