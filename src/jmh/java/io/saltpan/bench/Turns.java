package io.saltpan.bench;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Times contenders in short turns of shuffled order, so that the server's collections and
 * compilations fall on all alike. A round gives each contender's median, and the rounds give the
 * spread.
 */
final class Turns {
  static final int ROUNDS = 9;

  /** A turn is long enough that a contender does not pay for the garbage of the one before it. */
  private static final Duration TURN = Duration.ofMillis(40);

  /** Some figure's median over the rounds, and its least and greatest value. */
  record Spread(double median, double least, double most) {
    static Spread of(double[] rounds) {
      double[] sorted = Arrays.stream(rounds).sorted().toArray();
      return new Spread(sorted[sorted.length / 2], sorted[0], sorted[sorted.length - 1]);
    }

    @Override
    public String toString() {
      return String.format(Locale.ROOT, "%.2f (%.2f to %.2f)", median, least, most);
    }
  }

  private final Map<String, Supplier<?>> contenders = new LinkedHashMap<>();
  private final Map<String, double[]> millis = new LinkedHashMap<>();
  private final Random random = new Random(1);
  private final int rounds;

  Turns() {
    this(ROUNDS);
  }

  /** Fewer rounds suit contenders that take seconds. */
  Turns(int rounds) {
    this.rounds = rounds;
  }

  void add(String name, Supplier<?> contender, Object expected) {
    if (!contender.get().equals(expected)) {
      throw new IllegalStateException(name + " gives another result");
    }
    contenders.put(name, contender);
    millis.put(name, new double[rounds]);
  }

  void run(Duration warmUp, Duration measurement) {
    var unused = round(warmUp);
    for (int i = 0; i < rounds; i++) {
      int round = i;
      round(measurement.dividedBy(rounds))
          .forEach(
              (name, times) ->
                  millis.get(name)[round] =
                      times.stream().sorted().skip(times.size() / 2).findFirst().orElseThrow());
    }
  }

  private Map<String, List<Double>> round(Duration length) {
    Map<String, List<Double>> times = new HashMap<>();
    List<String> order = new ArrayList<>(contenders.keySet());
    long end = System.nanoTime() + length.toNanos();
    do {
      Collections.shuffle(order, random);
      order.forEach(
          name ->
              turn(contenders.get(name), times.computeIfAbsent(name, unused -> new ArrayList<>())));
    } while (System.nanoTime() < end);
    return times;
  }

  private static void turn(Supplier<?> contender, List<Double> times) {
    long end = System.nanoTime() + TURN.toNanos();
    for (long start = System.nanoTime(); start < end; start = System.nanoTime()) {
      requireNonNull(contender.get());
      times.add((System.nanoTime() - start) / 1e6);
    }
  }

  Set<String> names() {
    return contenders.keySet();
  }

  Spread millis(String name) {
    return Spread.of(millis.get(name));
  }

  /** One contender's time over another's, within each round. */
  Spread ratio(String name, String other) {
    return Spread.of(
        IntStream.range(0, rounds)
            .mapToDouble(i -> millis.get(name)[i] / millis.get(other)[i])
            .toArray());
  }

  /** Prints each contender's time, and that over the baseline's. */
  void print(String baseline) {
    for (String name : names()) {
      System.out.printf(
          "%n%-24s %s ms, over %s %s", name, millis(name), baseline, ratio(name, baseline));
    }
    System.out.println();
  }
}
