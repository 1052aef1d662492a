package io.saltpan.internal.facade;

import static java.lang.Integer.MAX_VALUE;
import static java.util.Objects.requireNonNullElse;

import com.datastax.oss.driver.api.core.CqlSession;
import com.typesafe.config.Config;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.retry.RetryRegistry;
import io.micrometer.core.instrument.MeterRegistry;
import io.saltpan.Saltpan;
import io.saltpan.internal.config.ConfigSection;
import io.saltpan.internal.config.Configuration;
import io.saltpan.internal.config.ConfiguredTables;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.metrics.MicrometerMeters;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.ResilienceRegistries;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Implements {@link Saltpan.Builder}. Settings that are not given come from the configuration. */
public final class SaltpanBuilder implements Saltpan.Builder {
  private static final Duration MIN_LEASE = Duration.ofMillis(500);
  private static final Duration MIN_SKEW = Duration.ofMillis(10);
  private static final Duration HOUR = Duration.ofHours(1);

  private final CqlSession session;
  private Clock clock = Clock.systemUTC();
  private @Nullable Executor executor;
  private ResilienceRegistries policies = ResilienceRegistries.defaults();
  private Supplier<Meters> meters = SaltpanBuilder::defaultMeters;
  private @Nullable Config config;

  // Null where the configuration decides.
  private @Nullable Duration lease;
  private @Nullable Duration clockSkew;
  private @Nullable Integer maxRequests;
  private @Nullable Integer maxQueued;
  private @Nullable Integer bucketsPerRequest;
  private @Nullable Integer maxEmptyPartitions;
  private @Nullable Long cacheBytes;

  public SaltpanBuilder(CqlSession session) {
    this.session = given("the session", session);
  }

  @Override
  public Saltpan.Builder config(Config config) {
    this.config = given("the configuration", config);
    return this;
  }

  @Override
  public Saltpan.Builder clock(Clock clock) {
    this.clock = given("the clock", clock);
    return this;
  }

  @Override
  public Saltpan.Builder executor(Executor executor) {
    this.executor = given("the executor", executor);
    return this;
  }

  @Override
  public Saltpan.Builder layoutLease(Duration duration) {
    lease = upToAnHour("layoutLease", duration, MIN_LEASE);
    return this;
  }

  @Override
  public Saltpan.Builder maxClockSkew(Duration duration) {
    clockSkew = upToAnHour("maxClockSkew", duration, MIN_SKEW);
    return this;
  }

  private static Duration upToAnHour(String setting, Duration value, Duration least) {
    if (given(setting, value).compareTo(least) < 0 || value.compareTo(HOUR) > 0) {
      throw new IllegalArgumentException(
          "%s must be from %d ms to an hour, not %s".formatted(setting, least.toMillis(), value));
    }
    return value;
  }

  @Override
  public Saltpan.Builder maxRequests(int requests) {
    maxRequests = positive("maxRequests", requests);
    return this;
  }

  @Override
  public Saltpan.Builder maxQueued(int requests) {
    maxQueued = positive("maxQueued", requests);
    return this;
  }

  @Override
  public Saltpan.Builder bucketsPerRequest(int buckets) {
    bucketsPerRequest = positive("bucketsPerRequest", buckets);
    return this;
  }

  @Override
  public Saltpan.Builder maxEmptyPartitions(int partitions) {
    maxEmptyPartitions = positive("maxEmptyPartitions", partitions);
    return this;
  }

  @Override
  public Saltpan.Builder cacheBytes(long bytes) {
    cacheBytes = positive("cacheBytes", bytes);
    return this;
  }

  @Override
  public Saltpan.Builder retries(RetryRegistry registry) {
    given("the retry registry", registry);
    policies = new ResilienceRegistries(registry, policies.breakers(), policies.bulkheads());
    return this;
  }

  @Override
  public Saltpan.Builder circuitBreakers(CircuitBreakerRegistry registry) {
    given("the circuit breaker registry", registry);
    policies = new ResilienceRegistries(policies.retries(), registry, policies.bulkheads());
    return this;
  }

  @Override
  public Saltpan.Builder bulkheads(BulkheadRegistry registry) {
    given("the bulkhead registry", registry);
    policies = new ResilienceRegistries(policies.retries(), policies.breakers(), registry);
    return this;
  }

  @Override
  public Saltpan.Builder metrics(MeterRegistry registry) {
    given("the meter registry", registry);
    meters = () -> MicrometerMeters.of(registry);
    return this;
  }

  @Override
  public Saltpan build() {
    ConfigSection root = Configuration.load(config);
    int requests = requireNonNullElse(maxRequests, root.get("max-requests").count(MAX_VALUE));
    int queued = requireNonNullElse(maxQueued, root.get("max-queued").count(MAX_VALUE));
    int grouped =
        requireNonNullElse(bucketsPerRequest, root.get("buckets-per-request").count(MAX_VALUE));
    var settings =
        new DefaultSaltpan.InstanceSettings(
            clock,
            requireNonNullElse(
                maxEmptyPartitions, root.get("max-empty-partitions").count(MAX_VALUE)),
            requireNonNullElse(cacheBytes, root.get("cache-bytes").bytes()),
            requireNonNullElse(lease, root.get("layout-lease").duration(MIN_LEASE, HOUR)),
            requireNonNullElse(clockSkew, root.get("max-clock-skew").duration(MIN_SKEW, HOUR)),
            ConfiguredTables.read(root, session));
    return new DefaultSaltpan(
        new RequestEngine(session, policies, requests, queued, grouped, meters.get(), executor),
        settings);
  }

  /** An application that wants no metrics may have excluded Micrometer. */
  private static Meters defaultMeters() {
    try {
      Class.forName("io.micrometer.core.instrument.Metrics");
      return MicrometerMeters.global();
    } catch (ClassNotFoundException e) {
      return Meters.NONE;
    }
  }

  private static <V> V given(String what, @Nullable V value) {
    if (value == null) {
      throw new IllegalArgumentException(what + " is null");
    }
    return value;
  }

  private static <N extends Number> N positive(String setting, N value) {
    if (value.longValue() < 1) {
      throw new IllegalArgumentException(setting + " must be at least 1, not " + value);
    }
    return value;
  }
}
