package io.saltpan.cli;

import io.saltpan.Resize;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of the commands that run a resize. */
final class CopyOptions {
  @Mixin RateOption rate;

  @Option(
      names = "--assume-no-ttls",
      description = "Declares that rows with no value outside their key never expire.")
  boolean noTtls;

  Resize applyTo(Resize resize) {
    return (noTtls ? resize.assumeNoTtls() : resize).rowsPerSecond(rate.rowsPerSecond());
  }

  /** It repeats these options, since a resume without them would be faster, or be refused. */
  String howToGoOn(TableCommand command) {
    return "Go on with: %s%s%s, or back out with: %s"
        .formatted(
            command.commandLine("resume"),
            rate.asOption(),
            noTtls ? " --assume-no-ttls" : "",
            command.commandLine("cancel"));
  }
}
