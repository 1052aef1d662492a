package io.saltpan.cli;

import io.saltpan.Inspection;
import io.saltpan.Query;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Prints how one key's rows are spread. */
@Command(
    name = "inspect",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Shows how a key's rows are spread over buckets and nodes.",
    footer = {"", "Example:", "  inspect logs.by_severity ERROR"})
final class InspectCommand extends TableCommand {
  @Parameters(
      index = "1..*",
      paramLabel = "KEY",
      description = "One value for each of the key's columns.")
  List<String> key = new ArrayList<>();

  @Option(
      names = "--max-rows",
      paramLabel = "N",
      description = "How many of the newest rows to count, 1,000,000 by default.")
  long maxRows = 1_000_000;

  @Option(
      names = "--last",
      paramLabel = "DURATION",
      description =
          "Only rows dated within this time, such as 7d. Without it, a table whose oldest period is not stored has only its last two counted.")
  @Nullable String last;

  @Override
  void run(StoredTable stored) {
    Object[] values = stored.key(key);
    Query<?> all = stored.open().query(values);
    Query<?> rows = last == null ? all : all.last(Times.duration("--last", last));
    Inspection inspection;
    try (Progress progress = new Progress(terminal())) {
      inspection =
          rows.inspect(
              maxRows,
              counted -> progress.showOnConsole("counting", (double) counted / maxRows, counted));
    }
    print(json ? inspection : CommandWords.of(inspection.toString()));
    if (inspection.rows() == 0) {
      terminal()
          .err()
          .println(
              "No rows were counted. Keys are case-sensitive; hot-keys lists those in use."
                  + (stored.layout.settings().hasPeriods()
                      ? " --last chooses how far back to count."
                      : ""));
    }
    stored
        .ownFunction()
        .ifPresent(
            function ->
                terminal()
                    .err()
                    .println(
                        "Without the table's bucket function, a row in any of its key's buckets counts as in place."));
  }
}
