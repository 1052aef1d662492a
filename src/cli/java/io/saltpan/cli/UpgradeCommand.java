package io.saltpan.cli;

import io.saltpan.BucketedTable;
import io.saltpan.internal.layout.Layout;
import java.util.List;
import picocli.CommandLine.Command;

/** Raises the format of a table's stored definition. */
@Command(
    name = "upgrade",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Raises a table from the first version to format 2.",
    footer = {
      "",
      "Examples:",
      "  upgrade shop.products",
      "  upgrade logs.by_severity --time-column event_time"
    })
final class UpgradeCommand extends ChangeCommand {
  @Override
  void run(StoredTable stored) {
    if (stored.layout.format() == Layout.Format.CURRENT && !stored.isGivenPeriods()) {
      finish(
          stored,
          false,
          0,
          "it is already in format 2."
              + stored.missing().map(missing -> " But " + missing).orElse(""));
      return;
    }
    BucketedTable<?> table = stored.open();
    confirm(
        List.of(
            "This upgrades %s, moves no rows, and takes about %s."
                .formatted(stored.name, Times.roughly(stored.layout.settings().outlastingLease())),
            "It cannot be undone, and any instance of the first version then stops."
                + (stored.isGivenPeriods()
                    ? " It stores that %s dates the rows and that periods have %s. A service that declares otherwise can then no longer open it."
                        .formatted(
                            timeColumn,
                            periodFormat == null
                                ? "the default format"
                                : "the format " + periodFormat)
                    : "")));
    table.upgrade();
    finish(stored, true, 0, "it is now in format 2.");
  }
}
