package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.KeyStructure;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes the page requests for one clustering range of one partition, and buffers their rows for the
 * merge. The answer to a {@link Fetch} of several buckets has no paging state, so after one the
 * reader pages from its start again, and skips the rows that it already has.
 */
final class PartitionReader {
  final int key;
  final int bucket;

  /** How many buckets are read for this reader's key and period. */
  final int buckets;

  final List<ByteBuffer> partition;
  final KeyScan.Segment segment;
  final RawRow.Origin origin;

  private final KeyScan scan;
  private @Nullable ByteBuffer pagingState;
  private @Nullable Row skipThrough;
  private List<Row> buffered = List.of();
  private boolean finished;
  private int lastFetchSize;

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
    this.origin = new RawRow.Origin(scan.selection(), key, bucket, partition, scan.slice().fixed());
  }

  ByteBuffer bucketValue() {
    return partition.get(partition.size() - 1);
  }

  Request request(int rows) {
    int repeated = skipThrough != null && pagingState == null ? lastFetchSize : 0;
    int maxPage = scan.selection().maxPage();
    lastFetchSize = Math.max(1, Math.min(rows, maxPage));
    var select = segment.select().bind(KeyStructure.concat(partition, segment.values()));
    return new Request.Select(
        bucket, select, Math.min(repeated + lastFetchSize, maxPage), pagingState);
  }

  /** Takes the answer to {@link #request}. A short page need not be the last. */
  void accept(AsyncResultSet answer) {
    List<Row> all = new ArrayList<>(buffered.size() + answer.remaining());
    all.addAll(buffered);
    for (Row row : answer.currentPage()) {
      if (skipThrough == null
          || scan.selection().order(scan.reversed()).compare(row, skipThrough) > 0) {
        skipThrough = null;
        all.add(row);
      }
    }
    buffered = all;
    finished = !answer.hasMorePages();
    pagingState = answer.getExecutionInfo().getPagingState();
  }

  /** Takes its part of a group's answer, which the server ended early if {@code cut}. */
  void acceptFirst(List<Row> rows, int requested, boolean cut) {
    buffered = rows;
    lastFetchSize = requested;
    finished = rows.size() < requested && !cut;
    skipThrough = rows.isEmpty() ? null : rows.get(rows.size() - 1);
  }

  /** The rows that were fetched and have not gone to the merge. */
  List<Row> buffered() {
    return buffered;
  }

  List<Row> takeBuffered() {
    List<Row> rows = buffered;
    buffered = List.of();
    return rows;
  }

  boolean finished() {
    return finished;
  }

  /** How many new rows it last asked for. */
  int lastFetchSize() {
    return lastFetchSize;
  }
}
