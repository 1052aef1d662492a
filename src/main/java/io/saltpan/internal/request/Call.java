package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.config.DriverExecutionProfile;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.StatementBuilder;
import io.saltpan.CallOptions;
import io.saltpan.CircuitOpenException;
import io.saltpan.DeadlineExceededException;
import io.saltpan.OverloadException;
import io.saltpan.Page;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.metrics.Operation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One method call by a user, such as a put or a page, with its options, deadline, cancellation and
 * cost.
 *
 * <p>Whatever a call waits for goes through {@link #send} or {@link #await}. Their futures fail at
 * the deadline or on {@link #abort}, and always complete on the call's executor, so code chained to
 * them never runs on a driver thread.
 */
public final class Call {
  public static final Duration DEFAULT_DEADLINE = Duration.ofSeconds(10);

  final RequestEngine engine;
  final CallPermits permits;
  final RequestLimiter.CallQueue queue;

  final CallWaits waits = new CallWaits();
  private final ReadMemory.Reservation memory = new ReadMemory.Reservation();

  private final TablePolicies policies;
  private final Operation operation;

  private final Executor executor;
  private final long startedAt = System.nanoTime();
  private volatile CallOptions options;
  private volatile long deadline;
  private volatile boolean needsFullConsistency;

  // Guarded by this.
  private int requests;
  private int roundTrips;
  private int retries;
  private int possibleWrites;
  private long rowsFetched;

  Call(
      RequestEngine engine,
      TablePolicies policies,
      Operation operation,
      CallOptions options,
      Executor executor) {
    this.engine = engine;
    this.policies = policies;
    this.operation = operation;
    this.options = options;
    this.executor = executor;
    this.permits = new CallPermits(policies.table(), engine.bulkhead, policies.breakers(operation));
    this.queue = new RequestLimiter.CallQueue(timeout());
    this.deadline = startedAt + timeout().toNanos();
  }

  public String table() {
    return policies.table();
  }

  Operation operation() {
    return operation;
  }

  public CallOptions options() {
    return options;
  }

  public CqlSession session() {
    return engine.session();
  }

  /** How many buckets one request may read. See {@link ListTooLongException}. */
  public int bucketsPerRequest() {
    // The server refuses a serial read of several partitions.
    return isSerial() ? 1 : Math.min(engine.bucketsPerRequest, limits().bucketsPerList.get());
  }

  /** How many clustering values or periods an {@code IN} may list, as far as is known. */
  public int valuesPerList() {
    return limits().valuesPerList.get();
  }

  private boolean isSerial() {
    return level().endsWith("SERIAL");
  }

  /** Whether one replica's answer is enough. */
  public boolean needsOneReplica() {
    return level().endsWith("ONE");
  }

  /** Whether a read could do without a slow replica, and a second one would not contend with it. */
  boolean sparesAReplica() {
    return !isSerial() && !level().equals("ALL");
  }

  /** The name of the call's consistency level. */
  public String level() {
    return level(options, session());
  }

  /** The name of the consistency level that a session's requests get under some options. */
  public static String level(CallOptions options, CqlSession session) {
    if (options.consistency().isPresent()) {
      return options.consistency().get().name();
    }
    String profile = options.executionProfile().orElse(DriverExecutionProfile.DEFAULT_NAME);
    return session
        .getContext()
        .getConfig()
        .getProfile(profile)
        .getString(DefaultDriverOption.REQUEST_CONSISTENCY);
  }

  public ReplicaChooser replicas() {
    return engine.replicas;
  }

  HedgeDelay hedgeDelay() {
    return policies.hedgeDelay();
  }

  LearnedLimits limits() {
    return policies.limits();
  }

  /**
   * Makes an answer that {@link FullConsistency} rejects a transient error of its request. The
   * call's options must name a level.
   */
  public Call requiringFullConsistency() {
    needsFullConsistency = true;
    return this;
  }

  /** Makes later requests at LOCAL_QUORUM, if the call's level asks for one replica at most. */
  public void raiseToLocalQuorum() {
    if (needsOneReplica() || level().equals("ANY")) {
      options = options.withConsistency(ConsistencyLevel.LOCAL_QUORUM);
    }
  }

  boolean needsFullConsistency() {
    return needsFullConsistency;
  }

  public Executor executor() {
    return executor;
  }

  public Meters.OfTable meters() {
    return policies.meters();
  }

  Duration timeout() {
    return options.deadline().orElse(DEFAULT_DEADLINE);
  }

  boolean isBlocking() {
    return executor instanceof CallerThread;
  }

  long nanosLeft() {
    return deadline - System.nanoTime();
  }

  /** Sets the consistency level and the profile, if the caller chose them. */
  void applyOptions(StatementBuilder<?, ?> statement) {
    options.consistency().ifPresent(statement::setConsistencyLevel);
    options.serialConsistency().ifPresent(statement::setSerialConsistencyLevel);
    options.executionProfile().ifPresent(statement::setExecutionProfileName);
  }

  /** A copy of this call that can go on if this caller gives up. */
  public Call detached() {
    Executor workers = engine.threads().workers();
    Call detached =
        new Call(
            engine,
            policies,
            operation,
            options,
            executor instanceof CallerThread caller ? caller.whileWaiting(workers) : workers);
    detached.needsFullConsistency = needsFullConsistency;
    return detached;
  }

  /** As {@link #atHigherLevel}, with consistency level ALL. */
  public <T> CompletableFuture<T> onAllReplicas(Function<Call, CompletableFuture<T>> work) {
    return atHigherLevel(ConsistencyLevel.ALL, work);
  }

  /**
   * Does a part of this call's work at another consistency level, under a deadline of its own. That
   * level fails sooner than this call's does, so it has the circuit breakers of jobs.
   */
  public <T> CompletableFuture<T> atHigherLevel(
      ConsistencyLevel level, Function<Call, CompletableFuture<T>> work) {
    Call part =
        new Call(
            engine,
            engine.jobPolicies(table()),
            Operation.JOB,
            options.withConsistency(level),
            engine.threads().workers());
    part.requiringFullConsistency().continuing();
    part.begin();
    return awaitWithoutDeadline(part.endWith(Futures.start(() -> work.apply(part))));
  }

  /** Lets the timer watch a {@linkplain #detached detached} call. Its work starts after this. */
  public void begin() {
    engine.register(this);
  }

  /** The result of the call's work, once all that the call holds has been freed. */
  public <T> CompletableFuture<T> endWith(CompletableFuture<T> work) {
    return Futures.andFinally(work, (value, error) -> finish(error == null));
  }

  private void finish(boolean succeeded) {
    abort(CancellationException::new);
    engine.unregister(this);
    engine.memory.release(memory);
    Page.Cost cost = cost();
    permits.end(succeeded && cost.requests() > 0);
    if (cost.retries() > 0) {
      meters().count(Meters.Event.RETRY, cost.retries());
    }
    if (!operation.writes() && cost.requests() > 0) {
      meters().read(cost);
    }
  }

  /** Takes the call's permits now, so that a refusal comes before the work of planning. */
  public void admit(int requests) {
    if (!engine.limiter.accepts(queue, requests)) {
      throw queueIsFull();
    }
    permits.acquire();
    queue.markUnderWay();
  }

  /** Marks this call as a later part of work that was admitted, which the bulkhead lets through. */
  public void continuing() {
    queue.markUnderWay();
    permits.exempt();
  }

  /** Gives this call's bulkhead permit to a call that starts as this one ends. */
  public void handOver(Call next) {
    permits.handOver(next.permits);
    next.queue.markUnderWay();
  }

  /** Starts the deadline anew, for the next page or batch of long work. */
  public void restartDeadline() {
    deadline = System.nanoTime() + timeout().toNanos();
    engine.memory.release(memory);
    // A half-open breaker has few trial permits, so long work must not keep one.
    if (cost().roundTrips() > 0) {
      permits.reportSuccess();
    }
  }

  /**
   * Does work that the call can do without, under a deadline of a third of the time that is left.
   * If that passes, there is still time to return a result, also to callers who queued for it.
   */
  public <T> CompletableFuture<T> withEarlyDeadline(Supplier<CompletableFuture<T>> work) {
    long whole = deadline;
    deadline = whole - nanosLeft() / 3 * 2;
    return Futures.andFinally(Futures.start(work), (value, error) -> deadline = whole);
  }

  /** Sends requests together, and gives their answers in the same order. */
  public CompletableFuture<List<AsyncResultSet>> send(List<? extends Request> batch) {
    if (batch.isEmpty()) {
      return CompletableFuture.completedFuture(List.of());
    }
    permits.acquire();
    RoundTrip roundTrip = new RoundTrip(this, batch);
    // A breaker's refusal says that nothing was written.
    if (!mayHaveWritten()) {
      permits.acquireFor(() -> roundTrip.scopesOf(roundTrip.requests));
    }
    waits.add(new CallWaits.Wait(roundTrip.answers, deadline, roundTrip::late, roundTrip));
    if (!roundTrip.answers.isDone() && !engine.limiter.offer(queue, roundTrip.requests)) {
      roundTrip.answers.completeExceptionally(queueIsFull());
      return roundTrip.answers;
    }
    return onExecutor(roundTrip.answers);
  }

  /**
   * Waits until the call may hold this many bytes of rows in all: see {@link ReadMemory}. They are
   * the call's until it ends or restarts its deadline.
   */
  public CompletableFuture<Void> reserveMemory(long bytes) {
    CompletableFuture<Void> granted = engine.memory.raise(memory, bytes);
    if (waits.isAborted()) {
      // The call may have ended, and nothing else would free the bytes.
      engine.memory.release(memory);
      checkNotAborted();
    }
    if (granted.isDone()) {
      return granted;
    }
    // Gives up early enough that no time is spent on a read that could not finish.
    return awaitForHalfTheTimeLeft(
        granted,
        "other reads hold all the memory that reads may have. Ask for smaller pages, or fewer at once.");
  }

  /**
   * As {@link #await}, for something that other calls hold. Halfway to the deadline it fails with
   * an {@link OverloadException} that states the problem.
   */
  public CompletableFuture<Void> awaitForHalfTheTimeLeft(
      CompletableFuture<Void> granted, String problem) {
    long halfway = System.nanoTime() + nanosLeft() / 2;
    waits.add(
        new CallWaits.Wait(
            granted,
            halfway,
            () -> new OverloadException(table() + ": " + problem, null, mayHaveWritten()),
            null));
    return onExecutor(granted);
  }

  /**
   * Waits for work that is not this call's own. {@code source} is failed if the wait is cut short,
   * so it must not be shared.
   *
   * @param late makes the error for a missed deadline
   */
  public <T> CompletableFuture<T> await(
      CompletableFuture<T> source, Supplier<? extends RuntimeException> late) {
    waits.add(new CallWaits.Wait(source, deadline, late, null));
    return onExecutor(source);
  }

  /** As {@link #await}, for work that other calls wait for too. {@code what} names it in errors. */
  public <T> CompletableFuture<T> awaitShared(CompletableFuture<T> shared, String what) {
    return shared.isDone() && !shared.isCompletedExceptionally()
        ? shared
        : await(copyOf(shared), () -> late(what));
  }

  /**
   * This call's own copy of a shared future. Failing the copy affects no other call, and its error
   * says whether this call may have written.
   */
  private <T> CompletableFuture<T> copyOf(CompletableFuture<T> shared) {
    CompletableFuture<T> own = new CompletableFuture<>();
    Futures.onEnd(
        shared,
        (value, error) -> Futures.settle(own, value, error == null ? null : ownError(error)));
    return own;
  }

  private Throwable ownError(Throwable error) {
    if (error instanceof SaltpanException) {
      return new SaltpanException(
          String.valueOf(error.getMessage()), error.getCause(), mayHaveWritten());
    }
    return error instanceof IllegalArgumentException
        ? error
        : new SaltpanException(
            "%s: cannot read its schema or layout (%s)."
                .formatted(table(), error.getClass().getSimpleName()),
            error,
            mayHaveWritten());
  }

  /**
   * As {@link #awaitShared}, for work that is known to take longer than a deadline. Only an abort
   * cuts the wait short, and the deadline starts anew when it ends.
   */
  public <T> CompletableFuture<T> awaitWithoutDeadline(CompletableFuture<T> shared) {
    return awaitUnlessAborted(copyOf(shared));
  }

  /**
   * As {@link #awaitWithoutDeadline}, but an abort fails {@code source}, so it must not be shared.
   */
  public <T> CompletableFuture<T> awaitUnlessAborted(CompletableFuture<T> source) {
    long never = System.nanoTime() + Long.MAX_VALUE / 2;
    waits.add(new CallWaits.Wait(source, never, () -> late("the awaited work"), null));
    return Futures.andFinally(onExecutor(source), (value, error) -> restartDeadline());
  }

  private <T> CompletableFuture<T> onExecutor(CompletableFuture<T> source) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Futures.onEnd(
        source, (value, error) -> executor.execute(() -> Futures.settle(result, value, error)));
    return result;
  }

  /** Stops the call's requests, and fails its present and future waits. */
  public void abort(Supplier<? extends RuntimeException> reason) {
    engine.limiter.drop(queue);
    waits.abort(reason);
  }

  /** Aborts with an error that says whether a write may have been applied. */
  void abort(String why, @Nullable Throwable cause) {
    abort(() -> new SaltpanException(table() + ": " + why, cause, mayHaveWritten()));
  }

  /** Throws the reason for an abort, for work that goes on for long between waits. */
  public void checkNotAborted() {
    waits.checkNotAborted();
  }

  /** The error for another caller whose deadline passes while it waits for this call. */
  public DeadlineExceededException lateness() {
    return waits.roundTrip().map(RoundTrip::late).orElseGet(() -> late("the read"));
  }

  /** The error for a deadline that passes while this call has no request in flight. */
  public DeadlineExceededException late(String awaited) {
    return new DeadlineExceededException(
        "%s: %s did not come within the deadline of %d ms."
            .formatted(table(), awaited, timeout().toMillis()),
        null,
        mayHaveWritten(),
        table(),
        List.of());
  }

  private OverloadException queueIsFull() {
    return new OverloadException(
        table() + ": the queue of requests is too long. Send less, or add nodes.",
        null,
        mayHaveWritten());
  }

  synchronized void sent(Request request) {
    requests++;
    possibleWrites += request.changesRows() ? 1 : 0;
  }

  /** Notes that another call is going to write for this one, which may outlast it. */
  public synchronized void handedOverWrite() {
    possibleWrites++;
  }

  /** Notes that an attempt certainly changed nothing. */
  synchronized void refused(Request request) {
    possibleWrites -= request.changesRows() ? 1 : 0;
  }

  synchronized void retried() {
    retries++;
  }

  synchronized void endedRoundTrip() {
    roundTrips++;
  }

  public synchronized void fetched(int rows) {
    rowsFetched += rows;
  }

  public synchronized boolean mayHaveWritten() {
    return possibleWrites > 0;
  }

  public synchronized Page.Cost cost() {
    return new Page.Cost(requests, roundTrips, rowsFetched, retries);
  }

  /** Records in the metrics how long the call took, and how it ended. */
  void record(@Nullable Throwable error) {
    meters().call(operation, outcome(error), System.nanoTime() - startedAt);
    if (error instanceof OverloadException) {
      meters().count(Meters.Event.REJECTION, 1);
    }
  }

  private static String outcome(@Nullable Throwable error) {
    if (error == null) {
      return "ok";
    } else if (error instanceof IllegalArgumentException) {
      return "invalid";
    } else if (error instanceof CancellationException) {
      return "cancelled";
    } else if (error instanceof OverloadException) {
      return "overload";
    } else if (error instanceof CircuitOpenException) {
      return "circuit_open";
    }
    return error instanceof DeadlineExceededException ? "deadline" : "failed";
  }
}
