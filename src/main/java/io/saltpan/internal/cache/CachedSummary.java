package io.saltpan.internal.cache;

import io.saltpan.internal.write.Write;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A summary in the {@link PageCache}. It does not ask which rows of its key a write changes. */
final class CachedSummary<V> extends CacheEntry {
  private final SummaryRequest<V> request;
  private volatile @Nullable V value;

  CachedSummary(SummaryRequest<V> request) {
    super(request, request.table(), List.of(request.key()), List.of(), request.maxAge());
    this.request = request;
  }

  @Nullable V ifFresh() {
    return isFresh() ? value : null;
  }

  /** Takes the value, and says whether it may be kept. */
  boolean load(V loaded) {
    value = loaded;
    return isFresh();
  }

  @Override
  long contentBytes() {
    V loaded = value;
    return loaded == null ? 0 : request.bytes(loaded);
  }

  @Override
  boolean survives(Write write) {
    return !request.isDroppedByWrites();
  }
}
