package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.CqlSession;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.retry.Retry;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * What all calls share on their way to the driver: the budget, the policies and the threads.
 *
 * <p>Deadlines are found by a sweep of the running calls, which is cheaper than a timer for each.
 */
public final class Door {
  private static final Duration TICK = Duration.ofMillis(10);
  private static final String JOB_SUFFIX = ":job";

  private final CqlSession session;
  private final Retry retry;
  private final Bulkhead bulkhead;
  private final Budget budget;
  private final int bucketsPerRequest;
  private final Meters meters;
  private final Threads threads;
  private final Orphans orphans = new Orphans();
  private final Routes routes;
  private final Set<Call> running = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  public Door(
      CqlSession session,
      Policies policies,
      int maxRequests,
      int maxQueued,
      int bucketsPerRequest,
      Meters meters,
      @Nullable Executor executor) {
    this.session = session;
    this.routes = new Routes(policies, meters);
    this.retry = policies.retry();
    this.bulkhead = policies.bulkhead();
    this.budget = new Budget(maxRequests, maxQueued);
    this.bucketsPerRequest = bucketsPerRequest;
    this.meters = meters;
    this.threads = new Threads(executor);
    meters.gauge("saltpan.requests.active", budget::inFlight);
    meters.gauge("saltpan.requests.queued", budget::queued);
    threads.every(TICK, this::tick);
  }

  public Route route(String table) {
    return routes.of(table);
  }

  /** The route of a table's jobs, which have breakers and metrics of their own. */
  public Route jobRoute(String table) {
    return routes.of(table + JOB_SUFFIX);
  }

  /**
   * Drops the routes of a table that is gone, and removes from their registries the meters and
   * breakers that were added for it. A route that is still held works on, unseen in the registries.
   */
  public void forget(String table) {
    routes.remove(table);
    routes.remove(table + JOB_SUFFIX);
  }

  public CqlSession session() {
    return session;
  }

  public Threads threads() {
    return threads;
  }

  int bucketsPerRequest() {
    return bucketsPerRequest;
  }

  Budget budget() {
    return budget;
  }

  Orphans orphans() {
    return orphans;
  }

  Retry retry() {
    return retry;
  }

  Bulkhead bulkhead() {
    return bulkhead;
  }

  void register(Call call) {
    running.add(call);
    if (closed) {
      abort(call);
    }
  }

  void unregister(Call call) {
    running.remove(call);
  }

  private void tick() {
    long now = System.nanoTime();
    running.forEach(call -> call.waits.expire(now));
    orphans.expire(now);
    threads.relieveCallbacks();
  }

  /** Fails the calls that are still running, and ends the threads. */
  void close() throws InterruptedException {
    closed = true;
    running.forEach(Door::abort);
    try {
      meters.close();
    } finally {
      threads.close();
    }
  }

  private static void abort(Call call) {
    call.abort("Saltpan was closed before the call ended.", null);
  }
}
