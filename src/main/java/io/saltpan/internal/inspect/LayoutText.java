package io.saltpan.internal.inspect;

import io.saltpan.TableLayout;
import io.saltpan.internal.cql.ValueText;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Prints a {@link TableLayout} as a report. */
public final class LayoutText {
  private LayoutText() {}

  public static String of(TableLayout layout) {
    List<String> lines = new ArrayList<>();
    lines.add(layout.table() + (layout.format() == 1 ? " (format 1, not yet upgraded)" : ""));
    Map<String, String> facts = new LinkedHashMap<>(layout.settings());
    if (!layout.sideTables().isEmpty()) {
      facts.put("side-tables", String.join(", ", layout.sideTables()));
    }
    facts.forEach(
        (name, value) -> lines.add("  %-14s %s".formatted(name, ValueText.escape(value))));
    lines.add("");
    lines.addAll(table(layout.counts()));
    layout
        .move()
        .ifPresent(
            move -> {
              lines.add("");
              lines.add(
                  "%s is in the phase %s%s. It %s to:"
                      .formatted(
                          move.automatic() ? "An automatic resize" : "A resize",
                          move.phase(),
                          progressOf(move),
                          move.phase().equals("cancelled") ? "would have led" : "leads"));
              lines.addAll(table(move.target()));
            });
    return String.join("\n", lines);
  }

  /** The end of a copy is no checkpoint, so the count would be too low in the later phases. */
  private static String progressOf(TableLayout.Move move) {
    return move.phase().equals("copying")
        ? String.format(Locale.ROOT, ", with %,d rows at its last checkpoint", move.rowsCopied())
        : "";
  }

  private static List<String> table(List<TableLayout.KeyBuckets> counts) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("key", "from", "buckets", "numbers", ""));
    for (TableLayout.KeyBuckets count : counts) {
      int last = count.firstBucket() + count.buckets() - 1;
      rows.add(
          List.of(
              count.key().map(ValueText::ofKey).orElse("(all others)"),
              count.from().map(Instant::toString).orElse("the start"),
              Integer.toString(count.buckets()),
              count.buckets() == 1 ? Integer.toString(last) : count.firstBucket() + " to " + last,
              count.automatic() ? "automatic" : ""));
    }
    return aligned(rows).stream().map(line -> "  " + line).toList();
  }

  /** Lines in which the cells of each column start at the same place. */
  public static List<String> aligned(List<List<String>> rows) {
    int[] widths = new int[rows.get(0).size()];
    for (List<String> row : rows) {
      Arrays.setAll(widths, i -> Math.max(widths[i], row.get(i).length()));
    }
    return rows.stream()
        .map(
            row ->
                IntStream.range(0, widths.length)
                    .mapToObj(i -> row.get(i) + " ".repeat(widths[i] - row.get(i).length()))
                    .collect(Collectors.joining("  "))
                    .stripTrailing())
        .toList();
  }
}
