package io.saltpan.cli;

import io.saltpan.BucketedTable;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Pauses or resumes autoResize on all instances. */
@Command(
    name = "auto-resize",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = "Pauses or resumes autoResize of a table, on all instances.",
    footer = {"", "Example:", "  auto-resize chat.inbox pause"})
final class AutoResizeCommand extends ChangeCommand {
  enum Switch {
    PAUSE,
    RESUME
  }

  @Parameters(index = "1", paramLabel = "pause|resume")
  Switch wanted;

  @Override
  void run(StoredTable stored) {
    boolean pause = wanted == Switch.PAUSE;
    if (stored.layout.automatic().paused() == pause) {
      finish(
          stored, false, 0, pause ? "autoResize is already paused." : "autoResize is not paused.");
      return;
    }
    BucketedTable<?> table = stored.open();
    if (pause) {
      confirm(
          List.of(
              "This at once keeps all instances from beginning an automatic resize of %s. One that is under way goes on."
                  .formatted(stored.name)));
      table.pauseAutoResize();
    } else {
      confirm(
          List.of(
              "This at once lets instances with autoResize resize the hot and cool keys of %s again."
                  .formatted(stored.name)));
      table.resumeAutoResize();
    }
    finish(stored, true, 0, pause ? "autoResize is paused." : "autoResize is resumed.");
  }
}
