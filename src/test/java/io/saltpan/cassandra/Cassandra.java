package io.saltpan.cassandra;

import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.CONNECTION_INIT_QUERY_TIMEOUT;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.CONTROL_CONNECTION_TIMEOUT;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.METADATA_SCHEMA_REQUEST_TIMEOUT;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.NETTY_DAEMON;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.REQUEST_TIMEOUT;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.CqlSessionBuilder;
import com.datastax.oss.driver.api.core.config.ProgrammaticDriverConfigLoaderBuilder;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.UnaryOperator;

/**
 * The Cassandra that a JVM's tests, demo or benchmarks share: a local node, or the existing cluster
 * named by {@code -Dsaltpan.cassandra=host:port[,host:port]}.
 *
 * <p>Code that kills or freezes nodes starts a {@link LocalCluster} of its own.
 */
public final class Cassandra {
  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  private static Cassandra shared;

  private final ContactPoints contactPoints;
  private final Queue<String> keyspaces = new ConcurrentLinkedQueue<>();
  private volatile CqlSession session;

  Cassandra(ContactPoints contactPoints) {
    this.contactPoints = contactPoints;
  }

  /** Starts or finds the server on first use, and cleans up when the JVM exits. */
  public static Cassandra shared() {
    return shared(1);
  }

  /**
   * As {@link #shared()}, but if this is the first use and there is no cluster, it starts several
   * nodes.
   */
  public static synchronized Cassandra shared(int nodes) {
    if (shared == null) {
      String existing = System.getProperty("saltpan.cassandra", "");
      shared = existing.isBlank() ? start(nodes) : join(existing);
    }
    return shared;
  }

  private static Cassandra start(int nodes) {
    LocalCluster cluster = LocalCluster.startDisposable(Map.of(), nodes);
    Cassandra cassandra = new Cassandra(cluster.firstDataCentre());
    atExit(
        () -> {
          try (cluster) {
            cassandra.closeSession();
          }
        });
    return cassandra;
  }

  private static Cassandra join(String addresses) {
    String dataCentre = System.getProperty("saltpan.datacenter", "");
    Cassandra cassandra = new Cassandra(ContactPoints.parse(addresses, dataCentre));
    atExit(cassandra::leave);
    return cassandra;
  }

  private static void atExit(Runnable cleanUp) {
    Runtime.getRuntime().addShutdownHook(new Thread(cleanUp, "cassandra-clean-up"));
  }

  /** A builder with the driver's defaults, apart from quick schema refreshes and shutdown. */
  public CqlSessionBuilder sessionBuilder() {
    return sessionBuilder(UnaryOperator.identity());
  }

  /** As {@link #sessionBuilder()}, with the caller's driver options on top. */
  public CqlSessionBuilder sessionBuilder(
      UnaryOperator<ProgrammaticDriverConfigLoaderBuilder> options) {
    return contactPoints.sessionBuilder(options);
  }

  /** The shared session, patient enough for a busy machine. Callers leave it open. */
  public synchronized CqlSession session() {
    if (session == null) {
      session = sessionBuilder(Cassandra::sharedSessionOptions).build();
    }
    return session;
  }

  private static ProgrammaticDriverConfigLoaderBuilder sharedSessionOptions(
      ProgrammaticDriverConfigLoaderBuilder options) {
    return options
        .withDuration(REQUEST_TIMEOUT, TIMEOUT)
        .withDuration(CONNECTION_INIT_QUERY_TIMEOUT, TIMEOUT)
        .withDuration(CONTROL_CONNECTION_TIMEOUT, TIMEOUT)
        .withDuration(METADATA_SCHEMA_REQUEST_TIMEOUT, TIMEOUT)
        // The session is closed at exit, so its threads must not keep the JVM from exiting.
        .withBoolean(NETTY_DAEMON, true);
  }

  /**
   * Creates a keyspace that lasts until the JVM exits, and returns its unique name. It has one
   * replica, so a read at any consistency level sees every write.
   */
  public String createKeyspace(String prefix) {
    // Cassandra allows 48 characters, and the suffix takes 13.
    if (!prefix.matches("[a-z][a-z0-9_]{0,34}")) {
      throw new IllegalArgumentException(
          "A keyspace prefix is 1 to 35 of a-z, 0-9 and _, starting with a letter: " + prefix);
    }
    String name =
        prefix + "_" + HexFormat.of().toHexDigits(UUID.randomUUID().getLeastSignificantBits(), 12);
    // Noted first: a CREATE that times out may still take effect.
    keyspaces.add(name);
    session()
        .execute(
            "CREATE KEYSPACE %s WITH replication = {'class': 'NetworkTopologyStrategy', '%s': 1}"
                .formatted(name, contactPoints.dataCentre().replace("'", "''")));
    return name;
  }

  /** A value for {@code -Dsaltpan.cassandra} that lets a child JVM use the same server. */
  public String contactPoints() {
    return contactPoints.asProperty();
  }

  /** The release that the server reports, such as {@code 5.0.9}. */
  public String version() {
    return session().execute("SELECT release_version FROM system.local").one().getString(0);
  }

  /** Leaves an existing cluster as it was found. */
  void leave() {
    for (String keyspace : keyspaces) {
      try {
        // A refresh would still be under way when the session closes, and warn about it.
        session().setSchemaMetadataEnabled(false);
        session().execute("DROP KEYSPACE IF EXISTS " + keyspace);
      } catch (RuntimeException e) {
        System.err.println("Could not drop the keyspace " + keyspace + ": " + e);
      }
    }
    closeSession();
  }

  /** Takes no lock and waits for no reply, so that a node that hangs cannot hold up the exit. */
  private void closeSession() {
    if (session != null) {
      session.forceCloseAsync().toCompletableFuture().join();
    }
  }
}
