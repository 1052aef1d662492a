package io.saltpan.faults;

import static io.saltpan.faults.Rig.BUCKETS;
import static io.saltpan.faults.Rig.SCORES;
import static io.saltpan.faults.Rig.eventually;
import static io.saltpan.faults.Rig.failureOf;
import static io.saltpan.faults.Rig.resultOf;
import static io.saltpan.faults.Rig.within;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.saltpan.BucketedTable;
import io.saltpan.Query;
import io.saltpan.SaltpanException;
import io.saltpan.faults.Rig.Score;
import io.saltpan.internal.request.ResilienceRegistries;
import io.saltpan.testing.Db;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where the user's code runs, and how a caller gives up. */
class ThreadsTest {
  private final Set<Thread> seen = ConcurrentHashMap.newKeySet();

  private <T> T noted(T value) {
    seen.add(Thread.currentThread());
    return value;
  }

  private BucketedTable<Integer> notingTable(Rig rig) {
    return rig.pan
        .<Integer>table(
            SCORES,
            row -> noted(row.getInt("score")),
            (score, bound) ->
                noted(
                    bound
                        .setString("board", rig.board)
                        .setInt("score", score)
                        .setString("player", "p")))
        .buckets("bucket", BUCKETS)
        .open();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void noUserCodeRunsOnADriverThread(boolean directExecutor) {
    ResilienceRegistries policies = ResilienceRegistries.defaults();
    try (Rig rig = new Rig(policies, pan -> directExecutor ? pan.executor(Runnable::run) : pan)) {
      BucketedTable<Integer> table = notingTable(rig);
      policies.retries().retry("saltpan").getEventPublisher().onEvent(this::noted);
      policies.bulkheads().bulkhead("saltpan").getEventPublisher().onEvent(this::noted);
      rig.breaker(SCORES, "read").getEventPublisher().onEvent(this::noted);
      rig.breaker(SCORES, "write").getEventPublisher().onEvent(this::noted);
      AtomicInteger requests = new AtomicInteger();
      rig.script.reply(
          sent -> requests.incrementAndGet() % 20 == 1 ? Errors.lose(sent) : sent.execute());

      Iterable<Integer> input = () -> IntStream.range(0, 9000).boxed().map(this::noted).iterator();
      Query<Integer> top = table.query(rig.board);
      List<Supplier<CompletionStage<?>>> calls =
          List.of(
              () -> table.putAllAsync(input),
              () -> table.putAsync(1),
              () -> top.firstAsync(10),
              () -> table.getAsync(rig.board, 1, "p"),
              top::countAsync,
              top::deleteAllAsync,
              () -> rig.pan.batch().put(table, 1).runAsync());
      calls.forEach(call -> resultOf(call.get().thenApply(this::noted)));
      rig.script.reply(sent -> sent.execute().thenCompose(r -> failedFuture(Errors.invalid("no"))));
      calls.forEach(call -> failureOf(call.get().whenComplete((value, error) -> noted(error))));

      seen.remove(Thread.currentThread());
      assertThat(seen)
          .isNotEmpty()
          .allMatch(t -> t.getName().matches("saltpan-(callback|worker).*"));
    }
  }

  @Test
  void aBlockingCallMapsOnTheCallersThread() {
    try (Rig rig = new Rig()) {
      BucketedTable<Integer> table = notingTable(rig);

      table.putAll(List.of(1, 2));
      assertThat(table.query(rig.board).first(5).items()).containsExactly(2, 1);
      assertThat(table.query(rig.board).stream()).containsExactly(2, 1);

      assertThat(seen).containsExactly(Thread.currentThread());
    }
  }

  @Test
  void anAsyncCallMapsOnTheUsersExecutorAndOutlivesIt() {
    ExecutorService executor = Executors.newSingleThreadExecutor(task -> new Thread(task, "mine"));
    try (Rig rig = new Rig(pan -> pan.executor(executor))) {
      rig.fill(1);
      Query<Integer> top = notingTable(rig).query(rig.board);

      assertThat(resultOf(top.firstAsync(1)).items()).containsExactly(1);
      assertThat(seen).extracting(Thread::getName).containsExactly("mine");

      executor.shutdown();
      assertThat(resultOf(top.firstAsync(1)).items()).containsExactly(1);
    } finally {
      executor.shutdown();
    }
  }

  @Test
  void aBlockingCallOnADriverThreadIsRefused() {
    try (Rig rig = new Rig()) {
      // A callback that is added after the answer came runs on this thread, and succeeds.
      Throwable refusal =
          eventually()
              .until(
                  () ->
                      resultOf(
                          Db.SESSION
                              .executeAsync("SELECT key FROM system.local")
                              .thenApply(answer -> catchThrowable(() -> rig.top().first(1)))),
                  Objects::nonNull);

      assertThat(refusal)
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("Async");
    }
  }

  @Test
  void hundredsOfCallbacksMayBlockOnFurtherCalls() {
    try (Rig rig = new Rig()) {
      rig.fill(1);
      int callbacks = 300;
      Phaser allBlocked = new Phaser(callbacks);
      Gate gate = rig.holdAll();
      List<CompletionStage<Optional<Score>>> calls = new ArrayList<>();
      for (int i = 0; i < callbacks; i++) {
        calls.add(
            rig.top()
                .firstAsync(1)
                .thenApply(
                    page -> {
                      allBlocked.arriveAndAwaitAdvance();
                      return resultOf(rig.scores.getAsync(rig.board, 1, "p"));
                    }));
      }

      gate.open();

      calls.forEach(call -> assertThat(resultOf(call)).contains(rig.score(1)));
    }
  }

  @Test
  void anInterruptEndsABlockingCallAndIsKept() {
    try (Rig rig = new Rig()) {
      Gate gate = rig.holdAll();
      CompletableFuture<Throwable> thrown = new CompletableFuture<>();
      CompletableFuture<Boolean> flag = new CompletableFuture<>();
      Thread caller =
          new Thread(
              () -> {
                thrown.complete(catchThrowable(() -> rig.scores.put(rig.score(1))));
                flag.complete(Thread.interrupted());
              });
      caller.start();
      gate.awaitAnswers(1);

      caller.interrupt();

      assertThat((SaltpanException) resultOf(thrown))
          .hasCauseInstanceOf(InterruptedException.class)
          .returns(true, SaltpanException::mayHaveBeenApplied);
      assertThat(resultOf(flag)).isTrue();
    }
  }

  @Test
  void anInterruptedThreadWritesNothingButMayStartAnAsyncCall() {
    try (Rig rig = new Rig()) {
      Thread.currentThread().interrupt();
      Throwable thrown = catchThrowable(() -> rig.scores.put(rig.score(1)));
      CompletionStage<Void> put = rig.scores.putAsync(rig.score(2));

      assertThat(Thread.interrupted()).isTrue();
      assertThat((SaltpanException) thrown).returns(false, SaltpanException::mayHaveBeenApplied);
      resultOf(put);
      assertThat(rig.top().first(5).items()).containsExactly(rig.score(2));
    }
  }

  static Stream<Named<Consumer<CompletableFuture<?>>>> waysToGiveUp() {
    return Stream.of(
        Named.of("cancel", call -> call.cancel(false)),
        Named.of("orTimeout", call -> failureOf(call.orTimeout(1, TimeUnit.MILLISECONDS))),
        Named.of("complete", call -> call.complete(null)));
  }

  @ParameterizedTest
  @MethodSource("waysToGiveUp")
  void givingUpOnACallDropsItsQueuedRequests(Consumer<CompletableFuture<?>> giveUp) {
    try (Rig rig = new Rig(pan -> pan.maxRequests(1))) {
      Gate gate = rig.holdAll();
      Query<Score> top = rig.scores.with(within(3_600_000)).query(rig.board);
      List<CompletionStage<?>> calls =
          List.of(top.firstAsync(1), top.countAsync(), top.deleteAllAsync());
      gate.awaitAnswers(1);

      calls.forEach(call -> giveUp.accept(call.toCompletableFuture()));

      eventually().until(() -> rig.callsInBulkhead() == 0);
      gate.open();
      rig.assertNothingIsHeld();
      assertThat(rig.script.takeRequests()).isEqualTo(1);
    }
  }

  @Test
  void aCancelledPutAllStopsReadingAnEndlessInput() {
    try (Rig rig = new Rig()) {
      Gate gate = rig.holdAll();
      CompletionStage<Void> load =
          rig.scores.putAllAsync(() -> Stream.generate(() -> rig.score(1)).iterator());
      gate.awaitAnswers(1);

      assertThat(load.toCompletableFuture().cancel(false)).isTrue();

      gate.open();
      rig.assertNothingIsHeld();
    }
  }
}
