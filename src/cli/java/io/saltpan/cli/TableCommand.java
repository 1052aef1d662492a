package io.saltpan.cli;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.internal.schema.TableName;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A command on one table that has a stored definition. */
abstract class TableCommand extends ClusterCommand {
  @Parameters(index = "0", paramLabel = "KEYSPACE.TABLE")
  String table;

  @Option(
      names = "--time-column",
      paramLabel = "COLUMN",
      description =
          "For a table with periods that is not yet upgraded: the column that dates a row, as its services declare it.")
  @Nullable String timeColumn;

  @Option(
      names = "--period-format",
      paramLabel = "PATTERN",
      description =
          "With --time-column: the pattern of the period column, if its services declare one.")
  @Nullable String periodFormat;

  abstract void run(StoredTable stored);

  /** A command on this table, with the options that opened it, as it can be pasted into a shell. */
  String commandLine(String command) {
    return command
        + " "
        + quoted(table)
        + (timeColumn == null ? "" : " --time-column " + quoted(timeColumn))
        + (periodFormat == null ? "" : " --period-format " + quoted(periodFormat));
  }

  private static String quoted(String word) {
    return word.matches("[\\w.-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }

  static TableName parseName(String name) {
    if (!name.contains(".")) {
      throw Failure.badInput(
          "%s lacks its keyspace. Write keyspace.table; the command tables lists them."
              .formatted(name));
    }
    return TableName.parse(name, Optional.empty());
  }

  @Override
  final List<String> keyspaces() {
    return List.of(parseName(table).keyspace());
  }

  @Override
  final void run(CqlSession session) {
    if (periodFormat != null && timeColumn == null) {
      throw Failure.badInput("--period-format needs --time-column.");
    }
    try (StoredTable stored =
        new StoredTable(session, parseName(table), timeColumn, periodFormat)) {
      run(stored);
    }
  }
}
