package io.saltpan.resize;

import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.in;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Resizing.once;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.metadata.TokenMap;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Inspection;
import io.saltpan.Job;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.testing.Resizing.Item;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Resizes on real nodes: two in the data centre of the clients, and one in another. */
@Tag("soak")
class LiveResizeTest {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  private static LocalCluster cluster;
  private static CqlSession session;
  private static Saltpan pan;

  @BeforeAll
  static void start() {
    cluster = LocalCluster.start(2, 1);
    cluster.changeSchema(
        "CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'dc1': 2, 'dc2': 1}",
        "CREATE TABLE ks.items " + ITEMS,
        "CREATE TABLE ks.twin (shelf text, id int, name text, size int, PRIMARY KEY (shelf, id))",
        "CREATE KEYSPACE simple WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 2}");
    session =
        cluster
            .sessionBuilder(
                options ->
                    options.withDuration(
                        DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(10)))
            .build();
    pan = Client.pan(session);
  }

  @AfterAll
  static void stop() {
    try {
      pan.close();
      session.close();
    } finally {
      cluster.close();
    }
  }

  @Test
  void separateJvmsLoseNothingThoughAWriterFreezesAndTheResizerIsKilled() throws Exception {
    BucketedTable<Item> table = Client.items(pan);
    CallOptions loaded = CallOptions.none().withTimestamp(Instant.now().minusSeconds(60));
    table.with(loaded).putAll(items("hot", Client.UNTOUCHED));
    Client.twin(pan).with(loaded).putAll(items("hot", Client.UNTOUCHED));
    String cursor = table.query("hot").first(10).nextCursor().orElseThrow();

    try (Client steady = new Client(cluster.contactPoints(), "write", 0);
        Client frozen = new Client(cluster.contactPoints(), "write", 1)) {
      awaitRounds(steady, frozen);
      frozen.signal("STOP");
      try (Client resizer = new Client(cluster.contactPoints(), "resize", 16)) {
        await().atMost(PATIENCE).until(() -> resizer.said("copied") > 2);
        resizer.process.destroyForcibly().waitFor();
      }
      // Several leases have passed, and some rows have been copied, since it last ran.
      frozen.signal("CONT");
      awaitRounds(steady, frozen);
      table.pendingResize().orElseThrow().run();
      assertThat(table.inspect("hot").buckets()).hasSize(16);

      frozen.signal("STOP");
      table.resize(5).forKey("hot").run();
      frozen.signal("CONT");
      awaitRounds(steady, frozen);
      steady.finish();
      frozen.finish();
    }

    List<Item> expected = Client.twin(pan).query("hot").stream().toList();
    assertThat(expected).hasSizeGreaterThan(Client.UNTOUCHED);
    assertThat(table.query("hot").stream()).isEqualTo(expected);
    assertThat(table.query("hot").after(cursor).first(5000).items())
        .isEqualTo(expected.subList(10, expected.size()));
    List<Inspection.Bucket> buckets =
        table.inspect("hot").buckets().stream().filter(bucket -> bucket.misplaced() == 0).toList();
    assertThat(buckets).hasSize(5);
    assertSameLives(buckets.stream().map(Inspection.Bucket::number).toList());
  }

  private static void awaitRounds(Client... writers) {
    for (Client writer : writers) {
      long rounds = writer.said("round");
      await().atMost(PATIENCE).until(() -> writer.said("round") > rounds + 1);
    }
  }

  private static void assertSameLives(List<Integer> buckets) {
    String select =
        "SELECT id, WRITETIME(size), TTL(size), toUnixTimestamp(now()) FROM ks.%s WHERE shelf = 'hot'";
    Map<Integer, Row> twin = new HashMap<>();
    quorum(select.formatted("twin")).forEach(row -> twin.put(row.getInt(0), row));
    List<Row> rows = quorum(select.formatted("items") + " AND bucket IN ?", buckets);
    assertThat(rows).hasSize(twin.size()).anyMatch(row -> !row.isNull(2));
    for (Row row : rows) {
      Row expected = twin.get(row.getInt(0));
      assertThat(row.getLong(1)).isEqualTo(expected.getLong(1));
      assertThat(row.isNull(2)).isEqualTo(expected.isNull(2));
      if (!row.isNull(2)) {
        // A freeze may fall between a write and the twin's, so this goes by the write time.
        long lived = row.getLong(3) / 1000 + row.getInt(2) - row.getLong(1) / 1_000_000;
        assertThat(Math.floorMod(lived + 1800, 3600) - 1800)
            .as("seconds gained in two moves")
            .isBetween(-2, 20);
      }
    }
  }

  private static List<Row> quorum(String cql, Object... values) {
    return session
        .execute(
            SimpleStatement.newInstance(cql, values)
                .setConsistencyLevel(ConsistencyLevel.LOCAL_QUORUM))
        .all();
  }

  @Test
  void whileADataCentreIsFrozenTheOtherServesAndAResizeWaits() {
    BucketedTable<Item> table = Client.items(pan);
    table.putAll(items("warm", 500));
    List<Job.Progress> reports = new CopyOnWriteArrayList<>();
    var freeze = once(in("copying"), () -> cluster.node(2).freeze());
    CompletableFuture<Void> resize =
        CompletableFuture.runAsync(
            table.resize(4).forKey("warm").onProgress(freeze.andThen(reports::add))::run);

    AtomicInteger size = new AtomicInteger(500);
    try {
      await()
          .atMost(PATIENCE)
          .until(
              () -> {
                table.put(items("warm", size.incrementAndGet()).get(size.get() - 1));
                assertThat(table.query("warm").first(10_000).items())
                    .isEqualTo(items("warm", size.get()));
                return reports.stream().filter(Job.Progress::stalled).count() >= 2;
              });
      assertThat(reports).noneMatch(in("switched"));
      try (Saltpan starting = Client.pan(session)) {
        assertThat(Client.items(starting).query("warm").count()).isEqualTo(size.get());
      }
    } finally {
      cluster.node(2).thaw();
    }

    assertThat(resize).succeedsWithin(PATIENCE);
    assertThat(table.query("warm").stream()).isEqualTo(items("warm", size.get()));
    assertThat(table.inspect("warm").buckets()).hasSize(4);
    cluster.awaitUp();
  }

  @Test
  void underSimpleStrategyALayoutWithoutALocalQuorumIsRefused() {
    String name = createSimpleTable(false);

    assertThatThrownBy(() -> pan.table(name, Item.class).buckets("bucket", 1).fixedLayout().open())
        .hasMessageContainingAll(name, "LOCAL_QUORUM");
  }

  /** A table's name is the key of its layout, and so decides whether both replicas are local. */
  private static String createSimpleTable(boolean localLayout) {
    TokenMap tokens = session.getMetadata().getTokenMap().orElseThrow();
    String name =
        IntStream.range(0, 100)
            .mapToObj(i -> "items" + i)
            .filter(
                table ->
                    localLayout
                        == tokens.getReplicas("simple", UTF_8.encode(table)).stream()
                            .allMatch(node -> "dc1".equals(node.getDatacenter())))
            .findFirst()
            .orElseThrow();
    cluster.changeSchema("CREATE TABLE simple." + name + " " + ITEMS);
    return "simple." + name;
  }

  @Test
  void inspectShowsEachNodesShareAndSimpleStrategy() {
    BucketedTable<Item> table =
        pan.table(createSimpleTable(true), Item.class)
            .buckets("bucket", 1)
            .fixedLayout()
            .options(CallOptions.none().withConsistency(ConsistencyLevel.QUORUM))
            .open();
    table.putAll(items("hot", 100));

    Inspection inspection = table.inspect("hot");

    assertThat(inspection.findings())
        .singleElement()
        .asString()
        .contains("SimpleStrategy across 2");
    assertThat(inspection.nodes())
        .extracting(Inspection.NodeShare::share)
        .containsExactlyInAnyOrder(0.5, 0.5, 0.0);
  }
}
