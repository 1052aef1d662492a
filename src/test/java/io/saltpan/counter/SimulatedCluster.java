package io.saltpan.counter;

import io.saltpan.internal.counter.Slot;
import io.saltpan.internal.counter.WriterPool;
import io.saltpan.testing.SimulatedNetwork;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
    WRITING_REPEATS,
    START_ROWS
  }

  private record Version(Slot slot, long timestamp) {}

  final SimulatedNetwork network;
  final Safeguard without;
  final Map<Integer, WriterPool.Claim> claims = new HashMap<>();

  private final List<Map<String, Version>> replicas =
      List.of(new HashMap<>(), new HashMap<>(), new HashMap<>());

  SimulatedCluster(SimulatedNetwork network, Safeguard without) {
    this.network = network;
    this.without = without;
  }

  /** There is no read repair, so a failed write can stay on one replica. */
  CompletableFuture<List<Slot>> read(String only, boolean forWriting) {
    CompletableFuture<List<Slot>> reply = network.reply();
    Map<String, Version> merged = new HashMap<>();
    AtomicInteger missing =
        new AtomicInteger(forWriting && without == Safeguard.QUORUM_READS ? 1 : 2);
    for (Map<String, Version> replica : replicas) {
      network.send(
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
    CompletableFuture<Void> reply = network.reply();
    AtomicInteger missing = new AtomicInteger(2);
    for (Map<String, Version> replica : replicas) {
      network.send(
          () -> {
            replica.merge(
                slot.name(),
                new Version(slot, without == Safeguard.TIMESTAMPS ? network.now : timestamp),
                SimulatedCluster::winner);
            if (missing.decrementAndGet() == 0) {
              network.send(() -> reply.complete(null));
            }
          });
    }
    return reply;
  }

  /** The server settles a tie by the bytes of the values, but keeps both of two starts. */
  private static Version winner(Version one, Version other) {
    if (one.timestamp() == other.timestamp() && one.slot().name().startsWith("start:")) {
      return new Version(one.slot().joinedWith(other.slot()), one.timestamp());
    }
    return Collections.max(
        List.of(one, other),
        Comparator.comparingLong(Version::timestamp)
            .thenComparingLong(each -> each.slot().started())
            .thenComparingLong(each -> each.slot().total()));
  }
}
