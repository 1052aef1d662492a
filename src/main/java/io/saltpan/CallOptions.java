package io.saltpan;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Immutable options for the calls on a table. What is not set is inherited: from the table, then
 * from the driver's configuration.
 *
 * <pre>{@code
 * logs.with(CallOptions.none().withTtl(Duration.ofDays(7))).put(log);
 * }</pre>
 */
public final class CallOptions {
  private static final Duration MAX_TTL = Duration.ofDays(20 * 365);
  private static final Duration MAX_DEADLINE = Duration.ofDays(1);
  private static final Instant MAX_TIMESTAMP = Instant.parse("9999-12-31T23:59:59Z");
  private static final CallOptions NONE =
      new CallOptions(
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          Optional.empty());

  private final Optional<Duration> ttl;
  private final Optional<Instant> timestamp;
  private final Optional<ConsistencyLevel> consistency;
  private final Optional<String> executionProfile;
  private final Optional<Duration> deadline;
  private final Optional<Boolean> nullsUnset;
  private final Optional<ConsistencyLevel> serialConsistency;

  // Computed once: every page hashes its options to find an equal read that it can share.
  private final int hash;

  private CallOptions(
      Optional<Duration> ttl,
      Optional<Instant> timestamp,
      Optional<ConsistencyLevel> consistency,
      Optional<String> executionProfile,
      Optional<Duration> deadline,
      Optional<Boolean> nullsUnset,
      Optional<ConsistencyLevel> serialConsistency) {
    if (serialConsistency.filter(level -> !level.isSerial()).isPresent()) {
      throw new IllegalArgumentException(
          "the serial consistency level must be SERIAL or LOCAL_SERIAL");
    }
    if (ttl.filter(t -> t.isNegative() || t.compareTo(MAX_TTL) > 0).isPresent()) {
      throw new IllegalArgumentException("the TTL must be from zero (no expiry) to 20 years");
    }
    if (timestamp.filter(t -> t.isBefore(Instant.EPOCH) || t.isAfter(MAX_TIMESTAMP)).isPresent()) {
      throw new IllegalArgumentException("the write timestamp must lie in the years 1970 to 9999");
    }
    if (deadline
        .filter(d -> d.isNegative() || d.isZero() || d.compareTo(MAX_DEADLINE) > 0)
        .isPresent()) {
      throw new IllegalArgumentException("the deadline must be positive and at most a day");
    }
    this.ttl = ttl;
    this.timestamp = timestamp;
    this.consistency = consistency;
    this.executionProfile = executionProfile;
    this.deadline = deadline;
    this.nullsUnset = nullsUnset;
    this.serialConsistency = serialConsistency;
    this.hash =
        Objects.hash(
            ttl, timestamp, consistency, executionProfile, deadline, nullsUnset, serialConsistency);
  }

  /** Options that set nothing. */
  public static CallOptions none() {
    return NONE;
  }

  /** How long written rows live, rounded up to seconds. Zero is for ever. */
  public Optional<Duration> ttl() {
    return ttl;
  }

  /** The write timestamp, to the microsecond. */
  public Optional<Instant> timestamp() {
    return timestamp;
  }

  /** The consistency level of reads and writes. */
  public Optional<ConsistencyLevel> consistency() {
    return consistency;
  }

  /** The name of one of the driver's execution profiles. */
  public Optional<String> executionProfile() {
    return executionProfile;
  }

  /**
   * How long a call may take, 10 seconds by default. It applies to each page or group of batches in
   * {@code stream}, {@code count}, {@code putAll} and {@code deleteAll}.
   */
  public Optional<Duration> deadline() {
    return deadline;
  }

  /** Whether a put leaves a column alone when its value is null. */
  public Optional<Boolean> nullsUnset() {
    return nullsUnset;
  }

  /**
   * Among which replicas a write's condition is decided: those of all data centres, or the local
   * ones.
   */
  public Optional<ConsistencyLevel> serialConsistency() {
    return serialConsistency;
  }

  /** Sets {@link #ttl()}. */
  public CallOptions withTtl(Duration value) {
    return new CallOptions(
        set("TTL", value),
        timestamp,
        consistency,
        executionProfile,
        deadline,
        nullsUnset,
        serialConsistency);
  }

  /** Sets {@link #timestamp()}. */
  public CallOptions withTimestamp(Instant value) {
    return new CallOptions(
        ttl,
        set("timestamp", value),
        consistency,
        executionProfile,
        deadline,
        nullsUnset,
        serialConsistency);
  }

  /** Sets {@link #consistency()}. */
  public CallOptions withConsistency(ConsistencyLevel value) {
    return new CallOptions(
        ttl,
        timestamp,
        set("consistency level", value),
        executionProfile,
        deadline,
        nullsUnset,
        serialConsistency);
  }

  /** Sets {@link #executionProfile()}. */
  public CallOptions withExecutionProfile(String value) {
    return new CallOptions(
        ttl,
        timestamp,
        consistency,
        set("execution profile", value),
        deadline,
        nullsUnset,
        serialConsistency);
  }

  /** Sets {@link #deadline()}. */
  public CallOptions withDeadline(Duration value) {
    return new CallOptions(
        ttl,
        timestamp,
        consistency,
        executionProfile,
        set("deadline", value),
        nullsUnset,
        serialConsistency);
  }

  /** Sets {@link #nullsUnset()}. */
  public CallOptions withNullsUnset(boolean value) {
    return new CallOptions(
        ttl,
        timestamp,
        consistency,
        executionProfile,
        deadline,
        Optional.of(value),
        serialConsistency);
  }

  /** Sets {@link #serialConsistency()}, to {@code SERIAL} or {@code LOCAL_SERIAL}. */
  public CallOptions withSerialConsistency(ConsistencyLevel value) {
    return new CallOptions(
        ttl,
        timestamp,
        consistency,
        executionProfile,
        deadline,
        nullsUnset,
        set("serial consistency level", value));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof CallOptions that
            && ttl.equals(that.ttl)
            && timestamp.equals(that.timestamp)
            && consistency.equals(that.consistency)
            && executionProfile.equals(that.executionProfile)
            && deadline.equals(that.deadline)
            && nullsUnset.equals(that.nullsUnset)
            && serialConsistency.equals(that.serialConsistency));
  }

  @Override
  public int hashCode() {
    return hash;
  }

  @Override
  public String toString() {
    return "CallOptions[ttl=%s, timestamp=%s, consistency=%s, executionProfile=%s, deadline=%s, nullsUnset=%s, serialConsistency=%s]"
        .formatted(
            ttl, timestamp, consistency, executionProfile, deadline, nullsUnset, serialConsistency);
  }

  private static <V> Optional<V> set(String name, V value) {
    if (value == null) {
      throw new IllegalArgumentException("the " + name + " is null");
    }
    return Optional.of(value);
  }
}
