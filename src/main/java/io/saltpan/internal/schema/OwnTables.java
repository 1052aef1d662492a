package io.saltpan.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import io.saltpan.SaltpanException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;

/** Creates the tables that Saltpan keeps beside a user's. */
public final class OwnTables {
  private static final Duration DDL_TIMEOUT = Duration.ofSeconds(30);

  private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(1);
  private static final Duration PROBE_PAUSE = Duration.ofMillis(50);

  private OwnTables() {}

  public static boolean exists(CqlSession session, TableName name) {
    String cql = "SELECT id FROM system_schema.tables WHERE keyspace_name = ? AND table_name = ?";
    SimpleStatement select = SimpleStatement.newInstance(cql, name.keyspace(), name.table());
    return session.execute(select.setIdempotent(true)).one() != null;
  }

  /**
   * Creates a table unless it exists. Its id comes from its name, so instances that start together
   * on different nodes create the same table.
   *
   * @param user the table that is being opened
   * @param definition what follows the name in CQL, without options
   * @param alternative what a user can do who does not want the table
   */
  public static void createIfMissing(
      CqlSession session, TableName user, TableName name, String definition, String alternative) {
    if (!exists(session, name)) {
      UUID id = UUID.nameUUIDFromBytes(name.cql().getBytes(UTF_8));
      create(session, user, name, definition + " WITH ID = " + id, alternative);
    }
    awaitOnEveryNode(session, name);
  }

  /** The driver's check for schema agreement can pass before every node has the table. */
  public static void awaitOnEveryNode(CqlSession session, TableName name) {
    SimpleStatement probe =
        SimpleStatement.newInstance("SELECT * FROM " + name.cql() + " LIMIT 1")
            .setConsistencyLevel(ConsistencyLevel.LOCAL_ONE)
            .setTimeout(PROBE_TIMEOUT);
    List<Node> lacking = new ArrayList<>(session.getMetadata().getNodes().values());
    lacking.removeIf(node -> node.getOpenConnections() == 0);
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

  /** A node that does not answer is for the requests that need it to deal with. */
  private static boolean lacks(CqlSession session, SimpleStatement probe) {
    try {
      session.execute(probe);
      return false;
    } catch (DriverException e) {
      return e instanceof InvalidQueryException;
    }
  }

  /** Creates a table whose definition has its options, and among them an id. */
  public static void create(
      CqlSession session, TableName user, TableName name, String definition, String alternative) {
    String cql = "CREATE TABLE IF NOT EXISTS " + name.cql() + " " + definition;
    try {
      session.execute(SimpleStatement.newInstance(cql).setTimeout(DDL_TIMEOUT));
    } catch (UnauthorizedException e) {
      throw new SaltpanException(
          "%s: this role may not create %s. Have this run, and SELECT and MODIFY on it granted, or %s:%n%s;"
              .formatted(user, name, alternative, cql),
          e,
          false);
    }
  }
}
