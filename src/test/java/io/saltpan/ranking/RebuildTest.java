package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.entries;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.paged;
import static io.saltpan.ranking.Boards.player;
import static io.saltpan.ranking.Boards.players;
import static io.saltpan.ranking.Boards.sorted;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Instances.quick;
import static io.saltpan.testing.Sessions.intercept;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Job;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.codec.digest.MurmurHash3;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Rows that the ranking did not write. */
class RebuildTest {
  private final String table = Db.table(PLAYERS);
  private final Saltpan pan = quick(SESSION).build();
  private final Saltpan other = quick(SESSION).build();
  private final BucketedTable<Player> plain =
      pan.table(table, Player.class).buckets("bucket", 4).open();

  @AfterEach
  void close() {
    pan.close();
    other.close();
  }

  private static void assertIncomplete(Ranking<Player> ranking) {
    assertThatThrownBy(() -> ranking.query(BOARD).first(1))
        .isInstanceOf(SaltpanException.class)
        .hasMessageContaining("rebuild()");
  }

  @Test
  void noInstanceAnswersUntilARebuildHasEndedThoughItTookTwoRuns() {
    plain.putAll(players(600));
    plain.put(new Player(BOARD, 1000, "no score", null));
    Ranking<Player> ranking = open(pan, table);
    ranking.put(player(0, 500));
    Ranking<Player> elsewhere = open(other, table);
    assertIncomplete(ranking);

    assertThatThrownBy(
            () ->
                ranking
                    .rebuild()
                    .rowsPerSecond(200)
                    .onProgress(
                        progress -> {
                          if (progress.rows() > 400) {
                            throw new IllegalStateException("the process dies");
                          }
                        })
                    .run())
        .hasMessage("the process dies");
    assertIncomplete(elsewhere);
    ranking.delete(BOARD, 1);
    List<Job.Progress> reports = new ArrayList<>();
    elsewhere.rebuild().onProgress(reports::add).run();

    assertThat(reports.get(0).rows()).as("rows kept from the first run").isPositive();
    assertThat(reports.get(reports.size() - 1).phase()).isEqualTo("done");
    assertThat(paged(ranking.query(BOARD), 250)).hasSize(599).isEqualTo(sorted(table));
    assertThat(open(other, table).query(BOARD).first(1).items()).containsExactly(player(0, 500));
  }

  @Test
  void itRepairsAfterWritesBehindTheRankingsBack() {
    Ranking<Player> ranking = open(pan, table);
    ranking.putAll(players(200));
    ranking.with(CallOptions.none().withTtl(Duration.ofSeconds(1))).put(player(300, 700));
    putByCql(player(0, 900), 0);
    putByCql(player(201, 800), 0);
    putByCql(player(300, 700), 0);
    putByCql(player(32, -5), 0);
    putByCql(player(202, 600), 3600);
    SESSION.execute(
        "DELETE FROM " + table + " WHERE board = ? AND bucket IN (0, 1, 2, 3) AND id = 64", BOARD);
    await().until(() -> entries(table, "AND id = 300") == 0);
    assertThat(ranking.query(BOARD).first(4).items()).isNotEqualTo(sorted(table).subList(0, 4));

    ranking.rebuild().run();

    assertThat(paged(ranking.query(BOARD), 4)).isEqualTo(sorted(table));
    String ttl =
        "SELECT TTL(saltpan_level) FROM %s_ranking WHERE score_ceiling = 600 ALLOW FILTERING";
    assertThat(SESSION.execute(ttl.formatted(table)).one().getInt(0)).isBetween(3000, 3601);
  }

  private void putByCql(Player player, int ttl) {
    byte[] input = ByteBuffer.allocate(8).putInt(4).putInt(player.id()).array();
    SESSION.execute(
        "INSERT INTO "
            + table
            + " (board, bucket, id, name, score) VALUES (?, ?, ?, ?, ?) USING TTL ?",
        BOARD,
        Integer.remainderUnsigned(MurmurHash3.hash32x86(input), 4),
        player.id(),
        player.name(),
        player.score(),
        ttl);
  }

  @Test
  void aSideTableThatWasLostIsNotTrusted() {
    open(pan, table).putAll(players(20));

    SESSION.execute("DROP TABLE " + table + "_ranking");
    Ranking<Player> ranking = open(other, table);

    assertIncomplete(ranking);
    ranking.put(player(1, 1));
    assertIncomplete(open(other, table));
    ranking.rebuild().run();
    assertThat(paged(ranking.query(BOARD), 50)).hasSize(20).isEqualTo(sorted(table));
  }

  @Test
  void aLostSideTableIsNotTrustedThoughTheFirstRowsHaveNoScore() {
    List<Player> rows = new ArrayList<>();
    for (int id = 0; id < 4800; id++) {
      rows.add(new Player(BOARD, id, "no score", null));
    }
    rows.add(player(5000, 1));
    plain.putAll(rows);
    open(pan, table).rebuild().run();

    SESSION.execute("DROP TABLE " + table + "_ranking");

    assertIncomplete(open(other, table));
  }

  @Test
  void theSideTableOfAnEarlierTableIsRefused() {
    open(pan, table).putAll(players(20));
    SESSION.execute("DROP TABLE " + table);
    SESSION.execute("CREATE TABLE " + table + " " + PLAYERS);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> open(other, table))
        .withMessageContaining("earlier table");

    SESSION.execute("DROP TABLE " + table + "_ranking");
    Ranking<Player> ranking = open(other, table);
    ranking.put(player(1, 1));
    assertThat(ranking.query(BOARD).first(5).items()).containsExactly(player(1, 1));
  }

  @Test
  void aRoleThatMayNotCreateTheSideTableIsGivenItsCql() {
    CqlSession restricted =
        intercept(
            SESSION,
            statement -> {
              if (statement instanceof SimpleStatement simple
                  && simple.getQuery().startsWith("CREATE")) {
                throw new UnauthorizedException(null, "no CREATE permission");
              }
            });
    try (Saltpan limited = Saltpan.builder(restricted).build()) {
      String message = catchThrowable(() -> open(limited, table)).getMessage();

      SESSION.execute(message.substring(message.indexOf("CREATE TABLE")));

      Ranking<Player> ranking = open(limited, table);
      ranking.put(player(1, 1));
      assertThat(ranking.query(BOARD).first(5).items()).containsExactly(player(1, 1));
    }
  }

  @Test
  void manyRowsWithoutAScoreLeaveARankingComplete() {
    record Named(String board, int id, String name) {}
    open(pan, table);
    pan.table(table, Named.class)
        .open()
        .putAll(IntStream.range(0, 1000).mapToObj(id -> new Named(BOARD, id, "n")).toList());

    assertThat(open(other, table).query(BOARD).first(5).items()).isEmpty();
  }
}
