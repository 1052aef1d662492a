package io.saltpan.internal.request;

import io.saltpan.internal.concurrent.Futures;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Requests that are still out when their call has ended. They keep their permits for a while before
 * they are cancelled, because the server would go on working, and the driver closes a connection
 * that has too many cancelled requests. The budget thus bounds their number.
 */
final class AbandonedRequests {
  private static final Duration GRACE = Duration.ofSeconds(5);

  private record AbandonedRequest(CompletableFuture<?> request, long deadline) {}

  private final Set<AbandonedRequest> orphans = ConcurrentHashMap.newKeySet();

  void add(CompletableFuture<?> request) {
    if (!request.isDone()) {
      AbandonedRequest orphan = new AbandonedRequest(request, System.nanoTime() + GRACE.toNanos());
      orphans.add(orphan);
      Futures.onEnd(request, (value, error) -> orphans.remove(orphan));
    }
  }

  /** Cancels those whose time is up. */
  void expire(long now) {
    for (AbandonedRequest orphan : orphans) {
      if (now - orphan.deadline() >= 0) {
        orphan.request().cancel(false);
      }
    }
  }
}
