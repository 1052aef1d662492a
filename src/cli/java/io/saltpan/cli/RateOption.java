package io.saltpan.cli;

import picocli.CommandLine.Option;

/** The limit on a job's speed. */
final class RateOption {
  private static final int DEFAULT = 100_000;

  @Option(
      names = "--rows-per-second",
      paramLabel = "N",
      description = "Limits the copy, 100,000 by default.")
  private int rows = DEFAULT;

  int rowsPerSecond() {
    if (rows < 1) {
      throw Failure.badInput("--rows-per-second must be at least 1.");
    }
    return rows;
  }

  /** What repeats it at the end of another command. */
  String asOption() {
    return rows == DEFAULT ? "" : " --rows-per-second " + rows;
  }
}
