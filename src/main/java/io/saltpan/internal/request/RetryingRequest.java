package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.StatementBuilder;
import io.github.resilience4j.retry.Retry;
import io.saltpan.internal.concurrent.Futures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One request through all of its attempts. The budget runs it once for each, with a permit that it
 * returns when the attempt ends.
 *
 * <p>A driver thread only files an answer and frees its permit. Errors are judged on a worker,
 * since the retry's predicates and listeners may be the user's code.
 */
final class RetryingRequest implements Runnable {

  /** A shorter silence says more about the caller's patience than about the cluster. */
  private static final long TELLING_SILENCE_NANOS = Duration.ofSeconds(1).toNanos();

  private final RequestEngine engine;
  private final Call call;
  private final RoundTrip roundTrip;
  private final Request request;

  /** Null for a write. */
  private final @Nullable ReadSizing sizing;

  private volatile @Nullable AsyncResultSet answer;
  private volatile @Nullable Throwable error;

  // Guarded by this.
  private @Nullable CompletableFuture<?> out;
  private long outSince;
  private boolean stopped;

  // Only the current attempt touches these.
  private Retry.@Nullable AsyncContext<Object> retry;
  private int attempts;
  private boolean mayHaveLanded;

  RetryingRequest(Call call, RoundTrip roundTrip, Request request) {
    this.engine = call.engine;
    this.call = call;
    this.roundTrip = roundTrip;
    this.request = request;
    this.sizing =
        request instanceof Request.Select select ? new ReadSizing(select, call.limits()) : null;
  }

  Request request() {
    return request;
  }

  @Nullable AsyncResultSet answer() {
    return answer;
  }

  /** Why the latest failed attempt failed. */
  @Nullable Throwable error() {
    return error;
  }

  @Override
  public void run() {
    attempts++;
    attempt();
  }

  private void attempt() {
    try {
      List<PreparedStatement> prepared = new ArrayList<>(request.statements().size());
      for (LazyStatement.WithValues statement : request.statements()) {
        CompletableFuture<PreparedStatement> preparing =
            statement.template().prepare(engine.session());
        if (!preparing.isDone() || preparing.isCompletedExceptionally()) {
          attemptAfter(preparing.copy());
          return;
        }
        prepared.add(preparing.join());
      }
      send(request.attempt(prepared));
    } catch (RuntimeException | Error e) {
      failed(e);
    }
  }

  private void attemptAfter(CompletableFuture<PreparedStatement> preparing) {
    watch(preparing);
    Futures.onEnd(
        preparing,
        (prepared, failure) -> {
          if (failure == null) {
            attempt();
          } else {
            failed(failure);
          }
        });
  }

  private void send(StatementBuilder<?, ?> statement) {
    call.options().consistency().ifPresent(statement::setConsistencyLevel);
    call.options().executionProfile().ifPresent(statement::setExecutionProfileName);
    if (sizing != null) {
      statement.setPageSize(sizing.nextPageSize());
    }
    if (!begin()) {
      engine.budget().release();
      return;
    }
    CompletableFuture<AsyncResultSet> reply =
        Futures.start(() -> engine.session().executeAsync(statement.build()).toCompletableFuture());
    watch(reply);
    Futures.onEnd(reply, this::ended);
  }

  private synchronized boolean begin() {
    if (!stopped) {
      call.sent(request);
    }
    return !stopped;
  }

  private synchronized void watch(CompletableFuture<?> future) {
    out = future;
    outSince = System.nanoTime();
    if (stopped) {
      engine.orphans().add(future);
    }
  }

  /** Lets no further attempt start. */
  synchronized void stop() {
    if (!stopped && out != null) {
      engine.orphans().add(out);
    }
    stopped = true;
  }

  private void ended(AsyncResultSet result, @Nullable Throwable driverError) {
    Throwable failure = driverError != null ? driverError : objectionTo(result);
    if (failure == null) {
      answered(result);
      return;
    }
    if (ErrorKind.changedNothing(failure)) {
      call.refused(request);
    } else {
      mayHaveLanded = true;
    }
    failed(failure);
  }

  /** Why an answer that the driver reports as a success does not count, if it does not. */
  private @Nullable Throwable objectionTo(AsyncResultSet result) {
    try {
      if (call.needsFullConsistency()) {
        FullConsistency.require(ConsistencyLevel.ALL, result.getExecutionInfo());
      } else if (request instanceof Request.Select) {
        // A read whose error was ignored would pass for an empty bucket.
        FullConsistency.requireReply(result.getExecutionInfo());
      }
      return null;
    } catch (RuntimeException e) {
      return e;
    }
  }

  private void answered(AsyncResultSet result) {
    if (sizing != null) {
      sizing.answered(result);
    }
    answer = result;
    engine.budget().release();
    if (retry != null && !roundTrip.answers.isDone()) {
      engine.threads().work(retry::onComplete);
    }
    roundTrip.answered();
  }

  private void failed(Throwable failure) {
    error = failure;
    engine.budget().release();
    if (!roundTrip.answers.isDone()) {
      engine.threads().work(() -> recover(failure));
    }
  }

  private void recover(Throwable failure) {
    ReadSizing.Remedy remedy =
        sizing == null
            ? ReadSizing.Remedy.NONE
            : Guardrail.violatedBy(failure).map(sizing::refusedBy).orElse(ReadSizing.Remedy.NONE);
    switch (remedy) {
      case SHORTER_PAGE -> sendShorterPage();
      case SHORTER_LIST -> roundTrip.abandon(new ListTooLongException(call.table(), failure));
      case NONE -> retryOrFail(failure);
    }
  }

  /** The cluster is well, so the refusal counts as neither an error nor an attempt. */
  private void sendShorterPage() {
    error = null;
    attempts--;
    if (!roundTrip.answers.isDone()) {
      engine.budget().requeue(call.line, this);
    }
  }

  private void retryOrFail(Throwable failure) {
    ErrorKind fault = ErrorKind.of(failure);
    long delay = -1;
    try {
      if (fault != ErrorKind.PERMANENT && (!mayHaveLanded || request.mayRepeat())) {
        retry = retry == null ? engine.retry().asyncContext() : retry;
        delay = retry.onError(failure);
      }
    } finally {
      if (delay < 0) {
        roundTrip.fail(failure, fault, attempts);
      } else {
        engine.threads().after(Duration.ofMillis(delay), this::again);
      }
    }
  }

  private void again() {
    if (!roundTrip.answers.isDone()) {
      call.retried();
      engine.budget().requeue(call.line, this);
    }
  }

  /** Whether the cluster, and not a full queue or a hasty caller, is why there is no answer. */
  synchronized boolean isAiling() {
    Throwable last = error;
    return (last != null && ErrorKind.of(last) == ErrorKind.TRANSIENT)
        || (out != null && !out.isDone() && System.nanoTime() - outSince > TELLING_SILENCE_NANOS);
  }
}
