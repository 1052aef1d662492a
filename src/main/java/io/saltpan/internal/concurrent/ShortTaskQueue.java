package io.saltpan.internal.concurrent;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks that are usually very short one after another on one thread of a pool, since waking a
 * thread for each would cost more than the task.
 *
 * <p>A task may still block, even for one behind it. So tasks that have waited from one check to
 * the next are handed to the pool singly, and later ones get a new thread.
 */
final class ShortTaskQueue implements Executor {

  private final Executor pool;
  private final Executor later;

  // Guarded by this.
  private @Nullable Runner current;
  private boolean checkScheduled;
  private boolean closed;

  /** {@code later} runs a task after a short delay. */
  ShortTaskQueue(Executor pool, Executor later) {
    this.pool = pool;
    this.later = later;
  }

  @Override
  public void execute(Runnable task) {
    Runner started = null;
    boolean schedule = false;
    synchronized (this) {
      if (current == null) {
        started = new Runner();
        started.tasks.add(task);
        current = closed ? null : started;
      } else {
        current.tasks.add(task);
        schedule = !checkScheduled;
        checkScheduled = true;
        current.due = schedule ? current.tasks.size() : current.due;
      }
    }
    if (started != null) {
      pool.execute(started);
    } else if (schedule) {
      later.execute(this::check);
    }
  }

  /** Gives each task a thread of its own from now on, since the timer is about to end. */
  void close() {
    synchronized (this) {
      closed = true;
    }
    check();
  }

  private void check() {
    List<Runnable> overdue = List.of();
    boolean again;
    synchronized (this) {
      if (current != null && (closed || (current.due > 0 && current.running))) {
        overdue = List.copyOf(current.tasks);
        current.tasks.clear();
        current = null;
      }
      again = current != null && !current.tasks.isEmpty();
      if (current != null) {
        current.due = current.tasks.size();
      }
      checkScheduled = again;
    }
    overdue.forEach(pool::execute);
    if (again) {
      later.execute(this::check);
    }
  }

  /** One thread's work. It ends when it has no more tasks. */
  private final class Runner implements Runnable {
    final Queue<Runnable> tasks = new ArrayDeque<>();

    /** How many of the tasks must have been taken by the next check. */
    int due;

    /** Until the pool has a thread for this, it would have none for the tasks either. */
    boolean running;

    @Override
    public void run() {
      for (Runnable task = next(); task != null; task = next()) {
        ThreadPools.runLogged(task);
        // As the pool does, so that one task's interrupt does not reach the next.
        var unused = Thread.interrupted();
      }
    }

    private @Nullable Runnable next() {
      synchronized (ShortTaskQueue.this) {
        Runnable task = tasks.poll();
        running = true;
        due = Math.max(0, due - 1);
        if (task == null && equals(current)) {
          current = null;
        }
        return task;
      }
    }
  }
}
