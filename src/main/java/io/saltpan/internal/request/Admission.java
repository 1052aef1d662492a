package io.saltpan.internal.request;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.saltpan.CircuitOpenException;
import io.saltpan.OverloadException;
import org.jspecify.annotations.Nullable;

/**
 * One call's permits from the bulkhead and the breaker. They are taken just before its first
 * request, so bad input, cache hits and shared reads take none.
 */
final class Admission {
  private final String table;
  private final Bulkhead bulkhead;
  private final CircuitBreaker breaker;
  private boolean admitted;
  private boolean exempt;
  private boolean holdsBulkhead;
  private boolean holdsBreaker;
  private long since;

  Admission(String table, Bulkhead bulkhead, CircuitBreaker breaker) {
    this.table = table;
    this.bulkhead = bulkhead;
    this.breaker = breaker;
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
    if (!breaker.tryAcquirePermission()) {
      throw new CircuitOpenException(
          table + ": not tried, since too many recent calls failed. The breaker closes unaided.");
    }
    admitted = true;
    holdsBreaker = true;
    since = System.nanoTime();
  }

  /** The bulkhead would mistake an interrupted thread for a lack of permits. */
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
  synchronized void handOver(Admission next) {
    synchronized (next) {
      next.holdsBulkhead = holdsBulkhead;
    }
    holdsBulkhead = false;
  }

  /** Tells the breaker how the cluster did: well if {@code failure} is null. Only once. */
  synchronized void report(@Nullable Throwable failure) {
    if (holdsBreaker) {
      holdsBreaker = false;
      long nanos = System.nanoTime() - since;
      if (failure == null) {
        breaker.onSuccess(nanos, NANOSECONDS);
      } else {
        breaker.onError(nanos, NANOSECONDS, failure);
      }
    }
  }

  /** Returns what is still held. An outcome that was not reported says nothing of the cluster. */
  synchronized void release() {
    admitted = true;
    if (holdsBreaker) {
      holdsBreaker = false;
      breaker.releasePermission();
    }
    if (holdsBulkhead) {
      holdsBulkhead = false;
      bulkhead.onComplete();
    }
  }
}
