package io.saltpan.internal.request;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the requests in flight, and queues the rest without blocking. A task holds a permit from
 * when it is run until it calls {@link #release}.
 *
 * <p>Each call has a line of its own, and the lines take turns, so a small read waits for one
 * request of each other call and not for all of them. When the queue is full, a call is refused
 * unless it asks for no more than an even share. Calls already under way get twice the room, since
 * refusing them would waste the work done.
 */
final class Budget {

  /** One call's waiting requests. */
  static final class Line {
    private final Queue<Runnable> waiting = new ArrayDeque<>(2);
  }

  private final int maxInFlight;
  private final int maxQueued;
  private final Queue<Line> turns = new ArrayDeque<>();
  private int inFlight;
  private int queued;

  /** A task that ends at once releases from inside the loop that ran it, which must not recurse. */
  private final ThreadLocal<Boolean> draining = ThreadLocal.withInitial(() -> false);

  Budget(int maxInFlight, int maxQueued) {
    this.maxInFlight = maxInFlight;
    this.maxQueued = maxQueued;
  }

  synchronized boolean hasRoom(int requests, boolean underWay) {
    long room = underWay ? 2L * maxQueued : maxQueued;
    return queued == 0 || queued + requests <= room || requests <= room / (2L * turns.size() + 2);
  }

  /** Queues the tasks, all or none, and runs those that there are permits for. */
  boolean offer(Line line, Collection<? extends Runnable> tasks, boolean underWay) {
    synchronized (this) {
      if (!hasRoom(tasks.size(), underWay)) {
        return false;
      }
      tasks.forEach(task -> enqueue(line, task));
    }
    drain();
    return true;
  }

  /** Queues a task that had been accepted before. */
  void requeue(Line line, Runnable task) {
    synchronized (this) {
      enqueue(line, task);
    }
    drain();
  }

  /** Forgets a call's waiting tasks. */
  synchronized void drop(Line line) {
    if (!line.waiting.isEmpty()) {
      queued -= line.waiting.size();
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
    }
    drain();
  }

  synchronized int inFlight() {
    return inFlight;
  }

  synchronized int queued() {
    return queued;
  }

  private void enqueue(Line line, Runnable task) {
    if (line.waiting.isEmpty()) {
      turns.add(line);
    }
    line.waiting.add(task);
    queued++;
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
    Line line = inFlight < maxInFlight ? turns.poll() : null;
    if (line == null) {
      return null;
    }
    Runnable task = line.waiting.remove();
    if (!line.waiting.isEmpty()) {
      turns.add(line);
    }
    queued--;
    inFlight++;
    return task;
  }
}
