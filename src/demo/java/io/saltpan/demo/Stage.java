package io.saltpan.demo;

import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.REQUEST_TIMEOUT;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.metadata.Node;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.Cassandra;
import java.time.Duration;
import java.util.List;

/** What the examples share: a keyspace, a Saltpan, the screen and the tally of their checks. */
final class Stage implements AutoCloseable {
  /** With one replica, so that spreading a key shows in the nodes' load. */
  private static final int NODES = 3;

  final Screen screen;
  final CqlSession session;
  final Saltpan pan;

  private final long started = System.nanoTime();
  private int checks;
  private int mismatches;

  Stage(Screen screen) {
    this.screen = screen;
    screen.say("Waiting for Cassandra...");
    Cassandra cassandra = Cassandra.shared(NODES);
    session =
        cassandra
            // A node that has just started is slow.
            .sessionBuilder(driver -> driver.withDuration(REQUEST_TIMEOUT, Duration.ofSeconds(20)))
            .withKeyspace(cassandra.createKeyspace("demo"))
            .build();
    screen.say("Cassandra %s is up at %s.", cassandra.version(), cassandra.contactPoints());

    pan =
        Saltpan.builder(session)
            // A resize takes about five leases. The default of 30 seconds suits production.
            .layoutLease(Duration.ofMillis(500))
            .maxClockSkew(Duration.ofMillis(100))
            .build();
  }

  /** Creates a table and shows its CQL. */
  void create(String cql) {
    screen.block(cql);
    createOnEveryNode(session, cql);
  }

  /** The driver's own wait for a new table can end before every node has it. */
  static void createOnEveryNode(CqlSession session, String cql) {
    session.execute(cql);
    String table = cql.strip().split("[\\s(]+", 4)[2];
    for (Node node : session.getMetadata().getNodes().values()) {
      if (node.getOpenConnections() > 0) {
        await()
            .atMost(Duration.ofMinutes(1))
            .pollDelay(Duration.ZERO)
            .ignoreExceptionsInstanceOf(DriverException.class)
            .untilAsserted(
                () ->
                    session.execute(
                        SimpleStatement.newInstance("SELECT * FROM " + table + " LIMIT 1")
                            .setNode(node)));
      }
    }
  }

  /** Checks that Saltpan gave the same rows as the twin, in the same order. */
  <T> void compare(String what, List<T> saltpan, List<T> twin) {
    checks++;
    if (saltpan.equals(twin)) {
      screen.say("[ok] %s: equal to the unsalted twin (%s)", what, Screen.rows(twin.size()));
      return;
    }
    mismatches++;
    int same = 0;
    while (same < Math.min(saltpan.size(), twin.size())
        && saltpan.get(same).equals(twin.get(same))) {
      same++;
    }
    screen.say(
        "[MISMATCH] %s: %s against the twin's %,d, first differing at row %,d",
        what, Screen.rows(saltpan.size()), twin.size(), same + 1);
  }

  /** Checks a number that has no twin. */
  void expect(String what, long actual, long expected) {
    checks++;
    mismatches += actual == expected ? 0 : 1;
    screen.say(
        "[%s] %s: %,d, where %,d are due",
        actual == expected ? "ok" : "MISMATCH", what, actual, expected);
  }

  /** Checks a statement that has no exact number. */
  void check(String what, boolean holds) {
    checks++;
    mismatches += holds ? 0 : 1;
    screen.say("[%s] %s", holds ? "ok" : "MISMATCH", what);
  }

  /** Sums up, and tells whether every check passed. */
  boolean conclude() {
    long seconds = Duration.ofNanos(System.nanoTime() - started).toSeconds();
    screen.gap();
    screen.say(
        "%d of %d results equal the expected ones. That took %d s.",
        checks - mismatches, checks, seconds);
    return mismatches == 0;
  }

  @Override
  public void close() {
    try (session) {
      pan.close();
    }
  }
}
