package io.saltpan.cli;

import io.saltpan.Resize;
import io.saltpan.TableLayout;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Finishes the resize that is under way. */
@Command(
    name = "resume",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Finishes a resize that was interrupted, from its checkpoint.",
    footer = {"", "Example:", "  resume logs.by_severity"})
final class ResumeCommand extends ChangeCommand {
  @Mixin CopyOptions copy;

  @Override
  void run(StoredTable stored) {
    Optional<Resize> pending = stored.open().pendingResize();
    TableLayout layout = stored.describe();
    if (pending.isEmpty() || layout.move().isEmpty()) {
      finish(stored, false, 0, "no resize is under way.");
      return;
    }
    String phase = layout.move().get().phase();
    if (phase.equals("cancelled")) {
      throw stored.name.refuse(
          "its resize was cancelled. Run the command cancel, which removes the copies.");
    }
    Resize resize = copy.applyTo(pending.get());
    Schedule schedule =
        Schedule.ofResize(
            stored.layout.settings(),
            stored.layout.requireResize().copies() ? Duration.ZERO : null);
    confirm(
        List.of(
            layout.toString(),
            "Finishing it takes about %s, besides any rows that are left to copy."
                .formatted(Times.roughly(schedule.from(phase)))));
    long rows =
        runJob(listener -> resize.onProgress(listener).run(), schedule, copy.howToGoOn(this));
    finish(stored, true, rows, "the resize is finished.");
  }
}
