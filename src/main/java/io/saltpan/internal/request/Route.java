package io.saltpan.internal.request;

import io.github.resilience4j.circuitbreaker.CircuitBreaker;

/**
 * What the calls on one table share. Reads and writes have a breaker each: a read needs every
 * bucket and a write only one, so an outage can stop the first and spare the second.
 */
public record Route(
    String table, CircuitBreaker reads, CircuitBreaker writes, Meters.Table meters) {

  CircuitBreaker breaker(Operation operation) {
    return operation.writes() ? writes : reads;
  }
}
