package io.saltpan.internal.request;

import io.saltpan.CircuitOpenException;
import io.saltpan.DeadlineExceededException;
import io.saltpan.OverloadException;
import io.saltpan.PutAllException;
import io.saltpan.SaltpanException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Runs users' tasks, blocking or not, and bounds how many are waiting for their result. */
public final class Calls {
  private static final Duration CLOSE_WAIT = Duration.ofSeconds(10);

  /** Bounds the calls that take no bulkhead permit: shared reads, and results not yet delivered. */
  private static final int WAITING_BEYOND_BULKHEAD = 16_384;

  private final Door door;
  private final long maxPending;
  private final AtomicInteger pending = new AtomicInteger();
  private final CountDownLatch drained = new CountDownLatch(1);
  private volatile boolean closing;

  public Calls(Door door) {
    this.door = door;
    this.maxPending =
        (long) door.bulkhead().getBulkheadConfig().getMaxConcurrentCalls()
            + WAITING_BEYOND_BULKHEAD;
  }

  /** Runs a task on the calling thread, which does the call's own steps while it waits. */
  public <R, T> T block(Task<R, T> task) {
    refuseDriverThread(task.route().table());
    BlockingQueue<Runnable> steps = new LinkedBlockingQueue<>();
    Call call = callFor(task, steps::add);
    long start = System.nanoTime();
    enter(task, start);
    boolean interrupted = Thread.interrupted();
    if (interrupted) {
      call.abort("interrupted.", new InterruptedException());
    }
    CompletableFuture<R> raw = call.run(task.work());
    Futures.onEnd(raw, (value, error) -> steps.add(() -> {})); // Whichever thread ends it.
    while (!raw.isDone()) {
      try {
        steps.take().run();
      } catch (InterruptedException e) {
        interrupted = true;
        call.abort("interrupted.", e);
      }
    }
    CompletableFuture<T> result = new CompletableFuture<>();
    Futures.onEnd(raw, (value, error) -> deliver(task, start, value, error, result));
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return join(result);
  }

  /** Runs a task without blocking. It maps and completes on the callback executor. */
  public <R, T> CompletableFuture<T> async(Task<R, T> task) {
    return start(task, door.threads().callbacks());
  }

  /** Runs a task whose result only Saltpan sees, on the workers. */
  public <R, T> CompletableFuture<T> background(Task<R, T> task) {
    return start(task, door.threads().workers());
  }

  private <R, T> CompletableFuture<T> start(Task<R, T> task, Executor executor) {
    long start = System.nanoTime();
    try {
      enter(task, start);
    } catch (SaltpanException e) {
      return CompletableFuture.failedFuture(e);
    }
    Call call = callFor(task, executor);
    CompletableFuture<R> raw = call.run(task.work());
    CompletableFuture<T> result = new CompletableFuture<>();
    // A caller gives up on the call by ending its future in any way: cancel, orTimeout and so on.
    Futures.onEnd(
        result,
        (value, error) -> {
          if (!raw.isDone()) {
            call.abort(CancellationException::new);
          }
        });
    Thread caller = Thread.currentThread();
    Futures.onEnd(
        raw,
        (value, error) -> {
          if (error == null && Thread.currentThread() == caller) {
            executor.execute(() -> deliver(task, start, value, null, result));
          } else {
            deliver(task, start, value, error, result);
          }
        });
    return result;
  }

  private Call callFor(Task<?, ?> task, Executor executor) {
    return new Call(door, task.route(), task.operation(), task.options(), executor);
  }

  private void enter(Task<?, ?> task, long start) {
    String table = task.route().table();
    int waiting = pending.incrementAndGet();
    if (closing || waiting > maxPending) {
      SaltpanException refusal =
          closing
              ? new SaltpanException(table + ": this Saltpan is closed.")
              : new OverloadException(table + ": too many calls await their result.", null, false);
      leave(task, start, refusal);
      throw refusal;
    }
  }

  private <R, T> void deliver(
      Task<R, T> task, long start, R raw, @Nullable Throwable error, CompletableFuture<T> result) {
    CompletableFuture<T> mapped =
        error != null
            ? CompletableFuture.failedFuture(error)
            : Futures.start(() -> CompletableFuture.completedFuture(task.finish().apply(raw)));
    Futures.onEnd(
        mapped,
        (value, failure) -> {
          try {
            leave(task, start, failure);
          } finally {
            Futures.settle(result, value, failure);
          }
        });
  }

  private void leave(Task<?, ?> task, long start, @Nullable Throwable error) {
    if (pending.decrementAndGet() == 0 && closing) {
      drained.countDown();
    }
    Meters.Table meters = task.route().meters();
    Throwable reason = error instanceof PutAllException ? error.getCause() : error;
    meters.call(task.operation(), outcome(reason), System.nanoTime() - start);
    if (reason instanceof OverloadException) {
      meters.count(Meters.Event.REJECTION, 1);
    }
  }

  private static String outcome(@Nullable Throwable error) {
    if (error == null) {
      return "ok";
    } else if (error instanceof IllegalArgumentException) {
      return "invalid";
    } else if (error instanceof CancellationException) {
      return "cancelled";
    } else if (error instanceof OverloadException) {
      return "overload";
    } else if (error instanceof CircuitOpenException) {
      return "circuit_open";
    }
    return error instanceof DeadlineExceededException ? "deadline" : "failed";
  }

  /** The result of a future that is done, or its failure itself. */
  public static <T> T join(CompletableFuture<T> done) {
    if (done.isCompletedExceptionally()) {
      throw Futures.unchecked(done.handle((value, error) -> Futures.unwrap(error)).join());
    }
    return done.join();
  }

  /** Blocking there would stall the very connection that has to bring the answer. */
  public static void refuseDriverThread(String table) {
    if (Thread.currentThread().getClass().getName().startsWith("com.datastax.oss.driver.")) {
      throw new IllegalArgumentException(
          table + ": a blocking call was made on one of the driver's threads. Use its Async twin.");
    }
  }

  /** For work that makes no call for a while. */
  public void checkOpen(String table) {
    if (closing) {
      throw new SaltpanException(table + ": this Saltpan is closed.");
    }
  }

  /** Refuses new tasks, lets the running ones finish for a while, and closes the door. */
  public void close() {
    closing = true;
    boolean interrupted = false;
    try {
      if (pending.get() > 0) {
        boolean unused = drained.await(CLOSE_WAIT.toNanos(), TimeUnit.NANOSECONDS);
      }
    } catch (InterruptedException e) {
      interrupted = true;
    }
    try {
      door.close();
    } catch (InterruptedException e) {
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
