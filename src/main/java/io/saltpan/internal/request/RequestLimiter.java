package io.saltpan.internal.request;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the requests in flight, and queues the rest without blocking. A task holds a permit from
 * when it is run until it calls {@link #release}.
 *
 * <p>Each call has a line of its own, and the lines take turns, so a small read waits for a few
 * requests of each other call and not for all of them. When the queue is full, a call is refused
 * unless it asks for no more than an even share. Calls already under way get twice the room, since
 * refusing them would waste the work done.
 *
 * <p>A full queue may take longer than a short deadline, and then only calls that are bound to fail
 * would be served. So a new call is also refused if, at the recent pace, it would queue for half of
 * its time.
 */
final class RequestLimiter {

  /** A usual fan-out goes in one turn, or every queued call would hold a part of its rows. */
  private static final int REQUESTS_PER_TURN = 16;

  /** A longer line counts as this long: it delays the others no more, and its call bounds it. */
  private static final int COUNTED_PER_LINE = 512;

  /** About how many requests the pace is averaged over. */
  private static final int PACE_WINDOW = 1024;

  /** One call's waiting requests. */
  static final class CallQueue {
    private final Queue<Runnable> waiting = new ArrayDeque<>(2);
    private final long patienceNanos;
    private volatile boolean underWay;
    private int leftInTurn;

    CallQueue(Duration timeout) {
      patienceNanos = timeout.toNanos() / 2;
    }

    void markUnderWay() {
      underWay = true;
    }
  }

  private final int maxInFlight;
  private final int maxQueued;
  private final Queue<CallQueue> turns = new ArrayDeque<>();
  private int inFlight;
  private int queued;
  private int counted;

  /** The time between two answers while requests are waiting. */
  private double paceNanos;

  private long lastMoved;

  /** A task that ends at once releases from inside the loop that ran it, which must not recurse. */
  private final ThreadLocal<Boolean> draining = ThreadLocal.withInitial(() -> false);

  RequestLimiter(int maxInFlight, int maxQueued) {
    this.maxInFlight = maxInFlight;
    this.maxQueued = maxQueued;
  }

  synchronized boolean hasRoom(CallQueue line, int requests) {
    if (queued == 0) {
      return true;
    }
    int size = Math.min(requests, COUNTED_PER_LINE);
    long room = line.underWay ? 2L * maxQueued : maxQueued;
    boolean fits = counted + size <= room || size <= room / (2L * turns.size() + 2);
    return fits && (line.underWay || expectedWaitNanos(requests) <= line.patienceNanos);
  }

  /** Under load, new lines replace those that end, so several rounds outlast the present queue. */
  private double expectedWaitNanos(int requests) {
    long rounds = (requests + REQUESTS_PER_TURN - 1L) / REQUESTS_PER_TURN;
    long ahead = Math.min(rounds * REQUESTS_PER_TURN * turns.size(), Math.min(rounds, 2) * queued);
    return paceNanos * ahead;
  }

  /** Queues the tasks, all or none, and runs those that there are permits for. */
  boolean offer(CallQueue line, Collection<? extends Runnable> tasks) {
    synchronized (this) {
      if (!hasRoom(line, tasks.size())) {
        return false;
      }
      line.markUnderWay();
      tasks.forEach(task -> enqueue(line, task));
    }
    drain();
    return true;
  }

  /** Queues a task that had been accepted before. */
  void requeue(CallQueue line, Runnable task) {
    synchronized (this) {
      enqueue(line, task);
    }
    drain();
  }

  /** Forgets a call's waiting tasks. */
  synchronized void drop(CallQueue line) {
    if (!line.waiting.isEmpty()) {
      queued -= line.waiting.size();
      counted -= Math.min(line.waiting.size(), COUNTED_PER_LINE);
      line.waiting.clear();
      turns.remove(line);
    }
  }

  void release() {
    synchronized (this) {
      inFlight--;
      if (queued == 0) {
        return;
      }
      long now = System.nanoTime();
      paceNanos += (now - lastMoved - paceNanos) / PACE_WINDOW;
      lastMoved = now;
    }
    drain();
  }

  synchronized int inFlight() {
    return inFlight;
  }

  synchronized int queued() {
    return queued;
  }

  private void enqueue(CallQueue line, Runnable task) {
    if (queued == 0) {
      lastMoved = System.nanoTime();
    }
    if (line.waiting.isEmpty()) {
      joinTheBack(line);
    }
    line.waiting.add(task);
    queued++;
    counted += line.waiting.size() <= COUNTED_PER_LINE ? 1 : 0;
  }

  private void joinTheBack(CallQueue line) {
    line.leftInTurn = REQUESTS_PER_TURN;
    turns.add(line);
  }

  private void drain() {
    if (draining.get()) {
      return;
    }
    draining.set(true);
    try {
      for (Runnable task = next(); task != null; task = next()) {
        task.run();
      }
    } finally {
      draining.set(false);
    }
  }

  private synchronized @Nullable Runnable next() {
    CallQueue line = inFlight < maxInFlight ? turns.peek() : null;
    if (line == null) {
      return null;
    }
    Runnable task = line.waiting.remove();
    if (line.waiting.isEmpty()) {
      turns.remove();
    } else if (--line.leftInTurn == 0) {
      joinTheBack(turns.remove());
    }
    queued--;
    counted -= line.waiting.size() < COUNTED_PER_LINE ? 1 : 0;
    inFlight++;
    return task;
  }
}
