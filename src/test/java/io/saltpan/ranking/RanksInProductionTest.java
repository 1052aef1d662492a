package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BEST_FIRST;
import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.player;
import static io.saltpan.ranking.StandingsChecks.assertLeadsOn;
import static io.saltpan.ranking.StandingsChecks.assertStreamsAndCounts;
import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import io.saltpan.CallOptions;
import io.saltpan.Page;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Ranks on large boards, beside adds and schema changes, and on three nodes. */
@Tag("soak")
class RanksInProductionTest {
  private static final CallOptions PATIENT = CallOptions.none().withDeadline(Duration.ofMinutes(1));

  record Unnamed(String board, int id, int score) {}

  private final Instances instances = new Instances();

  @AfterEach
  void close() {
    instances.close();
  }

  private static <T extends Record> Ranking<T> cached(Saltpan pan, String table, Class<T> type) {
    return pan.table(table, type).cacheFor(Duration.ofHours(1)).openRanking("score").with(PATIENT);
  }

  private static long rank(List<Player> players, int score) {
    return 1 + players.stream().filter(other -> other.score() > score).count();
  }

  private static void assertPlaces(Ranking<Player> ranking, List<Player> sorted, int... indexes) {
    for (int at : indexes) {
      Player member = sorted.get(at);
      assertThat(ranking.rankOf(BOARD, member.id())).hasValue(rank(sorted, member.score()));
      Page<Player> near = ranking.around(3, BOARD, member.id());
      assertLeadsOn(
          ranking.query(BOARD), near, sorted, Math.max(0, at - 3), Math.min(sorted.size(), at + 4));
    }
  }

  @Test
  void thirtyThousandTiesAreRankedAndStreamedAcrossAnAlter() {
    String table = Db.table(PLAYERS);
    Ranking<Player> ranking = open(instances.start(), table).with(PATIENT);
    List<Player> sorted =
        IntStream.range(0, 31_000)
            .mapToObj(id -> player(id, id % 31 == 0 ? id : 9000))
            .sorted(BEST_FIRST)
            .toList();
    ranking.putAll(sorted);
    Ranking<Unnamed> cached = cached(instances.start(), table, Unnamed.class);
    Iterator<Player> stream = instances.closing(ranking.query(BOARD).stream()).iterator();
    List<Player> streamed = new ArrayList<>(List.of(stream.next()));

    SESSION.execute("ALTER TABLE " + table + " ADD country text");

    stream.forEachRemaining(streamed::add);
    assertThat(streamed).isEqualTo(sorted);
    assertPlaces(ranking, sorted, 0, 708, 709, 15_000, 30_708, 30_709, 30_999);
    assertThat(ranking.around(5, BOARD, 15_000).cost().rowsFetched()).isLessThan(200);
    for (int from = 0; from < 10_000; from += 250) {
      List<Player> some = sorted.subList(3 * from, 3 * from + 250);
      List<CompletableFuture<OptionalLong>> ranks =
          some.stream().map(p -> cached.rankOfAsync(BOARD, p.id()).toCompletableFuture()).toList();
      for (int i = 0; i < some.size(); i++) {
        assertThat(ranks.get(i).join()).hasValue(rank(sorted, some.get(i).score()));
      }
    }
    CallOptions serial = CallOptions.none().withConsistency(ConsistencyLevel.LOCAL_SERIAL);
    assertPlaces(open(instances.start(), table).with(serial), sorted, 5, 30_990);
  }

  @Test
  void aCallerSeesItsOwnAddsWhileOthersAskForRanks() {
    String table = Db.table(PLAYERS);
    Ranking<Player> plain = open(instances.start(), table);
    List<Player> players = IntStream.range(0, 700).mapToObj(id -> player(id, 10 * id)).toList();
    plain.putAll(players);
    Ranking<Player> cached = cached(instances.start(), table, Player.class);
    CompletableFuture<Void> done = new CompletableFuture<>();
    CompletableFuture<Void> asking =
        CompletableFuture.runAsync(
            () -> {
              while (!done.isDone()) {
                assertThat(cached.rankOf(BOARD, 1).orElseThrow()).isBetween(699L, 700L);
                assertThat(plain.query(BOARD).count()).isEqualTo(700);
                assertThat(plain.around(30, BOARD, 0).items())
                    .doesNotHaveDuplicates()
                    .isSortedAccordingTo(BEST_FIRST);
                cached.rankOfAsync(BOARD, 2).toCompletableFuture().cancel(false);
              }
            });

    try {
      for (int score = 7; score < 1000; score += 7) {
        cached.add(7, BOARD, 0);
        assertThat(cached.rankOf(BOARD, 0)).hasValue(rank(players, score));
        assertThat(plain.rankOf(BOARD, 0)).hasValue(rank(players, score));
        assertThat(cached.rankOf(BOARD, 50)).hasValue(score > 500 ? 651 : 650);
      }
    } finally {
      done.complete(null);
    }
    asking.join();
  }

  @Test
  void aTableWithoutBucketsRanksLongNamesLowestFirst() {
    record Lap(String track, String driver, double seconds) {}
    String table =
        Db.table(
            "(track text, driver text, seconds double, PRIMARY KEY (track, driver)) WITH CLUSTERING ORDER BY (driver DESC)");
    Ranking<Lap> laps =
        instances
            .start()
            .table(table, Lap.class)
            .cacheFor(Duration.ofHours(1))
            .openRankingLowestFirst("seconds");
    List<Lap> sorted =
        IntStream.range(0, 900)
            .mapToObj(i -> new Lap("spa", "x".repeat(i), i - i % 2))
            .sorted(
                Comparator.comparing(Lap::seconds)
                    .thenComparing(Lap::driver, Comparator.reverseOrder()))
            .toList();
    laps.putAll(sorted);

    for (int at : new int[] {1, 700, 899, 1}) {
      String driver = sorted.get(at).driver();
      assertThat(laps.rankOf("spa", driver)).hasValue(at / 2 * 2 + 1);
      assertLeadsOn(laps.query("spa"), laps.around(0, "spa", driver), sorted, at, at + 1);
    }
    assertStreamsAndCounts(laps.query("spa"), sorted);
  }

  @Test
  void ranksStayRightOnThreeNodesWhileOneIsKilled() {
    try (LocalCluster cluster = LocalCluster.start(3);
        Instances own = new Instances()) {
      String table = "ks.players";
      cluster.changeSchema(
          "CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 3}",
          "CREATE TABLE " + table + " " + PLAYERS);
      CqlSession session =
          own.closing(
              cluster
                  .sessionBuilder(
                      options ->
                          options
                              .withString(DefaultDriverOption.REQUEST_CONSISTENCY, "LOCAL_QUORUM")
                              .withDuration(
                                  DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20)))
                  .build());
      Ranking<Player> ranking =
          open(own.closing(Saltpan.builder(session).build()), table).with(PATIENT);
      List<Player> sorted = Boards.players(22_000).stream().sorted(BEST_FIRST).toList();
      ranking.putAll(sorted);
      assertPlaces(ranking, sorted, 0, 300, 21_999);
      Iterator<Player> stream = own.closing(ranking.query(BOARD).stream()).iterator();
      List<Player> streamed = new ArrayList<>(List.of(stream.next()));

      CompletableFuture<Void> killed = CompletableFuture.runAsync(cluster.node(1)::kill);
      do {
        assertThat(ranking.query(BOARD).count()).isEqualTo(sorted.size());
      } while (!killed.isDone());

      stream.forEachRemaining(streamed::add);
      assertThat(streamed).isEqualTo(sorted);
      assertPlaces(ranking, sorted, 0, 300, 21_999);
      Ranking<Player> restarted =
          cached(own.closing(Saltpan.builder(session).build()), table, Player.class);
      assertPlaces(restarted, sorted, 21_999, 11_000, 0);
      assertThatThrownBy(
              () ->
                  restarted
                      .with(CallOptions.none().withConsistency(ConsistencyLevel.ALL))
                      .rankOf(BOARD, 0))
          .isInstanceOf(SaltpanException.class);
      restarted.query(BOARD).deleteAll();
      assertThat(restarted.rankOf(BOARD, 0)).isEmpty();
      assertStreamsAndCounts(ranking.query(BOARD), List.of());
    }
  }
}
