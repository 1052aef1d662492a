package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BEST_FIRST;
import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.player;
import static io.saltpan.ranking.Boards.players;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchStatementBuilder;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.servererrors.ReadFailureException;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.ranking.Boards.Player;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** On a node of its own, whose reads fail past 1,000 tombstones. */
class TombstonesTest {

  @Test
  void theTopAnswersAfterItsLeaderHasFallenTwoThousandTimes() {
    Map<String, String> limits =
        Map.of("tombstone_failure_threshold", "1000", "tombstone_warn_threshold", "500");
    try (LocalCluster cluster = LocalCluster.start(limits, 1)) {
      cluster.changeSchema(
          "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
          "CREATE TABLE ks.players " + PLAYERS,
          "CREATE TABLE ks.exact (k int, score int, PRIMARY KEY (k, score)) WITH CLUSTERING ORDER BY (score DESC)");
      try (CqlSession session =
              cluster
                  .sessionBuilder(
                      options ->
                          options.withDuration(
                              DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20)))
                  .build();
          Saltpan pan = Saltpan.builder(session).build()) {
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
    }
  }
}
