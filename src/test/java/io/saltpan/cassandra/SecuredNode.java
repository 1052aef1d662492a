package io.saltpan.cassandra;

import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.CONNECTION_INIT_QUERY_TIMEOUT;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.NETTY_DAEMON;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.REQUEST_TIMEOUT;

import com.datastax.oss.driver.api.core.AllNodesFailedException;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.ProgrammaticDriverConfigLoaderBuilder;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;

/** A node with passwords and permissions. Guardrails and masks bind only its ordinary roles. */
public final class SecuredNode implements AutoCloseable {
  private static final String SUPERUSER = "cassandra";
  private static final Duration TIMEOUT = Duration.ofSeconds(20);
  private static SecuredNode shared;

  private final LocalCluster cluster;
  private final CqlSession admin;
  private final AtomicInteger names = new AtomicInteger();

  private SecuredNode(Map<String, String> settings) {
    Map<String, String> yaml = new HashMap<>(settings);
    yaml.put("authenticator", "PasswordAuthenticator");
    yaml.put("authorizer", "CassandraAuthorizer");
    // Without these caches, a GRANT or a REVOKE takes effect at once.
    yaml.putIfAbsent("permissions_validity", "0ms");
    yaml.putIfAbsent("roles_validity", "0ms");
    if (supportsMasks()) {
      yaml.put("dynamic_data_masking_enabled", "true");
    }
    cluster = LocalCluster.startDisposable(yaml, 1);
    // The node creates its superuser a moment after it starts to serve.
    AtomicReference<CqlSession> session = new AtomicReference<>();
    cluster.node(0).await("accept its superuser", () -> tryToConnect(session));
    admin = session.get();
  }

  private boolean tryToConnect(AtomicReference<CqlSession> session) {
    try {
      session.set(connect(SUPERUSER));
      return true;
    } catch (AllNodesFailedException e) {
      return false;
    }
  }

  /** A node of the caller's own, with more settings for cassandra.yaml, such as guardrails. */
  public static SecuredNode start(Map<String, String> settings) {
    return new SecuredNode(settings);
  }

  /** One node without guardrails for the whole JVM. Callers leave it open. */
  public static synchronized SecuredNode shared() {
    if (shared == null) {
      shared = start(Map.of());
      Runtime.getRuntime().addShutdownHook(new Thread(shared::close, "secured-node-clean-up"));
    }
    return shared;
  }

  /** Masked columns came with Cassandra 5.0. */
  public static boolean supportsMasks() {
    return !Server.resolved().version().startsWith("4.");
  }

  /** The superuser's session. */
  public CqlSession admin() {
    return admin;
  }

  /** Creates a keyspace with one replica, and returns its name. */
  public String createKeyspace() {
    String name = "keyspace" + names.incrementAndGet();
    admin.execute(
        "CREATE KEYSPACE %s WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1}"
            .formatted(name));
    return name;
  }

  /** Creates a role with grants such as {@code "SELECT ON KEYSPACE k"}, and returns its name. */
  public String createRole(String... grants) {
    String role = "role" + names.incrementAndGet();
    admin.execute("CREATE ROLE %1$s WITH LOGIN = true AND PASSWORD = '%1$s'".formatted(role));
    for (String grant : grants) {
      admin.execute("GRANT " + grant + " TO " + role);
    }
    return role;
  }

  /** A new session for a role, which the caller closes. */
  public CqlSession connect(String role) {
    return connect(role, UnaryOperator.identity());
  }

  /** As {@link #connect(String)}, with the caller's driver options on top. */
  public CqlSession connect(
      String role, UnaryOperator<ProgrammaticDriverConfigLoaderBuilder> options) {
    return cluster
        .sessionBuilder(
            defaults ->
                options.apply(
                    defaults
                        .withDuration(REQUEST_TIMEOUT, TIMEOUT)
                        .withDuration(CONNECTION_INIT_QUERY_TIMEOUT, TIMEOUT)
                        .withBoolean(NETTY_DAEMON, true)))
        .withAuthCredentials(role, role)
        .build();
  }

  @Override
  public void close() {
    try (cluster) {
      admin.forceCloseAsync().toCompletableFuture().join();
    }
  }
}
