package io.saltpan.faults;

import static io.saltpan.faults.Rig.BUCKETS;
import static io.saltpan.faults.Rig.eventually;
import static io.saltpan.faults.Rig.failureOf;
import static io.saltpan.faults.Rig.resultOf;
import static io.saltpan.faults.Rig.within;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.DriverTimeoutException;
import com.datastax.oss.driver.api.core.NoNodeAvailableException;
import com.datastax.oss.driver.api.core.connection.ClosedConnectionException;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import io.github.resilience4j.retry.RetryRegistry;
import io.saltpan.Page;
import io.saltpan.RequestFailedException;
import io.saltpan.faults.Rig.Score;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RetryTest {
  private final Rig rig = new Rig();

  @AfterEach
  void close() {
    rig.close();
  }

  static Stream<Throwable> passingErrors() {
    return Stream.of(
        Errors.timeout(),
        Errors.unavailable(),
        Errors.overloaded(),
        Errors.throttled(),
        Errors.replicaTimedOut(),
        Errors.permissionsUnreadable(),
        new ClosedConnectionException("Lost connection"),
        new NoNodeAvailableException(),
        Errors.onEveryNode(Errors.overloaded(), Errors.unavailable()));
  }

  @ParameterizedTest
  @MethodSource("passingErrors")
  void onlyTheBucketThatFailedIsAskedAgain(Throwable error) {
    try (Rig ungrouped = Rig.ungrouped()) {
      List<Score> rows = ungrouped.fill(8);
      AtomicBoolean first = new AtomicBoolean(true);
      ungrouped.script.reply(
          sent ->
              sent.bucket() == 2 && first.getAndSet(false) ? failedFuture(error) : sent.execute());

      Page<Score> page = ungrouped.top().first(100);

      assertThat(page.items()).isEqualTo(rows);
      assertThat(page.cost()).isEqualTo(new Page.Cost(BUCKETS + 1, 1, 8, 1));
      assertThat(ungrouped.script.takeRequests()).isEqualTo(BUCKETS + 1);
    }
  }

  @ParameterizedTest
  @MethodSource("passingErrors")
  void aRequestForSeveralBucketsIsSentAgainAsOne(Throwable error) {
    List<Score> rows = rig.fill(8);
    AtomicBoolean first = new AtomicBoolean(true);
    rig.script.reply(sent -> first.getAndSet(false) ? failedFuture(error) : sent.execute());

    Page<Score> page = rig.top().first(100);

    assertThat(page.items()).isEqualTo(rows);
    assertThat(page.cost()).isEqualTo(new Page.Cost(2, 1, 8, 1));
    assertThat(rig.script.takeRequests()).isEqualTo(2);
  }

  @Test
  void aPassingErrorGetsFourAttemptsAndAPermanentOneGetsOne() {
    rig.failAll(Errors::timeout);
    assertThat(failureOf(rig.scores.putAsync(rig.score(1)))).hasMessageContaining("4 attempt");
    assertThat(rig.script.takeRequests()).isEqualTo(4);

    rig.failAll(Errors::tooManyTombstones);
    assertThat(failureOf(rig.scores.getAsync(rig.board, 1, "p"))).hasMessageContaining("1 attempt");
    assertThat(rig.script.takeRequests()).isEqualTo(1);
  }

  @Test
  void aRetriedPutDoesNotUndoANewerOne() {
    Score newer = new Score(rig.board, 1, "p", "newer");
    CompletableFuture<AsyncResultSet> lostReply = new CompletableFuture<>();
    CompletableFuture<Script.Sent> attempt = new CompletableFuture<>();
    rig.script.reply(sent -> attempt.complete(sent) ? lostReply : sent.execute());

    CompletionStage<Void> older = rig.scores.putAsync(new Score(rig.board, 1, "p", "older"));
    resultOf(resultOf(attempt).execute());
    rig.scores.put(newer);
    lostReply.completeExceptionally(Errors.timeout());
    resultOf(older);

    assertThat(rig.script.takeRequests()).isEqualTo(3);
    assertThat(rig.top().first(10).items()).containsExactly(newer);
  }

  @Test
  void aSecondAttemptThatThrowsFailsTheCallWithoutWaitingForTheDeadline() {
    RuntimeException thrown = new IllegalStateException("Session is closed");
    AtomicBoolean first = new AtomicBoolean(true);
    rig.script.reply(
        sent -> {
          if (first.getAndSet(false)) {
            return failedFuture(Errors.timeout());
          }
          throw thrown;
        });

    assertThat(failureOf(rig.scores.with(within(3_600_000)).putAsync(rig.score(1))))
        .isExactlyInstanceOf(RequestFailedException.class)
        .hasCause(thrown);
  }

  @Test
  void aWriteIsNotRetriedOnceItsCallerHasGone() {
    CompletableFuture<AsyncResultSet> reply = new CompletableFuture<>();
    rig.script.reply(sent -> reply);
    CompletableFuture<Void> put = rig.scores.putAsync(rig.score(1)).toCompletableFuture();
    eventually().until(() -> rig.script.takeRequests() == 1);

    put.cancel(false);
    reply.completeExceptionally(Errors.timeout());
    // This call's retries take longer than the first one's would.
    assertThat(failureOf(rig.scores.putAsync(rig.score(2)))).hasMessageContaining("4 attempt");

    assertThat(rig.script.takeRequests()).isEqualTo(4);
  }

  @Test
  void theUsersOwnRetryDecidesAndHearsOfTheOutcome() {
    RetryRegistry retries = RetryRegistry.ofDefaults();
    Retry retry =
        retries.retry(
            "saltpan",
            RetryConfig.custom().maxAttempts(7).waitDuration(Duration.ofMillis(1)).build());
    try (Rig own = new Rig(pan -> pan.retries(retries))) {
      AtomicInteger attempts = new AtomicInteger();
      own.script.reply(
          sent -> attempts.incrementAndGet() < 7 ? failedFuture(Errors.timeout()) : sent.execute());

      own.scores.put(own.score(1));

      assertThat(attempts).hasValue(7);
      eventually()
          .until(() -> retry.getMetrics().getNumberOfSuccessfulCallsWithRetryAttempt() == 1);
    }
  }

  @Test
  void aRetryWhosePredicateThrowsFailsTheCallWithTheDriversError() {
    RetryConfig broken =
        RetryConfig.custom()
            .retryOnException(
                error -> {
                  throw new IllegalStateException("a predicate that is broken on purpose");
                })
            .build();
    try (Rig own = new Rig(pan -> pan.retries(RetryRegistry.of(broken)))) {
      own.failAll(Errors::timeout);

      assertThat(failureOf(own.scores.putAsync(own.score(1))))
          .isExactlyInstanceOf(RequestFailedException.class)
          .hasCauseInstanceOf(DriverTimeoutException.class);
    }
  }
}
