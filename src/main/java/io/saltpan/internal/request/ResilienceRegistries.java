package io.saltpan.internal.request;

import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.core.Registry;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import io.github.resilience4j.retry.RetryRegistry;
import java.time.Duration;

/**
 * Holds the Resilience4j registries for retries, circuit breakers and the bulkhead, and their
 * defaults. Only their permits and decisions are used: the decorators would lose cancellation, and
 * would count errors that are not the cluster's.
 */
public record ResilienceRegistries(
    RetryRegistry retries, CircuitBreakerRegistry breakers, BulkheadRegistry bulkheads) {
  private static final String NAME = "saltpan";

  public static ResilienceRegistries defaults() {
    return new ResilienceRegistries(
        // Four of the driver's two-second timeouts fit in the default deadline.
        RetryRegistry.of(
            RetryConfig.custom()
                .maxAttempts(4)
                .intervalFunction(IntervalFunction.ofExponentialRandomBackoff(50, 2, 0.5))
                .build()),
        // An open breaker also delays recovery, so it tries again soon.
        CircuitBreakerRegistry.of(
            CircuitBreakerConfig.custom()
                .slidingWindowSize(100)
                .minimumNumberOfCalls(20)
                .failureRateThreshold(50)
                .waitDurationInOpenState(Duration.ofSeconds(1))
                .permittedNumberOfCallsInHalfOpenState(3)
                .build()),
        BulkheadRegistry.of(BulkheadConfig.custom().maxConcurrentCalls(2048).build()));
  }

  Retry retry() {
    return retries.retry(NAME, configIn(retries));
  }

  static String breakerName(String table, String kind) {
    return NAME + ":" + table + ":" + kind;
  }

  CircuitBreaker breaker(String name) {
    return breakers.circuitBreaker(name, configIn(breakers));
  }

  Bulkhead bulkhead() {
    Bulkhead bulkhead = bulkheads.bulkhead(NAME, configIn(bulkheads));
    if (!bulkhead.getBulkheadConfig().getMaxWaitDuration().isZero()) {
      throw new IllegalArgumentException(
          "the bulkhead 'saltpan' would block async callers. Set its maxWaitDuration to zero.");
    }
    return bulkhead;
  }

  private static <C> C configIn(Registry<?, C> registry) {
    return registry.getConfiguration(NAME).orElseGet(registry::getDefaultConfig);
  }
}
