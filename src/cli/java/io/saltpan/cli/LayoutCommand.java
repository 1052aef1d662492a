package io.saltpan.cli;

import io.saltpan.internal.cql.ValueText;
import picocli.CommandLine.Command;

/** Prints a table's layout, which needs no open table. */
@Command(
    name = "layout",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Shows a table's counts by key and period, and any resize under way.",
    footer = {"", "Example:", "  layout logs.by_severity"})
final class LayoutCommand extends TableCommand {
  @Override
  void run(StoredTable stored) {
    print(stored.describe());
    stored
        .missing()
        .ifPresent(
            missing ->
                terminal()
                    .err()
                    .printf("Other commands cannot open %s: %s%n", stored.name, missing));
    stored
        .ownFunction()
        .ifPresent(
            function ->
                terminal()
                    .err()
                    .printf(
                        "The bucket function %s is only in its services' code, so locate cannot find a row that it placed, nor inspect tell whether one is misplaced.%n",
                        ValueText.escape(function)));
  }
}
