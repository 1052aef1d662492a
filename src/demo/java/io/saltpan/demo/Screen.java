package io.saltpan.demo;

import com.google.errorprone.annotations.FormatMethod;
import io.saltpan.Page;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Function;

/** The demo's output, in plain ASCII. */
final class Screen {
  private static final String MARGIN = "  ";
  private static final int FIRST_ROWS = 5;
  private static final int CHUNK = 1000;

  private int steps;

  void heading(String title) {
    String line = ++steps + ". " + title;
    System.out.printf("%n%n%s%n%s%n%n", line, "=".repeat(line.length()));
  }

  @FormatMethod
  void say(String format, Object... values) {
    System.out.println(MARGIN + String.format(Locale.ROOT, format, values));
  }

  void gap() {
    System.out.println();
  }

  /** Shows text of several lines, with a gap after it. */
  void block(Object text) {
    text.toString().lines().forEach(line -> System.out.println(MARGIN + line));
    gap();
  }

  /** Shows a page's first rows, and what it cost. */
  <T> void page(Page<T> page, Function<T, String> line) {
    page.items().stream().limit(FIRST_ROWS).forEach(row -> say("  %s", line.apply(row)));
    if (page.items().size() > FIRST_ROWS) {
      say("  ...");
    }
    Page.Cost cost = page.cost();
    say(
        "Fetched %s to return %,d, with %d request(s) in %d round trip(s).",
        rows(cost.rowsFetched()), page.items().size(), cost.requests(), cost.roundTrips());
    gap();
  }

  /** Hands the rows to a writer a chunk at a time, behind a progress bar. */
  <T> void writing(List<T> rows, Consumer<List<T>> writer) {
    try (ProgressBar bar = new ProgressBar()) {
      for (int from = 0; from < rows.size(); from += CHUNK) {
        int to = Math.min(from + CHUNK, rows.size());
        writer.accept(rows.subList(from, to));
        bar.show((double) to / rows.size(), "writing", rows(to));
      }
    }
  }

  static String rows(long count) {
    return String.format(Locale.ROOT, count == 1 ? "%,d row" : "%,d rows", count);
  }
}
