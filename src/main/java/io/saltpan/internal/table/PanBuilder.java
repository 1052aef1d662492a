package io.saltpan.internal.table;

import com.datastax.oss.driver.api.core.CqlSession;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.retry.RetryRegistry;
import io.micrometer.core.instrument.MeterRegistry;
import io.saltpan.Saltpan;
import io.saltpan.internal.request.Door;
import io.saltpan.internal.request.Meters;
import io.saltpan.internal.request.MicrometerMeters;
import io.saltpan.internal.request.Policies;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks each setting as it is given. */
public final class PanBuilder implements Saltpan.Builder {
  private final CqlSession session;
  private Clock clock = Clock.systemUTC();
  private @Nullable Executor executor;
  private Policies policies = Policies.defaults();
  private Supplier<Meters> meters = PanBuilder::defaultMeters;

  /** The driver closes a connection that has more timed-out requests than this. */
  private int maxRequests = 256;

  private int maxQueued = 8192;
  private int maxEmptyPartitions = 20_000;
  private long cacheBytes = 64L * 1024 * 1024;

  private Duration lease = Duration.ofSeconds(30);
  private Duration clockSkew = Duration.ofSeconds(5);

  public PanBuilder(CqlSession session) {
    this.session = given("the session", session);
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
    lease = upToAnHour("layoutLease", duration, 500);
    return this;
  }

  @Override
  public Saltpan.Builder maxClockSkew(Duration duration) {
    clockSkew = upToAnHour("maxClockSkew", duration, 10);
    return this;
  }

  private static Duration upToAnHour(String setting, Duration value, long leastMillis) {
    if (given(setting, value).compareTo(Duration.ofMillis(leastMillis)) < 0
        || value.compareTo(Duration.ofHours(1)) > 0) {
      throw new IllegalArgumentException(
          "%s must be from %d ms to an hour, not %s".formatted(setting, leastMillis, value));
    }
    return value;
  }

  @Override
  public Saltpan.Builder maxRequests(int requests) {
    requirePositive("maxRequests", requests);
    maxRequests = requests;
    return this;
  }

  @Override
  public Saltpan.Builder maxQueued(int requests) {
    requirePositive("maxQueued", requests);
    maxQueued = requests;
    return this;
  }

  @Override
  public Saltpan.Builder maxEmptyPartitions(int partitions) {
    requirePositive("maxEmptyPartitions", partitions);
    maxEmptyPartitions = partitions;
    return this;
  }

  @Override
  public Saltpan.Builder cacheBytes(long bytes) {
    requirePositive("cacheBytes", bytes);
    cacheBytes = bytes;
    return this;
  }

  @Override
  public Saltpan.Builder retries(RetryRegistry registry) {
    given("the retry registry", registry);
    policies = new Policies(registry, policies.breakers(), policies.bulkheads());
    return this;
  }

  @Override
  public Saltpan.Builder circuitBreakers(CircuitBreakerRegistry registry) {
    given("the circuit breaker registry", registry);
    policies = new Policies(policies.retries(), registry, policies.bulkheads());
    return this;
  }

  @Override
  public Saltpan.Builder bulkheads(BulkheadRegistry registry) {
    given("the bulkhead registry", registry);
    policies = new Policies(policies.retries(), policies.breakers(), registry);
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
    Door door = new Door(session, policies, maxRequests, maxQueued, meters.get(), executor);
    return new Pan(door, new Settings(clock, maxEmptyPartitions, cacheBytes, lease, clockSkew));
  }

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

  private static void requirePositive(String setting, long value) {
    if (value < 1) {
      throw new IllegalArgumentException(setting + " must be at least 1, not " + value);
    }
  }
}
