package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BEST_FIRST;
import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.player;
import static io.saltpan.ranking.Boards.players;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchStatementBuilder;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.servererrors.ReadFailureException;
import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.ranking.Boards.Player;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** On a node of its own, whose reads fail past 1,000 tombstones. */
class TombstonesTest {

  private static LocalCluster cluster;
  private static CqlSession session;

  private final Saltpan pan = Saltpan.builder(session).build();

  @BeforeAll
  static void startNode() {
    cluster =
        LocalCluster.start(
            Map.of("tombstone_failure_threshold", "1000", "tombstone_warn_threshold", "500"), 1);
    cluster.changeSchema(
        "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
        "CREATE TABLE ks.players " + PLAYERS,
        "CREATE TABLE ks.exact (k int, score int, PRIMARY KEY (k, score)) WITH CLUSTERING ORDER BY (score DESC)");
    session =
        cluster
            .sessionBuilder(
                options ->
                    options.withDuration(
                        DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20)))
            .build();
  }

  @AfterAll
  static void stopNode() {
    try {
      session.close();
    } finally {
      cluster.close();
    }
  }

  @AfterEach
  void close() {
    pan.close();
  }

  @Test
  void theTopAnswersAfterItsLeaderHasFallenTwoThousandTimes() {
    Ranking<Player> ranking = open(pan, "ks.players");
    List<Player> expected = new ArrayList<>(players(30));
    ranking.putAll(expected);
    PreparedStatement leave = session.prepare("DELETE FROM ks.exact WHERE k = 0 AND score = ?");
    BatchStatementBuilder exact = BatchStatement.builder(BatchType.UNLOGGED);

    for (int score = 5000; score >= 3000; score--) {
      ranking.put(player(0, score));
      exact = exact.addStatement(leave.bind(score));
    }
    session.execute(exact.build());

    expected.set(0, player(0, 3000));
    expected.sort(BEST_FIRST);
    assertThat(ranking.query(BOARD).first(10).items()).isEqualTo(expected.subList(0, 10));
    assertThatThrownBy(() -> session.execute("SELECT * FROM ks.exact WHERE k = 0 LIMIT 10"))
        .as("a table ordered by exact score")
        .isInstanceOf(ReadFailureException.class);
  }

  @Test
  void ranksAndCountsPassExpiredMembersUnlessTooManyLieInARow() {
    Ranking<Player> ranking = open(pan, "ks.players");
    Ranking<Player> expiring = ranking.with(CallOptions.none().withTtl(Duration.ofSeconds(1)));
    List<Player> all =
        IntStream.range(0, 3600).mapToObj(id -> new Player("go", id, "", -id)).toList();
    expiring.putAll(all);
    await().until(() -> ranking.get("go", 3599).isEmpty());
    assertThatThrownBy(ranking.query("go")::count)
        .hasRootCauseInstanceOf(ReadFailureException.class);

    ranking.putAll(
        IntStream.range(0, 600).mapToObj(i -> new Player("go", 6 * i, "", 1000 - i)).toList());

    assertThat(ranking.query("go").count()).isEqualTo(600);
    assertThat(ranking.rankOf("go", 6 * 599)).hasValue(600);
  }
}
