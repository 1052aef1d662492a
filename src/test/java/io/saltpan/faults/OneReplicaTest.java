package io.saltpan.faults;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_ONE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchStatementBuilder;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.servererrors.QueryConsistencyException;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.TableBuilder;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.cassandra.LocalNode;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Script;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * What the plain driver can do at LOCAL_ONE while nodes fail, Saltpan does too. The tests share
 * three nodes, and lose more of them as they go. Node 0 always stays.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("soak")
class OneReplicaTest {
  private static final String COLUMNS =
      " (board text, bucket int, id int, name text, score int, PRIMARY KEY ((board, bucket), id))";
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  /** That of {@link Instances}. */
  private static final Duration LEASE = Duration.ofMillis(500);

  record Player(String board, int id, String name, Integer score) {}

  private static final Instances INSTANCES = new Instances();
  private static LocalCluster cluster;
  private static CqlSession session;

  /** By replication factor less one: a ranked table, and an instance that opened it in health. */
  private static final List<Ranked> RANKED = new ArrayList<>();

  private static String neverOpened;

  private record Ranked(String table, Ranking<Player> running, BucketedTable<Player> plain) {}

  @BeforeAll
  static void start() {
    cluster =
        LocalCluster.start(
            Map.of(
                "read_request_timeout",
                "500ms",
                "range_request_timeout",
                "500ms",
                "write_request_timeout",
                "500ms"),
            3);
    String keyspace =
        "CREATE KEYSPACE rf%1$d WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': %1$d}";
    cluster.changeSchema(keyspace.formatted(1), keyspace.formatted(2), keyspace.formatted(3));
    session = cluster.sessionBuilder().build();
    // Node 2 dies first. It takes with it the notes of one ranking, and the quorum of another
    // table.
    List<String> tables =
        List.of(
            name("rf1", "t", name -> isOn(0, "rf1", name) && isOn(2, "rf1", name + "_ranking")),
            name("rf2", "t", name -> isOn(2, "rf2", name)),
            "rf3.t");
    neverOpened = name("rf1", "u", name -> isOn(0, "rf1", name));
    cluster.changeSchema(
        Stream.concat(tables.stream(), Stream.of(neverOpened, "rf1.expired", "rf3.unopened"))
            .map(table -> "CREATE TABLE " + table + COLUMNS)
            .toArray(String[]::new));
    for (String table : tables) {
      TableBuilder<Player> builder = describe(session, table);
      Ranking<Player> ranking = builder.openRanking("score");
      ranking
          .with(CallOptions.none().withConsistency(ConsistencyLevel.ALL))
          .putAll(boards().map(board -> new Player(board, 0, "first", 1)).toList());
      assertThat(ranking.query("b0").first(1).items()).hasSize(1);
      RANKED.add(new Ranked(table, ranking, builder.open()));
    }
  }

  @AfterAll
  static void stop() {
    try {
      INSTANCES.close();
      session.close();
    } finally {
      cluster.close();
    }
  }

  @Test
  @Order(1)
  void aPartitionOfExpiredRowsStopsNoOpen() {
    PreparedStatement insert =
        session.prepare(
            "INSERT INTO rf1.expired (board, bucket, id) VALUES ('old', 0, ?) USING TTL 1");
    for (int from = 0; from < 110_000; from += 1000) {
      BatchStatementBuilder batch = BatchStatement.builder(BatchType.UNLOGGED);
      IntStream.range(from, from + 1000).forEach(id -> batch.addStatement(insert.bind(id)));
      await()
          .atMost(PATIENCE)
          .pollDelay(Duration.ZERO)
          .ignoreExceptions()
          .until(() -> session.execute(batch.build()).wasApplied());
    }
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () ->
                assertThatThrownBy(
                        () -> session.execute("SELECT DISTINCT board, bucket FROM rf1.expired"))
                    .isInstanceOf(QueryConsistencyException.class));

    BucketedTable<Player> first = describe(session, "rf1.expired").open();
    first.put(new Player("new", 1, "one", 1));

    assertThat(describe(session, "rf1.expired").fixedLayout().open().get("new", 1)).isPresent();
    // The sample saw no row, which does not show that there was none.
    assertThatThrownBy(first.resize(2).allKeys()::run).hasMessageContaining("noOtherClients()");
  }

  @Test
  @Order(2)
  void twoFrozenReplicasOfThreeStopNoCallAndNoOpen() {
    assertServesWhileFrozen("b0", cluster.nodes().subList(1, 3));
  }

  @Test
  @Order(3)
  void oneDeadNodeStopsOnlyItsOwnPartitions() {
    String onLiveNode =
        boards()
            .filter(
                board -> replicas("rf1", partition(board)).contains(cluster.node(0).in(session)))
            .findFirst()
            .orElseThrow();
    session.execute(
        "INSERT INTO " + neverOpened + " (board, bucket, id) VALUES (?, 0, 1)", onLiveNode);
    kill(2);

    inParallel(
        () -> assertServesOldAndNewInstances(RANKED.get(0), onLiveNode),
        () -> assertServesOldAndNewInstances(RANKED.get(1), "b1"),
        () -> {
          // What can be read is still checked: with 64 buckets, the row would be in another.
          assertThatIllegalArgumentException()
              .isThrownBy(
                  INSTANCES.start(session).table(neverOpened, Player.class).buckets("bucket", 64)
                      ::open)
              .withMessageContaining("not written this way");
          assertThat(describe(session, neverOpened).fixedLayout().open().get(onLiveNode, 1))
              .isPresent();
        });
  }

  @Test
  @Order(4)
  void aDeadAndAFrozenReplicaOfThreeStopNoCallAndNoOpenButAFirstOne() {
    kill(2);

    // One replica without a layout does not show that the others have none.
    assertServesWhileFrozen(
        "b1",
        List.of(cluster.node(1)),
        () ->
            assertThatThrownBy(describe(session, "rf3.unopened")::open)
                .hasMessageContaining("LOCAL_QUORUM"));

    assertThat(
            session.execute(
                "SELECT table_name FROM rf3.saltpan_layouts WHERE table_name = 'unopened'"))
        .isEmpty();
  }

  @Test
  @Order(5)
  void aLeaseIsRenewedBesideADeadAndAFrozenReplica() {
    kill(2);
    Ranking<Player> running = describe(rowsThroughLiveNode(), "rf3.t").openRanking("score");
    assertServes(running, "rf3.t", "b3", 1);

    cluster.node(1).freeze();
    await().pollDelay(LEASE).until(() -> true);

    assertServes(running, "rf3.t", "b3", 2);
  }

  @Test
  @Order(6)
  void twoDeadReplicasOfThreeStopNoCallAndNoOpen() {
    kill(2);
    kill(1);

    assertServesOldAndNewInstances(RANKED.get(2), "b2");
    // This put has to leave a note first.
    RANKED
        .get(2)
        .plain()
        .with(CallOptions.none().withTtl(Duration.ofDays(1)))
        .put(new Player("bare", 1, null, null));

    assertThat(
            session
                .execute("SELECT notes FROM rf3.saltpan_layouts WHERE table_name = 't'")
                .one()
                .getFormattedContents())
        .contains("hidden-ttl");
  }

  private static void assertServesWhileFrozen(
      String board, List<LocalNode> frozen, Runnable... meanwhile) {
    Ranking<Player> running = describe(rowsThroughLiveNode(), "rf3.t").openRanking("score");
    assertServes(running, "rf3.t", board, 1);
    frozen.forEach(LocalNode::freeze);
    try {
      inParallel(
          () -> inParallel(meanwhile),
          () -> {
            // This open outlasts the other instance's lease.
            Ranking<Player> started = describe(rowsThroughLiveNode(), "rf3.t").openRanking("score");
            assertServes(running, "rf3.t", board, 2);
            assertServes(started, "rf3.t", board, 3);
          });
    } finally {
      frozen.forEach(LocalNode::thaw);
      cluster.awaitUp();
    }
  }

  /**
   * The plain driver waits in vain for a frozen coordinator, so rows go through the live one.
   * Saltpan's own requests, for its layout and the schema, have to find it by themselves.
   */
  private static CqlSession rowsThroughLiveNode() {
    Node live = cluster.node(0).in(session);
    Script script = new Script(session);
    script.reply(
        sent -> session.executeAsync(sent.statement().setNode(live)).toCompletableFuture());
    return script.session();
  }

  private static void assertServesOldAndNewInstances(Ranked ranked, String board) {
    long leaseEnd = System.nanoTime() + LEASE.toNanos();
    assertServes(describe(session, ranked.table()).openRanking("score"), ranked.table(), board, 1);
    assertThat(describe(session, ranked.table()).fixedLayout().open().get(board, 1)).isPresent();
    await().until(() -> System.nanoTime() - leaseEnd > 0);
    assertServes(ranked.running(), ranked.table(), board, 2);
  }

  /** Puts a new best player, and expects the top that the plain driver sees on the same replica. */
  private static void assertServes(Ranking<Player> ranking, String table, String board, int id) {
    Player best = new Player(board, id, "player " + id, 10 * id);
    ranking.put(best);

    SimpleStatement plain =
        SimpleStatement.newInstance(
                "SELECT id FROM " + table + " WHERE board = ? AND bucket = 0 ORDER BY id DESC",
                board)
            .setConsistencyLevel(LOCAL_ONE)
            .setNode(cluster.node(0).in(session));
    // At LOCAL_ONE, a second live replica may get the put a moment later.
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .untilAsserted(
            () -> {
              assertThat(ranking.get(board, id)).contains(best);
              assertThat(ranking.query(board).first(10).items().stream().map(Player::id))
                  .isEqualTo(session.execute(plain).map(row -> row.getInt(0)).all());
            });
  }

  /** The table, on a new instance whose lease is shorter than any timeout. */
  private static TableBuilder<Player> describe(CqlSession on, String table) {
    return INSTANCES.start(on).table(table, Player.class).buckets("bucket", 1);
  }

  private static void kill(int node) {
    cluster.node(node).kill();
    await().atMost(PATIENCE).until(() -> cluster.node(node).in(session).getOpenConnections() == 0);
  }

  /** Each of them mostly waits for timeouts. */
  private static void inParallel(Runnable... checks) {
    Stream.of(checks)
        .map(check -> CompletableFuture.runAsync(check, task -> new Thread(task).start()))
        .toList()
        .forEach(check -> check.orTimeout(2, MINUTES).join());
  }

  private static Stream<String> boards() {
    return IntStream.range(0, 12).mapToObj(i -> "b" + i);
  }

  private static String name(String keyspace, String prefix, Predicate<String> fits) {
    return keyspace
        + "."
        + IntStream.range(0, 1000).mapToObj(i -> prefix + i).filter(fits).findFirst().orElseThrow();
  }

  /** Whether a node has the row of {@code saltpan_layouts} with this name. */
  private static boolean isOn(int node, String keyspace, String name) {
    return replicas(keyspace, UTF_8.encode(name)).contains(cluster.node(node).in(session));
  }

  private static ByteBuffer partition(String board) {
    return SimpleStatement.newInstance("")
        .setRoutingKey(UTF_8.encode(board), ByteBuffer.allocate(Integer.BYTES))
        .getRoutingKey();
  }

  private static Set<Node> replicas(String keyspace, ByteBuffer key) {
    return session.getMetadata().getTokenMap().orElseThrow().getReplicas(keyspace, key);
  }
}
