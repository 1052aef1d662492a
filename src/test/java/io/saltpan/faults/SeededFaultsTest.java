package io.saltpan.faults;

import static io.saltpan.faults.Rig.eventually;
import static io.saltpan.faults.Rig.within;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.retry.RetryConfig;
import io.github.resilience4j.retry.RetryRegistry;
import io.saltpan.Batch;
import io.saltpan.BucketedTable;
import io.saltpan.CircuitOpenException;
import io.saltpan.OverloadException;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.SaltpanException;
import io.saltpan.faults.Rig.Score;
import io.saltpan.internal.request.ResilienceRegistries;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Clients with a key each make random calls through random faults, and compare with the twin. The
 * limits are narrow and the policies quick, so that every way of refusing a call comes up.
 *
 * <p>The seed fixes each client's steps, and the fault that meets the n-th request of each step. It
 * cannot fix how the threads interleave, which decides what is refused or cancelled in time.
 */
class SeededFaultsTest {
  private static final long SEED = Long.getLong("saltpan.seed", 4);
  private static final int CLIENTS = 25;

  /** The clients begin each round together, with an outage, so that the breakers open. */
  private static final int STEPS_PER_ROUND = 80;

  private static final int STEPS_PER_OUTAGE = 3;

  /** An outage ends even within a step, since a write in doubt is repeated until it succeeds. */
  private static final int REQUESTS_PER_OUTAGE = 8;

  private final Map<String, LongAdder> outcomes = new ConcurrentHashMap<>();
  private final Phaser rounds = new Phaser(CLIENTS);

  @Test
  void everyCallEndsEveryAnswerIsRightAndNoPermitLeaks() {
    check(2 * STEPS_PER_ROUND);
  }

  @Tag("soak")
  @Test
  void soItIsOverMoreRounds() {
    check(5 * STEPS_PER_ROUND);
  }

  private void check(int steps) {
    ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
    // With two buckets to a request, a read has both groups and several requests.
    try (Rig rig =
        new Rig(quickPolicies(), pan -> pan.bucketsPerRequest(2).maxRequests(48).maxQueued(12))) {
      List<BucketedTable<Score>> tables =
          List.of(rig.scores.with(within(1000)), rig.cachedScores().with(within(1000)));
      Random random = new Random(SEED);
      List<Client> clients =
          IntStream.range(0, CLIENTS)
              .mapToObj(i -> new Client(rig, tables.get(i % 2), rig.board + i, random.nextLong()))
              .toList();
      Map<String, Client> byBoard =
          clients.stream().collect(toMap(client -> client.board, client -> client));
      rig.script.reply(sent -> byBoard.get(sent.first().getString("board")).faults.answer(sent));

      CompletableFuture<?>[] runs =
          clients.stream()
              .map(client -> CompletableFuture.runAsync(() -> client.run(steps), threads))
              .toArray(CompletableFuture<?>[]::new);
      assertThat(CompletableFuture.allOf(runs))
          .as("seed " + SEED)
          .succeedsWithin(Duration.ofMinutes(8));

      rig.script.heal();
      rig.assertNothingIsHeld();
      for (Client client : clients) {
        assertThat(
                eventually()
                    .ignoreException(CircuitOpenException.class)
                    .until(
                        () -> rig.scores.query(client.board).stream().toList(), Objects::nonNull))
            .as("seed " + SEED)
            .isEqualTo(UnsaltedScores.rows(client.board));
      }
      assertThat(outcomes)
          .as("seed " + SEED)
          .containsOnlyKeys(
              "ok",
              "CancellationException",
              "CircuitOpenException",
              "DeadlineExceededException",
              "OverloadException",
              "PutAllException",
              "RequestFailedException");
      assertThat(outcomes.get("ok").sum()).as("seed " + SEED).isGreaterThan(CLIENTS * steps / 2);
    } finally {
      threads.shutdownNow();
    }
  }

  private static ResilienceRegistries quickPolicies() {
    return new ResilienceRegistries(
        RetryRegistry.of(
            RetryConfig.custom().maxAttempts(2).waitDuration(Duration.ofMillis(2)).build()),
        CircuitBreakerRegistry.of(
            CircuitBreakerConfig.custom()
                .slidingWindowSize(10)
                .waitDurationInOpenState(Duration.ofMillis(5))
                .permittedNumberOfCallsInHalfOpenState(3)
                .build()),
        Rig.bulkheadOf(CLIENTS - 3).bulkheads());
  }

  /** The faults of one step of one client. Each request has a generator of its own. */
  private record Faults(long seed, boolean outage, AtomicInteger requests) {
    CompletableFuture<AsyncResultSet> answer(Script.Sent sent) {
      int number = requests.getAndIncrement();
      return misbehave(
          sent, outage && number < REQUESTS_PER_OUTAGE, new SplittableRandom(seed + number));
    }
  }

  private static CompletableFuture<AsyncResultSet> misbehave(
      Script.Sent sent, boolean outage, SplittableRandom random) {
    int roll = random.nextInt(1000);
    Executor later = CompletableFuture.delayedExecutor(random.nextInt(20), TimeUnit.MILLISECONDS);
    if (outage || roll < 20) {
      return failedFuture(Errors.unavailable());
    } else if (roll < 60) {
      return Errors.lose(sent);
    } else if (roll < 70) {
      // Times out at once, and reaches the server later.
      later.execute(() -> sent.execute().isDone());
      return failedFuture(Errors.timeout());
    } else if (roll < 80) {
      return failedFuture(Errors.throttled());
    } else if (roll < 85) {
      return failedFuture(Errors.invalid("refused"));
    } else if (roll < 88) {
      throw new IllegalStateException("thrown by the driver");
    } else if (roll < 89) {
      return new CompletableFuture<>();
    } else if (roll < 160) {
      return sent.execute().thenApplyAsync(answer -> answer, later);
    }
    return sent.execute();
  }

  private final class Client {
    private final Rig rig;
    private final BucketedTable<Score> table;
    private final String board;
    private final Random seeds;
    private volatile Faults faults;

    /** Each step has its own, so that a repeated call does not change the later steps. */
    private Random random;

    private List<Score> expected = List.of();

    Client(Rig rig, BucketedTable<Score> table, String board, long seed) {
      this.rig = rig;
      this.table = table;
      this.board = board;
      this.seeds = new Random(seed);
    }

    void run(int steps) {
      try {
        for (int step = 0; step < steps; step++) {
          if (step % STEPS_PER_ROUND == 0) {
            rounds.arriveAndAwaitAdvance();
          }
          random = new Random(seeds.nextLong());
          faults =
              new Faults(
                  seeds.nextLong(), step % STEPS_PER_ROUND < STEPS_PER_OUTAGE, new AtomicInteger());
          if (random.nextInt(3) == 0) {
            write();
          } else {
            read();
          }
        }
      } finally {
        rounds.arriveAndDeregister();
      }
    }

    private void write() {
      Score row = anyRow();
      Score other = anyRow();
      Object[] key = {board, row.score(), row.player()};
      Query<Score> range =
          table.query(board).gte("score", row.score()).lte("score", row.score() + 1);
      List<Score> rows = List.of(row, other, anyRow(), anyRow());
      Batch batch = rig.pan.batch().delete(table, key).put(table, other);
      switch (random.nextInt(8)) {
        case 0 ->
            write(
                () -> table.delete(key),
                () -> table.deleteAsync(key),
                () -> UnsaltedScores.delete(row));
        case 1 ->
            write(
                range::deleteAll,
                range::deleteAllAsync,
                () -> UnsaltedScores.deleteScores(board, row.score(), row.score() + 1));
        case 2 ->
            write(
                () -> table.putAll(rows),
                () -> table.putAllAsync(rows),
                () -> rows.forEach(UnsaltedScores::put));
        case 3 ->
            write(
                batch::run,
                batch::runAsync,
                () -> {
                  UnsaltedScores.delete(row);
                  UnsaltedScores.put(other);
                });
        default ->
            write(() -> table.put(row), () -> table.putAsync(row), () -> UnsaltedScores.put(row));
      }
    }

    /** A write that may have been applied is repeated. One that says it was not is believed. */
    private void write(Runnable blocking, Supplier<CompletionStage<Void>> async, Runnable onTwin) {
      boolean inDoubt = false;
      Throwable failure;
      do {
        failure =
            call(
                () -> {
                  blocking.run();
                  return null;
                },
                async,
                unused -> {});
        inDoubt |= !(failure instanceof SaltpanException e) || e.mayHaveBeenApplied();
      } while (failure != null && inDoubt);
      if (failure == null) {
        onTwin.run();
        expected = UnsaltedScores.rows(board);
      }
    }

    private void read() {
      Query<Score> top = table.query(board);
      int k = 1 + random.nextInt(3) * 5;
      Score row = anyRow();
      Object[] key = {board, row.score(), row.player()};
      switch (random.nextInt(6)) {
        case 0 ->
            callUntilAdmitted(
                top::count, top::countAsync, count -> assertThat(count).isEqualTo(expected.size()));
        case 1 ->
            callUntilAdmitted(
                () -> top.stream().toList(),
                () -> top.firstAsync(1000).thenApply(Page::items),
                rows -> assertThat(rows).isEqualTo(expected));
        case 2 ->
            callUntilAdmitted(
                () -> table.get(key),
                () -> table.getAsync(key),
                found ->
                    assertThat(found)
                        .isEqualTo(
                            expected.stream()
                                .filter(
                                    r ->
                                        r.score() == row.score() && r.player().equals(row.player()))
                                .findAny()));
        default -> {
          // Others share the read, and some of them leave.
          List<CompletableFuture<Page<Score>>> others =
              Stream.generate(() -> maybeCancel(top.firstAsync(k)))
                  .limit(random.nextInt(3))
                  .toList();
          callUntilAdmitted(() -> top.first(k), () -> top.firstAsync(k), page -> check(page, k));
          others.forEach(other -> outcome(other::join, page -> check(page, k)));
        }
      }
    }

    private void check(Page<Score> page, int k) {
      assertThat(page.items()).isEqualTo(expected.stream().limit(k).toList());
      assertThat(page.nextCursor().isPresent()).isEqualTo(expected.size() > k);
    }

    private <T> void callUntilAdmitted(
        Supplier<T> blocking, Supplier<CompletionStage<T>> async, Consumer<T> check) {
      Throwable failure;
      do {
        failure = call(blocking, async, check);
      } while (isRefusal(failure));
    }

    private static boolean isRefusal(Throwable failure) {
      return failure instanceof OverloadException || failure instanceof CircuitOpenException;
    }

    private <T> Throwable call(
        Supplier<T> blocking, Supplier<CompletionStage<T>> async, Consumer<T> check) {
      return outcome(random.nextBoolean() ? blocking : maybeCancel(async.get())::join, check);
    }

    private <T> CompletableFuture<T> maybeCancel(CompletionStage<T> call) {
      CompletableFuture<T> future = call.toCompletableFuture();
      if (random.nextInt(8) == 0) {
        CompletableFuture.delayedExecutor(
                random.nextInt(5000), TimeUnit.MICROSECONDS, Runnable::run)
            .execute(() -> future.cancel(false));
      }
      return future;
    }

    /** Checks a call's answer, or returns its failure. */
    private <T> Throwable outcome(Supplier<T> call, Consumer<T> check) {
      Throwable failure = null;
      try {
        check.accept(call.get());
      } catch (SaltpanException | CancellationException | CompletionException e) {
        failure = e instanceof CompletionException ? e.getCause() : e;
      }
      String outcome = failure == null ? "ok" : failure.getClass().getSimpleName();
      outcomes.computeIfAbsent(outcome, unused -> new LongAdder()).increment();
      if (isRefusal(failure)) {
        LockSupport.parkNanos(Duration.ofMillis(20).toNanos()); // Backs off, as a client would.
      }
      return failure;
    }

    private Score anyRow() {
      return new Score(
          board, random.nextInt(12), "p" + random.nextInt(2), "note " + random.nextInt());
    }
  }
}
