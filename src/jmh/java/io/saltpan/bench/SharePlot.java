package io.saltpan.bench;

import static java.util.stream.Collectors.joining;

import com.google.errorprone.annotations.FormatMethod;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Draws {@link AutoResizeBenchmark}'s shares over time as an SVG file, with a line for each node.
 */
final class SharePlot {
  private static final int LEFT = 50;
  private static final int RIGHT = 640;
  private static final int TOP = 66;
  private static final int BOTTOM = 266;
  private static final int SECONDS_PER_TICK = 30;

  /** The writes that each node counted since the sample before. */
  record Sample(double second, List<Long> writes) {
    double share(int node) {
      return (double) writes.get(node) / writes.stream().mapToLong(Long::longValue).sum();
    }

    int busiest() {
      return writes.indexOf(Collections.max(writes));
    }

    double busiestShare() {
      return share(busiest());
    }
  }

  private final List<Sample> samples;
  private final Sample last;
  private final StringBuilder body = new StringBuilder();

  /** {@code phases} has the second at which each began, in order. */
  SharePlot(List<Sample> samples, Map<String, Double> phases, int buckets) {
    this.samples = samples;
    this.last = samples.get(samples.size() - 1);
    add(
        "<text x='10' y='24' font-weight='bold'>A viral key spreads by itself <tspan font-weight='normal'>(each node's share of its writes, by the servers' counters)</tspan></text>");
    drawAxes();
    add("<text x='%d' y='%d' fill='#495057'>1 bucket</text>", LEFT + 4, TOP - 10);
    phases.forEach(
        (phase, second) -> drawPhase(phase.equals("done") ? buckets + " buckets" : phase, second));
    int hot = samples.get(0).busiest();
    for (int node = 0; node < last.writes().size(); node++) {
      if (node != hot) {
        drawNode(node, Plots.OTHER_COLOUR);
      }
    }
    drawNode(hot, Plots.OWN_COLOUR);
    add(
        "<text x='%d' y='%.1f' font-weight='bold'>busiest:</text><text x='%d' y='%.1f' font-weight='bold'>%.0f%%</text>",
        RIGHT + 8,
        y(last.busiestShare()) - 3,
        RIGHT + 8,
        y(last.busiestShare()) + 11,
        100 * last.busiestShare());
  }

  void write(Path file) throws IOException {
    Plots.write(file, BOTTOM + 46, body);
  }

  private void drawAxes() {
    for (int percent = 0; percent <= 100; percent += 25) {
      double y = y(percent / 100.0);
      add("<path d='M%d %.1fH%d' stroke='#e9ecef'/>", LEFT, y, RIGHT);
      add("<text x='%d' y='%.1f' text-anchor='end'>%d%%</text>", LEFT - 6, y + 4, percent);
    }
    for (int second = 0; second <= last.second(); second += SECONDS_PER_TICK) {
      add("<text x='%.1f' y='%d' text-anchor='middle'>%d</text>", x(second), BOTTOM + 18, second);
    }
    add(
        "<text x='%d' y='%d' text-anchor='middle'>seconds since the key went viral</text>",
        (LEFT + RIGHT) / 2, BOTTOM + 36);
  }

  private void drawPhase(String label, double second) {
    add(
        "<path d='M%.1f %dV%d' stroke='#ced4da' stroke-dasharray='3'/>",
        x(second), TOP - 22, BOTTOM);
    add("<text x='%.1f' y='%d' fill='#495057'>%s</text>", x(second) + 4, TOP - 10, label);
  }

  private void drawNode(int node, String colour) {
    String points =
        samples.stream()
            .map(at -> String.format(Locale.ROOT, "%.1f,%.1f", x(at.second()), y(at.share(node))))
            .collect(joining(" "));
    add("<polyline points='%s' fill='none' stroke='%s' stroke-width='2.5'/>", points, colour);
  }

  private double x(double second) {
    return LEFT + (RIGHT - LEFT) * second / last.second();
  }

  private static double y(double share) {
    return BOTTOM - (BOTTOM - TOP) * share;
  }

  @FormatMethod
  private void add(String format, Object... values) {
    body.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
