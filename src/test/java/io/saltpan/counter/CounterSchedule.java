package io.saltpan.counter;

import io.saltpan.counter.SimulatedCluster.Safeguard;
import io.saltpan.internal.counter.CounterState;
import io.saltpan.testing.SimulatedNetwork;
import io.saltpan.testing.SimulatedSource;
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

  private final SimulatedNetwork network;
  private final SimulatedSource source;
  private final SimulatedCluster cluster;
  private final Random random;
  private final SimulatedWriter[] writers = new SimulatedWriter[3];
  private final List<Span> adds = Stream.generate(Span::new).limit(PLAIN_ADDS + EVENTS).toList();
  private final List<Span> resets = new ArrayList<>();
  private final List<Reading> readings = new ArrayList<>();

  CounterSchedule(long seed, Safeguard without) {
    this.network = new SimulatedNetwork(seed, 30);
    this.random = network.random;
    this.source = new SimulatedSource(network);
    this.cluster = new SimulatedCluster(network, without);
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
    network.runToTheEnd();
    sometime(4, this::read);
    network.runToTheEnd();
    acknowledged = (int) adds.stream().filter(add -> add.ended != NEVER).count();
    return readings.stream().flatMap(this::problems).findFirst();
  }

  private void sometime(int times, Runnable action) {
    network.within(LENGTH_MICROS, times, action);
  }

  private SimulatedWriter anyWriter() {
    return writers[random.nextInt(writers.length)];
  }

  private void watch(Span span, CompletableFuture<Void> call) {
    span.began = Math.min(span.began, network.now);
    var unused = call.thenRun(() -> span.ended = Math.min(span.ended, network.now));
  }

  private void consume(SimulatedWriter writer) {
    source.consume(
        EVENTS,
        400_000,
        position -> {
          CompletableFuture<Void> add =
              writer.addEvent(position, 1L << (2 * (PLAIN_ADDS + position)));
          watch(adds.get(PLAIN_ADDS + position), add);
          return add;
        });
  }

  private void restart() {
    int which = random.nextInt(writers.length);
    writers[which].end();
    writers[which] = new SimulatedWriter(cluster);
  }

  private void reset() {
    resets.add(new Span());
    watch(resets.get(resets.size() - 1), anyWriter().reset());
  }

  private void read() {
    long began = network.now;
    var unused =
        cluster
            .read(null, false)
            .thenAccept(
                rows ->
                    readings.add(
                        new Reading(
                            began,
                            network.now,
                            CounterState.of(rows, network.now / 1000).sum().orElseThrow())));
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
          || resets.stream()
              .anyMatch(
                  reset ->
                      reset.ended >= add.began
                          && shows(reading, reset)
                          && !wasReadAfter(reset, index, reading.began()));
    }
    return reading.countOf(index) == 1
        && add.began <= reading.ended()
        && resets.stream()
            .noneMatch(reset -> add.ended < reset.began && reset.ended < reading.began());
  }

  /** An add that overlaps a reset may count before it, but not once it was read after it. */
  private boolean wasReadAfter(Span reset, int add, long upTo) {
    return readings.stream()
        .anyMatch(
            reading ->
                reading.began() > reset.ended
                    && reading.began() > adds.get(add).ended
                    && reading.ended() < upTo
                    && reading.countOf(add) > 0);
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
