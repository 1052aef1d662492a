package io.saltpan.internal.request;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Saltpan's own threads: a timer, workers that merge and never block, and a pool for callbacks that
 * may. Their queues hold only the steps of admitted calls, which is what bounds them.
 */
public final class Threads {
  private static final Logger LOG = LoggerFactory.getLogger(Threads.class);
  private static final int CORES = Runtime.getRuntime().availableProcessors();
  private static final int CALLBACK_THREADS = Math.max(32, 2 * CORES);
  private static final int MAX_CALLBACK_THREADS = 2048;
  private static final Duration EXIT_WAIT = Duration.ofSeconds(2);
  private static final Duration INTERRUPT_EVERY = Duration.ofMillis(5);

  private final Set<Thread> started = ConcurrentHashMap.newKeySet();
  private final ScheduledThreadPoolExecutor timer;
  private final ThreadPoolExecutor workers;
  private final ThreadPoolExecutor pool;
  private final Executor callbacks;
  private long callbacksAtLastTick;

  Threads(@Nullable Executor executor) {
    timer = new ScheduledThreadPoolExecutor(1, factory("timer"));
    timer.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    workers = pool("worker", CORES);
    pool = pool("callback", CALLBACK_THREADS);
    callbacks = executor == null ? pool : task -> pool.execute(() -> relay(task, executor));
  }

  /** The hop through the pool keeps a direct or caller-runs executor off the driver's threads. */
  private static void relay(Runnable task, Executor executor) {
    try {
      executor.execute(task);
    } catch (RejectedExecutionException e) {
      task.run();
    }
  }

  public Executor workers() {
    return workers;
  }

  /** Runs a short task on a worker. */
  void work(Runnable task) {
    workers.execute(() -> runLogged(task));
  }

  Executor callbacks() {
    return callbacks;
  }

  /** Runs a short task on the timer, unless Saltpan is closed by then. */
  @SuppressWarnings("FutureReturnValueIgnored") // Failures are logged.
  public void after(Duration delay, Runnable task) {
    timer.schedule(() -> runLogged(task), delay.toNanos(), NANOSECONDS);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Failures are logged.
  void every(Duration period, Runnable task) {
    long nanos = period.toNanos();
    timer.scheduleWithFixedDelay(() -> runLogged(task), nanos, nanos, NANOSECONDS);
  }

  private static void runLogged(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | Error e) {
      LOG.error("A background task failed", e);
    }
  }

  /**
   * Adds callback threads while all are blocked, since they may be waiting for the very calls that
   * are queued behind them.
   */
  void relieveCallbacks() {
    int size = pool.getCorePoolSize();
    if (!pool.getQueue().isEmpty()) {
      long completed = pool.getCompletedTaskCount();
      if (completed == callbacksAtLastTick && pool.getActiveCount() >= size) {
        pool.setCorePoolSize(Math.min(2 * size, Math.max(size, MAX_CALLBACK_THREADS)));
      }
      callbacksAtLastTick = completed;
    } else if (size > CALLBACK_THREADS && pool.getActiveCount() < CALLBACK_THREADS) {
      pool.setCorePoolSize(CALLBACK_THREADS);
    }
  }

  /** Lets queued tasks finish, interrupts those that will not, and waits for the threads to end. */
  void close() throws InterruptedException {
    timer.shutdownNow();
    List.of(workers, pool).forEach(ThreadPoolExecutor::shutdown);
    boolean ended = joinOthers(EXIT_WAIT);
    // An interrupted thread goes on to the next callback in the queue, which may block as well.
    for (long i = EXIT_WAIT.dividedBy(INTERRUPT_EVERY); i > 0 && !ended; i--) {
      started.stream().filter(t -> t != Thread.currentThread()).forEach(Thread::interrupt);
      ended = joinOthers(INTERRUPT_EVERY);
    }
  }

  private boolean joinOthers(Duration patience) throws InterruptedException {
    long end = System.nanoTime() + patience.toNanos();
    for (Thread thread : started) {
      if (thread != Thread.currentThread()) {
        NANOSECONDS.timedJoin(thread, end - System.nanoTime());
        if (thread.isAlive()) {
          return false;
        }
      }
    }
    return true;
  }

  private ThreadPoolExecutor pool(String role, int threads) {
    ThreadPoolExecutor executor =
        new ThreadPoolExecutor(
            threads,
            Math.max(threads, MAX_CALLBACK_THREADS),
            30,
            SECONDS,
            new LinkedBlockingQueue<>(),
            factory(role),
            // After close, what is left is to deliver failures, and none may be lost.
            (task, closed) -> task.run());
    executor.allowCoreThreadTimeOut(true);
    return executor;
  }

  private ThreadFactory factory(String role) {
    AtomicInteger count = new AtomicInteger();
    return task -> {
      started.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
      Thread thread = new Thread(task, "saltpan-" + role + "-" + count.getAndIncrement());
      thread.setDaemon(true);
      started.add(thread);
      return thread;
    };
  }
}
