package io.saltpan.faults;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.ALL;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static io.saltpan.faults.Rig.eventually;
import static io.saltpan.faults.Rig.resultOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.DriverTimeoutException;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.config.ProgrammaticDriverConfigLoaderBuilder;
import com.datastax.oss.driver.api.core.context.DriverContext;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.loadbalancing.LoadBalancingPolicy;
import com.datastax.oss.driver.api.core.loadbalancing.NodeDistance;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.metadata.TokenMap;
import com.datastax.oss.driver.api.core.session.Request;
import com.datastax.oss.driver.api.core.session.Session;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.retry.RetryConfig;
import io.github.resilience4j.retry.RetryRegistry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.CircuitOpenException;
import io.saltpan.DeadlineExceededException;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.RequestFailedException;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.LocalCluster;
import io.saltpan.cassandra.LocalNode;
import io.saltpan.internal.request.ResilienceRegistries;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.testing.Script;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Which of three real nodes a read goes to, and what one slow or dead node costs. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ReplicasTest {
  private static final String FEEDS =
      " (feed text, bucket int, seq int, PRIMARY KEY ((feed, bucket), seq))";

  record Entry(String feed, int seq) {}

  private static final List<Entry> HOT =
      IntStream.range(0, 200).mapToObj(i -> new Entry("hot", i)).toList();
  private static final List<Entry> TOP = HOT.subList(0, 20);
  private static final List<Entry> QUIET =
      IntStream.range(0, 30).mapToObj(i -> new Entry("quiet " + i, i)).toList();

  private static LocalCluster cluster;
  private static CqlSession session;

  private final Script script = new Script(session);
  private final MeterRegistry meters = new SimpleMeterRegistry();
  private final CircuitBreakerRegistry breakers = ResilienceRegistries.defaults().breakers();

  @AutoClose
  private final Saltpan pan =
      Saltpan.builder(script.session())
          .metrics(meters)
          .circuitBreakers(breakers)
          .retries(RetryRegistry.of(RetryConfig.custom().maxAttempts(1).build()))
          .build();

  @BeforeAll
  static void start() {
    cluster = LocalCluster.start(3);
    for (int replicas = 1; replicas <= 2; replicas++) {
      cluster.changeSchema(
          "CREATE KEYSPACE rf%1$d WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': %1$d}"
              .formatted(replicas),
          "CREATE TABLE rf" + replicas + ".feeds" + FEEDS);
    }
    session =
        cluster
            .sessionBuilder(
                options -> options.withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Rig.PATIENCE))
            .build();
    try (Saltpan loader = Saltpan.builder(session).build()) {
      for (String table : List.of("rf1.feeds", "rf2.feeds")) {
        loader
            .table(table, Entry.class)
            .buckets("bucket", 1)
            .bucketsFor(16, "hot")
            .open()
            .with(CallOptions.none().withConsistency(ALL))
            .putAll(KeyStructure.concat(HOT, QUIET));
      }
    }
  }

  @AfterAll
  static void stop() {
    session.close();
    cluster.close();
  }

  private BucketedTable<Entry> open(String keyspace) {
    return pan.table(keyspace + ".feeds", Entry.class).open();
  }

  private static Set<Node> replicas(String keyspace, String feed, int bucket) {
    TokenMap ring = session.getMetadata().getTokenMap().orElseThrow();
    return ring.getReplicas(
        keyspace, ring.newToken(UTF_8.encode(feed), ByteBuffer.allocate(4).putInt(0, bucket)));
  }

  private static List<Integer> bucketsOf(Script.Sent sent) {
    return sent.cql().contains(" IN ")
        ? sent.first().getList(1, Integer.class)
        : List.of(sent.bucket());
  }

  private long hedges() {
    return (long) meters.get("saltpan.hedges").counter().count();
  }

  /** The requests of some reads, but for hedges, which repeat an earlier statement. */
  private List<Script.Sent> requestsOf(Query<Entry> query) {
    Map<List<Integer>, Script.Sent> first = new ConcurrentHashMap<>();
    script.reply(
        sent -> {
          first.putIfAbsent(bucketsOf(sent), sent);
          return sent.execute();
        });
    assertThat(query.first(20).items()).isEqualTo(TOP);
    return List.copyOf(first.values());
  }

  @Test
  void atLocalOneEachGroupGoesToANodeThatHasAllOfItAndEveryNodeGetsItsTurn() {
    Query<Entry> hot = open("rf2").query("hot");
    Set<Node> asked = new HashSet<>();
    for (int read = 0; read < 40; read++) {
      List<Script.Sent> requests = requestsOf(hot);
      assertThat(requests).hasSizeLessThanOrEqualTo(3);
      for (Script.Sent sent : requests) {
        Node node = sent.statement().getNode();
        assertThat(bucketsOf(sent))
            .allSatisfy(bucket -> assertThat(replicas("rf2", "hot", bucket)).contains(node));
        asked.add(node);
      }
    }
    assertThat(asked).hasSize(3);
  }

  @Test
  void atQuorumAGroupHasAllOfItsReplicasInCommon() {
    Query<Entry> hot =
        open("rf2").with(CallOptions.none().withConsistency(LOCAL_QUORUM)).query("hot");

    assertThat(requestsOf(hot))
        .allSatisfy(
            sent ->
                assertThat(
                        bucketsOf(sent).stream()
                            .map(bucket -> replicas("rf2", "hot", bucket))
                            .distinct())
                    .hasSize(1));
  }

  @Test
  void aUsersOwnLoadBalancingChoosesTheNodes() {
    assertDriverChoosesNodes(
        options ->
            options.withClass(DefaultDriverOption.LOAD_BALANCING_POLICY_CLASS, OwnPolicy.class));
  }

  @Test
  void aDriverWithSpeculativeExecutionsChoosesTheNodes() {
    assertDriverChoosesNodes(
        options ->
            options
                .withString(
                    DefaultDriverOption.SPECULATIVE_EXECUTION_POLICY_CLASS,
                    "ConstantSpeculativeExecutionPolicy")
                .withInt(DefaultDriverOption.SPECULATIVE_EXECUTION_MAX, 2)
                .withDuration(
                    DefaultDriverOption.SPECULATIVE_EXECUTION_DELAY, Duration.ofMillis(20)));
  }

  private static void assertDriverChoosesNodes(
      UnaryOperator<ProgrammaticDriverConfigLoaderBuilder> options) {
    try (CqlSession own = cluster.sessionBuilder(options).build()) {
      Script seen = new Script(own);
      Set<Optional<Node>> chosen = ConcurrentHashMap.newKeySet();
      seen.reply(
          sent -> {
            chosen.add(Optional.ofNullable(sent.statement().getNode()));
            return sent.execute();
          });
      try (Saltpan other = Saltpan.builder(seen.session()).build()) {
        assertThat(other.table("rf2.feeds", Entry.class).open().query("hot").first(20).items())
            .isEqualTo(TOP);
      }
      assertThat(chosen).containsExactly(Optional.empty());
    }
  }

  /** Offers every node, in one order. */
  public static final class OwnPolicy implements LoadBalancingPolicy {
    private volatile List<Node> nodes = List.of();

    public OwnPolicy(DriverContext context, String profile) {}

    @Override
    public void init(Map<UUID, Node> all, DistanceReporter distances) {
      nodes = List.copyOf(all.values());
      nodes.forEach(node -> distances.setDistance(node, NodeDistance.LOCAL));
    }

    @Override
    public Queue<Node> newQueryPlan(Request request, Session from) {
      return new ConcurrentLinkedQueue<>(nodes);
    }

    @Override
    public void onAdd(Node node) {}

    @Override
    public void onUp(Node node) {}

    @Override
    public void onDown(Node node) {}

    @Override
    public void onRemove(Node node) {}

    @Override
    public void close() {}
  }

  @Test
  void aStalledNodesReadIsHedgedAndLaterReadsAvoidItUntilItAnswers() {
    Query<Entry> hot = open("rf2").query("hot");
    Node stalled = cluster.node(1).in(session);
    Gate gate = new Gate();
    AtomicInteger sentThere = new AtomicInteger();
    script.reply(
        sent ->
            stalled.equals(sent.statement().getNode()) && sentThere.incrementAndGet() > 0
                ? gate.hold(sent.execute())
                : sent.execute());

    eventually().until(() -> hot.first(20).items().equals(TOP) && sentThere.get() > 0);
    assertThat(hedges()).isPositive();
    // A hedge of another slow read may go there too, so the test is that most reads pass it by.
    sentThere.set(0);
    for (int read = 0; read < 20; read++) {
      assertThat(hot.first(20).items()).isEqualTo(TOP);
    }
    assertThat(sentThere).hasValueLessThan(5);

    gate.open();
    sentThere.set(0);
    eventually().until(() -> hot.first(20).items().equals(TOP) && sentThere.get() >= 5);
    eventually().until(() -> meters.get("saltpan.requests.active").gauge().value() == 0);
  }

  @Test
  void whenEveryNodeIsSlowHedgesStopAtTheirBudget() {
    BucketedTable<Entry> feeds = open("rf2");
    feeds.query("quiet 0").first(1);
    Gate gate = new Gate();
    script.reply(sent -> gate.hold(sent.execute()));
    List<CompletionStage<Page<Entry>>> reads =
        IntStream.rangeClosed(1, 150).mapToObj(k -> feeds.query("quiet 0").firstAsync(k)).toList();
    gate.awaitAnswers(150 + 60);
    // This read ends only at a later sweep than the one that finds all of those overdue.
    assertThatThrownBy(() -> feeds.with(Rig.within(300)).query("quiet 1").first(1))
        .isInstanceOf(DeadlineExceededException.class);

    assertThat(hedges()).isBetween(60L, 64L + 152 / 25);
    gate.open();
    reads.forEach(read -> assertThat(resultOf(read).items()).containsExactly(QUIET.get(0)));
    eventually().until(() -> meters.get("saltpan.requests.active").gauge().value() == 0);
  }

  @Test
  void aChosenNodeThatCannotBeUsedCostsNoAttempt() {
    Query<Entry> hot = open("rf2").query("hot");
    DriverException skipped = Errors.onEveryNode(Errors.skippedNode(true));
    script.reply(
        sent ->
            sent.statement().getNode() == null
                ? sent.execute()
                : CompletableFuture.failedFuture(skipped));

    assertThat(hot.first(20).items()).isEqualTo(TOP);
  }

  @Test
  void aTablesBreakerThatIsSwitchedOffSwitchesOffThoseOfItsReplicas() {
    BucketedTable<Entry> feeds = open("rf2");
    feeds.get("quiet 0", 0);
    CircuitBreaker ofTable = breakers.find("saltpan:rf2.feeds:read").orElseThrow();
    ofTable.transitionToMetricsOnlyState();
    script.reply(sent -> CompletableFuture.failedFuture(new DriverTimeoutException("no answer")));

    for (int read = 0; read < 30; read++) {
      assertThatThrownBy(() -> feeds.query("hot").first(1))
          .isInstanceOf(RequestFailedException.class);
    }
    assertThat(ofTable.getMetrics().getNumberOfFailedCalls()).isEqualTo(30);
  }

  @Test
  void failingScansDoNotOpenTheBreakerOfOtherReads() {
    BucketedTable<Entry> feeds = open("rf1");
    script.reply(
        sent ->
            sent.cql().contains("token(")
                ? CompletableFuture.failedFuture(Errors.unavailable())
                : sent.execute());

    for (int scan = 0; scan < 30; scan++) {
      assertThatThrownBy(() -> feeds.scan().first(1))
          .isInstanceOfAny(RequestFailedException.class, CircuitOpenException.class);
    }

    assertThat(
            breakers
                .find("saltpan:rf1.feeds:read")
                .orElseThrow()
                .getMetrics()
                .getNumberOfFailedCalls())
        .isZero();
    assertThat(feeds.get("quiet 0", 0)).contains(QUIET.get(0));
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void aDeadNodeOpensOnlyTheBreakersOfCallsThatNeedIt() {
    BucketedTable<Entry> single = open("rf1");
    BucketedTable<Entry> twice = open("rf2");
    BucketedTable<Entry> strict = twice.with(CallOptions.none().withConsistency(ALL));
    // The leases must outlast the test, so the node is not the only one with a table's layout.
    Set<Node> layout =
        session.getMetadata().getTokenMap().orElseThrow().getReplicas("rf1", UTF_8.encode("feeds"));
    LocalNode dead =
        cluster.nodes().stream()
            .filter(node -> !layout.contains(node.in(session)))
            .findFirst()
            .orElseThrow();
    Node gone = dead.in(session);
    List<Entry> healthy =
        QUIET.stream().filter(entry -> !replicas("rf1", entry.feed(), 0).contains(gone)).toList();
    dead.kill();
    // Its peers take long to notice, and meanwhile let requests time out.
    script.reply(ReplicasTest::impatiently);

    AtomicInteger refused = new AtomicInteger();
    eventually()
        .until(
            () -> {
              List<CompletionStage<?>> doomed = new ArrayList<>();
              IntStream.rangeClosed(1, 15)
                  .forEach(
                      k ->
                          doomed.addAll(
                              List.of(
                                  single.query("hot").firstAsync(k),
                                  strict.query("hot").firstAsync(k))));
              refused.set(
                  (int)
                      doomed.stream()
                          .map(Rig::failureOf)
                          .filter(CircuitOpenException.class::isInstance)
                          .count());
              script.heal();
              for (Entry entry : healthy.subList(0, 10)) {
                assertThat(single.get(entry.feed(), entry.seq())).contains(entry);
              }
              assertThat(twice.query("hot").first(20).items()).isEqualTo(TOP);
              script.reply(ReplicasTest::impatiently);
              return refused.get() == doomed.size();
            });

    assertThat(breakers.getAllCircuitBreakers())
        .filteredOn(breaker -> breaker.getState() != CircuitBreaker.State.CLOSED)
        .isNotEmpty()
        .allSatisfy(
            breaker -> assertThat(breaker.getName()).contains(gone.getEndPoint().toString()));
  }

  private static CompletableFuture<AsyncResultSet> impatiently(Script.Sent sent) {
    return session
        .executeAsync(sent.statement().setTimeout(Duration.ofMillis(700)))
        .toCompletableFuture();
  }
}
