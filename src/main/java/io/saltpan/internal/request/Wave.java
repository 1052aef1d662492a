package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.StatementBuilder;
import io.github.resilience4j.retry.Retry;
import io.saltpan.DeadlineExceededException;
import io.saltpan.OverloadException;
import io.saltpan.RequestFailedException;
import io.saltpan.SaltpanException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Requests that are sent together and awaited together: one round trip. It fails as soon as one of
 * them has no attempts left.
 *
 * <p>A driver thread only files an answer and frees its permit. Errors are judged on a worker,
 * since the retry's predicates and listeners may be the user's code.
 */
final class Wave {

  /**
   * How long requests keep their permits after their call has ended. They are not cancelled at
   * once, because the server would go on working, and the driver closes a connection that has too
   * many cancelled requests.
   */
  private static final Duration ORPHAN_GRACE = Duration.ofSeconds(5);

  /** A shorter silence says more about the caller's patience than about the cluster. */
  private static final long TELLING_SILENCE_NANOS = Duration.ofSeconds(1).toNanos();

  final CompletableFuture<List<AsyncResultSet>> answers = new CompletableFuture<>();
  final List<Sending> sendings;

  private final Door door;
  private final Call call;
  private final AtomicInteger unanswered;
  private boolean stopped;

  Wave(Door door, Call call, List<? extends Request> requests) {
    this.door = door;
    this.call = call;
    this.unanswered = new AtomicInteger(requests.size());
    this.sendings = new ArrayList<>(requests.size());
    for (Request request : requests) {
      sendings.add(new Sending(request));
    }
  }

  /** Lets no further attempt start, so that what may have been applied is known. */
  synchronized void stop() {
    if (!stopped) {
      stopped = true;
      sendings.forEach(sending -> abandon(sending.attempt));
    }
  }

  private void abandon(@Nullable CompletableFuture<?> attempt) {
    if (attempt != null && !attempt.isDone()) {
      // Cleared by the answer, so that the timer does not keep its rows.
      AtomicReference<@Nullable CompletableFuture<?>> orphan = new AtomicReference<>(attempt);
      Futures.onEnd(attempt, (value, error) -> orphan.set(null));
      door.threads()
          .after(ORPHAN_GRACE, () -> Optional.ofNullable(orphan.get()).ifPresent(Wave::cancel));
    }
  }

  private static void cancel(CompletableFuture<?> attempt) {
    attempt.cancel(false);
  }

  /** The error for a deadline that passes while this wave is out. */
  DeadlineExceededException late() {
    List<Sending> waiting = sendings.stream().filter(sending -> sending.answer == null).toList();
    if (waiting.stream().anyMatch(Sending::isAiling)) {
      call.blameCluster();
    }
    List<Throwable> errors = errorsOf(waiting);
    List<Integer> buckets = bucketsOf(waiting);
    DeadlineExceededException late =
        new DeadlineExceededException(
            "%s: no answer for %s within the deadline of %d ms."
                .formatted(call.table(), describe(buckets), call.timeout().toMillis()),
            errors.isEmpty() ? null : errors.get(0),
            call.mayHaveWritten(),
            call.table(),
            buckets);
    errors.stream().skip(1).forEach(late::addSuppressed);
    return late;
  }

  private void fail(Sending culprit, Throwable error, Fault fault) {
    stop();
    List<Sending> failing =
        sendings.stream().filter(other -> other.answer == null && other.error != null).toList();
    // The driver's message is left to the cause, since the server may quote values in it.
    String message =
        "%s: %s failed with %s after %d attempt(s)."
            .formatted(
                call.table(),
                describe(bucketsOf(failing)),
                error.getClass().getSimpleName(),
                culprit.attempts);
    SaltpanException failure =
        fault == Fault.BUSY
            ? new OverloadException(message, error, call.mayHaveWritten())
            : new RequestFailedException(
                message, error, call.mayHaveWritten(), call.table(), bucketsOf(failing));
    errorsOf(failing).stream()
        .filter(other -> !other.equals(error))
        .forEach(failure::addSuppressed);
    if (fault == Fault.TRANSIENT) {
      call.blameCluster();
    }
    answers.completeExceptionally(failure);
  }

  private static List<Throwable> errorsOf(List<Sending> some) {
    return some.stream().map(s -> s.error).filter(Objects::nonNull).distinct().limit(16).toList();
  }

  private static List<Integer> bucketsOf(List<Sending> some) {
    return some.stream().flatMap(s -> s.request.buckets().stream()).distinct().sorted().toList();
  }

  private static String describe(List<Integer> buckets) {
    if (buckets.size() == 1) {
      return "bucket " + buckets.get(0);
    }
    return buckets.size() <= 16 ? "buckets " + buckets : buckets.size() + " buckets";
  }

  /** One request through all of its attempts. */
  final class Sending implements Runnable {
    private final Request request;
    private volatile @Nullable CompletableFuture<?> attempt;
    private volatile @Nullable AsyncResultSet answer;
    private volatile @Nullable Throwable error;
    private volatile long sentAt;
    private Retry.@Nullable AsyncContext<Object> retry;
    private int attempts;
    private boolean mayHaveLanded;

    private Sending(Request request) {
      this.request = request;
    }

    @Override
    public void run() {
      attempts++;
      try {
        prepareAndSend();
      } catch (RuntimeException | Error e) {
        failed(e, true);
      }
    }

    private void prepareAndSend() {
      List<PreparedStatement> prepared = new ArrayList<>(request.statements().size());
      for (Template.Bound statement : request.statements()) {
        CompletableFuture<PreparedStatement> preparing =
            statement.template().prepare(door.session());
        if (!preparing.isDone() || preparing.isCompletedExceptionally()) {
          awaitPreparation(preparing.copy());
          return;
        }
        prepared.add(preparing.join());
      }
      StatementBuilder<?, ?> statement = request.attempt(prepared);
      call.options().consistency().ifPresent(statement::setConsistencyLevel);
      call.options().executionProfile().ifPresent(statement::setExecutionProfileName);
      if (!begin()) {
        door.budget().release();
        return;
      }
      CompletableFuture<AsyncResultSet> reply =
          Futures.start(() -> door.session().executeAsync(statement.build()).toCompletableFuture());
      watch(reply);
      Futures.onEnd(reply, this::ended);
    }

    private void awaitPreparation(CompletableFuture<PreparedStatement> preparing) {
      watch(preparing);
      Futures.onEnd(
          preparing,
          (prepared, failure) -> {
            if (failure != null) {
              failed(failure, true);
            } else {
              attempts--;
              run();
            }
          });
    }

    private boolean begin() {
      synchronized (Wave.this) {
        if (!stopped) {
          call.sending(request);
        }
        return !stopped;
      }
    }

    private void watch(CompletableFuture<?> future) {
      sentAt = System.nanoTime();
      synchronized (Wave.this) {
        attempt = future;
        if (stopped) {
          abandon(future);
        }
      }
    }

    private void ended(AsyncResultSet result, @Nullable Throwable failure) {
      if (failure != null) {
        boolean harmless = Fault.changedNothing(failure);
        if (harmless) {
          call.refused(request);
        }
        failed(failure, harmless);
        return;
      }
      answer = result;
      door.budget().release();
      if (unanswered.decrementAndGet() == 0) {
        List<AsyncResultSet> all = new ArrayList<>(sendings.size());
        sendings.forEach(sending -> all.add(Objects.requireNonNull(sending.answer)));
        answers.complete(all);
      }
    }

    private void failed(Throwable failure, boolean harmless) {
      error = failure;
      mayHaveLanded |= !harmless;
      door.budget().release();
      if (!answers.isDone()) {
        door.threads().workers().execute(() -> retryOrFail(failure));
      }
    }

    private void retryOrFail(Throwable failure) {
      Fault fault = Fault.of(failure);
      long delay = -1;
      try {
        if (fault != Fault.PERMANENT && (!mayHaveLanded || request.mayRepeat())) {
          retry = retry == null ? door.retry().asyncContext() : retry;
          delay = retry.onError(failure);
        }
      } finally {
        if (delay < 0) {
          fail(this, failure, fault);
        }
      }
      if (delay >= 0) {
        door.threads().after(Duration.ofMillis(delay), this::again);
      }
    }

    private void again() {
      if (!answers.isDone()) {
        call.resend(this);
      }
    }

    /** Whether the cluster, and not a full queue or a hasty caller, is why there is no answer. */
    private boolean isAiling() {
      Throwable last = error;
      CompletableFuture<?> out = attempt;
      return (last != null && Fault.of(last) == Fault.TRANSIENT)
          || (out != null && !out.isDone() && System.nanoTime() - sentAt > TELLING_SILENCE_NANOS);
    }
  }

  /** Tells the retry which requests it saved, for its own metrics and listeners. */
  void reportRetries() {
    for (Sending sending : sendings) {
      if (sending.retry != null) {
        sending.retry.onComplete();
      }
    }
  }
}
