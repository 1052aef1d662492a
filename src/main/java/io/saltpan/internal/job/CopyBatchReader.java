package io.saltpan.internal.job;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.scan.PartitionRows;
import io.saltpan.internal.scan.ScanRowLimit;
import io.saltpan.internal.scan.UnreadRows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Reads the rows for one step of a {@link Copier}, from several partitions. {@link ScanRowLimit}
 * allows few rows at once, but writing many together is faster, so a batch is read in several round
 * trips.
 */
final class CopyBatchReader {
  private static final int MAX_PARTITIONS_AT_ONCE = 128;
  private static final int GROWTH = 3;

  /** Most partitions end sooner, and are not worth a request for their last row. */
  private static final int ROWS_BEFORE_END = 1000;

  private static final long ENOUGH_BYTES = 8 * 1024 * 1024;

  /** Short, since the TTL of every row in a batch is reduced by the age of its first read. */
  private static final Duration ENOUGH_TIME = Duration.ofMillis(250);

  /** A partition that is not finished, and how many of its rows have been read. */
  record Unfinished(UnreadRows rows, long read) {}

  private final List<Unfinished> queue;
  private final int maxRows;
  private final int maxInFlight;
  private final long startedAt = System.nanoTime();
  private final Map<Partition, List<Row>> read = new LinkedHashMap<>();
  private int usualRows;
  private int rows;
  private long bytes;

  /**
   * Reads from the head of a queue, which it leaves as it is.
   *
   * @param usualRows what the batch before gave as {@link #usualRows()}
   */
  CopyBatchReader(List<Unfinished> queue, int usualRows, int maxRows, int maxInFlight) {
    this.queue = new ArrayList<>(queue);
    this.usualRows = usualRows;
    this.maxRows = maxRows;
    this.maxInFlight = maxInFlight;
  }

  boolean wantsMore() {
    return !queue.isEmpty()
        && rows < maxRows
        && bytes < ENOUGH_BYTES
        && age().compareTo(ENOUGH_TIME) < 0;
  }

  /** Reads the next page of as many partitions as fit in one round trip. */
  CompletableFuture<Void> readMore(Call call) {
    int limit = Math.min(maxInFlight, maxRows - rows);
    int most = Math.min(queue.size(), MAX_PARTITIONS_AT_ONCE);
    // One row more than usual, since only a page that is not full shows that a partition has ended.
    int firstPage = Math.max(limit / most, usualRows + 1);
    List<CompletableFuture<UnreadRows.Fetched>> pages = new ArrayList<>();
    int requested = 0;
    for (Unfinished next : queue.subList(0, most)) {
      int size = (int) Math.min(limit, Math.max(firstPage, GROWTH * next.read()));
      requested += size;
      if (requested > limit) {
        break;
      }
      // A job need not read rows that are written while it runs, since their writers do its work.
      CompletableFuture<UnreadRows> wanted =
          next.read() < ROWS_BEFORE_END
              ? completedFuture(next.rows())
              : next.rows().endingAtLastRow(call);
      pages.add(wanted.thenCompose(unread -> unread.fetch(size, call)));
    }
    return CompletableFuture.allOf(pages.toArray(CompletableFuture<?>[]::new))
        .thenRun(() -> accept(pages.stream().map(CompletableFuture::join).toList()));
  }

  private void accept(List<UnreadRows.Fetched> pages) {
    List<Unfinished> unfinished = new ArrayList<>();
    for (int i = 0; i < pages.size(); i++) {
      List<Row> page = pages.get(i).rows();
      UnreadRows rest = pages.get(i).rest();
      if (!page.isEmpty()) {
        read.computeIfAbsent(rest.partition(), unused -> new ArrayList<>()).addAll(page);
      }
      rows += page.size();
      bytes += page.stream().mapToLong(RawRow::bytes).sum();
      long total = queue.get(i).read() + page.size();
      if (rest.isEmpty()) {
        usualRows = (int) Math.max(Math.min(total, maxRows), usualRows * 3L / 4);
      } else {
        unfinished.add(new Unfinished(rest, total));
      }
    }
    queue.subList(0, pages.size()).clear();
    queue.addAll(0, unfinished);
  }

  List<PartitionRows> pages() {
    return read.entrySet().stream().map(e -> new PartitionRows(e.getKey(), e.getValue())).toList();
  }

  /** The queue as it is once these rows are written. */
  List<Unfinished> remaining() {
    return queue;
  }

  /** About the size of the larger recent partitions, by which first pages are sized. */
  int usualRows() {
    return usualRows;
  }

  int rows() {
    return rows;
  }

  long bytes() {
    return bytes;
  }

  /** The time since the first read was sent. */
  Duration age() {
    return Duration.ofNanos(System.nanoTime() - startedAt);
  }
}
