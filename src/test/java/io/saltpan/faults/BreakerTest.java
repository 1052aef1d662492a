package io.saltpan.faults;

import static io.saltpan.faults.Rig.BUCKETS;
import static io.saltpan.faults.Rig.SCORES;
import static io.saltpan.faults.Rig.eventually;
import static io.saltpan.faults.Rig.failureOf;
import static io.saltpan.faults.Rig.resultOf;
import static io.saltpan.faults.Rig.within;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreaker.State;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.retry.RetryConfig;
import io.github.resilience4j.retry.RetryRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.CircuitOpenException;
import io.saltpan.DeadlineExceededException;
import io.saltpan.OverloadException;
import io.saltpan.Query;
import io.saltpan.RequestFailedException;
import io.saltpan.faults.Rig.Score;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BreakerTest {
  private final Rig rig =
      new Rig(pan -> pan.retries(RetryRegistry.of(RetryConfig.custom().maxAttempts(1).build())));

  @AfterEach
  void close() {
    rig.close();
  }

  @Test
  void anOutageOpensItAndItClosesUnaided() {
    List<Score> rows = rig.fill(5);
    rig.failAll(Errors::unavailable);
    for (int i = 0; i < 20; i++) {
      assertThatThrownBy(() -> rig.top().first(5)).isInstanceOf(RequestFailedException.class);
    }
    rig.script.heal();
    rig.script.takeRequests();

    assertThatThrownBy(() -> rig.top().first(5)).isInstanceOf(CircuitOpenException.class);
    assertThat(rig.script.takeRequests()).isZero();
    rig.scores.put(rig.score(1));

    eventually()
        .ignoreException(CircuitOpenException.class)
        .until(() -> rig.top().first(5).items().equals(rows) && state(SCORES) == State.CLOSED);
  }

  @Test
  void badInputCancellationHasteAndOneKeysPermanentFailureAreNotCounted() {
    for (int i = 0; i < 25; i++) {
      assertThat(failureOf(rig.top().firstAsync(0))).isInstanceOf(IllegalArgumentException.class);
      assertThat(failureOf(rig.top().eq("player", "p").firstAsync(1)))
          .isInstanceOf(IllegalArgumentException.class);

      rig.failAll(Errors::tooManyTombstones);
      assertThat(failureOf(rig.top().firstAsync(1))).isInstanceOf(RequestFailedException.class);
      rig.failAll(Errors::throttled);
      assertThat(failureOf(rig.top().firstAsync(2))).isInstanceOf(OverloadException.class);

      Gate gate = rig.holdAll();
      assertThat(rig.top().firstAsync(3).toCompletableFuture().cancel(false)).isTrue();
      assertThat(failureOf(rig.scores.with(within(1)).query(rig.board).firstAsync(4)))
          .isInstanceOf(DeadlineExceededException.class);
      // A shared read ends just after its last caller, and until then an answer would count.
      eventually().until(() -> rig.callsInBulkhead() == 0);
      gate.open();
    }

    rig.assertNothingIsHeld();
    assertThat(rig.breaker(SCORES, "read").getMetrics().getNumberOfBufferedCalls()).isZero();
  }

  @Test
  void whenHalfOpenItSpendsOnePermitOnAFanOutAndNoneOnBadOrCancelledCalls() {
    String name = Rig.scoresTable();
    BucketedTable<Score> table = rig.pan.table(name, Score.class).buckets("bucket", 16).open();
    table.put(rig.score(1));
    Query<Score> top = table.query(rig.board);
    halfOpen(name);

    for (int i = 1; i <= 5; i++) {
      assertThat(failureOf(top.firstAsync(-i))).isInstanceOf(IllegalArgumentException.class);
      Gate gate = rig.holdAll();
      CompletableFuture<?> cancelled = top.firstAsync(i).toCompletableFuture();
      gate.awaitAnswers(2); // Each request reads eight buckets.
      assertThat(cancelled.cancel(false)).isTrue();
      eventually().until(() -> rig.callsInBulkhead() == 0);
      gate.open();
    }
    for (int i = 0; i < 3; i++) {
      assertThat(state(name)).isEqualTo(State.HALF_OPEN);
      assertThat(top.first(5).items()).containsExactly(rig.score(1));
    }

    assertThat(state(name)).isEqualTo(State.CLOSED);
  }

  @Test
  void longWorkReturnsItsTrialPermitAfterItsFirstPage() {
    rig.fill(500);
    halfOpen(SCORES);
    AtomicInteger requests = new AtomicInteger();
    Gate gate = rig.hold(sent -> requests.incrementAndGet() > BUCKETS);

    CompletionStage<Long> count = rig.top().countAsync();
    gate.awaitAnswers(1);

    assertThat(rig.breaker(SCORES, "read").getMetrics().getNumberOfSuccessfulCalls()).isEqualTo(1);
    gate.open();
    assertThat(resultOf(count)).isEqualTo(500);
  }

  @Test
  void aLongSilenceReachesTheUsersBreakerAsAMissedDeadline() {
    CircuitBreakerRegistry breakers =
        CircuitBreakerRegistry.of(
            CircuitBreakerConfig.custom()
                .slidingWindowSize(1)
                .recordExceptions(DeadlineExceededException.class)
                .build());
    try (Rig own = new Rig(pan -> pan.circuitBreakers(breakers))) {
      own.top().first(1);
      own.holdAll();

      assertThatThrownBy(() -> own.scores.with(within(2000)).query(own.board).first(1))
          .isInstanceOf(DeadlineExceededException.class);

      CircuitBreaker reads = breakers.circuitBreaker("saltpan:" + SCORES + ":read");
      eventually().until(() -> reads.getState() == State.OPEN);
    }
  }

  private void halfOpen(String table) {
    rig.breaker(table, "read").transitionToOpenState();
    rig.breaker(table, "read").transitionToHalfOpenState();
  }

  private State state(String table) {
    return rig.breaker(table, "read").getState();
  }
}
