package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.Statement;
import com.datastax.oss.driver.api.core.cql.StatementBuilder;
import com.datastax.oss.driver.api.core.metadata.Node;
import io.github.resilience4j.retry.Retry;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.LearnedLimits.ReadSizing;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Sends one request, and retries it until it succeeds or may not be tried again. The {@link
 * RequestLimiter} runs it once per attempt, with a permit that it returns when the attempt ends.
 *
 * <p>A driver thread only stores an answer and frees its permit. Errors are judged on a worker,
 * since the retry's predicates and listeners may be the user's code.
 */
final class RetryingRequest implements Runnable {

  /** A request that is unanswered for less than this shows a short deadline, not a slow cluster. */
  private static final long SUSPICIOUS_SILENCE_NANOS = Duration.ofSeconds(1).toNanos();

  private final RequestEngine engine;
  final Call call;
  private final RoundTrip roundTrip;
  final Request request;

  /** Null for a write. */
  private final @Nullable ReadSizing sizing;

  private volatile @Nullable AsyncResultSet answer;
  private volatile @Nullable Throwable error;

  // Guarded by this.
  private @Nullable CompletableFuture<?> inFlight;
  private long sentAt;
  private boolean stopped;

  // Only the current attempt touches these.
  private Retry.@Nullable AsyncContext<Object> retry;
  private List<PreparedStatement> prepared = List.of();
  private int attempts;
  private int sent;
  private boolean mayBeApplied;

  RetryingRequest(Call call, RoundTrip roundTrip, Request request) {
    this.engine = call.engine;
    this.call = call;
    this.roundTrip = roundTrip;
    this.request = request;
    this.sizing =
        request instanceof Request.Select select ? call.limits().new ReadSizing(select) : null;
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
      prepared = new ArrayList<>(request.statements().size());
      for (LazyStatement.WithValues statement : request.statements()) {
        CompletableFuture<PreparedStatement> preparing =
            statement.statement().prepare(engine.session());
        if (!preparing.isDone() || preparing.isCompletedExceptionally()) {
          attemptAfter(preparing.copy());
          return;
        }
        prepared.add(preparing.join());
      }
      Request.Combinable combinable = request.combinable();
      if (combinable != null && attempts == 1) {
        engine.combiner.send(this, combinable);
      } else {
        var unused = sendAlone();
      }
    } catch (RuntimeException | Error e) {
      failed(e);
    }
  }

  private void attemptAfter(CompletableFuture<PreparedStatement> preparing) {
    watch(preparing);
    Futures.onEnd(
        preparing,
        (statement, failure) -> {
          if (failure == null) {
            attempt();
          } else {
            failed(failure);
          }
        });
  }

  /** Sends the current attempt as a request of its own, and gives the end of that request. */
  CompletableFuture<?> sendAlone() {
    StatementBuilder<?, ?> statement;
    try {
      statement = request.attempt(prepared, sent++);
      call.applyOptions(statement);
      if (sizing != null) {
        statement.setPageSize(sizing.nextPageSize());
      }
    } catch (RuntimeException | Error e) {
      failed(e);
      return CompletableFuture.failedFuture(e);
    }
    if (!beginOrRelease()) {
      return CompletableFuture.failedFuture(new CancellationException());
    }
    CompletableFuture<AsyncResultSet> reply = Futures.start(() -> execute(statement.build()));
    watch(reply);
    Futures.onEnd(reply, this::ended);
    return reply;
  }

  /** Counts the attempt as sent or, if it may not start any more, frees its permit. */
  boolean beginOrRelease() {
    boolean begun = begin();
    if (!begun) {
      engine.limiter.release();
    }
    return begun;
  }

  private CompletableFuture<AsyncResultSet> execute(Statement<?> statement) {
    if (request instanceof Request.Select select) {
      // The node that a read was planned for may be why its first attempt failed.
      Node planned = select.route() == null || sent > 1 ? null : select.route().node();
      return engine.hedger.send(statement, planned, call, this::begin);
    }
    return engine.execute(statement);
  }

  private synchronized boolean begin() {
    if (!stopped) {
      call.sent(request);
    }
    return !stopped;
  }

  synchronized void watch(CompletableFuture<?> future) {
    inFlight = future;
    sentAt = System.nanoTime();
    if (stopped) {
      engine.abandon(future);
    }
  }

  /** Lets no further attempt start. */
  synchronized void stop() {
    if (!stopped && inFlight != null) {
      engine.abandon(inFlight);
    }
    stopped = true;
  }

  void ended(AsyncResultSet result, @Nullable Throwable driverError) {
    Throwable failure = driverError != null ? driverError : consistencyError(result);
    if (failure == null) {
      answered(result);
      return;
    }
    noteEffectOf(failure);
    failed(failure);
  }

  /** Records whether a request that failed may have been applied. */
  void noteEffectOf(Throwable failure) {
    if (request.changedNothing(failure)) {
      call.refused(request);
    } else {
      mayBeApplied = true;
    }
  }

  /** Why an answer that the driver reports as a success does not count, if it does not. */
  private @Nullable Throwable consistencyError(AsyncResultSet result) {
    try {
      if (call.needsFullConsistency()) {
        FullConsistency.require(
            call.options().consistency().orElseThrow(), result.getExecutionInfo());
      } else if (request instanceof Request.Conditional) {
        ConditionOutcome.requireKnown(result);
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
    engine.limiter.release();
    if (retry != null && !roundTrip.answers.isDone()) {
      engine.threads().work(retry::onComplete);
    }
    roundTrip.answered();
  }

  void failed(Throwable failure) {
    error = failure;
    engine.limiter.release();
    if (!roundTrip.answers.isDone()) {
      engine.threads().work(() -> recover(failure));
    }
  }

  private void recover(Throwable failure) {
    String guardrail = Guardrail.violatedBy(failure).orElse("");
    if (sizing != null && sizing.shortenPage(guardrail)) {
      sendShorterPage();
    } else if (sizing != null && sizing.shortenList(guardrail)) {
      roundTrip.abandon(new ListTooLongException(call.table(), failure));
    } else {
      retryOrFail(failure);
    }
  }

  /** The cluster is healthy, so a guardrail's refusal counts as neither error nor attempt. */
  private void sendShorterPage() {
    error = null;
    attempts--;
    if (!roundTrip.answers.isDone()) {
      engine.limiter.requeue(call.queue, this);
    }
  }

  private void retryOrFail(Throwable failure) {
    ErrorKind kind = ErrorKind.of(failure);
    long delay = -1;
    try {
      if (kind != ErrorKind.PERMANENT && (!mayBeApplied || request.mayRepeat(sent))) {
        retry = retry == null ? engine.retry.asyncContext() : retry;
        delay = retry.onError(failure);
      }
    } finally {
      if (delay < 0) {
        roundTrip.fail(failure, kind, attempts);
      } else {
        engine.threads().after(Duration.ofMillis(delay), this::resend);
      }
    }
  }

  private void resend() {
    if (!roundTrip.answers.isDone()) {
      call.retried();
      engine.limiter.requeue(call.queue, this);
    }
  }

  /** Whether the cluster, and not a full queue or a short deadline, is why there is no answer. */
  synchronized boolean isClusterAtFault() {
    Throwable last = error;
    return (last != null && ErrorKind.of(last) == ErrorKind.TRANSIENT)
        || (inFlight != null
            && !inFlight.isDone()
            && System.nanoTime() - sentAt > SUSPICIOUS_SILENCE_NANOS);
  }
}
