package io.saltpan;

import java.util.List;
import java.util.Locale;

/**
 * How one key's rows are spread. Its {@code toString} is a report with bars, and holds no values.
 *
 * @param buckets every bucket that the rows could be in, and any other that has some, in order
 * @param nodes every node's share; empty if the driver's token metadata is off
 * @param complete false if a limit stopped the count, which then covers the newest or first rows
 * @param skew the rows of the fullest bucket over those of an even share; 1 is perfect
 */
public record Inspection(
    String table,
    List<Bucket> buckets,
    List<NodeShare> nodes,
    boolean complete,
    double skew,
    List<Finding> findings) {

  private static final int BAR = 32;

  /**
   * One bucket, over all periods counted.
   *
   * @param bytes those of its values, before compression
   * @param misplaced how many of its rows belong in another bucket or period
   * @param nodes its replicas in the newest period
   */
  public record Bucket(int number, long rows, long bytes, long misplaced, List<String> nodes) {}

  /**
   * One node's part of the load.
   *
   * @param share of all replicas of the rows counted, from 0 to 1
   */
  public record NodeShare(String node, double share) {}

  /** Something that is wrong with the design or the data, and what to do about it. */
  public record Finding(String problem, String remedy) {}

  /** All rows counted. */
  public long rows() {
    return buckets.stream().mapToLong(Bucket::rows).sum();
  }

  /** The rows that {@code get} and {@code delete}, and perhaps queries too, would not find. */
  public long misplaced() {
    return buckets.stream().mapToLong(Bucket::misplaced).sum();
  }

  @Override
  public String toString() {
    StringBuilder report = new StringBuilder();
    String counted = complete ? "" : " (counting stopped at a limit)";
    line(
        report,
        "%s: %,d rows%s in %d bucket%s, skew %.2f",
        table,
        rows(),
        counted,
        buckets.size(),
        buckets.size() == 1 ? "" : "s",
        skew);
    long most = buckets.stream().mapToLong(Bucket::rows).max().orElse(0);
    for (Bucket bucket : buckets) {
      line(
          report,
          "  bucket %4d %s %,9d  %s%s",
          bucket.number(),
          bar(most == 0 ? 0 : (double) bucket.rows() / most),
          bucket.rows(),
          nodes.size() > 1 ? String.join(" ", bucket.nodes()) : "",
          bucket.misplaced() == 0 ? "" : "  (" + bucket.misplaced() + " misplaced)");
    }
    for (NodeShare node : nodes) {
      line(
          report,
          "  node        %s %8.1f%%  %s",
          bar(node.share()),
          100 * node.share(),
          node.node());
    }
    findings.forEach(finding -> line(report, "  ! %s %s", finding.problem(), finding.remedy()));
    return report.toString().stripTrailing();
  }

  private static String bar(double fraction) {
    int filled = (int) Math.ceil(BAR * fraction);
    return "#".repeat(filled) + ".".repeat(BAR - filled);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  private static void line(StringBuilder report, String format, Object... values) {
    report.append(String.format(Locale.ROOT, format, values).stripTrailing()).append('\n');
  }
}
