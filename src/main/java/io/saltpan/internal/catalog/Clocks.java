package io.saltpan.internal.catalog;

import io.saltpan.SaltpanException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** The monotonic and wall clocks that leases are timed by, replaceable in a simulation. */
public interface Clocks {
  Clocks SYSTEM =
      new Clocks() {
        @Override
        public long nanos() {
          return System.nanoTime();
        }

        @Override
        public long micros() {
          return System.currentTimeMillis() * 1000;
        }

        @Override
        public void sleep(Duration time) {
          try {
            TimeUnit.NANOSECONDS.sleep(time.toNanos());
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SaltpanException("Interrupted while waiting for other instances.", e, false);
          }
        }

        @Override
        public void sleepUpTo(Duration most) {
          sleep(Duration.ofNanos(ThreadLocalRandom.current().nextLong(most.toNanos())));
        }
      };

  /** Monotonic, from any origin. */
  long nanos();

  /** The wall clock, which write timestamps follow. */
  long micros();

  void sleep(Duration time);

  /** Sleeps for a random time, so that processes which collided do not retry together. */
  void sleepUpTo(Duration most);
}
