package io.saltpan.cli;

import io.saltpan.RowLocation;
import io.saltpan.internal.cql.ValueText;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Prints the partition and the nodes of one row. */
@Command(
    name = "locate",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Shows the partition and the nodes that hold a row.",
    footer = {"", "Example:", "  locate logs.by_severity ERROR 2026-01-31T09:00:00Z 42"})
final class LocateCommand extends TableCommand {
  @Parameters(
      index = "1..*",
      paramLabel = "VALUE",
      description = "The primary key, without the bucket and period.")
  List<String> primaryKey = new ArrayList<>();

  @Override
  void run(StoredTable stored) {
    Object[] values = stored.parse("primary key", stored.structure().primaryKey(), primaryKey);
    RowLocation location = stored.open().locate(values);
    if (json) {
      print(location);
      return;
    }
    location
        .partitionKey()
        .forEach((column, value) -> print(ValueText.escape(column) + " = " + ValueText.of(value)));
    print("on " + String.join(", ", location.replicas()));
  }
}
