package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.at;
import static io.saltpan.ranking.Boards.creep;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.paged;
import static io.saltpan.ranking.Boards.player;
import static io.saltpan.ranking.Boards.players;
import static io.saltpan.ranking.Boards.sorted;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Instances.quick;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Job;
import io.saltpan.Ranking;
import io.saltpan.Resize;
import io.saltpan.Saltpan;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A resize spends most of its time waiting for leases, so these run side by side. */
class RankingResizeTest {
  private final String table = Db.table(PLAYERS);
  private final Saltpan pan = quick(SESSION).build();

  @AfterEach
  void close() {
    pan.close();
  }

  private static Set<Integer> bucketsIn(String name) {
    return Set.copyOf(
        SESSION.execute("SELECT bucket FROM " + name).map(row -> row.getInt(0)).all());
  }

  private static Consumer<Job.Progress> crashIn(String phase) {
    return progress -> {
      if (progress.phase().equals(phase)) {
        throw new IllegalStateException("the process dies");
      }
    };
  }

  @Test
  @Execution(CONCURRENT)
  void bothTablesMoveAndCursorsAndTtlsSurvive() {
    Ranking<Player> ranking = open(pan, table);
    ranking.putAll(players(500));
    creep(ranking, 600, 10_001);
    ranking.with(CallOptions.none().withTtl(Duration.ofHours(1))).put(player(601, 20_000));
    List<Player> before = sorted(table);
    String cursor = ranking.query(BOARD).first(1).nextCursor().orElseThrow();

    assertThatThrownBy(() -> ranking.resize(3).forKey(BOARD).onProgress(crashIn("switched")).run())
        .hasMessage("the process dies");
    ranking.pendingResize().orElseThrow().run();

    assertThat(bucketsIn(table + "_ranking")).hasSize(3).isEqualTo(bucketsIn(table));
    assertThat(ranking.query(BOARD).after(cursor).first(1000).items())
        .isEqualTo(before.subList(1, 502));
    String ttl =
        "SELECT TTL(saltpan_level) FROM %s_ranking WHERE score_ceiling = 20000 ALLOW FILTERING";
    assertThat(SESSION.execute(ttl.formatted(table)).one().getInt(0)).isBetween(3000, 3600);
  }

  @Test
  @Execution(CONCURRENT)
  void lateWritesStayAcceptedAndUndoNoDeleteNullOrExpiryOverTwoResizes() {
    Ranking<Player> ranking = open(pan, table);
    Player nameless = new Player(BOARD, 2, null, 20);
    at(ranking, 50).delete(BOARD, 1);
    at(ranking, 50).put(nameless);
    at(ranking, 50).with(CallOptions.none().withTtl(Duration.ofSeconds(1))).put(player(3, 30));
    await().until(() -> sorted(table).size() == 1);

    ranking.resize(2).allKeys().run();
    ranking.resizeAsConfigured().run();
    at(ranking, 40).putAll(List.of(player(1, 91), player(2, 92), player(3, 93), player(4, 5)));

    assertThat(ranking.query(BOARD).first(5).items()).containsExactly(nameless, player(4, 5));
  }

  @Test
  @Execution(CONCURRENT)
  void aCancelledResizeLeavesNothingInEitherTable() {
    Ranking<Player> ranking = open(pan, table);
    ranking.putAll(players(100));
    Resize resize = ranking.resize(7).allKeys();
    Consumer<Job.Progress> afterSomeRows =
        progress -> crashIn(progress.rows() > 0 ? "copying" : "").accept(progress);
    assertThatThrownBy(() -> resize.onProgress(afterSomeRows).run()).hasMessage("the process dies");
    ranking.put(player(1, 999));
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                ranking
                    .with(CallOptions.none().withTimestamp(Instant.now().plusSeconds(600)))
                    .put(player(2, 1)))
        .withMessageContaining("in the future");
    assertThat(bucketsIn(table + "_ranking")).hasSizeGreaterThan(4);

    resize.cancel();

    assertThat(bucketsIn(table + "_ranking")).containsOnly(0, 1, 2, 3).isEqualTo(bucketsIn(table));
    assertThat(paged(ranking.query(BOARD), 30)).hasSize(100).isEqualTo(sorted(table));
  }

  @Test
  @Execution(CONCURRENT)
  void aRankingCannotBeginDuringAResizeThatKnowsNothingOfIt() {
    BucketedTable<Player> plain = pan.table(table, Player.class).buckets("bucket", 4).open();
    assertThatThrownBy(() -> plain.resize(2).allKeys().onProgress(crashIn("copying")).run())
        .hasMessage("the process dies");

    assertThatIllegalArgumentException()
        .isThrownBy(() -> open(pan, table))
        .withMessageContaining("resize is under way");
  }
}
