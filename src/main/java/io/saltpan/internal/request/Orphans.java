package io.saltpan.internal.request;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Requests that are still out when their call has ended. They keep their permits for a while before
 * they are cancelled, because the server would go on working, and the driver closes a connection
 * that has too many cancelled requests. The budget thus bounds their number.
 */
final class Orphans {
  private static final Duration GRACE = Duration.ofSeconds(5);

  private final Map<CompletableFuture<?>, Long> deadlines = new ConcurrentHashMap<>();

  void add(CompletableFuture<?> request) {
    if (!request.isDone()) {
      deadlines.putIfAbsent(request, System.nanoTime() + GRACE.toNanos());
      Futures.onEnd(request, (value, error) -> deadlines.remove(request));
    }
  }

  /** Cancels those whose time is up. */
  void expire(long now) {
    deadlines.forEach(
        (request, deadline) -> {
          if (now - deadline >= 0) {
            request.cancel(false);
          }
        });
  }
}
