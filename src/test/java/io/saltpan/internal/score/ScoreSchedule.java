package io.saltpan.internal.score;

import static io.saltpan.internal.score.MemberHistory.NEVER;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.Slot;
import io.saltpan.internal.score.MemberHistory.Added;
import io.saltpan.internal.score.MemberHistory.Reading;
import io.saltpan.internal.score.MemberHistory.Start;
import io.saltpan.internal.score.ScoreCluster.Safeguard;
import io.saltpan.internal.score.ScoreReplicas.Cell;
import io.saltpan.internal.score.ScoreReplicas.Place;
import io.saltpan.testing.Seeds;
import io.saltpan.testing.SimulatedNetwork;
import io.saltpan.testing.SimulatedSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/** One random run of calls and faults, in two rounds that may be hours apart. */
final class ScoreSchedule {
  private static final int ADDS_PER_ROUND = 9;
  private static final int EVENTS_PER_ROUND = 4;
  private static final int SECOND = 1_000_000;
  private static final int MAX_SETTLING_PASSES = 4;

  /** Each run has some of these, since faults hide each other if all are there. */
  enum Feature {
    TWO_DATA_CENTRES,
    WRITERS_IN_BOTH,
    PUTS,
    DELETES,
    DELETE_ALL,
    PLAIN_DELETES,
    CALLERS_TIMESTAMPS,
    EXPIRY,
    SOURCE,
    PAUSES,
    RESTARTS,
    FENCE
  }

  final Set<Feature> features = EnumSet.noneOf(Feature.class);

  private final SimulatedNetwork network;
  private final Random random;
  private final ScoreCluster cluster;
  private final SimulatedSource source;
  private final ScoreWriter[] writers = new ScoreWriter[3];
  private final List<MemberHistory> histories;
  private final List<Added> events = new ArrayList<>();
  private final Set<Long> timestamps = new HashSet<>();
  private final List<Runnable> reactions = new ArrayList<>();
  private final int length;

  /** Whatever is written well before this time expires at about this time. */
  private final long expiry;

  ScoreSchedule(long seed, Safeguard without) {
    network = new SimulatedNetwork(seed, 10);
    random = network.random;
    for (Feature feature : Feature.values()) {
      if (random.nextInt(5) < 2) {
        features.add(feature);
      }
    }

    length = 300_000 << random.nextInt(5);
    expiry = has(Feature.EXPIRY) ? network.now + 2 * SECOND + random.nextInt(length) : NEVER;
    cluster = new ScoreCluster(network, has(Feature.TWO_DATA_CENTRES) ? 2 : 1, without);
    source = new SimulatedSource(network);
    histories =
        Stream.generate(() -> new MemberHistory(random, expiry - 2_200_000, expiry + 1_200_000))
            .limit(ScoreCluster.MEMBERS)
            .toList();
    Arrays.setAll(writers, this::newWriter);
  }

  private boolean has(Feature feature) {
    return features.contains(feature);
  }

  private boolean addsInBoth() {
    return has(Feature.TWO_DATA_CENTRES) && has(Feature.WRITERS_IN_BOTH);
  }

  private ScoreWriter newWriter(int index) {
    return new ScoreWriter(cluster, addsInBoth() && index == 2 ? 1 : 0, this::ttlAt);
  }

  private int ttlAt(long now) {
    return expiry == NEVER || now > expiry - SECOND
        ? 0
        : (int) ((expiry - now) / SECOND) + random.nextInt(2);
  }

  /** How the promise was broken, if it was. */
  Optional<String> run() {
    round();
    network.now += TimeUnit.HOURS.toMicros(Seeds.pick(random, List.of(0, 0, 1, 4, 10))) + SECOND;
    sometime(1, () -> cluster.recordsExpiredUpTo = network.now - TimeUnit.HOURS.toMicros(4));
    if (has(Feature.FENCE)) {
      // A resize refuses a timestamp only once the writes that have it are on every replica.
      long fence = network.now - SECOND / 2;
      sometime(1, () -> cluster.fence = fence);
    }
    round();

    network.heal();
    Arrays.stream(writers).forEach(ScoreWriter::end);
    Arrays.setAll(writers, this::newWriter);
    for (int pass = 0; !cluster.marks.isEmpty(); pass++) {
      if (pass == MAX_SETTLING_PASSES) {
        return Optional.of("the scores do not settle");
      }
      anyWriter().settle();
      deliverEverything();
    }
    readSettled();
    // Slots that are wrong may show only in the next sum.
    add(0);
    deliverEverything();
    readSettled();
    return histories.stream().flatMap(history -> history.problem().stream()).findFirst();
  }

  long acknowledged() {
    return histories.stream()
        .flatMap(history -> history.adds.stream())
        .filter(add -> add.acknowledged != NEVER)
        .count();
  }

  private void round() {
    sometime(2 + random.nextInt(ADDS_PER_ROUND - 1), () -> add(0));
    sometime(2, () -> add(1));
    sometime(4, () -> read(anyMember(), random.nextInt(cluster.dataCentres), false));
    sometime(random.nextInt(4), () -> anyWriter().settle());
    if (has(Feature.SOURCE)) {
      Stream.generate(() -> histories.get(0).add(0)).limit(EVENTS_PER_ROUND).forEach(events::add);
      // A source stays in one data centre, unless its adds are made at EACH_QUORUM.
      sometime(3, () -> consume(writers[random.nextInt(2)]));
    }
    maybe(Feature.PUTS, this::put);
    maybe(Feature.DELETES, () -> delete(true));
    maybe(Feature.PLAIN_DELETES, () -> delete(false));
    maybe(Feature.DELETE_ALL, this::deleteAll);
    maybe(Feature.PAUSES, () -> anyWriter().pause(random.nextInt(2 * length)));
    maybe(Feature.RESTARTS, this::restart);
    deliverEverything();
  }

  private void deliverEverything() {
    do {
      react();
      network.runToTheEnd();
    } while (!reactions.isEmpty());
    cluster.replicas.forEach(ScoreReplicas::replayHints);
    network.runToTheEnd();
  }

  private void maybe(Feature feature, Runnable action) {
    sometime(has(feature) ? random.nextInt(3) : 0, action);
  }

  /**
   * Some actions come at any time. Others follow closely on the end of a call, to race with its
   * requests.
   */
  private void sometime(int times, Runnable action) {
    for (int i = 0; i < times; i++) {
      if (random.nextBoolean()) {
        network.within(length, 1, action);
      } else {
        reactions.add(action);
      }
    }
  }

  private void react() {
    for (int i = random.nextInt(4); i > 0 && !reactions.isEmpty(); i--) {
      network.within(20_000, 1, reactions.remove(random.nextInt(reactions.size())));
    }
  }

  private ScoreWriter anyWriter() {
    return writers[random.nextInt(writers.length)];
  }

  private int anyMember() {
    return random.nextInt(6) == 0 ? 1 : 0;
  }

  private void restart() {
    int which = random.nextInt(writers.length);
    writers[which].end();
    writers[which] = newWriter(which);
  }

  private void add(int member) {
    ScoreWriter writer = anyWriter();
    Added add = histories.get(member).add(writer.home);
    var unused =
        watch(
            member,
            add,
            writer.add(ScoreCluster.member(member), null, Slot.NO_POSITION, add.amount));
  }

  private void consume(ScoreWriter writer) {
    source.consume(
        events.size(),
        length / 8,
        position ->
            watch(
                0,
                events.get(position),
                writer.add(
                    ScoreCluster.member(0), "sales", position, events.get(position).amount)));
  }

  private CompletableFuture<Void> watch(int member, Added add, CompletableFuture<Void> call) {
    add.began = Math.min(add.began, network.now);
    add.deliveries++;
    Futures.onEnd(call, (unused, error) -> react());
    return call.thenRun(
        () -> {
          add.acknowledged = Math.min(add.acknowledged, network.now);
          network.at(network.now + 1, () -> read(member, add.dataCentre, false));
        });
  }

  /**
   * A clock's time, or with {@code given} any other. Two are never within the distance that the
   * sums of one of them can cover.
   */
  private long timestamp(boolean given) {
    long time =
        anyWriter().micros() + (given ? TimeUnit.MINUTES.toMicros(random.nextInt(-600, 60)) : 0);
    long spaced = time / 2000 * 2000;
    while (!timestamps.add(spaced)) {
      spaced += 2000;
    }
    return spaced;
  }

  private boolean givesTimestamp() {
    return has(Feature.CALLERS_TIMESTAMPS)
        && cluster.fence == Long.MIN_VALUE
        && random.nextBoolean();
  }

  private void put() {
    int member = anyMember();
    boolean given = givesTimestamp();
    // Another client's put may be odd.
    Start put =
        histories
            .get(member)
            .start(true, timestamp(given) + (random.nextInt(4) == 0 ? 1 : 0), network.now);
    int ttl = given || random.nextInt(4) == 0 ? 0 : ttlAt(network.now);
    put.expires = ttl > 0;
    put.unrecorded = ttl > 0;
    long expires = ttl == 0 ? Slot.NEVER : 1000 * (network.now / SECOND + ttl);
    write(
        member,
        anyDataCentre(),
        put,
        given,
        List.of(Cell.score(put.timestamp, put.score, expires)));
  }

  private void delete(boolean recorded) {
    int member = anyMember();
    boolean given = recorded && givesTimestamp();
    Start delete = histories.get(member).start(false, timestamp(given), network.now);
    delete.unrecorded = !recorded;
    Cell tombstone = Cell.delete(Place.SCORE, delete.timestamp);
    write(
        member,
        anyDataCentre(),
        delete,
        given,
        recorded
            ? List.of(tombstone, Cell.delete(Place.MEMBER_DELETE, delete.timestamp))
            : List.of(tombstone));
  }

  /** It is recorded first, and may fail after that. */
  private void deleteAll() {
    long timestamp = timestamp(false);
    int from = anyDataCentre();
    for (int i = 0; i < ScoreCluster.MEMBERS; i++) {
      int member = i;
      Start delete = histories.get(member).start(false, timestamp, network.now);
      // The other data centre may get the tombstone before the record.
      delete.unrecorded = cluster.dataCentres > 1;
      Arrays.fill(delete.recorded, NEVER);
      var unused =
          cluster
              .replicas
              .get(member)
              .write(
                  from,
                  List.of(Cell.delete(Place.KEY_DELETE, timestamp)),
                  dataCentre -> delete.recorded[dataCentre] = network.now)
              .thenRun(
                  () ->
                      write(
                          member,
                          from,
                          delete,
                          false,
                          List.of(Cell.delete(Place.SCORE, timestamp))));
    }
  }

  private int anyDataCentre() {
    return random.nextInt(cluster.dataCentres);
  }

  /** A write with the caller's timestamp may lose to sums, as it may to any other write. */
  private void write(int member, int from, Start start, boolean given, List<Cell> cells) {
    start.backdated = given && start.timestamp < network.now;
    IntConsumer stored = dataCentre -> start.stored[dataCentre] = network.now;
    Futures.onEnd(
        cluster.replicas.get(member).write(from, cells, stored),
        (unused, error) -> {
          start.binding = error == null && !start.backdated;
          react();
        });
  }

  private void readSettled() {
    for (int member = 0; member < ScoreCluster.MEMBERS; member++) {
      read(member, anyDataCentre(), true);
    }
    network.runToTheEnd();
  }

  /** Until it is settled, a sum can hide the adds of another data centre. */
  private void read(int member, int dataCentre, boolean settled) {
    long began = network.now;
    boolean fresh = settled || (dataCentre == 0 && !addsInBoth());
    var unused =
        cluster
            .replicas
            .get(member)
            .read(Place.SCORE, dataCentre, false)
            .thenAccept(
                cells ->
                    histories
                        .get(member)
                        .readings
                        .add(
                            new Reading(
                                dataCentre,
                                began,
                                network.now,
                                cells.isEmpty() ? null : cells.get("").scoreAt(network.now),
                                fresh)));
  }
}
