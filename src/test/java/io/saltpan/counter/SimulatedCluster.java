package io.saltpan.counter;

import com.datastax.oss.driver.api.core.DriverTimeoutException;
import io.saltpan.internal.counter.Slot;
import io.saltpan.internal.counter.WriterPool;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Three replicas of one counter and its pool of writers, on a network that delays and loses. */
final class SimulatedCluster {
  /** A part of the protocol that a run can do without, to show that it is needed. */
  enum Safeguard {
    QUORUM_READS,
    TIMESTAMPS,
    WAIT_BEFORE_TAKEOVER,
    LEASE_CHECK_AFTER_A_PAUSE,
    COMPARE_AND_SET,
    FAILED_POSITIONS,
    STORING_THE_RESET_FIRST,
    WRITING_REPEATS
  }

  private record Event(long time, long order, Runnable action) {}

  private record Version(Slot slot, long timestamp) {}

  final Random random;
  final Safeguard without;

  /** In microseconds. */
  long now = 1_800_000_000_000_000L;

  private final PriorityQueue<Event> events =
      new PriorityQueue<>(Comparator.comparingLong(Event::time).thenComparingLong(Event::order));
  private final List<Map<String, Version>> replicas =
      List.of(new HashMap<>(), new HashMap<>(), new HashMap<>());
  private final Map<Integer, WriterPool.Claim> claims = new HashMap<>();
  private final int lossPercent;
  private long scheduled;

  SimulatedCluster(Random random, Safeguard without) {
    this.random = random;
    this.without = without;
    this.lossPercent = random.nextInt(30);
  }

  void at(long time, Runnable action) {
    events.add(new Event(time, scheduled++, action));
  }

  void runToTheEnd() {
    for (Event next = events.poll(); next != null; next = events.poll()) {
      now = Math.max(now, next.time());
      next.action().run();
    }
  }

  private void send(Runnable arrival) {
    if (random.nextInt(100) >= lossPercent) {
      at(
          now + (random.nextInt(12) == 0 ? random.nextInt(4_000_000) : random.nextInt(20_000)),
          arrival);
    }
  }

  /** A reply that fails if it has not come in half a second. The request may still arrive. */
  private <T> CompletableFuture<T> reply() {
    CompletableFuture<T> reply = new CompletableFuture<>();
    at(
        now + 500_000,
        () -> {
          if (!reply.isDone()) {
            reply.completeExceptionally(new DriverTimeoutException("no reply"));
          }
        });
    return reply;
  }

  /** There is no read repair, so a failed write can stay on one replica. */
  CompletableFuture<List<Slot>> read(String only, boolean forWriting) {
    CompletableFuture<List<Slot>> reply = reply();
    Map<String, Version> merged = new HashMap<>();
    AtomicInteger missing =
        new AtomicInteger(forWriting && without == Safeguard.QUORUM_READS ? 1 : 2);
    for (Map<String, Version> replica : replicas) {
      send(
          () -> {
            replica.forEach(
                (name, version) -> {
                  if (only == null || name.equals(only) || name.equals(Slot.RESET)) {
                    merged.merge(name, version, SimulatedCluster::winner);
                  }
                });
            if (missing.decrementAndGet() == 0) {
              reply.complete(merged.values().stream().map(Version::slot).toList());
            }
          });
    }
    return reply;
  }

  CompletableFuture<Void> write(Slot slot, long timestamp) {
    CompletableFuture<Void> reply = reply();
    AtomicInteger missing = new AtomicInteger(2);
    for (Map<String, Version> replica : replicas) {
      send(
          () -> {
            replica.merge(
                slot.name(),
                new Version(slot, without == Safeguard.TIMESTAMPS ? now : timestamp),
                SimulatedCluster::winner);
            if (missing.decrementAndGet() == 0) {
              send(() -> reply.complete(null));
            }
          });
    }
    return reply;
  }

  /** The server settles a tie by the bytes of the values. */
  private static Version winner(Version one, Version other) {
    return Collections.max(
        List.of(one, other),
        Comparator.comparingLong(Version::timestamp)
            .thenComparingLong(each -> each.slot().started())
            .thenComparingLong(each -> each.slot().total()));
  }

  CompletableFuture<WriterPool.Claim> readClaim(int id) {
    CompletableFuture<WriterPool.Claim> reply = reply();
    send(() -> reply.complete(claims.getOrDefault(id, WriterPool.Claim.NONE)));
    return reply;
  }

  CompletableFuture<Boolean> replaceClaim(
      int id, WriterPool.Claim expected, WriterPool.Claim next) {
    CompletableFuture<Boolean> reply = reply();
    send(
        () -> {
          boolean holds =
              without == Safeguard.COMPARE_AND_SET
                  || claims.getOrDefault(id, WriterPool.Claim.NONE).equals(expected);
          if (holds) {
            claims.put(id, next);
          }
          send(() -> reply.complete(holds));
        });
    return reply;
  }
}
