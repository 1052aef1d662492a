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
 * A page in the {@link PageCache}. Until the rows arrive it collects the writes that end meanwhile,
 * since only the rows can tell which of those matter.
 */
final class CachedPage extends CacheEntry {
  private static final int MAX_MISSED_WRITES = 256;

  private final PageRequest request;
  private final KeyScan scan;
  private final List<ChangedRows> missed = new ArrayList<>();
  private volatile @Nullable RawPage page;

  private record ChangedRows(Slice rows, boolean deletes) {}

  CachedPage(PageRequest request, KeyScan scan, Duration maxAge) {
    super(request, scan.table(), scan.keys(), scan.slice().fixed(), maxAge);
    this.request = request;
    this.scan = scan;
  }

  @Nullable RawPage ifFresh() {
    return isFresh() ? page : null;
  }

  /** Clustering keys may be large, and an entry holds several copies. */
  @Override
  long contentBytes() {
    RawPage loaded = page;
    long bytes = 2 * sizeOf(scan.slice().values());
    if (loaded != null) {
      bytes += loaded.rows().stream().mapToLong(RawRow::bytes).sum();
      bytes += 3L * loaded.cursors().length();
    }
    return bytes;
  }

  /** Takes the rows, and says whether they may be kept. A failure at the search limit is not. */
  synchronized boolean load(RawPage loaded) {
    if (loaded.limitReached() != null
        || missed.stream().anyMatch(change -> couldChange(loaded, change))) {
      drop();
    }
    missed.clear();
    page = loaded.free();
    return !isDropped();
  }

  @Override
  synchronized boolean survives(Write write) {
    if (!isDropped() && scan.slice().overlaps(write.rows(), scan.order())) {
      ChangedRows change = new ChangedRows(write.rows(), write.change().deletes());
      RawPage loaded = page;
      if (loaded == null) {
        missed.add(change);
      }
      if (loaded == null ? missed.size() > MAX_MISSED_WRITES : couldChange(loaded, change)) {
        drop();
      }
    }
    return !isDropped();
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
