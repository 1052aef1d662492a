package io.saltpan.internal.request;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.saltpan.CircuitOpenException;
import io.saltpan.OverloadException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Holds one call's permits from the bulkhead and its tables' circuit breakers. They are taken just
 * before its first request, so bad input, cache hits and shared reads take none.
 */
final class CallPermits {
  private final String table;
  private final Bulkhead bulkhead;
  private final List<CircuitBreaker> breakers;
  private boolean admitted;
  private boolean exempt;
  private boolean holdsBulkhead;
  private boolean holdsBreaker;
  private long since;
  private volatile @Nullable Throwable clusterFailure;

  CallPermits(String table, Bulkhead bulkhead, List<CircuitBreaker> breakers) {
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
    acquireBreakers();
    admitted = true;
    holdsBreaker = true;
    since = System.nanoTime();
  }

  /** Takes a permit from every breaker, or from none. */
  private void acquireBreakers() {
    for (int i = 0; i < breakers.size(); i++) {
      if (!breakers.get(i).tryAcquirePermission()) {
        breakers.subList(0, i).forEach(CircuitBreaker::releasePermission);
        throw new CircuitOpenException(
            table
                + ": not tried, since too many recent calls failed. The breaker "
                + breakers.get(i).getName()
                + " closes unaided.");
      }
    }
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

  /** Notes a failure that counts against the breaker, unless the call succeeds after all. */
  void recordClusterFailure(Throwable failure) {
    clusterFailure = failure;
  }

  /** Tells the breaker that the cluster did well, without waiting for the call's end. */
  synchronized void reportSuccess() {
    if (holdsBreaker) {
      holdsBreaker = false;
      long nanos = System.nanoTime() - since;
      breakers.forEach(breaker -> breaker.onSuccess(nanos, NANOSECONDS));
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
        Throwable failure = clusterFailure;
        if (failure == null) {
          breakers.forEach(CircuitBreaker::releasePermission);
        } else {
          long nanos = System.nanoTime() - since;
          breakers.forEach(breaker -> breaker.onError(nanos, NANOSECONDS, failure));
        }
      }
    } finally {
      if (holdsBulkhead) {
        holdsBulkhead = false;
        bulkhead.onComplete();
      }
    }
  }
}
