package io.saltpan.internal.score;

import io.saltpan.internal.counter.Slot;
import io.saltpan.testing.SimulatedNetwork;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/** All that is stored about one member, on three replicas in each of one or two data centres. */
final class ScoreReplicas {
  private static final int REPLICAS = 3;
  private static final int QUORUM = 2;

  /** What one read asks for. Each reaches the other data centre with a lag of its own. */
  enum Place {
    SCORE,
    MEMBER_DELETE,
    KEY_DELETE,
    SLOTS
  }

  /** A tombstone has no value. {@code expires} is in epoch milliseconds. */
  record Cell(Place place, String name, long timestamp, ByteBuffer value, long expires) {
    static Cell score(long timestamp, long score, long expires) {
      return new Cell(
          Place.SCORE, "", timestamp, ByteBuffer.allocate(8).putLong(0, score), expires);
    }

    static Cell delete(Place place, long timestamp) {
      return new Cell(place, "", timestamp, null, Slot.NEVER);
    }

    /** The score that it holds at a time in microseconds, or null. */
    Long scoreAt(long now) {
      return value == null || expires <= now / 1000 ? null : value.getLong(0);
    }
  }

  /**
   * At one timestamp, slots with a TTL are ordered by their expiry on the server, so in any way.
   */
  private static final Comparator<Cell> LAST_WINS =
      Comparator.comparingLong(Cell::timestamp)
          .thenComparingInt(cell -> cell.place() == Place.SLOTS ? cell.value().hashCode() : 0)
          .thenComparing(
              Cell::value,
              Comparator.nullsLast(
                  (one, other) -> Arrays.compareUnsigned(one.array(), other.array())));

  private final SimulatedNetwork network;
  private final int dataCentres;
  private final boolean repairsOnRead;
  private final Map<Place, List<Map<String, Cell>>> replicas = new EnumMap<>(Place.class);
  private final Map<Place, Integer> lags = new EnumMap<>(Place.class);
  private final List<Runnable> hints = new ArrayList<>();

  ScoreReplicas(SimulatedNetwork network, int dataCentres, boolean repairsOnRead) {
    this.network = network;
    this.dataCentres = dataCentres;
    this.repairsOnRead = repairsOnRead;
    for (Place place : Place.values()) {
      replicas.put(
          place,
          Stream.<Map<String, Cell>>generate(HashMap::new)
              .limit(REPLICAS * (long) dataCentres)
              .toList());
      lags.put(place, 10_000 << network.random.nextInt(9));
    }
  }

  /**
   * A write at LOCAL_QUORUM. {@code atQuorum} hears of each data centre in which a quorum has it.
   */
  CompletableFuture<Void> write(int from, List<Cell> cells, IntConsumer atQuorum) {
    CompletableFuture<Void> reply = network.reply();
    int[] stored = new int[dataCentres];
    for (int i = 0; i < REPLICAS * dataCentres; i++) {
      int replica = i;
      int dataCentre = i / REPLICAS;
      boolean[] arrived = {false};
      Runnable arrival =
          () -> {
            if (arrived[0]) {
              return;
            }
            arrived[0] = true;
            cells.forEach(cell -> merge(cell, replicas.get(cell.place()).get(replica)));
            if (++stored[dataCentre] == QUORUM) {
              atQuorum.accept(dataCentre);
              if (dataCentre == from) {
                network.send(() -> reply.complete(null));
              }
            }
          };
      hints.add(arrival);
      if (dataCentre == from) {
        network.send(arrival);
      } else {
        network.within(lags.get(cells.get(0).place()), 1, () -> network.send(arrival));
      }
    }
    return reply;
  }

  /** Delivers the writes that were lost, also those that failed. */
  void replayHints() {
    hints.forEach(Runnable::run);
    hints.clear();
  }

  private static void merge(Cell cell, Map<String, Cell> into) {
    into.merge(cell.name(), cell, (one, other) -> LAST_WINS.compare(one, other) >= 0 ? one : other);
  }

  /** A read at LOCAL_QUORUM or EACH_QUORUM. It returns once the replicas that it asked agree. */
  CompletableFuture<Map<String, Cell>> read(Place place, int from, boolean everywhere) {
    CompletableFuture<Map<String, Cell>> reply = network.reply();
    int needed = QUORUM * (everywhere ? dataCentres : 1);
    int[] answers = new int[dataCentres];
    Map<String, Cell> merged = new HashMap<>();
    List<Map<String, Cell>> asked = new ArrayList<>();
    for (int i = 0; i < REPLICAS * dataCentres; i++) {
      Map<String, Cell> replica = replicas.get(place).get(i);
      int dataCentre = i / REPLICAS;
      if (everywhere || dataCentre == from) {
        network.send(
            () -> {
              if (answers[dataCentre]++ < QUORUM) {
                replica.values().forEach(cell -> merge(cell, merged));
                asked.add(replica);
                if (asked.size() == needed) {
                  network.within(
                      10_000,
                      1,
                      () -> {
                        if (repairsOnRead) {
                          asked.forEach(each -> merged.values().forEach(cell -> merge(cell, each)));
                        }
                        reply.complete(merged);
                      });
                }
              }
            });
      }
    }
    return reply;
  }
}
