package io.saltpan.internal.table;

import io.saltpan.Job;
import io.saltpan.internal.resize.Runner;
import io.saltpan.internal.resize.Steps;
import java.util.function.Consumer;
import java.util.function.Function;

/** A job, whose steps are made for the settings of its runner. */
record JobHandle(Runner runner, Function<Runner, Steps> steps) implements Job {

  @Override
  public Job rowsPerSecond(int rows) {
    return new JobHandle(runner.atRate(rows), steps);
  }

  @Override
  public Job onProgress(Consumer<Progress> listener) {
    return new JobHandle(runner.reportingTo(listener), steps);
  }

  @Override
  public Job assumeNoTtls() {
    return new JobHandle(runner.assumingNoTtls(), steps);
  }

  @Override
  public void run() {
    runner.run(() -> steps.apply(runner));
  }
}
