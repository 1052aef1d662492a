package io.saltpan.cli;

import io.saltpan.Resize;
import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.ResizeState;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;

/** Undoes the resize that is under way. */
@Command(
    name = "cancel",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Undoes a resize whose reads have not switched yet.",
    footer = {"", "Example:", "  cancel logs.by_severity"})
final class CancelCommand extends ChangeCommand {
  @Override
  void run(StoredTable stored) {
    Optional<Resize> pending = stored.open().pendingResize();
    ResizeState resize = stored.layout.resize();
    if (pending.isEmpty() || resize == null) {
      finish(stored, false, 0, "no resize is under way.");
      return;
    }
    if (resize.phase().hasSwitched()) {
      throw new SaltpanException(
          stored.name
              + ": reads have switched, so the resize cannot be cancelled. Resume it, and resize back.");
    }
    Schedule schedule = Schedule.of("cancelled", stored.layout.settings().outlastingLease());
    confirm(
        List.of(
            stored.describe().toString(),
            "Cancelling keeps the old buckets, deletes the copies, and takes about %s.%s"
                .formatted(
                    Times.roughly(schedule.total()),
                    resize.automatic() && !stored.layout.automatic().paused()
                        ? " autoResize may begin it again, unless you pause it."
                        : "")));
    long unused =
        runJob(
            listener -> pending.get().onProgress(listener).cancel(),
            schedule,
            "Go on with: " + commandLine("cancel"));
    finish(stored, true, 0, "the resize is cancelled.");
  }
}
