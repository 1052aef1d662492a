package io.saltpan.internal.inspect;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.metadata.Node;
import io.saltpan.Inspection;
import io.saltpan.Inspection.Bucket;
import io.saltpan.Inspection.Finding;
import io.saltpan.Inspection.NodeShare;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.read.ReplicaMap;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Turns a key's {@link RowCounts} into the user's {@link Inspection}, with its findings. */
final class InspectionReport {
  private static final long MEGABYTE = 1_000_000;
  private static final long MAX_PARTITION = 100 * MEGABYTE;

  /** With fewer rows for each bucket, chance alone could make the fullest twice the mean. */
  private static final int MIN_ROWS_FOR_SKEW = 50;

  /** Searching fewer periods costs too little to be worth a period index. */
  private static final int MIN_PERIODS_FOR_INDEX = 32;

  private final Table table;
  private final Key key;
  private final RowCounts counts;
  private final Collection<Node> nodes;
  private final Optional<ReplicaMap> replicas;
  private final ReplicationCheck replication;

  /** Reads the keyspace's replication. Blocks. */
  InspectionReport(CqlSession session, Table table, Key key, RowCounts counts) {
    this.table = table;
    this.key = key;
    this.counts = counts;
    this.nodes = session.getMetadata().getNodes().values();
    this.replicas = ReplicaMap.of(session, table.structure());
    Map<String, Integer> sizes = new TreeMap<>();
    nodes.forEach(node -> sizes.merge(String.valueOf(node.getDatacenter()), 1, Integer::sum));
    this.replication =
        new ReplicationCheck(SchemaReader.replication(session, table.name().keyspace()), sizes);
  }

  /**
   * {@code searched} is how many periods a read without the period index passes to find the counted
   * rows.
   */
  Inspection make(boolean complete, long searched) {
    BucketRange newest = table.layout().read(key, counts.newestPeriod());
    Map<Integer, Bucket> buckets = buckets(newest);
    long[] rows =
        buckets.values().stream()
            .filter(bucket -> newest.contains(bucket.number()))
            .mapToLong(Bucket::rows)
            .toArray();
    double mean = Arrays.stream(rows).average().orElseThrow();
    double skew = mean == 0 ? 1 : Arrays.stream(rows).max().orElseThrow() / mean;

    List<Finding> findings = new ArrayList<>();
    long misplaced = buckets.values().stream().mapToLong(Bucket::misplaced).sum();
    if (misplaced > 0) {
      findings.add(
          new Finding(
              "%,d rows are in the wrong bucket or period, where reads may miss them."
                  .formatted(misplaced),
              "Stop the client that wrote them, delete them by CQL, and put them again."));
    }
    if (skew >= 2 && mean >= MIN_ROWS_FOR_SKEW) {
      findings.add(
          new Finding(
              "One bucket has %.1f times its share of the rows.".formatted(skew),
              "Spread by columns that have more values, in a new table."));
    }
    long size = Math.max(counts.largestPartition(), counts.expectedPartition(newest.count()));
    // If rows have no times, growth cannot be projected, so warn at half of the limit.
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
    long written = counts.periods();
    if (searched >= MIN_PERIODS_FOR_INDEX
        && searched > 4 * written
        && !table.periodIndex().isUsable(table.layout())) {
      findings.add(
          new Finding(
              "Only %,d of the %,d periods that were searched have rows."
                  .formatted(written, searched),
              "Run indexPeriods(), so that reads skip the empty ones."));
    }
    findings.addAll(replication.findings(newest.count()));
    return new Inspection(
        table.name().toString(),
        List.copyOf(buckets.values()),
        shares(),
        complete,
        skew,
        List.copyOf(findings));
  }

  private Map<Integer, Bucket> buckets(BucketRange newest) {
    Map<Integer, Bucket> buckets = new TreeMap<>();
    for (int number : newest.all()) {
      Partition partition = new Partition(table.partition(key, counts.newestPeriod(), number));
      buckets.put(number, new Bucket(number, 0, 0, 0, replicasOf(partition)));
    }
    counts.partitions.forEach(
        (partition, count) -> {
          int number = (int) partition.bucket(table.structure());
          Bucket sum =
              buckets.computeIfAbsent(number, n -> new Bucket(n, 0, 0, 0, replicasOf(partition)));
          buckets.put(
              number,
              new Bucket(
                  number,
                  sum.rows() + count.rows,
                  sum.bytes() + count.bytes,
                  sum.misplaced() + count.misplaced,
                  sum.nodes()));
        });
    return buckets;
  }

  private List<NodeShare> shares() {
    Map<String, Long> rows = new TreeMap<>();
    counts.partitions.forEach(
        (partition, count) ->
            replicasOf(partition).forEach(node -> rows.merge(node, count.rows, Long::sum)));
    double total = rows.values().stream().mapToLong(Long::longValue).sum();
    return total == 0
        ? List.of()
        : nodes.stream()
            .map(RowLocator::nameOf)
            .sorted()
            .map(node -> new NodeShare(node, rows.getOrDefault(node, 0L) / total))
            .toList();
  }

  private List<String> replicasOf(Partition partition) {
    return RowLocator.replicasOf(replicas, partition.values());
  }
}
