package io.saltpan.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Draws the results of {@link ReadBenchmark}, from JMH's CSV, as SVG files beside it. */
final class Plots {
  private static final int WIDTH = 720;
  private static final int LABELS = 230;
  private static final int BARS = 400;
  private static final int LINE = 22;
  private static final Map<String, String> CONTENDERS = new LinkedHashMap<>();

  static {
    CONTENDERS.put("onePartition", "One unsalted partition (the limit)");
    CONTENDERS.put("saltpan", "Saltpan");
    CONTENDERS.put("limitEachThenSort", "LIMIT k to every bucket, then sort");
    CONTENDERS.put("inWithOrderBy", "IN with ORDER BY");
  }

  private record Panel(int rows, int buckets, int k) {}

  private Plots() {}

  static void draw(Path results) throws IOException {
    List<List<String>> table =
        Files.readAllLines(results).stream()
            .map(line -> List.of(line.replace("\"", "").split(",", -1)))
            .toList();
    draw(
        table,
        "Latency",
        ":p0.50",
        "median ms, lower is better",
        results.resolveSibling("latency.svg"));
    draw(
        table,
        "Throughput",
        "",
        "pages/s with 32 callers, higher is better",
        results.resolveSibling("throughput.svg"));
  }

  private static void draw(
      List<List<String>> table, String mode, String suffix, String unit, Path file)
      throws IOException {
    List<String> header = table.get(0);
    Map<Panel, Map<String, Double>> panels =
        new TreeMap<>(
            Comparator.comparingInt(Panel::rows)
                .thenComparingInt(Panel::buckets)
                .thenComparingInt(Panel::k));
    for (List<String> row : table) {
      for (String contender : CONTENDERS.keySet()) {
        if (row.get(0).endsWith("ReadBenchmark." + mode + "." + contender + suffix)) {
          String[] shape = row.get(header.indexOf("Param: shape")).split("x", -1);
          int rows = Integer.parseInt(row.get(header.indexOf("Param: rows")));
          panels
              .computeIfAbsent(
                  new Panel(rows, Integer.parseInt(shape[0]), Integer.parseInt(shape[1])),
                  unused -> new TreeMap<>())
              .put(contender, Double.parseDouble(row.get(header.indexOf("Score"))));
        }
      }
    }
    if (panels.isEmpty()) {
      throw new IllegalArgumentException("The results have no run of ReadBenchmark." + mode);
    }
    int fewest = panels.keySet().iterator().next().rows();
    panels.keySet().removeIf(panel -> panel.rows() != fewest);
    Files.writeString(file, svg(panels, unit));
    System.out.println("Drew " + file);
  }

  /** Each panel has a scale of its own. */
  private static String svg(Map<Panel, Map<String, Double>> panels, String unit) {
    StringBuilder body = new StringBuilder();
    int y = 0;
    for (Map.Entry<Panel, Map<String, Double>> entry : panels.entrySet()) {
      Panel panel = entry.getKey();
      y += LINE + 8;
      body.append(
          String.format(
              Locale.ROOT,
              "<text x='10' y='%d' font-weight='bold'>Top %,d of %,d rows in %d buckets <tspan font-weight='normal'>(%s)</tspan></text>\n",
              y,
              panel.k(),
              panel.rows(),
              panel.buckets(),
              unit));
      double most =
          entry.getValue().values().stream().mapToDouble(score -> score).max().orElseThrow();
      for (Map.Entry<String, String> contender : CONTENDERS.entrySet()) {
        Double score = entry.getValue().get(contender.getKey());
        if (score != null) {
          y += LINE;
          body.append(
              bar(y, contender.getValue(), score, most, contender.getKey().equals("saltpan")));
        }
      }
    }
    return "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>\n<rect width='100%%' height='100%%' fill='white'/>\n%s</svg>\n"
        .formatted(WIDTH, y + LINE, body);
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
        own ? "#0b7285" : "#adb5bd",
        LABELS + length + 6,
        y,
        String.format(Locale.ROOT, score < 10 ? "%.2f" : score < 100 ? "%.1f" : "%,.0f", score));
  }
}
