package io.saltpan.cli;

import io.saltpan.Resize;
import picocli.CommandLine.Option;

/** The options of the commands that run a resize. */
final class CopyOptions {
  static final String RATE_HELP = "Limits the copy, 100,000 by default.";

  @Option(names = "--rows-per-second", paramLabel = "N", description = RATE_HELP)
  int rowsPerSecond = 100_000;

  @Option(
      names = "--assume-no-ttls",
      description = "Declares that rows with no value outside their key never expire.")
  boolean noTtls;

  Resize applyTo(Resize resize) {
    return (noTtls ? resize.assumeNoTtls() : resize).rowsPerSecond(rowsPerSecond);
  }

  static String howToGoOn(StoredTable stored) {
    return "Go on with: resume %1$s, or back out with: cancel %1$s".formatted(stored.name);
  }
}
