package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.CallOptions;
import io.saltpan.DeadlineExceededException;
import io.saltpan.OverloadException;
import io.saltpan.Page;
import io.saltpan.SaltpanException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One piece of work on its way through the door, with its options, deadline, cancellation and cost.
 *
 * <p>Whatever a call waits for goes through {@link #send} or {@link #await}. Their futures fail at
 * the deadline or on {@link #abort}, and always complete on the call's executor, so code chained to
 * them never runs on a driver thread.
 */
public final class Call {
  private static final Duration DEFAULT_DEADLINE = Duration.ofSeconds(10);

  /** Something awaited: a wave of the call's own, or else other work. */
  private record Wait(
      CompletableFuture<?> source,
      long deadline,
      Supplier<? extends RuntimeException> late,
      @Nullable Wave wave) {}

  private final Door door;
  private final Route route;
  private final Operation operation;
  private final CallOptions options;
  private final Executor executor;
  private final Admission admission;
  private final Budget.Line line = new Budget.Line();
  private final List<Wait> waits = new ArrayList<>(2);

  private volatile long deadline;
  private volatile boolean underWay;
  private volatile boolean hasAnswers;
  private volatile boolean clusterFailed;
  private volatile @Nullable Supplier<? extends RuntimeException> aborted;
  private int requests;
  private int roundTrips;
  private int retries;
  private int possibleWrites;
  private long rowsFetched;

  Call(Door door, Route route, Operation operation, CallOptions options, Executor executor) {
    this.door = door;
    this.route = route;
    this.operation = operation;
    this.options = options;
    this.executor = executor;
    this.admission = new Admission(route.table(), door.bulkhead(), route.breaker(operation));
    this.deadline = System.nanoTime() + timeout().toNanos();
  }

  public String table() {
    return route.table();
  }

  public CallOptions options() {
    return options;
  }

  public Executor executor() {
    return executor;
  }

  public Meters.Table meters() {
    return route.meters();
  }

  Duration timeout() {
    return options.deadline().orElse(DEFAULT_DEADLINE);
  }

  /** A call like this one that runs on the workers, and so can outlive this one's caller. */
  public Call detached() {
    return new Call(door, route, operation, options, door.threads().workers());
  }

  /** Does the call's work, and frees all that it holds before the result is seen. */
  public <T> CompletableFuture<T> run(Function<Call, CompletableFuture<T>> work) {
    CompletableFuture<T> result = new CompletableFuture<>();
    door.register(this);
    Futures.onEnd(
        Futures.start(() -> work.apply(this)),
        (value, error) -> {
          try {
            finish(error);
          } finally {
            Futures.settle(result, value, error);
          }
        });
    return result;
  }

  private void finish(@Nullable Throwable error) {
    try {
      abort(CancellationException::new);
      if (error == null ? cost().requests() > 0 : clusterFailed) {
        admission.report(error);
      }
      Page.Cost cost = cost();
      if (cost.retries() > 0) {
        meters().count(Meters.Event.RETRY, cost.retries());
      }
      if (!operation.writes() && cost.requests() > 0) {
        meters().read(cost);
      }
    } finally {
      door.unregister(this);
      admission.release();
    }
  }

  /** Takes the call's permits now, so that a refusal comes before the work of planning. */
  public void admit(int requests) {
    if (!door.budget().hasRoom(requests, underWay)) {
      throw queueIsFull();
    }
    admission.acquire();
  }

  /** Marks this call as a later part of work that was admitted, which the bulkhead lets through. */
  public void continuing() {
    underWay = true;
    admission.exempt();
  }

  /** Gives this call's place in the bulkhead to one that starts as it ends. */
  public void handOver(Call next) {
    admission.handOver(next.admission);
    next.underWay = true;
  }

  /** Starts the deadline anew, for the next page or batch of long work. */
  public void restartDeadline() {
    deadline = System.nanoTime() + timeout().toNanos();
    // Long work must not sit on one of a half-open breaker's few trial permits.
    if (hasAnswers) {
      admission.report(null);
    }
  }

  /** Sends requests together, and gives their answers in the same order. */
  public CompletableFuture<List<AsyncResultSet>> send(List<? extends Request> batch) {
    if (batch.isEmpty()) {
      return CompletableFuture.completedFuture(List.of());
    }
    admission.acquire();
    Wave wave = new Wave(door, this, batch);
    CompletableFuture<List<AsyncResultSet>> answers =
        await(wave.answers, new Wait(wave.answers, deadline, wave::late, wave));
    if (!wave.answers.isDone() && !door.budget().offer(line, wave.sendings, underWay)) {
      wave.answers.completeExceptionally(queueIsFull());
      return wave.answers;
    }
    underWay = true;
    return answers;
  }

  /**
   * Waits for work that is not this call's own. {@code source} is failed if the wait is cut short,
   * so it must not be shared.
   *
   * @param late makes the error for a missed deadline
   */
  public <T> CompletableFuture<T> await(
      CompletableFuture<T> source, Supplier<? extends RuntimeException> late) {
    return await(source, new Wait(source, deadline, late, null));
  }

  private <T> CompletableFuture<T> await(CompletableFuture<T> source, Wait wait) {
    Supplier<? extends RuntimeException> reason;
    synchronized (this) {
      reason = aborted;
      waits.add(wait);
    }
    if (reason != null) {
      source.completeExceptionally(reason.get());
    } else if (System.nanoTime() - wait.deadline() >= 0) {
      source.completeExceptionally(wait.late().get());
    }
    CompletableFuture<T> result = new CompletableFuture<>();
    Futures.onEnd(
        source,
        (value, error) ->
            executor.execute(
                () -> {
                  try {
                    ended(wait, error == null);
                  } finally {
                    Futures.settle(result, value, error);
                  }
                }));
    return result;
  }

  private void ended(Wait wait, boolean answered) {
    Wave wave = wait.wave();
    synchronized (this) {
      waits.removeIf(other -> other.source() == wait.source());
      roundTrips += wave == null ? 0 : 1;
    }
    if (wave != null && answered) {
      hasAnswers = true;
      wave.reportRetries();
    }
  }

  /** Stops the call's requests, and fails its present and future waits. */
  public void abort(Supplier<? extends RuntimeException> reason) {
    List<Wait> open;
    synchronized (this) {
      aborted = aborted == null ? reason : aborted;
      open = List.copyOf(waits);
    }
    door.budget().drop(line);
    open.forEach(Call::stop);
    for (Wait wait : open) {
      if (!wait.source().isDone()) {
        wait.source().completeExceptionally(reason.get());
      }
    }
  }

  /** Throws the reason for an abort, for work that goes on for long between waits. */
  public void checkNotAborted() {
    Supplier<? extends RuntimeException> reason = aborted;
    if (reason != null) {
      throw reason.get();
    }
  }

  /** Aborts with an error that says whether a write may have been applied. */
  void abort(String why, @Nullable Throwable cause) {
    abort(() -> new SaltpanException(table() + ": " + why, cause, mayHaveWritten()));
  }

  /** Fails the waits whose deadline has passed. */
  void expire(long now) {
    for (Wait wait : openWaits(now)) {
      stop(wait);
      wait.source().completeExceptionally(wait.late().get());
    }
  }

  /** The error for another caller whose deadline passes while it waits for this call. */
  public DeadlineExceededException lateness() {
    for (Wait wait : openWaits(deadline)) {
      if (wait.wave() != null) {
        return wait.wave().late();
      }
    }
    return late("the read");
  }

  /** The error for a deadline that passes while no request of this call's is out. */
  public DeadlineExceededException late(String awaited) {
    return new DeadlineExceededException(
        "%s: %s did not come within the deadline of %d ms."
            .formatted(table(), awaited, timeout().toMillis()),
        null,
        mayHaveWritten(),
        table(),
        List.of());
  }

  private synchronized List<Wait> openWaits(long dueBy) {
    List<Wait> due = new ArrayList<>();
    for (Wait wait : waits) {
      if (dueBy - wait.deadline() >= 0 && !wait.source().isDone()) {
        due.add(wait);
      }
    }
    return due;
  }

  private static void stop(Wait wait) {
    if (wait.wave() != null && !wait.source().isDone()) {
      wait.wave().stop();
    }
  }

  private OverloadException queueIsFull() {
    return new OverloadException(
        table() + ": the queue of requests is full. Send less, or add nodes.",
        null,
        mayHaveWritten());
  }

  void resend(Runnable task) {
    synchronized (this) {
      retries++;
    }
    door.budget().requeue(line, task);
  }

  synchronized void sending(Request request) {
    requests++;
    possibleWrites += request instanceof Request.Write ? 1 : 0;
  }

  /** Notes that an attempt certainly changed nothing. */
  synchronized void refused(Request request) {
    possibleWrites -= request instanceof Request.Write ? 1 : 0;
  }

  void blameCluster() {
    clusterFailed = true;
  }

  public synchronized boolean mayHaveWritten() {
    return possibleWrites > 0;
  }

  public synchronized void fetched(int rows) {
    rowsFetched += rows;
  }

  public synchronized Page.Cost cost() {
    return new Page.Cost(requests, roundTrips, rowsFetched, retries);
  }
}
