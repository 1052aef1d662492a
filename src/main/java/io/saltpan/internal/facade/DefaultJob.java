package io.saltpan.internal.facade;

import io.saltpan.Job;
import io.saltpan.internal.job.JobRunner;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.request.PublicErrors;
import java.util.function.Consumer;
import java.util.function.Function;

/** Implements {@link Job}: has a {@link JobRunner} take steps that are made when it runs. */
record DefaultJob(JobRunner runner, Function<JobRunner, JobSteps> steps) implements Job {

  @Override
  public Job rowsPerSecond(int rows) {
    return new DefaultJob(runner.atRate(rows), steps);
  }

  @Override
  public Job onProgress(Consumer<Progress> listener) {
    return new DefaultJob(runner.reportingTo(listener), steps);
  }

  @Override
  public Job assumeNoTtls() {
    return new DefaultJob(runner.assumingNoTtls(), steps);
  }

  @Override
  public void run() {
    try {
      runner.run(() -> steps.apply(runner));
    } catch (RuntimeException e) {
      throw PublicErrors.of(e);
    }
  }
}
