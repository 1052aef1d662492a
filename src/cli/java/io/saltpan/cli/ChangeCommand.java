package io.saltpan.cli;

import io.saltpan.Job;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import picocli.CommandLine.Option;

/** A command that changes a table, once the operator has seen what it will do and has agreed. */
abstract class ChangeCommand extends TableCommand {
  /** What is printed at the end. {@code changed} is false if there was nothing to do. */
  record Outcome(String table, boolean changed, long rows, String message) {
    @Override
    public String toString() {
      return table + ": " + message;
    }
  }

  @Option(names = "--yes", description = "Does not ask for a confirmation.")
  boolean yes;

  /** Shows what will happen, and fails unless the operator agrees. */
  void confirm(List<String> preview) {
    preview.forEach(terminal().err()::println);
    if (yes) {
      return;
    }
    terminal().err().printf("Go on? [y/N] ");
    String answer;
    try {
      answer = terminal().in().readLine();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (terminal().console() == null || answer == null) {
      terminal().err().println();
    }
    if (answer == null || !answer.strip().matches("(?i)y|yes")) {
      throw new Failure(Failure.NOT_CONFIRMED, "nothing was changed. Answer y, or add --yes.");
    }
  }

  /**
   * Runs a job with a progress bar, and returns its rows. A job keeps its state in the cluster, so
   * Ctrl-C needs only to say how to go on.
   */
  long runJob(Consumer<Consumer<Job.Progress>> job, Schedule schedule, String howToGoOn) {
    Thread advice =
        new Thread(
            () -> terminal().err().printf("%nInterrupted, and nothing is lost. %s%n", howToGoOn));
    AtomicLong rows = new AtomicLong();
    Runtime.getRuntime().addShutdownHook(advice);
    try (Progress progress = new Progress(terminal())) {
      job.accept(
          report -> {
            rows.set(report.rows());
            progress.show(
                report.phase(),
                schedule.fractionIn(report.phase()),
                report.rows(),
                report.stalled());
          });
    } finally {
      removeHook(advice);
    }
    return rows.get();
  }

  private static void removeHook(Thread hook) {
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException exiting) {
      // The job ended just as Ctrl-C was pressed, and the hook is already running.
    }
  }

  void finish(StoredTable stored, boolean changed, long rows, String message) {
    print(new Outcome(stored.name.toString(), changed, rows, message));
  }
}
