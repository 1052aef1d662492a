package io.saltpan.internal.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.read.Scan;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.write.Write;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The cached pages of all tables, bounded in bytes. It holds raw rows, so each caller maps objects
 * of its own.
 *
 * <p>Caffeine never sees a load in flight: its invalidation could miss one, and it would time a
 * page from when the load ended.
 */
final class PageCache {
  private final PageIndex index = new PageIndex();
  private final Cache<PageRequest, CachedPage> pages;

  /** Spares the writes of an instance that caches nothing. */
  private volatile boolean used;

  PageCache(long maxBytes) {
    pages =
        Caffeine.newBuilder()
            .maximumWeight(maxBytes)
            .weigher((PageRequest request, CachedPage page) -> page.bytes())
            .expireAfter(new PageExpiry())
            .executor(Runnable::run)
            .removalListener(this::removed)
            .build();
  }

  @Nullable RawPage get(PageRequest request) {
    CachedPage page = pages.getIfPresent(request);
    return page == null ? null : page.ifFresh();
  }

  /** Reads a page, and keeps it unless a write that ended meanwhile could have changed it. */
  CompletableFuture<RawPage> load(
      PageRequest request, Scan scan, Duration maxAge, Supplier<CompletableFuture<RawPage>> read) {
    used = true;
    CachedPage page = new CachedPage(request, scan, maxAge);
    index.add(page).forEach(this::drop);
    return Futures.start(read)
        .whenComplete(
            (loaded, error) -> {
              if (error == null && page.load(loaded)) {
                pages.put(request, page);
              } else {
                index.remove(page);
              }
            });
  }

  void written(Write write) {
    if (used) {
      for (CachedPage page : index.near(write)) {
        if (!page.survives(write)) {
          drop(page);
        }
      }
    }
  }

  private void drop(CachedPage page) {
    pages.asMap().remove(page.request, page);
    removed(page.request, page, RemovalCause.EXPLICIT);
  }

  /** Marked first: once out of the index, a page hears of no writes. */
  private void removed(
      @Nullable PageRequest request, @Nullable CachedPage page, RemovalCause cause) {
    if (page != null) {
      page.drop();
      index.remove(page);
    }
  }

  void clear() {
    pages.invalidateAll();
  }
}
