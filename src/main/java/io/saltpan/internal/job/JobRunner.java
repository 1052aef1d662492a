package io.saltpan.internal.job;

import com.datastax.oss.driver.api.core.DriverException;
import io.saltpan.Job;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.ThreadPools;
import io.saltpan.internal.request.ErrorKind;
import io.saltpan.internal.request.Guardrail;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a job's steps on the caller's thread at a limited rate, and waits out cluster outages. */
public record JobRunner(
    TableName table,
    RequestEngine engine,
    int rowsPerSecond,
    boolean noTtls,
    Consumer<Job.Progress> listener) {
  private static final Logger LOG = LoggerFactory.getLogger(JobRunner.class);
  private static final int DEFAULT_RATE = 100_000;
  private static final Duration STALL_PAUSE = Duration.ofSeconds(1);

  public JobRunner(TableName table, RequestEngine engine) {
    this(table, engine, DEFAULT_RATE, false, progress -> {});
  }

  public JobRunner atRate(int rows) {
    if (rows < 1) {
      throw table.refuse("rowsPerSecond must be at least 1, not " + rows + ".");
    }
    return new JobRunner(table, engine, rows, noTtls, listener);
  }

  public JobRunner assumingNoTtls() {
    return new JobRunner(table, engine, rowsPerSecond, true, listener);
  }

  public JobRunner reportingTo(Consumer<Job.Progress> other) {
    return new JobRunner(table, engine, rowsPerSecond, noTtls, table.given("the listener", other));
  }

  /** Prepares the steps and runs them. Only the steps are repeated after a passing failure. */
  public void run(Supplier<JobSteps> prepare) {
    ThreadPools.refuseDriverThread(table.toString());
    try {
      run(prepare.get());
    } catch (DriverException e) {
      throw stopped(
          e.getClass().getSimpleName()
              + "."
              + Guardrail.explain(e)
              + ServerRefusal.explainMissingGrant(e),
          e);
    }
  }

  private void run(JobSteps steps) {
    boolean stalled = false;
    while (true) {
      engine.checkOpen(table.toString());
      long start = System.nanoTime();
      long before = steps.rows();
      Optional<Duration> pause;
      try {
        pause = steps.step();
        stalled = false;
      } catch (DriverException | SaltpanException e) {
        if (!ErrorKind.mayPass(e)) {
          throw e;
        }
        if (!stalled) {
          LOG.warn(
              "{}: waiting for the cluster after {}",
              table,
              e instanceof SaltpanException ? e.getMessage() : e.getClass().getSimpleName());
        }
        pause = Optional.of(STALL_PAUSE);
        stalled = true;
      }
      listener.accept(
          new Job.Progress(pause.isEmpty() ? "done" : steps.phase(), steps.rows(), stalled));
      if (pause.isEmpty()) {
        return;
      }
      // No step copies more than a second's rows. A larger jump is a checkpoint that was read.
      long copied = Math.min(steps.rows() - before, rowsPerSecond);
      long throttle = copied * 1_000_000_000 / rowsPerSecond - (System.nanoTime() - start);
      sleep(Math.max(pause.get().toNanos(), throttle));
    }
  }

  private void sleep(long nanos) {
    try {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      TimeUnit.NANOSECONDS.sleep(nanos);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw stopped("an interrupt.", e);
    }
  }

  private SaltpanException stopped(String why, Throwable cause) {
    return new SaltpanException(
        table + ": the job was stopped by " + why + " Run it again to go on.", cause, false);
  }
}
