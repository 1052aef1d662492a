package io.saltpan.ranking;

import static io.saltpan.ranking.AddsWorkload.PATIENCE;
import static io.saltpan.ranking.Boards.PLAYERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.metadata.NodeState;
import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.cassandra.LocalNode;
import io.saltpan.faults.Errors;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Script;
import io.saltpan.testing.Seeds;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An {@link AddsWorkload} on three nodes and on two data centres, while nodes are killed. */
@Tag("soak")
class AddsOnSeveralNodesTest {
  private static final String TABLE = "ks.players";

  @Test
  void addsStayExactWhenOneOfThreeNodesIsKilled() {
    try (LocalCluster cluster = LocalCluster.start(3);
        Instances instances = new Instances()) {
      createTable(cluster, "'datacenter1': 3");
      CqlSession session = instances.closing(connect(cluster, cluster.node(0)));
      Seeds.run(
          0,
          random -> {
            List<Ranking<Player>> rankings =
                Stream.generate(() -> open(instances, unreliable(session, random)))
                    .limit(3)
                    .toList();
            Ranking<Player> reader =
                open(instances, session)
                    .with(
                        CallOptions.none()
                            .withConsistency(ConsistencyLevel.LOCAL_QUORUM)
                            .withDeadline(PATIENCE));
            AddsWorkload workload = new AddsWorkload(random, rankings);
            Runnable checkedRound =
                () -> {
                  workload.round();
                  workload.assertScores(reader);
                };

            checkedRound.run();
            workload.roundsDuringResize(reader, checkedRound);
            var killed = CompletableFuture.runAsync(cluster.node(1)::kill);
            for (int i = 0; i < 10 || !killed.isDone() || workload.isUncertain(); i++) {
              checkedRound.run();
            }
            workload.assertStandings(reader);
          });
    }
  }

  /** Without hints, a data centre gets what it has missed only from Saltpan's own reads. */
  @Test
  void twoDataCentresThatMissedEachOthersAddsSettleAfterTheWritersAreGone() {
    try (LocalCluster cluster =
            LocalCluster.start(Map.of("hinted_handoff_enabled", "false"), 1, 1);
        Instances instances = new Instances()) {
      createTable(cluster, "'dc1': 1, 'dc2': 1");
      List<CqlSession> sessions =
          cluster.nodes().stream().map(node -> instances.closing(connect(cluster, node))).toList();
      List<Script> scripts = sessions.stream().map(Script::new).toList();
      List<Ranking<Player>> writers =
          scripts.stream().map(script -> open(instances, script.session())).toList();
      writers.forEach(writer -> writer.add(1, "warm", 0));
      for (Script script : scripts) {
        // The writers never get to check their own adds.
        script.reply(
            sent ->
                ConsistencyLevel.EACH_QUORUM.equals(sent.statement().getConsistencyLevel())
                    ? CompletableFuture.failedFuture(Errors.unavailable())
                    : sent.execute());
      }

      for (int up = 0; up < 2; up++) {
        LocalNode down = cluster.node(1 - up);
        down.kill();
        for (int i = 0; i < 2 + up; i++) {
          writers.get(up).add(10 + 90 * up, "chess", 1);
        }

        restart(down, sessions.get(1 - up));
      }
      assertThat(scoresIn(writers.get(0))).containsExactly(20);
      assertThat(scoresIn(writers.get(1))).containsExactly(300);
      scripts.forEach(
          script -> script.reply(sent -> CompletableFuture.failedFuture(Errors.timeout())));

      List<Ranking<Player>> readers =
          sessions.stream().map(session -> open(instances, session)).toList();
      for (Ranking<Player> reader : readers) {
        await()
            .atMost(PATIENCE)
            .untilAsserted(() -> assertThat(scoresIn(reader)).containsExactly(320));
      }
    }
  }

  @Test
  void twoDataCentresSettleToTheModelAlsoAfterOneWasDown() {
    try (LocalCluster cluster = LocalCluster.start(1, 1);
        Instances instances = new Instances()) {
      createTable(cluster, "'dc1': 1, 'dc2': 1");
      List<CqlSession> sessions =
          cluster.nodes().stream().map(node -> instances.closing(connect(cluster, node))).toList();
      Seeds.run(
          0,
          random -> {
            List<Ranking<Player>> all =
                Stream.of(0, 0, 1)
                    .map(home -> open(instances, unreliable(sessions.get(home), random)))
                    .toList();
            List<Ranking<Player>> first = all.subList(0, 2);
            List<Ranking<Player>> readers =
                sessions.stream().map(session -> open(instances, session)).toList();
            AddsWorkload workload = new AddsWorkload(random, all);
            // An add goes on from a put only once that has reached its data centre.
            Runnable settle =
                () ->
                    readers.forEach(
                        reader ->
                            await()
                                .atMost(PATIENCE)
                                .ignoreExceptions()
                                .untilAsserted(() -> workload.assertScores(reader)));
            Runnable settledRound =
                () -> {
                  workload.round(all, first);
                  settle.run();
                };

            settledRound.run();
            workload.roundsDuringResize(readers.get(0), settledRound);
            cluster.node(1).kill();
            for (int i = 0; i < 5; i++) {
              workload.round(first, first);
              workload.assertScores(readers.get(0));
            }
            restart(cluster.node(1), sessions.get(1));
            settle.run();
            do {
              settledRound.run();
            } while (workload.isUncertain());
            readers.forEach(workload::assertStandings);
          });
    }
  }

  private static List<Integer> scoresIn(Ranking<Player> ranking) {
    return await()
        .atMost(PATIENCE)
        .ignoreExceptions()
        .until(
            () -> ranking.query("chess").first(9).items().stream().map(Player::score).toList(),
            read -> true);
  }

  private static void createTable(LocalCluster cluster, String replicas) {
    cluster.changeSchema(
        "CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', "
            + replicas
            + "}",
        "CREATE TABLE " + TABLE + " " + PLAYERS);
  }

  private static CqlSession connect(LocalCluster cluster, LocalNode local) {
    return cluster
        .sessionBuilder(
            options ->
                options
                    .withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20))
                    .withDuration(
                        DefaultDriverOption.RECONNECTION_MAX_DELAY, Duration.ofSeconds(2)))
        .withLocalDatacenter(local.dataCentre())
        .build();
  }

  private static void restart(LocalNode node, CqlSession local) {
    node.restart();
    await()
        .atMost(PATIENCE)
        .until(
            () ->
                node.in(local).getState() == NodeState.UP
                    && node.in(local).getOpenConnections() > 0);
  }

  private static CqlSession unreliable(CqlSession server, Random random) {
    Script script = new Script(server);
    Random own = new Random(random.nextLong());
    script.reply(sent -> Errors.unreliably(sent, own));
    return script.session();
  }

  private static Ranking<Player> open(Instances instances, CqlSession session) {
    Saltpan pan =
        Saltpan.builder(session)
            .layoutLease(Duration.ofSeconds(2))
            .maxClockSkew(Duration.ofMillis(100))
            .build();
    return Boards.open(instances.closing(pan), TABLE);
  }
}
