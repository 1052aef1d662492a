package io.saltpan.internal.cache;

import io.saltpan.internal.read.PageReader;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.read.Scan;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Meters;
import io.saltpan.internal.write.Write;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives pages: from the cache if it may, or else from a read that identical callers share. */
public final class Pages {
  private final SharedReads<PageRequest, RawPage> shared = new SharedReads<>();
  private final PageCache cache;
  private final int maxEmpty;

  public Pages(long cacheBytes, int maxEmpty) {
    this.cache = new PageCache(cacheBytes);
    this.maxEmpty = maxEmpty;
  }

  /** Reads a page that is no older than {@code maxAge}, or a fresh one if that is null. */
  public CompletableFuture<RawPage> read(
      PageRequest request, @Nullable Duration maxAge, Call call) {
    if (maxAge != null) {
      RawPage hit = cache.get(request);
      call.meters().count(hit == null ? Meters.Event.CACHE_MISS : Meters.Event.CACHE_HIT, 1);
      if (hit != null) {
        return CompletableFuture.completedFuture(hit);
      }
    }
    return shared.read(request, call, flight -> load(request, maxAge, flight));
  }

  private CompletableFuture<RawPage> load(
      PageRequest request, @Nullable Duration maxAge, Call flight) {
    // The flight before this one may have filled the cache.
    RawPage hit = maxAge == null ? null : cache.get(request);
    if (hit != null) {
      return CompletableFuture.completedFuture(hit);
    }
    Scan scan = request.read().scan();
    flight.admit(scan.width());
    PageRequest.Arrangement arrangement = request.arrangement();
    Supplier<CompletableFuture<RawPage>> read =
        arrangement == null
            ? new PageReader(request.read(), scan, request.size(), maxEmpty, flight)::read
            : () -> arrangement.read(request.size(), flight);
    return maxAge == null ? read.get() : cache.load(request, scan, maxAge, read);
  }

  /** Drops the cached pages that a write could have changed. */
  public void written(Write write) {
    cache.written(write);
  }

  public void clear() {
    cache.clear();
  }
}
