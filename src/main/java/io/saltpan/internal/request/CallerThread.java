package io.saltpan.internal.request;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * The executor of a blocking call: the steps that its own thread has yet to run.
 *
 * <p>That thread is idle while it waits for a shared read, so it also runs that read's steps, which
 * saves waking a worker first. Others may wait for the read too, so it moves to the workers if this
 * caller leaves.
 */
final class CallerThread implements Executor {
  private record SharedStep(Runnable step, Executor workers) implements Runnable {
    @Override
    public void run() {
      step.run();
    }
  }

  private final BlockingQueue<Runnable> steps = new LinkedBlockingQueue<>();
  private boolean left;

  @Override
  public void execute(Runnable step) {
    steps.add(step);
  }

  /** The executor for a read that this caller shares with others. */
  Executor whileWaiting(Executor workers) {
    return step -> {
      synchronized (this) {
        if (!left) {
          steps.add(new SharedStep(step, workers));
          return;
        }
      }
      workers.execute(step);
    };
  }

  void runNextStep() throws InterruptedException {
    steps.take().run();
  }

  /** Passes the steps of shared reads to the workers, from now on. */
  void leave() {
    synchronized (this) {
      left = true;
    }
    for (Runnable step = steps.poll(); step != null; step = steps.poll()) {
      if (step instanceof SharedStep shared) {
        shared.workers().execute(shared.step());
      }
    }
  }
}
