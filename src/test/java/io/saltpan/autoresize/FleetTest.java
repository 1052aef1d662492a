package io.saltpan.autoresize;

import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.REQUEST_TIMEOUT;
import static io.saltpan.testing.Resizing.ITEMS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.autoresize.PacedWriter.Load;
import io.saltpan.cassandra.LocalCluster;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestClassOrder;
import org.junit.jupiter.api.parallel.Execution;

/**
 * Hot keys spread by themselves, with the default lease, under three JVMs on three nodes. Each test
 * prints how long that took. The thresholds are low, since all share one machine.
 */
@Tag("soak")
@TestClassOrder(ClassOrderer.ClassName.class)
class FleetTest {
  private static final Load ONE_KEY = new Load("rf1.one_key", 50, 1, 100_000);
  private static final Load TWENTY_KEYS = new Load("rf1.twenty_keys", 15, 20, 100_000);
  private static final Load DECIDER_KILLED = new Load("rf1.decider_killed", 50, 1, 100_000);
  private static final Load DOWN_BEFORE = new Load("rf3.down_before", 25, 1, 1000);
  private static final Load DOWN_MID_MOVE = new Load("rf3.down_mid_move", 25, 1, 1000);

  private static LocalCluster cluster;
  private static CqlSession session;

  @BeforeAll
  static void start() {
    cluster = LocalCluster.start(3);
    String keyspace =
        "CREATE KEYSPACE %s WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': %d} AND durable_writes = %b";
    // The tests on rf1 end before a node is killed, so it can do without the commit log.
    cluster.changeSchema(keyspace.formatted("rf1", 1, false), keyspace.formatted("rf3", 3, true));
    cluster.changeSchema(
        Stream.of(ONE_KEY, TWENTY_KEYS, DECIDER_KILLED, DOWN_BEFORE, DOWN_MID_MOVE)
            .map(load -> "CREATE TABLE " + load.table() + " " + ITEMS)
            .toArray(String[]::new));
    session =
        cluster
            .sessionBuilder(
                options -> options.withDuration(REQUEST_TIMEOUT, Duration.ofSeconds(10)))
            .build();
  }

  @AfterAll
  static void stop() {
    try {
      session.close();
    } finally {
      cluster.close();
    }
  }

  private static Fleet fleet(Load load) throws IOException {
    return new Fleet(cluster, session, load);
  }

  @Nested
  class WithAllNodesUp {
    @Test
    @Execution(CONCURRENT)
    void aKeyThatIsHotOnlyInSumIsSpread() throws Exception {
      spreads(ONE_KEY);
    }

    @Test
    @Execution(CONCURRENT)
    void twentyKeysThatHeatUpTogetherAreSpread() throws Exception {
      spreads(TWENTY_KEYS);
    }

    private void spreads(Load load) throws Exception {
      try (Fleet fleet = fleet(load)) {
        fleet.heatUp();
        fleet.until("spread", fleet::isSpread);
        fleet.finishAndCheck();
      }
    }

    @Test
    @Execution(CONCURRENT)
    void anotherInstanceFinishesTheMoveOfADeciderThatWasKilled() throws Exception {
      try (Fleet fleet = fleet(DECIDER_KILLED)) {
        fleet.heatUp();
        fleet.awaitPhase("copying");
        fleet.killDecider();
        assertThat(fleet.phase()).isEqualTo("copying");

        fleet.until("spread", fleet::isSpread);
        fleet.finishAndCheck();
      }
    }
  }

  @Nested
  class WithOneNodeDown {
    /** One outage serves both tables: it begins during one's move, and before the other's heat. */
    @Test
    void movesWaitAndCallsGoOnUntilItIsBack() throws Exception {
      try (Fleet midMove = fleet(DOWN_MID_MOVE);
          Fleet before = fleet(DOWN_BEFORE)) {
        midMove.heatUp();
        midMove.awaitPhase("copying");
        cluster.node(2).kill();
        try {
          midMove.note("node killed");
          before.heatUp();
          before.awaitLog("since a node is down");
          before.note("held back");
          // With all nodes up, the one move would have switched by then, and the other begun.
          midMove.awaitRoundsWorth(Duration.ofSeconds(30));
          before.awaitRoundsWorth(Duration.ofSeconds(1));
          assertThat(midMove.phase()).isEqualTo("copying");
          assertThat(before.phase()).isEqualTo("none");
        } finally {
          cluster.node(2).restart();
        }
        midMove.note("node back");
        before.note("node back");

        before.until(
            "both are spread",
            () -> !List.of(midMove.isSpread(), before.isSpread()).contains(false));
        midMove.finishAndCheck();
        before.finishAndCheck();
      }
    }
  }
}
