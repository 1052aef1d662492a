package io.saltpan.internal.schema;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.loadbalancing.NodeDistance;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import io.saltpan.SaltpanException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Creates Saltpan's own tables in a user's keyspace, and waits until every node has them. */
public final class TableCreator {
  private static final Duration DDL_TIMEOUT = Duration.ofSeconds(30);

  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration PROBE_PAUSE = Duration.ofMillis(50);

  private TableCreator() {}

  public static boolean exists(CqlSession session, TableName name) {
    return !new SchemaReader(session, name, null).rowsOf("tables").isEmpty();
  }

  /** Asks every node that the driver is connected to. */
  public static boolean existsOnAnyNode(CqlSession session, TableName name) {
    return connectedNodes(session).stream()
        .anyMatch(node -> !new SchemaReader(session, name, node).rowsOf("tables").isEmpty());
  }

  /**
   * Creates a table unless it exists, and waits until every node has it.
   *
   * @param user the table that is being opened
   */
  public static void createIfMissing(CqlSession session, TableName user, OwnTable table) {
    if (!exists(session, table.name())) {
      create(session, user, table);
    }
    awaitOnEveryNode(session, table.name());
  }

  /** Runs both creations. If the role may make neither, one error gives the CQL of both. */
  public static void createBoth(Runnable first, Runnable second) {
    try {
      first.run();
    } catch (SaltpanException refused) {
      try {
        second.run();
      } catch (SaltpanException refusedToo) {
        throw new SaltpanException(
            refused.getMessage() + System.lineSeparator() + refusedToo.getMessage(),
            refused.getCause(),
            false);
      }
      throw refused;
    }
    second.run();
  }

  static List<Node> connectedNodes(CqlSession session) {
    return session.getMetadata().getNodes().values().stream()
        .filter(node -> node.getOpenConnections() > 0 && node.getDistance() != NodeDistance.IGNORED)
        .toList();
  }

  /** The driver's check for schema agreement can pass before every node has the table. */
  public static void awaitOnEveryNode(CqlSession session, TableName name) {
    SimpleStatement probe =
        SimpleStatement.newInstance("SELECT * FROM " + name.cql() + " LIMIT 1")
            .setTimeout(PROBE_TIMEOUT);
    List<Node> lacking = new ArrayList<>(connectedNodes(session));
    long end = System.nanoTime() + DDL_TIMEOUT.toNanos();
    while (true) {
      lacking.removeIf(node -> !lacks(session, probe.setNode(node)));
      if (lacking.isEmpty()
          || System.nanoTime() - end > 0
          || Thread.currentThread().isInterrupted()) {
        return;
      }
      LockSupport.parkNanos(PROBE_PAUSE.toNanos());
    }
  }

  /** Whether a node says that it lacks the table. A node that does not answer is not waited for. */
  private static boolean lacks(CqlSession session, SimpleStatement probe) {
    try {
      session.execute(probe);
      return false;
    } catch (DriverException e) {
      // A guardrail refuses with the same exception, and would go on refusing.
      return ServerRefusal.isHalfCreated(e)
          || (e instanceof InvalidQueryException && !ServerRefusal.isGuardrail(e));
    }
  }

  /**
   * Creates a table unless it exists.
   *
   * @param user the table that is being opened
   */
  public static void create(CqlSession session, TableName user, OwnTable table) {
    String cql = table.createCql();
    try {
      session.execute(SimpleStatement.newInstance(cql).setTimeout(DDL_TIMEOUT));
    } catch (UnauthorizedException e) {
      if (!ServerRefusal.isDenial(e)) {
        throw e;
      }
      throw new SaltpanException(
          "%s: this role may not create %s. Have this run, and SELECT and MODIFY on it granted:%n%s;"
              .formatted(user, table.name(), cql),
          e,
          false);
    }
  }
}
