package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Statement;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.retry.Retry;
import io.saltpan.CallOptions;
import io.saltpan.OverloadException;
import io.saltpan.PutAllException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.concurrent.ThreadPools;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.metrics.Operation;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Begins and ends every call, and holds what calls share: the request limiter, the policies and the
 * threads.
 *
 * <p>A caller {@linkplain #beginBlocking begins} a call, starts its work, and hands the future of
 * that work to {@link #join} or {@link #deliver}. The work sends requests through its {@link Call}.
 *
 * <h2>Threads and locks</h2>
 *
 * <p>Four kinds of thread touch a call. Its <em>executor</em> runs its steps: the caller's own
 * thread for a blocking call, a callback thread for an async one, and for a shared read its first
 * blocking caller's thread or else a worker. A <em>driver thread</em> only stores an answer and
 * starts queued requests. A <em>worker</em> decides whether to retry. The <em>timer</em> sweeps the
 * running calls for missed deadlines and slow reads, which is cheaper than a timer for each.
 *
 * <p>Each class guards its own state with its own monitor, and completes no future while it holds
 * that: {@link RequestLimiter} the queue, {@link CallPermits} a call's permits, {@link CallWaits}
 * what the call is waiting for, {@link RetryingRequest} one request's attempt, and {@link Call} the
 * counts.
 */
public final class RequestEngine {
  private static final Duration TICK = Duration.ofMillis(10);
  private static final String JOB_SUFFIX = ":job";
  private static final String CLOSED = "Saltpan was closed before the call ended.";

  private static final Duration ABANDONED_WAIT = Duration.ofSeconds(5);
  private static final Duration CLOSE_WAIT = Duration.ofSeconds(10);

  /** Bounds the calls that take no bulkhead permit: shared reads, and results not yet delivered. */
  private static final int WAITING_BEYOND_BULKHEAD = 16_384;

  private final CqlSession session;
  final Retry retry;
  final Bulkhead bulkhead;
  final RequestLimiter limiter;
  final ReplicaChooser replicas;
  final ReadHedger hedger = new ReadHedger(this);
  final PutCombiner combiner = new PutCombiner(this);
  final ReadMemory memory = new ReadMemory(Runtime.getRuntime().maxMemory() / 4);
  final int bucketsPerRequest;
  private final Meters meters;
  private final ThreadPools threads;
  private final Map<CompletableFuture<?>, Long> abandonedUntil = new ConcurrentHashMap<>();
  private final TablePolicyRegistry tablePolicies;
  private final Set<Call> running = ConcurrentHashMap.newKeySet();
  private final int maxQueued;
  private final long maxPending;
  private final AtomicInteger pending = new AtomicInteger();
  private final CountDownLatch drained = new CountDownLatch(1);
  private volatile boolean closing;
  private volatile boolean closed;

  public RequestEngine(
      CqlSession session,
      ResilienceRegistries registries,
      int maxRequests,
      int maxQueued,
      int bucketsPerRequest,
      Meters meters,
      @Nullable Executor executor) {
    this.session = session;
    this.replicas = new ReplicaChooser(session);
    this.tablePolicies = new TablePolicyRegistry(registries, meters);
    this.retry = registries.retry();
    this.bulkhead = registries.bulkhead();
    this.maxPending =
        (long) bulkhead.getBulkheadConfig().getMaxConcurrentCalls() + WAITING_BEYOND_BULKHEAD;
    this.maxQueued = maxQueued;
    this.limiter = new RequestLimiter(maxRequests, maxQueued);
    this.bucketsPerRequest = bucketsPerRequest;
    this.meters = meters;
    this.threads = new ThreadPools(executor);
    meters.gauge("saltpan.requests.active", limiter::inFlight);
    meters.gauge("saltpan.requests.queued", limiter::queued);
    threads.every(TICK, this::tick);
  }

  public TablePolicies policies(String table) {
    return tablePolicies.of(table);
  }

  /** The policies for a table's jobs, which have breakers and metrics of their own. */
  public TablePolicies jobPolicies(String table) {
    return tablePolicies.of(table + JOB_SUFFIX);
  }

  /**
   * Drops the policies of a table that is gone, and removes its meters and breakers from their
   * registries. Policies that a handle still holds keep working, outside the registries.
   */
  public void forget(String table) {
    tablePolicies.remove(table);
    tablePolicies.remove(table + JOB_SUFFIX);
  }

  /** How many calls of one request each can run at once without any being refused. */
  public int maxSmallCalls() {
    return Math.min(bulkhead.getBulkheadConfig().getMaxConcurrentCalls(), maxQueued);
  }

  public CqlSession session() {
    return session;
  }

  CompletableFuture<AsyncResultSet> execute(Statement<?> statement) {
    return Futures.start(() -> session.executeAsync(statement).toCompletableFuture());
  }

  public ThreadPools threads() {
    return threads;
  }

  /** Begins a call whose steps run on this thread, while it is in {@link #join}. */
  public Call beginBlocking(TablePolicies policies, Operation operation, CallOptions options) {
    ThreadPools.refuseDriverThread(policies.table());
    Call call = begin(policies, operation, options, new CallerThread());
    if (Thread.currentThread().isInterrupted()) {
      call.abort("interrupted.", new InterruptedException());
    }
    return call;
  }

  /** Begins a call whose steps run on an executor. Refuses it if too many are pending. */
  public Call begin(
      TablePolicies policies, Operation operation, CallOptions options, Executor executor) {
    Call call = new Call(this, policies, operation, options, executor);
    int waiting = pending.incrementAndGet();
    if (closing || waiting > maxPending) {
      SaltpanException refusal =
          closing
              ? new SaltpanException(policies.table() + ": this Saltpan is closed.")
              : new OverloadException(
                  policies.table() + ": too many calls await their result.", null, false);
      endCall(call, refusal);
      throw refusal;
    }
    register(call);
    return call;
  }

  /** Runs a blocking call's steps until its work ends, and maps the result by {@code finish}. */
  public <R, T> T join(Call call, CompletableFuture<R> work, Function<R, T> finish) {
    CallerThread caller = (CallerThread) call.executor();
    CompletableFuture<R> raw = call.endWith(work);
    // Wakes this thread up, if another ends the work.
    Futures.onEnd(raw, (value, error) -> caller.execute(() -> {}));
    boolean interrupted = false;
    while (!raw.isDone()) {
      try {
        caller.runNextStep();
      } catch (InterruptedException e) {
        interrupted = true;
        call.abort("interrupted.", e);
      }
    }
    caller.leave();
    CompletableFuture<T> result = complete(call, raw, finish);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    if (result.isCompletedExceptionally()) {
      throw Futures.unchecked(result.handle((value, error) -> Futures.unwrap(error)).join());
    }
    return result.join();
  }

  /** The result of an async call's work, which {@code finish} maps on the call's executor. */
  public <R, T> CompletableFuture<T> deliver(
      Call call, CompletableFuture<R> work, Function<R, T> finish) {
    CompletableFuture<R> raw = call.endWith(work);
    CompletableFuture<T> result = new CompletableFuture<>();
    // A caller gives up on the call by ending its future in any way: cancel, orTimeout and so on.
    Futures.onEnd(
        result,
        (value, error) -> {
          if (!raw.isDone()) {
            call.abort(CancellationException::new);
          }
        });
    Thread caller = Thread.currentThread();
    Futures.onEnd(
        raw,
        (value, error) -> {
          Runnable complete =
              () ->
                  Futures.onEnd(
                      complete(call, raw, finish),
                      (mapped, failure) ->
                          Futures.settle(result, mapped, PublicErrors.ofOutcome(failure)));
          if (error == null && Thread.currentThread() == caller) {
            call.executor().execute(complete);
          } else {
            complete.run();
          }
        });
    return result;
  }

  private <R, T> CompletableFuture<T> complete(
      Call call, CompletableFuture<R> raw, Function<R, T> finish) {
    return Futures.andFinally(Futures.map(raw, finish), (value, error) -> endCall(call, error));
  }

  private void endCall(Call call, @Nullable Throwable error) {
    if (pending.decrementAndGet() == 0 && closing) {
      drained.countDown();
    }
    call.record(error instanceof PutAllException ? error.getCause() : error);
  }

  /** Throws once Saltpan is closing, for work that may make no call for a while. */
  public void checkOpen(String table) {
    if (closing) {
      throw new SaltpanException(table + ": this Saltpan is closed.");
    }
  }

  /**
   * Cancels a request that nobody waits for, but only after a while: the server would go on
   * working, and the driver closes a connection that has too many cancelled requests. The request
   * keeps its permit meanwhile, so the limiter bounds their number.
   */
  @SuppressWarnings("CollectionUndefinedEquality") // Futures are equal by identity.
  void abandon(CompletableFuture<?> request) {
    if (!request.isDone()) {
      abandonedUntil.put(request, System.nanoTime() + ABANDONED_WAIT.toNanos());
      Futures.onEnd(request, (value, error) -> abandonedUntil.remove(request));
    }
  }

  void register(Call call) {
    running.add(call);
    if (closed) {
      call.abort(CLOSED, null);
    }
  }

  void unregister(Call call) {
    running.remove(call);
  }

  private void tick() {
    long now = System.nanoTime();
    running.forEach(call -> call.waits.expire(now));
    hedger.sweep(now);
    combiner.sweep(now);
    abandonedUntil.forEach(
        (request, deadline) -> {
          if (now - deadline >= 0) {
            request.cancel(false);
          }
        });
    threads.resizeCallbackPool();
  }

  /** Refuses new calls, gives running ones a while before it fails them, and ends the threads. */
  public void close() {
    closing = true;
    boolean interrupted = false;
    try {
      boolean unused =
          pending.get() == 0 || drained.await(CLOSE_WAIT.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    closed = true;
    running.forEach(call -> call.abort(CLOSED, null));
    try {
      meters.close();
    } finally {
      if (!threads.close() || interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
