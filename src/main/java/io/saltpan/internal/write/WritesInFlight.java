package io.saltpan.internal.write;

import io.saltpan.internal.concurrent.Futures;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Knows this instance's unfinished writes to ranked tables. A write that is made again gets a later
 * timestamp, and could undo those that were made after it, so it waits for them first.
 */
final class WritesInFlight {
  private record Flight(long timestamp, CompletableFuture<Void> done) {}

  private final Map<Object, Flight> flights = new ConcurrentHashMap<>();

  void add(long timestamp, CompletableFuture<Void> done) {
    Object id = new Object();
    flights.put(id, new Flight(timestamp, done));
    Futures.onEnd(done, (unused, error) -> flights.remove(id));
  }

  /** Completes once those with timestamps in a range have ended, whether they fail or not. */
  CompletableFuture<Void> ended(long after, long upTo) {
    return CompletableFuture.allOf(
            flights.values().stream()
                .filter(flight -> flight.timestamp() > after && flight.timestamp() <= upTo)
                .map(Flight::done)
                .toArray(CompletableFuture<?>[]::new))
        .exceptionally(reportedToItsOwnCaller -> null);
  }
}
