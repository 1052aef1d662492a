package io.saltpan.internal.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.read.KeyScan;
import io.saltpan.internal.read.PageRequest;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.write.Write;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Caches the pages of all tables, up to a size in bytes, and drops those that this instance's
 * writes could change. It holds raw rows, so each caller maps objects of its own.
 *
 * <p>Caffeine is given a page only once it has loaded: its invalidation could miss a load in
 * flight, and it would count a page's age from when the load ended.
 */
public final class PageCache {
  private final SharedReads<PageRequest, RawPage> sharedReads;
  private final PageIndex index = new PageIndex();
  private final Cache<PageRequest, CachedPage> pages;

  /** False until a page is cached, so that writes can skip the search for pages to drop. */
  private volatile boolean used;

  public PageCache(long maxBytes, SharedReads<PageRequest, RawPage> sharedReads) {
    this.sharedReads = sharedReads;
    pages =
        Caffeine.newBuilder()
            .maximumWeight(maxBytes)
            .weigher((PageRequest request, CachedPage page) -> page.bytes())
            .expireAfter(new PageExpiry())
            .executor(Runnable::run)
            .removalListener((request, page, cause) -> removed(page))
            .build();
  }

  /** A page no older than {@code maxAge}: from memory, or else from a shared read. */
  public CompletableFuture<RawPage> read(PageRequest request, Duration maxAge, Call call) {
    RawPage hit = get(request);
    call.meters().count(hit == null ? Meters.Event.CACHE_MISS : Meters.Event.CACHE_HIT, 1);
    return hit != null
        ? completedFuture(hit)
        : sharedReads.read(request, call, shared -> load(request, maxAge, shared));
  }

  private @Nullable RawPage get(PageRequest request) {
    CachedPage page = pages.getIfPresent(request);
    return page == null ? null : page.ifFresh();
  }

  /** Reads a page, and keeps it unless a write that ended meanwhile could have changed it. */
  private CompletableFuture<RawPage> load(PageRequest request, Duration maxAge, Call call) {
    // The read before this one may have filled the cache.
    RawPage hit = get(request);
    if (hit != null) {
      return completedFuture(hit);
    }
    KeyScan scan = request.read().scan();
    used = true;
    CachedPage page = new CachedPage(request, scan, maxAge);
    index.add(page).forEach(this::drop);
    return Futures.start(() -> request.fetch(scan, call))
        .whenComplete(
            (loaded, error) -> {
              if (error == null && page.load(loaded)) {
                pages.put(request, page);
              } else {
                index.remove(page);
              }
            });
  }

  /** Drops the pages that a write could have changed. */
  public void written(Write write) {
    if (used) {
      for (CachedPage page : index.affectedBy(write)) {
        if (!page.survives(write)) {
          drop(page);
        }
      }
    }
  }

  private void drop(CachedPage page) {
    pages.asMap().remove(page.request, page);
    removed(page);
  }

  /** Marks the page as dropped first, since writes no longer reach it once it leaves the index. */
  private void removed(@Nullable CachedPage page) {
    if (page != null) {
      page.drop();
      index.remove(page);
    }
  }

  public void clear() {
    pages.invalidateAll();
  }
}
