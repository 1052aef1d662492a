package io.saltpan.bench;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.results.RunResult;

/** Lays the results of {@link MergeBenchmark} side by side. */
final class MergeTable {
  private static final String PREFIX = MergeBenchmark.class.getName() + ".";
  private static final String LINE = "%-12s %7s %9s %9s %14s %9s %8s%n";
  private static final List<String> BASELINES = List.of("guava", "priorityQueue", "sort");

  private record Case(KeyKind key, int buckets) {}

  private MergeTable() {}

  /** The table, or nothing if the results hold no average time of a merge. */
  static String format(Collection<RunResult> results) {
    Map<Case, Map<String, Double>> cases =
        new TreeMap<>(Comparator.comparing(Case::key).thenComparing(Case::buckets));
    String unit = "";
    for (RunResult result : results) {
      BenchmarkParams params = result.getParams();
      if (params.getBenchmark().startsWith(PREFIX) && params.getMode() == Mode.AverageTime) {
        KeyKind key = KeyKind.valueOf(params.getParam("key"));
        int buckets = Integer.parseInt(params.getParam("buckets"));
        String method = params.getBenchmark().substring(PREFIX.length());
        cases
            .computeIfAbsent(new Case(key, buckets), unused -> new HashMap<>())
            .put(method, result.getPrimaryResult().getScore());
        unit = result.getPrimaryResult().getScoreUnit().replace("/op", "/row");
      }
    }
    if (cases.isEmpty()) {
      return "";
    }
    StringBuilder table = new StringBuilder();
    table.append(
        "%nMerge, in %s. The ratio is the best baseline over Saltpan.%n%n".formatted(unit));
    table.append(
        LINE.formatted("Key", "Buckets", "Saltpan", "Guava", "PriorityQueue", "Sort", "Ratio"));
    cases.forEach((name, scores) -> table.append(line(name, scores)));
    return table.toString();
  }

  private static String line(Case name, Map<String, Double> scores) {
    return LINE.formatted(
        name.key(),
        name.buckets(),
        cell(scores.get("saltpan")),
        cell(scores.get("guava")),
        cell(scores.get("priorityQueue")),
        cell(scores.get("sort")),
        ratio(scores));
  }

  private static String cell(Double score) {
    return score == null ? "-" : String.format(Locale.ROOT, "%.1f", score);
  }

  /** A run that left out a baseline has no ratio, since that one might have been the best. */
  private static String ratio(Map<String, Double> scores) {
    if (!scores.containsKey("saltpan") || !scores.keySet().containsAll(BASELINES)) {
      return "-";
    }
    double best = BASELINES.stream().mapToDouble(scores::get).min().orElseThrow();
    return String.format(Locale.ROOT, "%.2fx", best / scores.get("saltpan"));
  }
}
