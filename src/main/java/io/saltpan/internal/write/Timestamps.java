package io.saltpan.internal.write;

import com.datastax.oss.driver.api.core.time.TimestampGenerator;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;

/** Strictly increasing write timestamps, in step with those of the session's other writes. */
public final class Timestamps {
  private final TimestampGenerator generator;
  private final AtomicLong last = new AtomicLong(Long.MIN_VALUE);

  public Timestamps(TimestampGenerator generator) {
    this.generator = generator;
  }

  /** The first of {@code span} consecutive microseconds that no other write here will get. */
  long next(int span) {
    long generated = generator.next();
    // A session may leave timestamps to the server, but then each retry would get a new one.
    long now = generated == Long.MIN_VALUE ? micros(Instant.now()) : generated;
    return last.updateAndGet(taken -> Math.max(now - 1, taken) + span) - span + 1;
  }

  public static long micros(Instant time) {
    return time.getEpochSecond() * 1_000_000 + time.getNano() / 1000;
  }
}
