package io.saltpan.resize;

import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.REQUEST_TIMEOUT;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.RETRY_POLICY_CLASS;
import static io.saltpan.testing.Instances.quick;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.items;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Statement;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Job;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.cassandra.LocalNode;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Jobs on three replicas of which one stops answering, with a retry policy that hides that. Each
 * test leaves all nodes up.
 */
@Tag("soak")
class ReplicaDownTest {
  private static final CallOptions AT_ALL =
      CallOptions.none().withConsistency(ConsistencyLevel.ALL);
  private static final AtomicInteger TABLES = new AtomicInteger();

  private static LocalCluster cluster;
  private static CqlSession session;

  private final String table = createTable();
  private final Script script = new Script(session);
  private final Saltpan pan = quick(script.session()).build();
  private final LocalNode replica = cluster.node(2);
  private int requestsOut;

  @BeforeAll
  static void startCluster() {
    // The server gives up before the driver does, so that the retry policy is asked.
    cluster =
        LocalCluster.start(
            Map.of("read_request_timeout", "500ms", "write_request_timeout", "500ms"), 3);
    cluster.changeSchema(
        "CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 3}");
    session =
        cluster
            .sessionBuilder(
                options ->
                    options
                        .withString(RETRY_POLICY_CLASS, "ConsistencyDowngradingRetryPolicy")
                        .withDuration(REQUEST_TIMEOUT, Duration.ofSeconds(10)))
            .build();
  }

  @AfterAll
  static void stopCluster() {
    try {
      session.close();
    } finally {
      cluster.close();
    }
  }

  @AfterEach
  void restore() {
    pan.close();
    replica.thaw();
    cluster.awaitUp();
  }

  private static String createTable() {
    String name = "ks.t" + TABLES.incrementAndGet();
    cluster.changeSchema("CREATE TABLE " + name + " " + ITEMS);
    session.refreshSchema();
    return name;
  }

  @Test
  void aResizeStallsOnADowngradedRead() {
    assertStallsWhenTheReplicaStopsAt(sent -> sent.isRead() && sent.cql().contains("WRITETIME"));
  }

  @Test
  void aResizeStallsOnAnIgnoredWriteTimeout() {
    assertStallsWhenTheReplicaStopsAt(sent -> !sent.isRead());
  }

  /**
   * Freezes the replica for as long as a chosen request of the copy is out, until the job has
   * reported a step that met this. The job's other requests all succeed.
   */
  private void assertStallsWhenTheReplicaStopsAt(Predicate<Script.Sent> chosen) {
    BucketedTable<Item> items = pan.table(table, Item.class).buckets("bucket", 1).open();
    List<Item> rows = items("a", 3);
    items.with(AT_ALL).putAll(rows);
    AtomicInteger hidden = new AtomicInteger();
    List<Job.Progress> reports = new ArrayList<>();
    script.reply(
        sent -> {
          if (!chosen.test(sent)) {
            return sent.execute();
          }
          return session
              .executeAsync(freezeReplicaFor(sent.statement()))
              .toCompletableFuture()
              .whenComplete(
                  (answer, error) -> {
                    hidden.addAndGet(error == null ? 1 : 0);
                    thawAfterLastRequest();
                  });
        });

    items
        .resize(2)
        .forKey("a")
        .onProgress(
            progress -> {
              if (hidden.get() > 0) {
                reports.add(progress);
                script.heal();
              }
            })
        .run();

    assertThat(hidden).as("failures that the retry policy hid").hasPositiveValue();
    assertThat(reports.get(0)).isEqualTo(new Job.Progress("copying", 0, true));
    assertThat(items.with(AT_ALL).query("a").first(10).items()).isEqualTo(rows);
  }

  private synchronized Statement<?> freezeReplicaFor(Statement<?> statement) {
    if (requestsOut++ == 0) {
      replica.freeze();
    }
    return statement.setNode(cluster.node(0).in(session));
  }

  private synchronized void thawAfterLastRequest() {
    if (--requestsOut == 0) {
      replica.thaw();
    }
  }
}
