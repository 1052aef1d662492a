package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BEST_FIRST;
import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.paged;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.saltpan.Ranking;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Seeds;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/**
 * Seeded adds, events, puts and deletes from several instances, and the model that they must match.
 *
 * <p>In each round a member either takes many adds at once, or one put or delete, so the model does
 * not depend on their order. Puts, deletes and events are repeated until they are acknowledged. A
 * plain add that fails may count or not, so its member may have any of the possible scores, and is
 * put or deleted in the next round.
 */
final class AddsWorkload {
  static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final int MEMBERS = 24;
  private static final int SOURCES = 2;
  private static final int ADDS_PER_ROUND = 30;

  private record Event(int source, long position, int id, int amount) {}

  private record PlainAdd(int id, int amount, CompletableFuture<Boolean> acknowledged) {}

  private final Random random;
  private final List<Ranking<Player>> instances;
  private final Map<Integer, Player> model = new HashMap<>();
  private final List<Event> log = new ArrayList<>();
  private final Map<Integer, List<Integer>> failed = new HashMap<>();

  AddsWorkload(Random random, List<Ranking<Player>> instances) {
    this.random = random;
    this.instances = instances;
  }

  /** A round in which any instance makes any call. */
  void round() {
    round(instances, instances);
  }

  /**
   * A round in which {@code writers} add. The sources move among {@code consumers}, which also put
   * and delete .
   */
  void round(List<Ranking<Player>> writers, List<Ranking<Player>> consumers) {
    List<Integer> taking = new ArrayList<>();
    List<Supplier<CompletableFuture<Boolean>>> repeated = new ArrayList<>();
    for (int id = 0; id < MEMBERS; id++) {
      if (failed.containsKey(id) || random.nextInt(6) == 0) {
        repeated.add(replace(id, Seeds.pick(random, consumers)));
      } else {
        taking.add(id);
      }
    }
    int firstNew = log.size();
    List<PlainAdd> adds = new ArrayList<>();
    for (int i = 0; i < ADDS_PER_ROUND && !taking.isEmpty(); i++) {
      int id = taking.get(random.nextInt(1 + random.nextInt(taking.size())));
      int amount = random.nextInt(-3, 10);
      if (random.nextBoolean()) {
        adds.add(
            new PlainAdd(
                id, amount, succeeds(Seeds.pick(random, writers).addAsync(amount, BOARD, id))));
      } else {
        log.add(new Event(random.nextInt(SOURCES), log.size(), id, amount));
        count(id, amount);
      }
    }
    // Two consumers deliver at once, each from some way back.
    for (int i = 0; i < 2; i++) {
      List<Event> events =
          List.copyOf(log.subList(Math.max(0, firstNew - random.nextInt(20)), log.size()));
      repeated.add(() -> deliver(events, Seeds.pick(random, consumers)));
    }
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .atMost(PATIENCE)
        .until(
            () -> {
              var outcomes = repeated.stream().map(Supplier::get).toList().iterator();
              repeated.removeIf(call -> outcomes.next().join());
              return repeated.isEmpty();
            });
    for (PlainAdd add : adds) {
      if (add.acknowledged().join()) {
        count(add.id(), add.amount());
      } else {
        failed.computeIfAbsent(add.id(), id -> new ArrayList<>()).add(add.amount());
      }
    }
  }

  private Supplier<CompletableFuture<Boolean>> replace(int id, Ranking<Player> ranking) {
    failed.remove(id);
    if (random.nextBoolean()) {
      model.remove(id);
      return () -> succeeds(ranking.deleteAsync(BOARD, id));
    }
    Player player = Boards.player(id, random.nextInt(20));
    model.put(id, player);
    return () -> succeeds(ranking.putAsync(player));
  }

  private void count(int id, int amount) {
    model.merge(
        id,
        new Player(BOARD, id, null, amount),
        (old, added) -> new Player(BOARD, id, old.name(), old.score() + amount));
  }

  private static CompletableFuture<Boolean> deliver(List<Event> events, Ranking<Player> ranking) {
    return events.stream()
        .map(
            event ->
                succeeds(
                    ranking
                        .from("source " + event.source(), event.position())
                        .addAsync(event.amount(), BOARD, event.id())))
        .reduce(
            CompletableFuture.completedFuture(true),
            (one, other) -> one.thenCombine(other, Boolean::logicalAnd));
  }

  private static CompletableFuture<Boolean> succeeds(CompletionStage<Void> call) {
    return call.toCompletableFuture()
        .handle(
            (unused, error) -> {
              Throwable cause = error == null ? null : Futures.unwrap(error);
              if (cause != null && !(cause instanceof SaltpanException)) {
                throw new AssertionError(cause);
              }
              return error == null;
            });
  }

  /**
   * Checks that the scores are the model's now, as they must be after every round in one data
   * centre.
   */
  void assertScores(Ranking<Player> ranking) {
    Map<Integer, Player> found = new HashMap<>();
    paged(ranking.query(BOARD), MEMBERS).forEach(player -> found.put(player.id(), player));
    failed.forEach(
        (id, amounts) -> {
          int known = model.containsKey(id) ? model.get(id).score() : 0;
          if (model.containsKey(id) || found.containsKey(id)) {
            assertThat(found).containsKey(id);
            assertThat(found.remove(id).score() - known).isIn(sumsOfSome(amounts));
          }
        });
    Map<Integer, Player> certain = new HashMap<>(model);
    certain.keySet().removeAll(failed.keySet());
    assertThat(found).isEqualTo(certain);
  }

  private static List<Integer> sumsOfSome(List<Integer> amounts) {
    List<Integer> sums = new ArrayList<>(List.of(0));
    amounts.forEach(amount -> sums.addAll(sums.stream().map(sum -> sum + amount).toList()));
    return sums;
  }

  /** Whether an add has failed on a member that has not been put or deleted since. */
  boolean isUncertain() {
    return !failed.isEmpty();
  }

  /** Compares pages in both directions, ranks and neighbours with a sort of the model. */
  void assertStandings(Ranking<Player> ranking) {
    List<Player> sorted = model.values().stream().sorted(BEST_FIRST).toList();
    int size = 2 + random.nextInt(6);
    Ranking.Standings<Player> standings = ranking.query(BOARD);
    assertThat(paged(standings, size)).isEqualTo(sorted);

    StandingsChecks.assertPagesBack(standings, size, sorted);

    for (int id = 0; id < MEMBERS; id++) {
      Player player = model.get(id);
      if (player == null) {
        assertThat(ranking.rankOf(BOARD, id)).isEmpty();
        continue;
      }
      int at = sorted.indexOf(player);
      assertThat(ranking.rankOf(BOARD, id))
          .hasValue(1 + sorted.stream().filter(other -> other.score() > player.score()).count());
      StandingsChecks.assertStretch(
          ranking.around(2, BOARD, id),
          sorted,
          Math.max(0, at - 2),
          Math.min(sorted.size(), at + 3));
    }
  }

  /** Runs rounds until a resize has ended, and at least three. */
  void roundsDuringResize(Ranking<Player> resizing, Runnable round) {
    int buckets = Seeds.pick(random, List.of(1, 3, 7));
    var resize =
        CompletableFuture.runAsync(
            () -> resizing.resize(buckets).allKeys().run(), job -> new Thread(job).start());
    for (int i = 0; i < 3 || !resize.isDone(); i++) {
      round.run();
    }
    resize.join();
  }
}
