package io.saltpan.testing;

import com.datastax.oss.driver.api.core.DriverTimeoutException;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/** A clock, and a network that delays and loses messages, on one thread and from one seed. */
public final class SimulatedNetwork {
  private record Event(long time, long order, Runnable action) {}

  public final Random random;

  /** In microseconds. */
  public long now = 1_800_000_000_000_000L;

  private final PriorityQueue<Event> events =
      new PriorityQueue<>(Comparator.comparingLong(Event::time).thenComparingLong(Event::order));
  private final int lossPercent;
  private boolean healed;
  private long scheduled;

  public SimulatedNetwork(long seed, int mostLossPercent) {
    this.random = new Random(seed * 0x9E37_79B9_7F4A_7C15L);
    this.lossPercent = random.nextInt(mostLossPercent);
  }

  public void at(long time, Runnable action) {
    events.add(new Event(time, scheduled++, action));
  }

  /** Runs an action some times, at random moments within the next {@code micros}. */
  public void within(int micros, int times, Runnable action) {
    for (int i = 0; i < times; i++) {
      at(now + random.nextInt(micros), action);
    }
  }

  public void runToTheEnd() {
    for (Event next = events.poll(); next != null; next = events.poll()) {
      now = Math.max(now, next.time());
      next.action().run();
    }
  }

  /** From now on, every message arrives promptly. */
  public void heal() {
    healed = true;
  }

  public boolean isHealed() {
    return healed;
  }

  public void send(Runnable arrival) {
    if (healed || random.nextInt(100) >= lossPercent) {
      within(!healed && random.nextInt(12) == 0 ? 4_000_000 : 20_000, 1, arrival);
    }
  }

  /** A reply that fails if it has not come in half a second. The request may still arrive. */
  public <T> CompletableFuture<T> reply() {
    CompletableFuture<T> reply = new CompletableFuture<>();
    at(
        now + 500_000,
        () -> {
          if (!reply.isDone()) {
            reply.completeExceptionally(new DriverTimeoutException("no reply"));
          }
        });
    return reply;
  }
}
