package io.saltpan.internal.job;

import java.time.Duration;
import java.util.Optional;

/** Long work in short, blocking steps. A step that failed may be taken again. */
public interface JobSteps {

  /** Takes a step, and returns the pause before the next, or empty when the work is done. */
  Optional<Duration> step();

  /** The phase that the listener is told. Only that of a job's outermost steps is asked for. */
  default String phase() {
    return "copying";
  }

  /** How many rows have been copied. */
  default long rows() {
    return 0;
  }

  /** Runs {@code last} once the steps are done. */
  static JobSteps finishing(JobSteps steps, Runnable last) {
    return inTurn(steps, once(last));
  }

  /** Work of one step. */
  static JobSteps once(Runnable step) {
    return () -> {
      step.run();
      return Optional.empty();
    };
  }

  /** Runs one set of steps after another. The phase and rows are always those of the first. */
  static JobSteps inTurn(JobSteps first, JobSteps second) {
    return new JobSteps() {
      private boolean firstIsDone;

      @Override
      public Optional<Duration> step() {
        Optional<Duration> pause = firstIsDone ? Optional.empty() : first.step();
        firstIsDone = pause.isEmpty();
        return pause.or(second::step);
      }

      @Override
      public String phase() {
        return first.phase();
      }

      @Override
      public long rows() {
        return first.rows();
      }
    };
  }

  /** The result of a step: go on without a pause if there is more to do, or else end. */
  static Optional<Duration> goOnIf(boolean more) {
    return more ? Optional.of(Duration.ZERO) : Optional.empty();
  }
}
