package io.saltpan.internal.job;

import java.time.Duration;
import java.util.Optional;

/** Long work in short, blocking steps. A step that failed may be taken again. */
public interface JobSteps {

  /** Takes a step, and returns the pause before the next, or empty when the work is done. */
  Optional<Duration> step();

  String phase();

  /** How many rows have been copied. */
  long rows();

  /** Some steps, and then one more. */
  static JobSteps finishing(JobSteps steps, Runnable last) {
    return new JobSteps() {
      @Override
      public Optional<Duration> step() {
        Optional<Duration> pause = steps.step();
        if (pause.isEmpty()) {
          last.run();
        }
        return pause;
      }

      @Override
      public String phase() {
        return steps.phase();
      }

      @Override
      public long rows() {
        return steps.rows();
      }
    };
  }

  /** Some steps and then others, which report the phase and the rows of the first. */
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

  /** The answer of a step that needs no pause before the next, if there is one. */
  static Optional<Duration> goOnIf(boolean more) {
    return more ? Optional.of(Duration.ZERO) : Optional.empty();
  }
}
