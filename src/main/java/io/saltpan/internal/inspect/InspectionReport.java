package io.saltpan.internal.inspect;

import io.saltpan.Inspection;
import io.saltpan.Inspection.Finding;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Draws the conclusions from a tally. */
record InspectionReport(Table table, Key key, RowCounts tally, ClusterNodes ring) {
  private static final long MEGABYTE = 1_000_000;
  private static final long MAX_PARTITION = 100 * MEGABYTE;

  /** With fewer rows for each bucket, chance alone could make the fullest twice the mean. */
  private static final int TELLING_ROWS = 50;

  Inspection make(boolean complete) {
    BucketRange newest = table.layout().read(key, tally.newestPeriod());
    Map<Integer, Inspection.Bucket> buckets = buckets(newest);
    long[] rows =
        buckets.values().stream()
            .filter(bucket -> newest.contains(bucket.number()))
            .mapToLong(Inspection.Bucket::rows)
            .toArray();
    double mean = Arrays.stream(rows).average().orElseThrow();
    double skew = mean == 0 ? 1 : Arrays.stream(rows).max().orElseThrow() / mean;

    List<Finding> findings = new ArrayList<>();
    long misplaced = buckets.values().stream().mapToLong(Inspection.Bucket::misplaced).sum();
    if (misplaced > 0) {
      findings.add(
          new Finding(
              "%,d rows are in the wrong bucket or period, where reads may miss them."
                  .formatted(misplaced),
              "Stop the client that wrote them, delete them by CQL, and put them again."));
    }
    if (skew >= 2 && mean >= TELLING_ROWS) {
      findings.add(
          new Finding(
              "One bucket has %.1f times its share of the rows.".formatted(skew),
              "Spread by columns that have more values, in a new table."));
    }
    long size = Math.max(tally.largestPartition(), tally.expectedPartition(newest.count()));
    // Where rows show no time, half of the limit is all the warning that there can be.
    if (size > MAX_PARTITION || (!table.timeline().hasTimes() && size > MAX_PARTITION / 2)) {
      findings.add(
          new Finding(
              "Partitions are heading past 100 MB: about %,d MB by the rows seen."
                  .formatted(size / MEGABYTE),
              "Use more buckets, or "
                  + (table.structure().period().isPresent()
                      ? "shorter periods."
                      : "add periods.")));
    }
    findings.addAll(ring.replication.findings(newest.count()));
    return new Inspection(
        table.name().toString(),
        List.copyOf(buckets.values()),
        shares(),
        complete,
        skew,
        List.copyOf(findings));
  }

  private Map<Integer, Inspection.Bucket> buckets(BucketRange newest) {
    Map<Integer, Inspection.Bucket> buckets = new TreeMap<>();
    for (int number : newest.all()) {
      Partition partition = new Partition(table.partition(key, tally.newestPeriod(), number));
      buckets.put(number, new Inspection.Bucket(number, 0, 0, 0, ring.replicas(partition)));
    }
    tally.partitions.forEach(
        (partition, count) -> {
          int number = (int) partition.bucket(table.structure());
          Inspection.Bucket sum =
              buckets.computeIfAbsent(
                  number, n -> new Inspection.Bucket(n, 0, 0, 0, ring.replicas(partition)));
          buckets.put(
              number,
              new Inspection.Bucket(
                  number,
                  sum.rows() + count.rows,
                  sum.bytes() + count.bytes,
                  sum.misplaced() + count.misplaced,
                  sum.nodes()));
        });
    return buckets;
  }

  private List<Inspection.NodeShare> shares() {
    Map<String, Long> rows = new TreeMap<>();
    tally.partitions.forEach(
        (partition, count) ->
            ring.replicas(partition).forEach(node -> rows.merge(node, count.rows, Long::sum)));
    double total = rows.values().stream().mapToLong(Long::longValue).sum();
    return total == 0
        ? List.of()
        : ring.nodes().stream()
            .map(node -> new Inspection.NodeShare(node, rows.getOrDefault(node, 0L) / total))
            .toList();
  }
}
