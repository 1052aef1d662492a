package io.saltpan.internal.cache;

import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.read.KeyScan;
import io.saltpan.internal.read.PageRequest;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.write.Write;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the {@link PageCache}, which decides whether a write invalidates it. It exists from
 * the moment its read begins. Until the rows arrive it collects the writes that end meanwhile,
 * since only the rows can tell which of those matter.
 */
final class CachedPage {
  private static final int MAX_MISSED_WRITES = 256;
  private static final int OVERHEAD = 1024;

  final PageRequest request;
  final KeyScan scan;

  private final Duration maxAge;
  private final long beganNanos = System.nanoTime();
  private final long beganMillis;
  private final List<ChangedRows> missed = new ArrayList<>();
  private volatile @Nullable RawPage page;
  private volatile boolean dropped;

  private record ChangedRows(Slice rows, boolean deletes) {}

  CachedPage(PageRequest request, KeyScan scan, Duration maxAge) {
    this.request = request;
    this.scan = scan;
    this.maxAge = maxAge;
    this.beganMillis = scan.table().timeline().now();
  }

  /** The page, unless it was dropped or is too old by the system's clock or the table's. */
  @Nullable RawPage ifFresh() {
    boolean young =
        nanosLeft() > 0 && scan.table().timeline().now() - beganMillis < maxAge.toMillis();
    return young && !dropped ? page : null;
  }

  long nanosLeft() {
    return Math.max(0, maxAge.toNanos() - (System.nanoTime() - beganNanos));
  }

  int bytes() {
    RawPage loaded = page;
    long bytes = loaded == null ? 0 : loaded.rows().stream().mapToLong(RawRow::bytes).sum();
    return (int) Math.min(Integer.MAX_VALUE, OVERHEAD + bytes + keyBytes(loaded));
  }

  /** Keys may be large, and an entry holds several copies. */
  private long keyBytes(@Nullable RawPage loaded) {
    long bytes = scan.keys().stream().mapToLong(key -> sizeOf(key.values())).sum();
    bytes += 2 * sizeOf(scan.slice().values());
    if (loaded != null) {
      bytes += 3L * loaded.cursors().length();
    }
    return bytes;
  }

  private static long sizeOf(List<ByteBuffer> values) {
    return values.stream().mapToLong(value -> 128 + value.remaining()).sum();
  }

  /** Takes the rows, and says whether they may be kept. A failure at the search limit is not. */
  synchronized boolean load(RawPage loaded) {
    if (loaded.limitReached() != null
        || missed.stream().anyMatch(change -> couldChange(loaded, change))) {
      dropped = true;
    }
    missed.clear();
    page = loaded.free();
    return !dropped;
  }

  /** Records a write to one of the page's keys, and says whether the page is still valid. */
  synchronized boolean survives(Write write) {
    if (!dropped && scan.slice().overlaps(write.rows(), scan.order())) {
      ChangedRows change = new ChangedRows(write.rows(), write.change().deletes());
      RawPage loaded = page;
      if (loaded == null) {
        missed.add(change);
      }
      dropped = loaded == null ? missed.size() > MAX_MISSED_WRITES : couldChange(loaded, change);
    }
    return !dropped;
  }

  synchronized void drop() {
    dropped = true;
  }

  /**
   * Whether a change could alter the page. One outside the page's rows can alter only whether a
   * next or previous page exists. Where the page's search gave up on that, it has no row beyond or
   * behind it, and is treated as one that found none.
   */
  private boolean couldChange(RawPage loaded, ChangedRows change) {
    RawPage.Extent extent = loaded.extent();
    if (extent.beyond().isPresent() && side(extent.end().orElseThrow(), change) < 0) {
      return removes(change, extent.beyond());
    }
    if (scan.from() != null && side(scan.from().clustering(), change) > 0) {
      return request.read().before()
          && (extent.behind().isEmpty() ? !change.deletes() : removes(change, extent.behind()));
    }
    return true;
  }

  private boolean removes(ChangedRows change, Optional<List<ByteBuffer>> row) {
    return change.deletes() && side(row.orElseThrow(), change) == 0;
  }

  private int side(List<ByteBuffer> row, ChangedRows change) {
    return change.rows().locate(row, scan.order());
  }
}
