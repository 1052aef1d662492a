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
 * <p>Each call has its own queue, and the queues take turns, so a small read waits for a few
 * requests of each other call and not for all of them. When too many requests are queued, a call is
 * refused unless it needs no more than an even share. The limit is doubled for calls already under
 * way, since refusing them would waste the work done.
 *
 * <p>Working off the queues may take longer than a short deadline, and then only calls that are
 * bound to fail would be served. So a new call is also refused if, at the recent rate of answers,
 * it would queue for half of its deadline.
 */
final class RequestLimiter {

  /**
   * Send up to this many of a call's requests before serving the next call, so that half-finished
   * reads do not pile up in memory.
   */
  private static final int REQUESTS_PER_TURN = 16;

  /**
   * At most this many of one call's requests count towards {@code maxQueued}. Since calls take
   * turns, further ones do not delay other calls.
   */
  private static final int COUNTED_PER_CALL = 512;

  /** About how many answers {@link #answerIntervalNanos} is averaged over. */
  private static final int INTERVAL_WINDOW = 1024;

  /** One call's waiting requests. */
  static final class CallQueue {
    private final Queue<Runnable> waiting = new ArrayDeque<>(2);
    private final long maxWaitNanos;
    private volatile boolean underWay;
    private int leftInTurn;

    CallQueue(Duration timeout) {
      maxWaitNanos = timeout.toNanos() / 2;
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
  private double answerIntervalNanos;

  private long lastProgress;

  /** Prevents recursion, since a task that ends at once releases from within {@link #drain}. */
  private final ThreadLocal<Boolean> draining = ThreadLocal.withInitial(() -> false);

  RequestLimiter(int maxInFlight, int maxQueued) {
    this.maxInFlight = maxInFlight;
    this.maxQueued = maxQueued;
  }

  synchronized boolean accepts(CallQueue queue, int requests) {
    if (queued == 0) {
      return true;
    }
    int size = Math.min(requests, COUNTED_PER_CALL);
    long capacity = queue.underWay ? 2L * maxQueued : maxQueued;
    boolean fits = counted + size <= capacity || size <= capacity / (2L * turns.size() + 2);
    return fits && (queue.underWay || expectedWaitNanos(requests) <= queue.maxWaitNanos);
  }

  /**
   * Under load, new calls replace those that end, so a call that needs several turns is assumed to
   * wait for up to twice the requests that are queued now.
   */
  private double expectedWaitNanos(int requests) {
    long rounds = (requests + REQUESTS_PER_TURN - 1L) / REQUESTS_PER_TURN;
    long ahead = Math.min(rounds * REQUESTS_PER_TURN * turns.size(), Math.min(rounds, 2) * queued);
    return answerIntervalNanos * ahead;
  }

  /** Queues the tasks, all or none, and runs those that there are permits for. */
  boolean offer(CallQueue queue, Collection<? extends Runnable> tasks) {
    if (tasks.size() == 1 && tryAcquire()) {
      queue.markUnderWay();
      tasks.forEach(Runnable::run);
      return true;
    }
    synchronized (this) {
      if (!accepts(queue, tasks.size())) {
        return false;
      }
      queue.markUnderWay();
      tasks.forEach(task -> enqueue(queue, task));
    }
    drain();
    return true;
  }

  /** Queues a task that had been accepted before. */
  void requeue(CallQueue queue, Runnable task) {
    synchronized (this) {
      enqueue(queue, task);
    }
    drain();
  }

  /** Forgets a call's waiting tasks. */
  synchronized void drop(CallQueue queue) {
    if (!queue.waiting.isEmpty()) {
      queued -= queue.waiting.size();
      counted -= Math.min(queue.waiting.size(), COUNTED_PER_CALL);
      queue.waiting.clear();
      turns.remove(queue);
    }
  }

  /** Takes a permit without queueing, unless another request needs it. */
  synchronized boolean tryAcquire() {
    boolean free = queued == 0 && inFlight < maxInFlight;
    inFlight += free ? 1 : 0;
    return free;
  }

  void release() {
    synchronized (this) {
      inFlight--;
      if (queued == 0) {
        return;
      }
      long now = System.nanoTime();
      answerIntervalNanos += (now - lastProgress - answerIntervalNanos) / INTERVAL_WINDOW;
      lastProgress = now;
    }
    drain();
  }

  synchronized int inFlight() {
    return inFlight;
  }

  synchronized int queued() {
    return queued;
  }

  private void enqueue(CallQueue queue, Runnable task) {
    if (queued == 0) {
      lastProgress = System.nanoTime();
    }
    if (queue.waiting.isEmpty()) {
      scheduleTurn(queue);
    }
    queue.waiting.add(task);
    queued++;
    counted += queue.waiting.size() <= COUNTED_PER_CALL ? 1 : 0;
  }

  private void scheduleTurn(CallQueue queue) {
    queue.leftInTurn = REQUESTS_PER_TURN;
    turns.add(queue);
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
    CallQueue queue = inFlight < maxInFlight ? turns.peek() : null;
    if (queue == null) {
      return null;
    }
    Runnable task = queue.waiting.remove();
    if (queue.waiting.isEmpty()) {
      turns.remove();
    } else if (--queue.leftInTurn == 0) {
      scheduleTurn(turns.remove());
    }
    queued--;
    counted -= queue.waiting.size() < COUNTED_PER_CALL ? 1 : 0;
    inFlight++;
    return task;
  }
}
