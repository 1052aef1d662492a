package io.saltpan.cli;

import io.saltpan.BucketedTable;
import io.saltpan.Job;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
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
  private static final String PHASE = "upgrading";
  private static final Duration REDRAW = Duration.ofMillis(250);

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
    Schedule schedule = Schedule.of(PHASE, stored.layout.settings().outlastingLease());
    confirm(
        List.of(
            "This upgrades %s, moves no rows, and takes about %s."
                .formatted(stored.name, Times.roughly(schedule.total())),
            "It cannot be undone, and any instance of the first version then stops."
                + (stored.isGivenPeriods()
                    ? " It stores that %s dates the rows and that periods have %s. A service that declares otherwise can then no longer open it."
                        .formatted(
                            timeColumn,
                            periodFormat == null
                                ? "the default format"
                                : "the format " + periodFormat)
                    : "")));
    long unused =
        runJob(
            listener -> upgrade(table, listener),
            schedule,
            "Go on with: " + commandLine("upgrade"));
    finish(stored, true, 0, "it is now in format 2.");
  }

  /** The library reports no progress for this, since it only waits for leases to end. */
  private static void upgrade(BucketedTable<?> table, Consumer<Job.Progress> listener) {
    CompletableFuture<Void> upgrading = CompletableFuture.runAsync(table::upgrade);
    do {
      listener.accept(new Job.Progress(PHASE, 0, false));
    } while (Futures.awaitAtMost(List.of(upgrading), REDRAW).orElse(null)
        instanceof TimeoutException);
    Futures.await(upgrading);
    listener.accept(new Job.Progress("done", 0, false));
  }
}
