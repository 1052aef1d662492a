package io.saltpan.internal.job;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** Long work in short, blocking steps. A step that failed may be taken again. */
public interface JobSteps {

  /** Takes a step, and returns the pause before the next, or empty when the work is done. */
  Optional<Duration> step();

  String phase();

  /** How many rows have been copied. */
  long rows();

  /** Runs {@code last} once the steps are done. */
  static JobSteps finishing(JobSteps steps, Runnable last) {
    return reportingAs(
        steps,
        () -> {
          Optional<Duration> pause = steps.step();
          if (pause.isEmpty()) {
            last.run();
          }
          return pause;
        });
  }

  /** Runs one set of steps after another. The phase and rows are always those of the first. */
  static JobSteps inTurn(JobSteps first, JobSteps second) {
    AtomicBoolean firstIsDone = new AtomicBoolean();
    return reportingAs(
        first,
        () -> {
          Optional<Duration> pause = firstIsDone.get() ? Optional.empty() : first.step();
          firstIsDone.set(pause.isEmpty());
          return pause.or(second::step);
        });
  }

  private static JobSteps reportingAs(JobSteps progress, Supplier<Optional<Duration>> step) {
    return new JobSteps() {
      @Override
      public Optional<Duration> step() {
        return step.get();
      }

      @Override
      public String phase() {
        return progress.phase();
      }

      @Override
      public long rows() {
        return progress.rows();
      }
    };
  }

  /** The result of a step: go on without a pause if there is more to do, or else end. */
  static Optional<Duration> goOnIf(boolean more) {
    return more ? Optional.of(Duration.ZERO) : Optional.empty();
  }
}
