package io.saltpan.demo;

import java.util.Locale;

/** Redraws one line on a terminal. In a log, it adds a line for each phase and each quarter. */
final class ProgressBar implements AutoCloseable {
  private static final int WIDTH = 24;

  // From JDK 22 to 24 there is always a console, and the worst outcome is a log with more lines.
  @SuppressWarnings("SystemConsoleNull")
  private final boolean terminal = System.console() != null;

  private String logged = "";

  void show(double fraction, String phase, String detail) {
    String line =
        String.format(
            Locale.ROOT, "  %-9s [%s] %3.0f%%  %s", phase, bar(fraction), 100 * fraction, detail);
    String milestone = phase + (int) (4 * fraction);
    if (terminal) {
      System.out.printf("\r%-79s", line);
      System.out.flush();
    } else if (!milestone.equals(logged)) {
      System.out.println(line);
      logged = milestone;
    }
  }

  static String bar(double fraction) {
    int filled = (int) (WIDTH * fraction);
    return "#".repeat(filled) + ".".repeat(WIDTH - filled);
  }

  @Override
  public void close() {
    System.out.printf(terminal ? "%n%n" : "%n");
  }
}
