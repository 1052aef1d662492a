package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.Template;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One segment of one partition, fetched a page at a time. */
final class Lane {
  final int key;
  final int bucket;

  /** How many buckets share this lane's key in its period. */
  final int buckets;

  /** Whether its being empty shows its partition to be, as far as the scan goes. */
  final boolean endsPartition;

  private final Template.Bound select;
  private final int maxPage;
  private @Nullable ByteBuffer pagingState;
  private List<Row> spare = List.of();
  private boolean finished;
  private int asked;

  Lane(
      int key, int bucket, int buckets, boolean endsPartition, Template.Bound select, int maxPage) {
    this.key = key;
    this.bucket = bucket;
    this.buckets = buckets;
    this.endsPartition = endsPartition;
    this.select = select;
    this.maxPage = maxPage;
  }

  Request ask(int rows) {
    asked = Math.max(1, Math.min(rows, maxPage));
    return new Request.Read(bucket, select, asked, pagingState);
  }

  /** Takes an answer, and returns how many rows it had. A short page need not be the last. */
  int accept(AsyncResultSet answer) {
    int rows = answer.remaining();
    List<Row> all = new ArrayList<>(spare.size() + rows);
    all.addAll(spare);
    answer.currentPage().forEach(all::add);
    spare = all;
    finished = !answer.hasMorePages();
    pagingState = answer.getExecutionInfo().getPagingState();
    return rows;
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

  /** The size of its latest request. */
  int asked() {
    return asked;
  }
}
