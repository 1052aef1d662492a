package io.saltpan.internal.schema;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.ANY;
import static io.saltpan.internal.resize.UndeliveredWrites.Status.DELIVERED;
import static io.saltpan.internal.resize.UndeliveredWrites.Status.NOT_VISIBLE;
import static io.saltpan.internal.resize.UndeliveredWrites.Status.PENDING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.loadbalancing.NodeDistance;
import com.datastax.oss.driver.api.core.uuid.Uuids;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.cassandra.LocalNode;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.internal.resize.UndeliveredWrites;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Tag("soak")
class UndeliveredWritesTest {
  private static final int ROWS = 200;
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private static long nowMicros() {
    return System.currentTimeMillis() * 1000;
  }

  @Test
  void needsEveryOneOfItsGrants() {
    SecuredNode node = SecuredNode.shared();
    String role = node.createRole();
    try (CqlSession session = node.connect(role)) {
      UndeliveredWrites writes = new UndeliveredWrites(session, nowMicros());
      for (String grant : UndeliveredWrites.grants().lines().toList()) {
        assertThat(writes.check()).isEqualTo(NOT_VISIBLE);
        node.admin().execute(grant.replace("<role>", role));
      }
      assertThat(writes.check()).isEqualTo(DELIVERED);
    }
  }

  @Test
  void waitsUntilAnEarlierFailedBatchIsReplayed() {
    SecuredNode node = SecuredNode.shared();
    CqlSession admin = node.admin();
    String keyspace = node.createKeyspace();
    admin.execute("CREATE TABLE " + keyspace + ".t (k int PRIMARY KEY)");
    String batch =
        "BEGIN BATCH INSERT INTO $.t (k) VALUES (1); INSERT INTO $.t (k) VALUES (2); APPLY BATCH"
            .replace("$", keyspace);
    // Finished batches leave tombstones ahead of the one that fails.
    for (int i = 0; i < 200; i++) {
      admin.execute(batch);
    }
    // With no replica to acknowledge it, a batch stays in the log until it is replayed.
    admin.execute(
        "ALTER KEYSPACE %s WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 0}"
            .formatted(keyspace));
    await().until(() -> loggedBatches(admin).isEmpty());

    try (CqlSession partial = node.connect(node.createRole("SELECT ON system.batches"))) {
      CompletableFuture<?> failing =
          admin
              .executeAsync(SimpleStatement.newInstance(batch).setConsistencyLevel(ANY))
              .toCompletableFuture();
      UUID id = await().until(() -> loggedBatches(admin), ids -> !ids.isEmpty()).get(0);
      long logged = Uuids.unixTimestamp(id);
      UndeliveredWrites writes = new UndeliveredWrites(admin, (logged + 1) * 1000);
      UndeliveredWrites partlySeen = new UndeliveredWrites(partial, (logged + 1) * 1000);
      assertThat(writes.check()).isEqualTo(PENDING);
      assertThat(partlySeen.check()).isEqualTo(PENDING);
      assertThat(new UndeliveredWrites(admin, (logged - 1) * 1000).check()).isEqualTo(DELIVERED);

      await().atMost(PATIENCE).until(() -> writes.check() == DELIVERED);
      assertThat(loggedBatches(admin)).isEmpty();
      assertThat(partlySeen.check()).isEqualTo(NOT_VISIBLE);
      assertThat(failing).failsWithin(PATIENCE);
    }
  }

  private static List<UUID> loggedBatches(CqlSession session) {
    return session.execute("SELECT id FROM system.batches").map(row -> row.getUuid(0)).all();
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void isDeliveredOnlyOnceTheReturnedReplicaHasItsHints() {
    // Delivery takes several seconds, during which the file is no longer listed.
    Map<String, String> settings = Map.of("hinted_handoff_throttle", "64KiB");
    try (LocalCluster cluster = LocalCluster.start(settings, 2);
        CqlSession session = connect(cluster, null);
        CqlSession ignoringReplica = connect(cluster, cluster.node(1))) {
      cluster.changeSchema(
          "CREATE KEYSPACE k WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
          "CREATE TABLE k.t (k int PRIMARY KEY, v blob)");
      UUID table = Schemas.read(session, "k.t").id();
      session.execute("TRUNCATE k.t");
      cluster.node(1).kill();
      writeAtAny(ignoringReplica);
      UndeliveredWrites writes = new UndeliveredWrites(session, nowMicros());
      UndeliveredWrites partlySeen = new UndeliveredWrites(ignoringReplica, nowMicros());
      assertThat(writes.check()).isEqualTo(PENDING);
      assertThat(partlySeen.check()).isEqualTo(PENDING);
      assertThat(NodeState.lastTruncation(session, table)).isPositive();

      cluster.node(1).restart();
      await().atMost(PATIENCE).until(() -> writes.check() != PENDING);

      assertThat(session.execute("SELECT k FROM k.t").all()).hasSize(ROWS);
      assertThat(writes.check()).isEqualTo(DELIVERED);
      assertThat(partlySeen.check()).isEqualTo(NOT_VISIBLE);
    }
  }

  private static CqlSession connect(LocalCluster cluster, LocalNode ignored) {
    return cluster
        .sessionBuilder(
            options ->
                Schemas.patient(options)
                    .withDuration(
                        DefaultDriverOption.RECONNECTION_MAX_DELAY, Duration.ofSeconds(1)))
        .withNodeDistanceEvaluator(
            (node, dataCentre) ->
                ignored != null && node.getEndPoint().resolve().equals(ignored.address())
                    ? NodeDistance.IGNORED
                    : null)
        .build();
  }

  /** The rows of a node that is down are acknowledged, and exist only as hints. */
  private static void writeAtAny(CqlSession session) {
    String cql = "INSERT INTO k.t (k, v) VALUES (?, ?)";
    IntStream.range(0, ROWS)
        .mapToObj(k -> SimpleStatement.newInstance(cql, k, ByteBuffer.allocate(4096)))
        .map(insert -> session.executeAsync(insert.setConsistencyLevel(ANY)).toCompletableFuture())
        .toList()
        .forEach(CompletableFuture::join);
  }
}
