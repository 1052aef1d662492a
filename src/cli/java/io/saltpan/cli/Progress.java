package io.saltpan.cli;

import java.util.Locale;

/** Redraws a bar on a console. In a log it adds a line for each phase and each tenth. */
final class Progress implements AutoCloseable {
  private static final int WIDTH = 24;

  private final Terminal terminal;
  private String logged = "";
  private boolean drawn;

  Progress(Terminal terminal) {
    this.terminal = terminal;
  }

  void show(String phase, double fraction, long rows, boolean stalled) {
    int filled = Math.min(WIDTH, (int) (WIDTH * fraction));
    String line =
        String.format(
            Locale.ROOT,
            "%-9s [%s%s] %3.0f%%  %,d rows%s",
            phase,
            "#".repeat(filled),
            ".".repeat(WIDTH - filled),
            100 * fraction,
            rows,
            stalled ? ", waiting for a replica" : "");
    String milestone = phase + stalled + (int) (10 * fraction);
    if (terminal.console() != null) {
      terminal.err().printf("\r%-79s", line);
      drawn = true;
    } else if (!milestone.equals(logged)) {
      terminal.err().println(line);
      logged = milestone;
    }
  }

  /** For work that is usually too short to be worth lines in a log. */
  void showOnConsole(String phase, double fraction, long rows) {
    if (terminal.console() != null) {
      show(phase, fraction, rows, false);
    }
  }

  @Override
  public void close() {
    if (drawn) {
      terminal.err().println();
    }
  }
}
