package io.saltpan.internal.autoresize;

import io.saltpan.internal.catalog.Clocks;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;

/** Time that passes only when it is set. */
final class VirtualTime extends Clock implements Clocks {
  static final long START = Instant.parse("2027-01-01T00:00:00Z").toEpochMilli();

  /** In epoch milliseconds. */
  long now = START;

  @Override
  public long millis() {
    return now;
  }

  @Override
  public long micros() {
    return now * 1000;
  }

  @Override
  public long nanos() {
    return (now - START) * 1_000_000;
  }

  @Override
  public Instant instant() {
    return Instant.ofEpochMilli(now);
  }

  @Override
  public ZoneId getZone() {
    return ZoneOffset.UTC;
  }

  @Override
  public Clock withZone(ZoneId zone) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void sleep(Duration time) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void sleepUpTo(Duration most) {
    throw new UnsupportedOperationException();
  }
}
