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
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Caches the pages of all tables, up to a size in bytes, and drops those that this instance's
 * writes could change. It holds raw rows, so each caller maps objects of its own. It keeps
 * {@linkplain SummaryRequest summaries} in the same way, and within the same size.
 *
 * <p>Caffeine is given a page only once it has loaded: its invalidation could miss a load in
 * flight, and it would count a page's age from when the load ended.
 */
public final class PageCache {
  /** Only callers with one deadline share a read, so that a short one fails no other caller. */
  private record SummaryRead(SummaryRequest<?> request, Optional<Duration> deadline) {}

  private final SharedReads<PageRequest, RawPage> sharedReads;
  private final PageIndex index = new PageIndex();
  private final SharedReads<SummaryRead, Object> sharedSummaries = new SharedReads<>();
  private final Cache<Object, CacheEntry> pages;
  private final long maxBytes;

  /** False until a page is cached, so that writes can skip the search for pages to drop. */
  private volatile boolean used;

  public PageCache(long maxBytes, SharedReads<PageRequest, RawPage> sharedReads) {
    this.sharedReads = sharedReads;
    this.maxBytes = maxBytes;
    pages =
        Caffeine.newBuilder()
            .maximumWeight(maxBytes)
            .weigher((Object id, CacheEntry entry) -> entry.bytes())
            .expireAfter(new PageExpiry())
            .executor(Runnable::run)
            .removalListener((id, entry, cause) -> removed(entry))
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
    return pages.getIfPresent(request) instanceof CachedPage page ? page.ifFresh() : null;
  }

  /** Reads a page, and keeps it unless a write that ended meanwhile could have changed it. */
  private CompletableFuture<RawPage> load(PageRequest request, Duration maxAge, Call call) {
    // The read before this one may have filled the cache.
    RawPage hit = get(request);
    if (hit != null) {
      return completedFuture(hit);
    }
    KeyScan scan = request.read().scan();
    CachedPage page = new CachedPage(request, scan, maxAge);
    return fill(page, () -> request.fetch(scan, call), page::load);
  }

  /** The most that one summary should take, so that it leaves room for pages. */
  public long maxSummaryBytes() {
    return maxBytes / 2;
  }

  /** A summary, if it is in memory. */
  @SuppressWarnings("unchecked") // Equal requests have values of one type.
  public <V> @Nullable V find(SummaryRequest<V> request) {
    return pages.getIfPresent(request) instanceof CachedSummary<?> summary
        ? (V) summary.ifFresh()
        : null;
  }

  /** A summary from memory, or else a new one that takes no read to make. */
  public <V> V findOrAdd(SummaryRequest<V> request, Supplier<V> make) {
    return loadSummary(request, () -> completedFuture(make.get())).join();
  }

  /**
   * A summary from memory, or else from a shared read, which must go in steps that have deadlines.
   * If a write to the key ends meanwhile, the result still answers those who were waiting for it.
   */
  @SuppressWarnings("unchecked") // Equal requests have values of one type.
  public <V> CompletableFuture<V> summarize(
      SummaryRequest<V> request, Call call, Function<Call, CompletableFuture<V>> read) {
    V hit = find(request);
    return hit != null
        ? completedFuture(hit)
        : (CompletableFuture<V>)
            sharedSummaries.readInSteps(
                new SummaryRead(request, call.options().deadline()),
                call,
                shared ->
                    (CompletableFuture<Object>) loadSummary(request, () -> read.apply(shared)));
  }

  private <V> CompletableFuture<V> loadSummary(
      SummaryRequest<V> request, Supplier<CompletableFuture<V>> read) {
    V hit = find(request);
    if (hit != null) {
      return completedFuture(hit);
    }
    CachedSummary<V> summary = new CachedSummary<>(request);
    return fill(summary, read, summary::load);
  }

  /** Reads an entry's value. {@code load} gives it to the entry, and says whether to keep that. */
  private <V> CompletableFuture<V> fill(
      CacheEntry entry, Supplier<CompletableFuture<V>> read, Predicate<V> load) {
    used = true;
    index.add(entry).forEach(this::drop);
    return Futures.start(read)
        .whenComplete(
            (loaded, error) -> {
              if (error == null && load.test(loaded)) {
                pages.put(entry.id, entry);
              } else {
                index.remove(entry);
              }
            });
  }

  /** Drops the entries that a write could have changed. */
  public void written(Write write) {
    if (used) {
      for (CacheEntry entry : index.affectedBy(write)) {
        if (!entry.survives(write)) {
          drop(entry);
        }
      }
    }
  }

  private void drop(CacheEntry entry) {
    pages.asMap().remove(entry.id, entry);
    removed(entry);
  }

  /** Marks the entry as dropped first, since writes no longer reach it once it leaves the index. */
  private void removed(@Nullable CacheEntry entry) {
    if (entry != null) {
      entry.drop();
      index.remove(entry);
    }
  }

  public void clear() {
    pages.invalidateAll();
  }
}
