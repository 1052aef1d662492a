package io.saltpan.faults;

import static io.saltpan.faults.Rig.BUCKETS;
import static io.saltpan.faults.Rig.REQUESTS_PER_PAGE;
import static io.saltpan.faults.Rig.eventually;
import static io.saltpan.faults.Rig.failureOf;
import static io.saltpan.faults.Rig.resultOf;
import static io.saltpan.faults.Rig.within;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.DeadlineExceededException;
import io.saltpan.OverloadException;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.faults.Rig.Score;
import io.saltpan.testing.Db;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class LoadTest {
  record Event(String severity, Instant ts, int id) {}

  @Test
  void fiftyReadersOfNinetyDaysInThirtyTwoBucketsStayWithinTheBudget() {
    String name =
        Db.table(
            """
            (severity text, day text, bucket int, ts timestamp, id int,
             PRIMARY KEY ((severity, day, bucket), ts, id)) WITH CLUSTERING ORDER BY (ts DESC, id ASC)
            """);
    Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    List<Event> rows =
        IntStream.range(0, 90)
            .mapToObj(day -> new Event("ERROR", now.minus(Duration.ofDays(day)), day))
            .toList();
    // The queue has room for some of the readers, which keeps the test short.
    try (Rig rig = Rig.ungrouped(pan -> pan.maxRequests(64).maxQueued(512))) {
      BucketedTable<Event> events =
          rig.pan
              .table(name, Event.class)
              .buckets("bucket", 32)
              .timeBuckets("day", "ts", Duration.ofDays(1))
              .options(within(120_000))
              .open();
      events.putAll(rows);
      AtomicInteger inFlight = new AtomicInteger();
      AtomicInteger most = new AtomicInteger();
      rig.script.reply(
          sent -> {
            most.accumulateAndGet(inFlight.incrementAndGet(), Math::max);
            return sent.execute().whenComplete((answer, error) -> inFlight.decrementAndGet());
          });

      Query<Event> all = events.query("ERROR").last(Duration.ofDays(90));
      List<CompletionStage<Object>> readers =
          IntStream.range(0, 50)
              .mapToObj(i -> all.firstAsync(100 + i))
              .map(
                  read -> read.<Object>handle((page, e) -> e == null ? page.items() : e.getClass()))
              .toList();

      assertThat(readers.stream().map(reader -> reader.toCompletableFuture().join()))
          .containsOnly(rows, OverloadException.class);
      assertThat(most).hasValue(64);
    }
  }

  @Test
  void aBucketThatNeverAnswersFailsTheReadCachesNothingAndIsForgotten() {
    try (Rig rig = Rig.ungrouped()) {
      List<Score> rows = rig.fill(10);
      rig.top().first(20);
      Query<Score> top = rig.cachedScores().with(within(2000)).query(rig.board);
      // A handle's first read also finds out how wide the rows are.
      top.first(1);
      CompletableFuture<AsyncResultSet> never = new CompletableFuture<>();
      rig.script.reply(sent -> sent.bucket() == 2 ? never : sent.execute());

      DeadlineExceededException late =
          catchThrowableOfType(DeadlineExceededException.class, () -> top.first(20));
      assertThat(late.buckets()).containsExactly(2);

      rig.script.heal();
      Page<Score> page = top.first(20);
      assertThat(page.items()).isEqualTo(rows);
      assertThat(page.cost().requests()).isEqualTo(BUCKETS);
      eventually().until(never::isCancelled);
    }
  }

  @Test
  void aFullBulkheadRefusesAnAsyncCallBeforeItReturns() {
    try (Rig rig = new Rig(Rig.bulkheadOf(2), pan -> pan)) {
      Gate gate = rig.holdAll();
      CompletionStage<?> write = rig.scores.putAsync(rig.score(1));
      CompletionStage<?> read = rig.top().firstAsync(1);

      assertOverloaded(rig.scores.putAsync(rig.score(2)));
      assertOverloaded(rig.top().firstAsync(2));
      assertOverloaded(rig.top().countAsync());
      assertThatThrownBy(() -> rig.top().first(3)).isInstanceOf(OverloadException.class);
      assertThat(rig.count("saltpan.rejections")).isEqualTo(4);

      gate.open();
      resultOf(write);
      resultOf(read);
      assertThat(rig.top().first(3).items()).containsExactly(rig.score(1));
    }
  }

  @Test
  void aFullBudgetQueuesWithoutBlockingAndAFullQueueRefuses() {
    try (Rig rig = Rig.ungrouped(pan -> pan.maxRequests(BUCKETS).maxQueued(2 * BUCKETS))) {
      Gate gate = rig.holdAll();
      List<CompletionStage<Page<Score>>> accepted =
          IntStream.rangeClosed(1, 3).mapToObj(rig.top()::firstAsync).toList();

      assertThat(rig.active()).isEqualTo(BUCKETS);
      assertThat(rig.queued()).isEqualTo(2 * BUCKETS);
      assertOverloaded(rig.top().firstAsync(4));

      gate.open();
      accepted.forEach(Rig::resultOf);
    }
  }

  @Test
  void aCallThatWouldQueueForMostOfItsDeadlineIsRefused() {
    try (Rig rig = Rig.ungrouped(pan -> pan.maxRequests(1))) {
      // Each request takes at least 5 ms, so after 100 of them the rest need over 10 s.
      Executor slowly = CompletableFuture.delayedExecutor(5, TimeUnit.MILLISECONDS);
      AtomicInteger sent = new AtomicInteger();
      rig.script.reply(
          request -> {
            sent.incrementAndGet();
            return request.execute().thenApplyAsync(answer -> answer, slowly);
          });
      Query<Score> patient = rig.scores.with(within(3_600_000)).query(rig.board);
      List<CompletionStage<Page<Score>>> backlog =
          new ArrayList<>(IntStream.rangeClosed(1, 600).mapToObj(patient::firstAsync).toList());
      eventually().until(() -> sent.get() > 100);

      assertOverloaded(rig.scores.with(within(1000)).query(rig.board).firstAsync(1));
      backlog.add(patient.firstAsync(601));

      assertThat(backlog.get(600)).isNotDone();
      backlog.forEach(call -> call.toCompletableFuture().cancel(false));
    }
  }

  static Stream<Named<Function<Rig, CompletionStage<?>>>> bigCalls() {
    return Stream.of(
        Named.of("putAll", rig -> rig.scores.putAllAsync(boardsOfOneRow(rig, 256))),
        Named.of(
            "scan",
            rig -> {
              Query<Score> many = rig.scores.query("board 0");
              for (int i = 1; i < 64; i++) {
                many = many.orKey("board " + i);
              }
              return many.countAsync();
            }));
  }

  @ParameterizedTest
  @MethodSource("bigCalls")
  void aSmallReadTakesTurnsWithABigCallThatFillsTheQueue(Function<Rig, CompletionStage<?>> start) {
    try (Rig rig = new Rig(pan -> pan.maxRequests(1).maxQueued(100))) {
      List<Score> rows = rig.fill(3);
      List<Boolean> order = new CopyOnWriteArrayList<>();
      Gate gate = rig.hold(sent -> order.add(sent.first().getString("board").equals(rig.board)));
      CompletionStage<?> big = start.apply(rig);
      eventually().until(() -> rig.queued() == 255);

      CompletionStage<Page<Score>> small = rig.top().firstAsync(10);
      gate.open();

      assertThat(resultOf(small).items()).isEqualTo(rows);
      resultOf(big);
      // One turn of the big call's, and then its own.
      assertThat(order.lastIndexOf(true) + 1).isEqualTo(16 + REQUESTS_PER_PAGE);
    }
  }

  @Test
  void severalBulkLoadsOverManyKeysFitInTheDefaultQueue() {
    try (Rig rig = new Rig()) {
      rig.holdAll();
      List<Score> window = boardsOfOneRow(rig, 4096);
      BucketedTable<Score> patient = rig.scores.with(within(3_600_000));

      List<CompletableFuture<Void>> loads =
          Stream.generate(() -> patient.putAllAsync(window).toCompletableFuture())
              .limit(6)
              .toList();

      eventually().until(() -> rig.active() + rig.queued() == 6 * window.size());
      assertThat(loads).allMatch(load -> load.cancel(false));
    }
  }

  @Test
  void aBulkheadThatWouldBlockIsRefused() {
    BulkheadRegistry waiting =
        BulkheadRegistry.of(BulkheadConfig.custom().maxWaitDuration(Duration.ofSeconds(1)).build());

    assertThatIllegalArgumentException()
        .isThrownBy(() -> Saltpan.builder(Db.SESSION).bulkheads(waiting).build())
        .withMessageContaining("maxWaitDuration");
  }

  private static List<Score> boardsOfOneRow(Rig rig, int count) {
    return IntStream.range(0, count).mapToObj(i -> new Score(rig.board + i, 1, "p", "")).toList();
  }

  private static void assertOverloaded(CompletionStage<?> call) {
    assertThat(call).isDone();
    assertThat(failureOf(call)).isInstanceOf(OverloadException.class);
  }
}
