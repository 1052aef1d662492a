package io.saltpan.simulation;

import com.datastax.oss.driver.api.core.DriverTimeoutException;
import io.saltpan.internal.catalog.Clocks;
import java.time.Duration;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Simulated time in microseconds, and processes that pause and talk over a bad network. */
final class World {
  static final long LEASE = 1_000_000;
  static final long SKEW = 100_000;

  static final long START = 1_000 * LEASE;

  /** A request or its reply was lost. */
  @SuppressWarnings("StaticAssignmentOfThrowable") // A stack trace for each would slow runs down.
  static final DriverTimeoutException LOST = new DriverTimeoutException("lost");

  private record Event(long time, long order, Runnable action) implements Comparable<Event> {
    @Override
    public int compareTo(Event other) {
      return time != other.time ? Long.compare(time, other.time) : Long.compare(order, other.order);
    }
  }

  final SplittableRandom random;
  long now = START;
  boolean faulty = true;

  /** Whether a process that should wait for other instances really does. */
  boolean patient = true;

  private final PriorityQueue<Event> events = new PriorityQueue<>();
  private long order;

  World(long seed) {
    random = new SplittableRandom(seed);
  }

  void after(long delay, Runnable action) {
    events.add(new Event(now + delay, order++, action));
  }

  /** Lets everyone else run for a while. Code that blocks calls it too. */
  void runFor(long duration) {
    long end = now + duration;
    while (!events.isEmpty() && events.peek().time() <= end) {
      Event event = events.remove();
      now = Math.max(now, event.time());
      event.action().run();
    }
    now = Math.max(now, end);
  }

  boolean fault(double chance) {
    return faulty && random.nextDouble() < chance;
  }

  /** Usually short, and sometimes of several leases. */
  long latency() {
    return fault(0.02) ? random.nextLong(4 * LEASE) : 1 + random.nextLong(10_000);
  }

  /** A process with clocks of its own, in one of two data centres. */
  final class Host implements Clocks {
    final int dataCentre = random.nextInt(2);
    private final long offset = random.nextLong(SKEW) - SKEW / 2;
    private final long origin = random.nextLong();
    private final double rate = 0.995 + random.nextDouble(0.01);
    private long pausedUntil;

    @Override
    public long nanos() {
      return origin + (long) (now * 1000 * rate);
    }

    @Override
    public long micros() {
      return now + offset;
    }

    @Override
    public void sleep(Duration time) {
      runFor(patient ? (long) (time.toNanos() / 1000.0 / rate) + 1 : 0);
    }

    @Override
    public void sleepUpTo(Duration most) {
      runFor(random.nextLong(most.toNanos() / 1000));
    }

    /** Runs an action in this process, which may be paused first. */
    void run(long delay, Runnable action) {
      after(
          delay,
          () -> {
            if (fault(0.004)) {
              pausedUntil = Math.max(pausedUntil, now + random.nextLong(6 * LEASE));
            }
            if (now < pausedUntil) {
              run(pausedUntil - now, action);
            } else {
              action.run();
            }
          });
    }

    /** A request, which the server carries out on arrival. Either direction may lose it. */
    <T> CompletableFuture<T> request(Supplier<T> server) {
      CompletableFuture<T> reply = new CompletableFuture<>();
      boolean arrives = !fault(0.01);
      boolean answered = arrives && !fault(0.01);
      if (!answered) {
        run(latency(), () -> reply.completeExceptionally(LOST));
      }
      if (arrives) {
        after(
            latency(),
            () -> {
              T result = server.get();
              if (answered) {
                run(latency(), () -> reply.complete(result));
              }
            });
      }
      return reply;
    }

    void call(Runnable server) {
      call(
          () -> {
            server.run();
            return true;
          });
    }

    /** As {@link #request}, for code that blocks. */
    <T> T call(Supplier<T> server) {
      runFor(latency());
      if (fault(0.02)) {
        throw LOST;
      }
      T result = server.get();
      runFor(latency());
      if (fault(0.02)) {
        throw LOST;
      }
      return result;
    }
  }
}
