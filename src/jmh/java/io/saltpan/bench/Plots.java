package io.saltpan.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;

/** Draws {@link PageBenchmark}'s medians as an SVG file. Each panel has a scale of its own. */
final class Plots {
  static final String OWN_COLOUR = "#0b7285";
  static final String OTHER_COLOUR = "#adb5bd";

  private static final int WIDTH = 720;
  private static final int LABELS = 230;
  private static final int BARS = 400;
  private static final int LINE = 22;

  private final StringBuilder body = new StringBuilder();
  private int height;

  void add(String title, Map<String, Double> millis) {
    height += LINE + 8;
    body.append(
        String.format(
            Locale.ROOT,
            "<text x='10' y='%d' font-weight='bold'>%s <tspan font-weight='normal'>(median ms, lower is better)</tspan></text>\n",
            height,
            title));
    double most = Collections.max(millis.values());
    millis.forEach(
        (name, score) -> {
          height += LINE;
          body.append(bar(height, name, score, most, name.equals(PageBenchmark.SALTPAN)));
        });
  }

  void write(Path file) throws IOException {
    write(file, height + LINE, body);
  }

  static void write(Path file, int height, CharSequence body) throws IOException {
    Files.writeString(
        file,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>\n<rect width='100%%' height='100%%' fill='white'/>\n%s</svg>\n"
            .formatted(WIDTH, height, body));
  }

  private static String bar(int y, String label, double score, double most, boolean own) {
    int length = Math.max(1, (int) (BARS * score / most));
    return String.format(
        Locale.ROOT,
        "<text x='%d' y='%d' text-anchor='end'>%s</text><rect x='%d' y='%d' width='%d' height='16' fill='%s'/><text x='%d' y='%d'>%s</text>\n",
        LABELS - 8,
        y,
        label,
        LABELS,
        y - 12,
        length,
        own ? OWN_COLOUR : OTHER_COLOUR,
        LABELS + length + 6,
        y,
        String.format(Locale.ROOT, score < 10 ? "%.2f" : score < 100 ? "%.1f" : "%,.0f", score));
  }
}
