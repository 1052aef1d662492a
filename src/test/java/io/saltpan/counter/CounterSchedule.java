package io.saltpan.counter;

import io.saltpan.counter.SimulatedCluster.Safeguard;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.CounterState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One random run of adds, redelivered events, resets, pauses and restarts, and the check of every
 * read in it. Each add is a power of four, so a total shows how often each was counted.
 */
final class CounterSchedule {
  private static final int PLAIN_ADDS = 22;
  private static final int EVENTS = 8;
  private static final int LENGTH_MICROS = 6_000_000;
  private static final long NEVER = Long.MAX_VALUE;

  /** When a call was first made, and first acknowledged. */
  private static final class Span {
    long began = NEVER;
    long ended = NEVER;
  }

  private record Reading(long began, long ended, long total) {
    long countOf(int add) {
      return (total >> (2 * add)) & 3;
    }
  }

  int acknowledged;

  private final SimulatedCluster cluster;
  private final Random random;
  private final SimulatedWriter[] writers = new SimulatedWriter[3];
  private final List<Span> adds = Stream.generate(Span::new).limit(PLAIN_ADDS + EVENTS).toList();
  private final List<Span> resets = new ArrayList<>();
  private final List<Reading> readings = new ArrayList<>();

  CounterSchedule(long seed, Safeguard without) {
    this.random = new Random(seed * 0x9E37_79B9_7F4A_7C15L);
    this.cluster = new SimulatedCluster(random, without);
    Arrays.setAll(writers, i -> new SimulatedWriter(cluster));
  }

  /** How the promise was broken, if it was. */
  Optional<String> run() {
    for (int i = 0; i < PLAIN_ADDS; i++) {
      int add = i;
      sometime(1, () -> watch(adds.get(add), anyWriter().add(1L << (2 * add))));
    }
    sometime(3, () -> consume(anyWriter()));
    sometime(random.nextInt(4), () -> anyWriter().pause(random.nextInt(3_000_000)));
    sometime(random.nextInt(4), this::restart);
    sometime(random.nextInt(5) - 2, this::reset);
    sometime(10, this::read);
    cluster.runToTheEnd();
    sometime(4, this::read);
    cluster.runToTheEnd();
    acknowledged = (int) adds.stream().filter(add -> add.ended != NEVER).count();
    return readings.stream().flatMap(this::problems).findFirst();
  }

  private void sometime(int times, Runnable action) {
    for (int i = 0; i < times; i++) {
      cluster.at(cluster.now + random.nextInt(LENGTH_MICROS), action);
    }
  }

  private SimulatedWriter anyWriter() {
    return writers[random.nextInt(writers.length)];
  }

  private void watch(Span span, CompletableFuture<Void> call) {
    span.began = Math.min(span.began, cluster.now);
    var unused = call.thenRun(() -> span.ended = Math.min(span.ended, cluster.now));
  }

  /**
   * Delivers events from at or before the first that is not acknowledged, beside any earlier
   * consumer.
   */
  private void consume(SimulatedWriter writer) {
    int committed = 0;
    while (committed < EVENTS && adds.get(PLAIN_ADDS + committed).ended != NEVER) {
      committed++;
    }
    long time = cluster.now;
    for (int position = Math.max(0, committed - random.nextInt(3)); position < EVENTS; position++) {
      int event = position;
      time += random.nextInt(400_000);
      cluster.at(time, () -> deliver(writer, event, 2));
    }
  }

  /** A failed event is sent again only after a while, and later ones are not held back for it. */
  private void deliver(SimulatedWriter writer, int position, int retries) {
    CompletableFuture<Void> add = writer.addEvent(position, 1L << (2 * (PLAIN_ADDS + position)));
    watch(adds.get(PLAIN_ADDS + position), add);
    Futures.onEnd(
        add,
        (unused, error) -> {
          if (error != null && retries > 0) {
            cluster.at(
                cluster.now + random.nextInt(1_000_000),
                () -> deliver(writer, position, retries - 1));
          }
        });
  }

  private void restart() {
    int which = random.nextInt(writers.length);
    if (random.nextBoolean()) {
      writers[which].kill();
    } else {
      writers[which].close();
    }
    writers[which] = new SimulatedWriter(cluster);
  }

  private void reset() {
    resets.add(new Span());
    watch(resets.get(resets.size() - 1), anyWriter().reset());
  }

  private void read() {
    long began = cluster.now;
    var unused =
        cluster
            .read(null, false)
            .thenAccept(
                rows ->
                    readings.add(
                        new Reading(
                            began,
                            cluster.now,
                            CounterState.of(rows, cluster.now / 1000).sum().orElseThrow())));
  }

  private Stream<String> problems(Reading reading) {
    return IntStream.range(0, adds.size())
        .filter(add -> !isRight(reading, add))
        .mapToObj(add -> "add %d was counted %d times".formatted(add, reading.countOf(add)));
  }

  private boolean isRight(Reading reading, int index) {
    Span add = adds.get(index);
    if (reading.countOf(index) == 0) {
      return add.ended >= reading.began()
          || resets.stream().anyMatch(reset -> reset.ended >= add.began && shows(reading, reset));
    }
    return reading.countOf(index) == 1
        && add.began <= reading.ended()
        && resets.stream()
            .noneMatch(reset -> add.ended < reset.began && reset.ended < reading.began());
  }

  /**
   * Whether a reset may have taken effect in a reading, which it must do for all earlier adds or
   * none.
   */
  private boolean shows(Reading reading, Span reset) {
    return reset.began <= reading.ended()
        && IntStream.range(0, adds.size())
            .noneMatch(add -> adds.get(add).ended < reset.began && reading.countOf(add) > 0);
  }
}
