package io.saltpan.faults;

import static io.saltpan.faults.Rig.BUCKETS;
import static io.saltpan.faults.Rig.SCORES;
import static io.saltpan.faults.Rig.failureOf;
import static io.saltpan.faults.Rig.within;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.datastax.oss.driver.api.core.NoNodeAvailableException;
import com.datastax.oss.driver.api.core.RequestThrottlingException;
import com.datastax.oss.driver.api.core.connection.ClosedConnectionException;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.github.resilience4j.retry.RetryConfig;
import io.github.resilience4j.retry.RetryRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.DeadlineExceededException;
import io.saltpan.OverloadException;
import io.saltpan.RequestFailedException;
import io.saltpan.SaltpanException;
import io.saltpan.faults.Rig.Score;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ErrorTest {
  private final Rig rig = new Rig(pan -> pan.retries(twoQuickAttempts()));

  private static RetryRegistry twoQuickAttempts() {
    return RetryRegistry.of(
        RetryConfig.custom().maxAttempts(2).waitDuration(Duration.ofMillis(1)).build());
  }

  @AfterEach
  void close() {
    rig.close();
  }

  @Test
  void aFailedReadNamesItsTableAndBucketsAndKeepsEachCause() {
    try (Rig ungrouped = Rig.ungrouped(pan -> pan.retries(twoQuickAttempts()))) {
      ungrouped.fill(8);
      Throwable passing = Errors.timeout();
      Throwable permanent = Errors.tooManyTombstones();
      CompletableFuture<AsyncResultSet> last = new CompletableFuture<>();
      AtomicBoolean retried = new AtomicBoolean();
      CompletableFuture<AsyncResultSet> retry = new CompletableFuture<>();
      ungrouped.script.reply(
          sent -> {
            if (sent.bucket() != 1) {
              return sent.bucket() == 3 ? last : sent.execute();
            }
            if (!retried.getAndSet(true)) {
              return failedFuture(passing);
            }
            last.completeExceptionally(permanent);
            return retry;
          });

      RequestFailedException failure =
          catchThrowableOfType(RequestFailedException.class, () -> ungrouped.top().first(10));
      retry.cancel(false);

      assertThat(failure.table()).isEqualTo(SCORES);
      assertThat(failure.buckets()).containsExactly(1, 3);
      assertThat(failure.mayHaveBeenApplied()).isFalse();
      assertThat(failure).hasMessageContainingAll(SCORES, "[1, 3]").hasCause(permanent);
      assertThat(failure.getSuppressed()).containsExactly(passing);
    }
  }

  @Test
  void aFailedRequestForSeveralBucketsNamesThemAll() {
    Throwable permanent = Errors.tooManyTombstones();
    rig.failAll(() -> permanent);

    RequestFailedException failure =
        catchThrowableOfType(RequestFailedException.class, () -> rig.top().first(10));

    assertThat(failure.buckets()).containsExactly(0, 1, 2, 3);
    assertThat(failure).hasCause(permanent).hasMessageContaining("tombstone_failure_threshold");
  }

  static Stream<Arguments> attemptsOfAWrite() {
    return Stream.of(
        arguments(List.of(Errors.unavailable(), Errors.unavailable()), false),
        arguments(List.of(Errors.throttled(), new NoNodeAvailableException()), false),
        arguments(List.of(Errors.invalid("refused")), false),
        arguments(List.of(Errors.timeout(), Errors.timeout()), true),
        arguments(List.of(Errors.timeout(), Errors.unavailable()), true),
        arguments(List.of(Errors.timeout(), Errors.throttled()), true),
        arguments(
            List.of(
                Errors.unavailable(),
                Errors.onEveryNode(new ClosedConnectionException("Lost"), Errors.unavailable())),
            true));
  }

  @ParameterizedTest
  @MethodSource("attemptsOfAWrite")
  void aWriteMayHaveBeenAppliedUnlessEveryAttemptWasRefused(List<Throwable> errors, boolean may) {
    rig.failAll(new ConcurrentLinkedQueue<>(errors)::remove);

    SaltpanException failure =
        catchThrowableOfType(SaltpanException.class, () -> rig.scores.put(rig.score(1)));

    assertThat(failure).hasCause(errors.get(errors.size() - 1));
    assertThat(failure.mayHaveBeenApplied()).isEqualTo(may);
    assertThat(failure.getMessage().contains("may have been applied")).isEqualTo(may);
  }

  @Test
  void aDeleteThatReachedSomeBucketsMayHaveBeenApplied() {
    rig.script.reply(
        sent -> sent.bucket() == 3 ? failedFuture(Errors.unavailable()) : sent.execute());

    RequestFailedException failure =
        catchThrowableOfType(RequestFailedException.class, () -> rig.top().deleteAll());

    assertThat(failure.buckets()).containsExactly(3);
    assertThat(failure.mayHaveBeenApplied()).isTrue();
  }

  @Test
  void aLateWriteMayHaveBeenAppliedOnlyIfItLeftTheQueue() {
    try (Rig narrow = new Rig(pan -> pan.maxRequests(1))) {
      narrow.scores.put(narrow.score(1));
      Gate gate = narrow.holdAll();
      BucketedTable<Score> hasty = narrow.scores.with(within(300));

      CompletionStage<Void> sent = hasty.putAsync(narrow.score(2));
      CompletionStage<Void> queued = hasty.putAsync(narrow.score(3));

      assertThat((DeadlineExceededException) failureOf(sent))
          .returns(true, SaltpanException::mayHaveBeenApplied);
      assertThat((DeadlineExceededException) failureOf(queued))
          .returns(false, SaltpanException::mayHaveBeenApplied);
      gate.open();
      assertThat(narrow.top().first(10).items()).containsExactly(narrow.score(2), narrow.score(1));
    }
  }

  @Test
  void aDriverWithNoRoomIsAnOverload() {
    rig.failAll(Errors::throttled);

    assertThatThrownBy(() -> rig.top().first(10))
        .isInstanceOf(OverloadException.class)
        .hasCauseInstanceOf(RequestThrottlingException.class);
  }

  @Test
  void aSkippedNodeIsAnOverloadUnlessItLostItsConnection() {
    rig.failAll(() -> Errors.skippedNode(false));
    assertThatThrownBy(() -> rig.top().first(10)).isInstanceOf(OverloadException.class);

    rig.failAll(() -> Errors.skippedNode(true));
    assertThatThrownBy(() -> rig.top().first(10)).isInstanceOf(RequestFailedException.class);
  }

  @Test
  void noMessageHoldsARowsValues() {
    Score row = new Score("secret board", 987_654_321, "secret player", "secret note");
    List<Function<BucketedTable<Score>, CompletionStage<?>>> calls =
        List.of(
            table -> table.putAsync(row),
            table -> table.putAllAsync(List.of(row)),
            table -> table.getAsync(row.board(), row.score(), row.player()),
            table -> table.deleteAsync(row.board(), row.score(), row.player()),
            table -> table.query(row.board()).lt("score", row.score()).firstAsync(1),
            table -> table.query(row.board()).countAsync(),
            table -> table.query(row.board()).deleteAllAsync(),
            table -> rig.pan.batch().put(table, row).runAsync());
    List<Throwable> failures = new ArrayList<>();

    rig.failAll(() -> Errors.invalid("the server quotes " + row));
    calls.forEach(call -> failures.add(failureOf(call.apply(rig.scores))));
    rig.holdAll();
    calls.forEach(call -> failures.add(failureOf(call.apply(rig.scores.with(within(20))))));

    assertThat(failures)
        .allSatisfy(
            failure ->
                assertThat(failure)
                    .isInstanceOf(SaltpanException.class)
                    .hasMessageContaining(SCORES)
                    .hasMessageNotContainingAny("secret", "987654321", "987,654,321"));
  }

  @Test
  void aMappersCheckedExceptionFailsTheCall() {
    rig.fill(1);
    IOException checked = new IOException("as Kotlin may throw");
    BucketedTable<String> table =
        rig.pan
            .<String>table(SCORES, row -> sneak(checked), (text, bound) -> sneak(checked))
            .buckets("bucket", BUCKETS)
            .open();

    assertThat(failureOf(table.query(rig.board).firstAsync(1))).isSameAs(checked);
    assertThat(failureOf(table.putAsync("row"))).isSameAs(checked);
    assertThatThrownBy(() -> table.query(rig.board).first(1)).hasCause(checked);
  }

  @SuppressWarnings("unchecked") // The cast hides the exception from the compiler.
  private static <E extends Exception> String sneak(Exception checked) throws E {
    throw (E) checked;
  }
}
