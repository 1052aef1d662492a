package io.saltpan.internal.request;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.saltpan.CircuitOpenException;
import io.saltpan.OverloadException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds one call's permits from the bulkhead and its tables' circuit breakers. They are taken just
 * before its first request, so bad input, cache hits and shared reads take none.
 */
final class CallPermits {
  private final String table;
  private final Bulkhead bulkhead;
  private final List<ReplicaBreakers> breakers;

  /** The breakers that have given the call a permit. */
  private final List<CircuitBreaker> held = new ArrayList<>(1);

  private boolean admitted;
  private boolean exempt;
  private boolean holdsBulkhead;
  private boolean holdsBreaker;
  private long since;
  private volatile @Nullable ClusterFailure clusterFailure;

  private record ClusterFailure(Throwable error, Set<String> scopes) {}

  CallPermits(String table, Bulkhead bulkhead, List<ReplicaBreakers> breakers) {
    this.table = table;
    this.bulkhead = bulkhead;
    this.breakers = breakers;
  }

  synchronized void acquire() {
    if (admitted) {
      return;
    }
    if (!holdsBulkhead && !exempt) {
      holdsBulkhead = tryBulkhead();
      if (!holdsBulkhead) {
        throw new OverloadException(
            table + ": too many calls are running. Send fewer, or widen the bulkhead.",
            null,
            false);
      }
    }
    for (ReplicaBreakers each : breakers) {
      take(each.ofTable);
    }
    admitted = true;
    holdsBreaker = true;
    since = System.nanoTime();
  }

  /** Takes the permits for some replicas that have failed lately: see {@link ReplicaBreakers}. */
  synchronized void acquireFor(Supplier<Set<String>> scopes) {
    for (ReplicaBreakers each : breakers) {
      if (holdsBreaker && each.hasRecentFailures()) {
        scopes.get().stream()
            .map(each::find)
            .filter(breaker -> breaker != null && !holds(breaker))
            .forEach(this::take);
      }
    }
  }

  private boolean holds(CircuitBreaker breaker) {
    return held.stream().anyMatch(own -> own.getName().equals(breaker.getName()));
  }

  private void take(CircuitBreaker breaker) {
    if (!breaker.tryAcquirePermission()) {
      held.forEach(CircuitBreaker::releasePermission);
      held.clear();
      throw new CircuitOpenException(
          "%s: not tried, since too many recent calls failed. The breaker %s closes unaided."
              .formatted(table, breaker.getName()));
    }
    held.add(breaker);
  }

  /** Clears the interrupt flag meanwhile, since the bulkhead refuses an interrupted thread. */
  private boolean tryBulkhead() {
    boolean interrupted = Thread.interrupted();
    try {
      return bulkhead.tryAcquirePermission();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  synchronized void exempt() {
    exempt = true;
  }

  /** Passes the bulkhead permit to a call that has not started yet. */
  synchronized void handOver(CallPermits next) {
    synchronized (next) {
      next.holdsBulkhead = holdsBulkhead;
    }
    holdsBulkhead = false;
  }

  /**
   * Notes a failure that counts against the breakers of its scopes, unless the call succeeds after
   * all.
   */
  void recordClusterFailure(Throwable failure, Set<String> scopes) {
    clusterFailure = new ClusterFailure(failure, scopes);
  }

  /** Tells the breaker that the cluster did well, without waiting for the call's end. */
  synchronized void reportSuccess() {
    if (holdsBreaker) {
      holdsBreaker = false;
      long nanos = System.nanoTime() - since;
      held.forEach(breaker -> breaker.onSuccess(nanos, NANOSECONDS));
    }
  }

  /**
   * Returns the permits that are still held. The breakers record a cancelled or refused call as
   * neither a success nor a failure.
   */
  synchronized void end(boolean served) {
    admitted = true;
    try {
      if (served) {
        reportSuccess();
      } else if (holdsBreaker) {
        holdsBreaker = false;
        ClusterFailure failure = clusterFailure;
        if (failure != null) {
          blame(failure);
        }
        held.forEach(CircuitBreaker::releasePermission);
      }
    } finally {
      if (holdsBulkhead) {
        holdsBulkhead = false;
        bulkhead.onComplete();
      }
    }
  }

  private void blame(ClusterFailure failure) {
    long nanos = System.nanoTime() - since;
    for (ReplicaBreakers each : breakers) {
      for (CircuitBreaker breaker :
          failure.scopes().stream().map(each::toBlame).distinct().toList()) {
        if (held.removeIf(own -> own.getName().equals(breaker.getName()))
            || breaker.tryAcquirePermission()) {
          breaker.onError(nanos, NANOSECONDS, failure.error());
        }
      }
    }
  }
}
