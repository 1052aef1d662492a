package io.saltpan.internal.concurrent;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Saltpan's own threads: a timer, workers that merge and never block, a pool for callbacks that
 * may, and one for blocking work on schema and layouts. Their queues hold only the steps of
 * admitted calls and open tables, which is what bounds them.
 */
public final class ThreadPools {
  private static final Logger LOG = LoggerFactory.getLogger(ThreadPools.class);
  private static final int CORES = Runtime.getRuntime().availableProcessors();
  private static final int CALLBACK_THREADS = Math.max(32, 2 * CORES);
  private static final int MAX_CALLBACK_THREADS = 2048;
  private static final String CATALOG = "catalog";
  private static final int MAX_CATALOG_THREADS = 256;
  private static final int IDLE_SECONDS = 30;
  private static final Duration EXIT_WAIT = Duration.ofSeconds(2);
  private static final Duration INTERRUPT_EVERY = Duration.ofMillis(5);

  private static final Duration SHORT_TASK_WAIT = Duration.ofMillis(2);

  private final Set<Thread> started = ConcurrentHashMap.newKeySet();
  private final ScheduledThreadPoolExecutor timer;
  private final ThreadPoolExecutor workers;
  private final ThreadPoolExecutor callbackPool;
  private final ThreadPoolExecutor catalog;
  private final Executor callbacks;
  private final ShortTaskQueue shortTasks;
  private final Executor shortCallbacks;
  private long callbacksAtLastTick;

  public ThreadPools(@Nullable Executor executor) {
    timer = new ScheduledThreadPoolExecutor(1, factory("timer"));
    timer.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    workers = newPool("worker", CORES);
    callbackPool = newPool("callback", CALLBACK_THREADS);
    catalog = catalogPool();
    callbacks = relaying(callbackPool, executor);
    shortTasks = new ShortTaskQueue(callbackPool, check -> after(SHORT_TASK_WAIT, check));
    shortCallbacks = relaying(shortTasks, executor);
  }

  private static Executor relaying(Executor own, @Nullable Executor users) {
    return users == null ? own : task -> own.execute(() -> relay(task, users));
  }

  /** Runs on the callback pool, so that a caller-runs executor never uses a driver thread. */
  private static void relay(Runnable task, Executor executor) {
    try {
      executor.execute(task);
    } catch (RejectedExecutionException e) {
      task.run();
    }
  }

  /** Throws on a driver thread, where blocking would stall the answer's own connection. */
  public static void refuseDriverThread(String table) {
    if (Thread.currentThread().getClass().getName().startsWith("com.datastax.oss.driver.")) {
      throw new IllegalArgumentException(
          table + ": a blocking call was made on one of the driver's threads. Use its Async twin.");
    }
  }

  public Executor workers() {
    return workers;
  }

  /** Runs a short task on a worker. */
  public void work(Runnable task) {
    workers.execute(() -> runLogged(task));
  }

  /**
   * Runs Saltpan's own blocking work on schema and layouts. Closing interrupts its tasks, those
   * still queued too, and from then on it throws {@link RejectedExecutionException}.
   */
  public Executor blocking() {
    return task -> catalog.execute(() -> runLogged(task));
  }

  public Executor callbacks() {
    return callbacks;
  }

  /** As {@link #callbacks}, for calls that have no rows to map: see {@link ShortTaskQueue}. */
  public Executor shortCallbacks() {
    return shortCallbacks;
  }

  /** Runs a short task on the timer, unless Saltpan is closed by then. */
  @SuppressWarnings("FutureReturnValueIgnored") // Failures are logged.
  public void after(Duration delay, Runnable task) {
    timer.schedule(() -> runLogged(task), delay.toNanos(), NANOSECONDS);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Failures are logged.
  public void every(Duration period, Runnable task) {
    long nanos = period.toNanos();
    timer.scheduleWithFixedDelay(() -> runLogged(task), nanos, nanos, NANOSECONDS);
  }

  static void runLogged(Runnable task) {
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
  public void resizeCallbackPool() {
    int size = callbackPool.getCorePoolSize();
    if (!callbackPool.getQueue().isEmpty()) {
      long completed = callbackPool.getCompletedTaskCount();
      if (completed == callbacksAtLastTick && callbackPool.getActiveCount() >= size) {
        callbackPool.setCorePoolSize(Math.min(2 * size, Math.max(size, MAX_CALLBACK_THREADS)));
      }
      callbacksAtLastTick = completed;
    } else if (size > CALLBACK_THREADS && callbackPool.getActiveCount() < CALLBACK_THREADS) {
      callbackPool.setCorePoolSize(CALLBACK_THREADS);
    }
  }

  /**
   * Lets queued tasks finish, interrupts those that will not, and waits for the threads to end.
   * Returns false if this thread was interrupted meanwhile.
   */
  public boolean close() {
    shortTasks.close();
    timer.shutdownNow();
    List.of(workers, callbackPool, catalog).forEach(ThreadPoolExecutor::shutdown);
    try {
      if (!interruptAndJoin(thread -> thread.getName().startsWith(namePrefix(CATALOG)))) {
        interruptAndJoin(thread -> true);
      }
      return true;
    } catch (InterruptedException e) {
      return false;
    }
  }

  /** Interrupts the chosen threads until all threads have ended, and says whether they have. */
  private boolean interruptAndJoin(Predicate<Thread> chosen) throws InterruptedException {
    boolean ended = false;
    // An interrupted thread goes on to the next task in the queue, which may block as well.
    for (long i = EXIT_WAIT.dividedBy(INTERRUPT_EVERY); i > 0 && !ended; i--) {
      started.stream()
          .filter(thread -> thread != Thread.currentThread() && chosen.test(thread))
          .forEach(Thread::interrupt);
      ended = joinOthers(INTERRUPT_EVERY);
    }
    return ended;
  }

  private boolean joinOthers(Duration timeout) throws InterruptedException {
    long end = System.nanoTime() + timeout.toNanos();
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

  private ThreadPoolExecutor newPool(String role, int threads) {
    ThreadPoolExecutor executor =
        new ThreadPoolExecutor(
            threads,
            Math.max(threads, MAX_CALLBACK_THREADS),
            IDLE_SECONDS,
            SECONDS,
            new LinkedBlockingQueue<>(),
            factory(role),
            // Tasks that come after close deliver failures to callers, so they must still run.
            (task, closed) -> task.run());
    executor.allowCoreThreadTimeOut(true);
    return executor;
  }

  /** Gives a task to an idle thread, or else to a new one, and queues it only at the limit. */
  private ThreadPoolExecutor catalogPool() {
    // A pool adds a thread only when its queue declines a task.
    LinkedTransferQueue<Runnable> queue =
        new LinkedTransferQueue<>() {
          @Override
          public boolean offer(Runnable task) {
            return tryTransfer(task);
          }
        };
    return new ThreadPoolExecutor(
        0,
        MAX_CATALOG_THREADS,
        IDLE_SECONDS,
        SECONDS,
        queue,
        factory(CATALOG),
        (task, fullOrClosed) -> {
          queue.put(task);
          if (fullOrClosed.isShutdown() && fullOrClosed.remove(task)) {
            throw new RejectedExecutionException("this Saltpan is closed.");
          }
        });
  }

  private static String namePrefix(String role) {
    return "saltpan-" + role + "-";
  }

  private ThreadFactory factory(String role) {
    AtomicInteger count = new AtomicInteger();
    return task -> {
      started.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
      Thread thread = new Thread(task, namePrefix(role) + count.getAndIncrement());
      thread.setDaemon(true);
      started.add(thread);
      return thread;
    };
  }
}
