package io.saltpan.internal.write;

import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A mutation in one of its buckets. */
record Placed(Mutation mutation, int bucket) {

  /** The server sets no limit on a one-partition batch; past these sizes it only stalls others. */
  private static final int BATCH_ROWS = 100;

  private static final int BATCH_BYTES = 128 * 1024;

  private record Partition(Table table, Key key, long period, int bucket) {}

  static void addAll(List<Placed> placed, Mutation mutation, BucketRange range) {
    Table table = mutation.table();
    if (!(mutation instanceof Mutation.Delete)) {
      placed.add(
          new Placed(mutation, table.bucketFor(range, mutation.key(), mutation.rows().fixed())));
    } else {
      for (int bucket : table.bucketsWith(range, mutation.key(), mutation.rows().fixed())) {
        placed.add(new Placed(mutation, bucket));
      }
    }
  }

  /** Groups mutations into bounded batches of one partition each. */
  static List<List<Placed>> byPartition(List<Placed> all) {
    if (all.size() == 1) {
      return List.of(all);
    }
    Map<Partition, List<Placed>> partitions = new LinkedHashMap<>();
    for (Placed placed : all) {
      Mutation mutation = placed.mutation();
      Partition partition =
          new Partition(mutation.table(), mutation.key(), mutation.period(), placed.bucket());
      partitions.computeIfAbsent(partition, unused -> new ArrayList<>()).add(placed);
    }
    List<List<Placed>> batches = new ArrayList<>();
    partitions.values().forEach(partition -> cut(partition, batches));
    return batches;
  }

  private static void cut(List<Placed> partition, List<List<Placed>> batches) {
    int start = 0;
    long bytes = 0;
    for (int i = 0; i < partition.size(); i++) {
      long size = partition.get(i).mutation().bytes();
      if (i - start == BATCH_ROWS || (i > start && bytes + size > BATCH_BYTES)) {
        batches.add(partition.subList(start, i));
        start = i;
        bytes = 0;
      }
      bytes += size;
    }
    batches.add(partition.subList(start, partition.size()));
  }
}
