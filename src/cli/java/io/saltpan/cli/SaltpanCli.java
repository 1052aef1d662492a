package io.saltpan.cli;

import io.saltpan.internal.cql.ValueText;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/**
 * Parses the command line, runs its command, and turns any failure into one line and an exit code.
 */
@Command(
    name = "saltpan",
    customSynopsis = "java -jar saltpan-cli.jar COMMAND [ARGUMENTS] [OPTIONS]",
    description = "Shows and changes the tables that Saltpan buckets, by their stored definitions.",
    subcommands = {
      TablesCommand.class,
      LayoutCommand.class,
      LocateCommand.class,
      InspectCommand.class,
      HotKeysCommand.class,
      QueryCommand.class,
      CqlCommand.class,
      ResizeCommand.class,
      ResumeCommand.class,
      CancelCommand.class,
      RebuildCommand.class,
      UpgradeCommand.class,
      AutoResizeCommand.class
    },
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:Done.",
      "1:The cluster failed or refused the work.",
      "2:An argument, table or key is wrong, or the stored definition does not say enough.",
      "3:No connection, or the login failed.",
      "4:A change was not confirmed.",
      "130:Interrupted. The work can be resumed."
    },
    footer = {
      "",
      "Examples:",
      "  java -jar saltpan-cli.jar tables --host db1",
      "  java -jar saltpan-cli.jar layout logs.by_severity --host db1 --user oncall",
      "  java -jar saltpan-cli.jar resize --help"
    })
public final class SaltpanCli {
  /** What the JVM puts in place of bytes that it cannot decode. */
  private static final int UNDECODED = 0xfffd;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Shows this help.")
  boolean help;

  final Terminal terminal;

  private SaltpanCli(Terminal terminal) {
    this.terminal = terminal;
  }

  public static void main(String[] args) {
    // Set before any logger exists. The driver would log a paragraph for each failed connection.
    System.setProperty(
        "org.slf4j.simpleLogger.defaultLogLevel",
        List.of(args).contains(ClusterCommand.VERBOSE) ? "info" : "off");
    System.exit(run(Terminal.ofProcess(), args));
  }

  static int run(Terminal terminal, String... args) {
    CommandLine line =
        new CommandLine(new SaltpanCli(terminal))
            .setOut(terminal.out())
            .setErr(terminal.err())
            // A key may start with @ or be a negative number, and a cursor may start with a hyphen.
            .setExpandAtFiles(false)
            .setPosixClusteredShortOptionsAllowed(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setParameterExceptionHandler((error, given) -> fail(terminal, misused(error, given)))
            .setExecutionExceptionHandler(
                (error, command, parsed) -> fail(terminal, Failure.of(error)));
    if (args.length == 0) {
      line.usage(terminal.err());
      return Failure.BAD_INPUT;
    }
    if (Stream.of(args).anyMatch(arg -> arg.indexOf(UNDECODED) >= 0)) {
      // Such a key would silently be another one.
      return fail(
          terminal,
          Failure.badInput(
              "an argument has characters that this locale cannot read. Set LC_ALL=C.UTF-8."));
    }
    return line.execute(args);
  }

  /** The parser's message quotes what it does not know, which must not be a password. */
  private static Failure misused(Exception error, String[] args) {
    return Failure.badInput(
        Stream.of(args).anyMatch(arg -> arg.matches("(?s)-p(?!ort$).*|--pass.*"))
            ? "no option takes a password. Give --user, and set CASSANDRA_PASSWORD or answer the prompt."
            : error.getMessage() + ". Add --help to see what it takes.");
  }

  private static int fail(Terminal terminal, Failure failure) {
    String message = String.valueOf(failure.getMessage()).replaceAll("\\s*\\R\\s*", " ");
    terminal.err().println("saltpan: " + ValueText.escape(message));
    return failure.exitCode;
  }
}
