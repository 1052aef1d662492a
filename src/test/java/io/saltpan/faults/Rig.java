package io.saltpan.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.internal.request.ResilienceRegistries;
import io.saltpan.testing.Db;
import io.saltpan.testing.Script;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;

/** A Saltpan on a scripted session. Closing it checks that the test leaked no permit. */
public final class Rig implements AutoCloseable {
  public static final Duration PATIENCE = Duration.ofSeconds(30);
  public static final int BUCKETS = 4;

  /** By default, one request reads the first rows of all {@link #BUCKETS}. */
  public static final int REQUESTS_PER_PAGE = 1;

  public static final String SCORES = scoresTable();

  /** A row of {@link #SCORES}. */
  public record Score(String board, int score, String player, String note) {}

  public final Script script = new Script(Db.SESSION);
  public final MeterRegistry meters = new SimpleMeterRegistry();
  public final ResilienceRegistries policies;
  public final Saltpan pan;
  public final BucketedTable<Score> scores;

  /** A key that no other test uses. */
  public final String board = UUID.randomUUID().toString();

  private final AtomicInteger breakerPermits = new AtomicInteger();
  private final List<Gate> gates = new CopyOnWriteArrayList<>();

  public Rig() {
    this(UnaryOperator.identity());
  }

  public Rig(UnaryOperator<Saltpan.Builder> settings) {
    this(ResilienceRegistries.defaults(), settings);
  }

  public Rig(ResilienceRegistries policies, UnaryOperator<Saltpan.Builder> settings) {
    this.policies = policies;
    Saltpan.Builder builder =
        Saltpan.builder(script.session())
            .metrics(meters)
            .retries(policies.retries())
            .bulkheads(policies.bulkheads())
            .circuitBreakers(counting(policies.breakers()));
    this.pan = settings.apply(builder).build();
    this.scores = describeScores().open();
  }

  /** Reads each bucket with a request of its own, so that a script can tell the buckets apart. */
  public static Rig ungrouped() {
    return ungrouped(UnaryOperator.identity());
  }

  public static Rig ungrouped(UnaryOperator<Saltpan.Builder> settings) {
    return new Rig(pan -> settings.apply(pan.bucketsPerRequest(1)));
  }

  /** The default policies, with a bulkhead for this many calls. */
  public static ResilienceRegistries bulkheadOf(int calls) {
    ResilienceRegistries defaults = ResilienceRegistries.defaults();
    return new ResilienceRegistries(
        defaults.retries(),
        defaults.breakers(),
        BulkheadRegistry.of(BulkheadConfig.custom().maxConcurrentCalls(calls).build()));
  }

  public static String scoresTable() {
    return Db.table(
        """
        (board text, bucket int, score int, player text, note text,
         PRIMARY KEY ((board, bucket), score, player))
        WITH CLUSTERING ORDER BY (score DESC, player ASC)
        """);
  }

  public TableBuilder<Score> describeScores() {
    return pan.table(SCORES, Score.class).buckets("bucket", BUCKETS);
  }

  public BucketedTable<Score> cachedScores() {
    return describeScores().cacheFor(Duration.ofHours(1)).open();
  }

  public Score score(int score) {
    return new Score(board, score, "p", "note " + score);
  }

  /** Writes the scores from 1 to {@code count}, and returns them from the top. */
  public List<Score> fill(int count) {
    List<Score> rows = IntStream.range(0, count).mapToObj(i -> score(count - i)).toList();
    scores.putAll(rows);
    script.takeRequests();
    return rows;
  }

  public Query<Score> top() {
    return scores.query(board);
  }

  public static CallOptions within(long millis) {
    return CallOptions.none().withDeadline(Duration.ofMillis(millis));
  }

  /** Sends the chosen requests to the server, and holds back their answers. */
  public Gate hold(Predicate<Script.Sent> chosen) {
    Gate gate = new Gate();
    gates.add(gate);
    script.reply(sent -> chosen.test(sent) ? gate.hold(sent.execute()) : sent.execute());
    return gate;
  }

  public Gate holdAll() {
    return hold(sent -> true);
  }

  /** Answers every request with an error, and sends none. */
  public void failAll(Supplier<Throwable> error) {
    script.reply(sent -> CompletableFuture.failedFuture(error.get()));
  }

  public CircuitBreaker breaker(String table, String kind) {
    return policies.breakers().find("saltpan:" + table + ":" + kind).orElseThrow();
  }

  public int callsInBulkhead() {
    Bulkhead.Metrics bulkhead = policies.bulkheads().find("saltpan").orElseThrow().getMetrics();
    return bulkhead.getMaxAllowedConcurrentCalls() - bulkhead.getAvailableConcurrentCalls();
  }

  public int active() {
    return (int) meters.get("saltpan.requests.active").gauge().value();
  }

  public int queued() {
    return (int) meters.get("saltpan.requests.queued").gauge().value();
  }

  /** The sum of a counter over all tables. */
  public long count(String counter) {
    return (long) meters.get(counter).counters().stream().mapToDouble(Counter::count).sum();
  }

  public void assertNothingIsHeld() {
    eventually()
        .untilAsserted(
            () -> {
              assertThat(active()).as("requests in flight").isZero();
              assertThat(queued()).as("queued requests").isZero();
              assertThat(callsInBulkhead()).as("bulkhead permits").isZero();
              assertThat(breakerPermits).as("breaker permits").hasValue(0);
            });
  }

  public static ConditionFactory eventually() {
    return await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(5));
  }

  public static <T> T resultOf(CompletionStage<T> call) {
    assertThat(call).succeedsWithin(PATIENCE);
    return call.toCompletableFuture().join();
  }

  /** What a call fails with, as its callbacks see it. */
  public static Throwable failureOf(CompletionStage<?> call) {
    Throwable failure = resultOf(call.handle((value, error) -> error));
    assertThat(failure).as("the call's failure").isNotNull();
    return failure;
  }

  @Override
  public void close() {
    try (pan) {
      script.heal();
      gates.forEach(Gate::open);
      // A test that closed the instance itself took the gauges with it.
      if (meters.find("saltpan.requests.active").gauge() != null) {
        assertNothingIsHeld();
      }
    }
  }

  /** A breaker does not tell how many of its permits are out, so they are counted on the way. */
  private CircuitBreakerRegistry counting(CircuitBreakerRegistry registry) {
    return spy(
        CircuitBreakerRegistry.class,
        registry,
        (method, result) ->
            result instanceof CircuitBreaker breaker
                ? spy(CircuitBreaker.class, breaker, this::countPermit)
                : result);
  }

  private Object countPermit(String method, Object result) {
    breakerPermits.addAndGet(
        switch (method) {
          case "tryAcquirePermission" -> (Boolean) result ? 1 : 0;
          case "onSuccess", "onError", "releasePermission" -> -1;
          default -> 0;
        });
    return result;
  }

  private static <T> T spy(Class<T> type, T target, BiFunction<String, Object, Object> after) {
    InvocationHandler handler =
        (proxy, method, arguments) ->
            after.apply(method.getName(), method.invoke(target, arguments));
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
