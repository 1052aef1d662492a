package io.saltpan.internal.split;

import static java.util.Objects.requireNonNull;

import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.read.RawRow;
import io.saltpan.internal.scan.RingPosition;
import io.saltpan.internal.scan.RowAddress;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Decides which of the rows that a pass meets belong to its {@link Split}. */
final class SplitFilter {

  /** What an earlier pass had left. {@code reached} is the position of its last row's partition. */
  private record EarlierPass(Split split, @Nullable RingPosition reached) {}

  private final Table table;
  private final KeyStructure structure;
  private final Split split;
  private final MovedPartitions moved;
  private final List<EarlierPass> earlier = new ArrayList<>();

  SplitFilter(Table table, Split split, MovedPartitions moved) {
    this.table = table;
    this.structure = table.structure();
    this.split = split;
    this.moved = moved;
    for (Split pass = split.earlier(); pass != null; pass = pass.earlier()) {
      RowAddress after = pass.after();
      earlier.add(
          new EarlierPass(
              pass, after == null ? null : RingPosition.of(structure, after.partition())));
    }
  }

  /** The test for the rows that are stored in a partition. */
  Predicate<RawRow> storedIn(Partition partition) {
    Key key = partition.key(structure);
    long bucket = partition.bucket(structure);
    RangesByPeriod ranges = split.ranges().of(key);
    if (!ranges.uses(bucket)) {
      return row -> false;
    }
    if (ranges.ranges().size() == 1 && moved.areNone() && earlier.isEmpty()) {
      return row -> true;
    }
    // A label cannot be turned back into its period, so that has to come from the rows.
    return new Predicate<>() {
      private boolean known;
      private long period;
      private boolean misplaced;
      private boolean current;

      @Override
      public boolean test(RawRow row) {
        List<ByteBuffer> clustering = clusteringOf(row);
        long ofRow = table.timeline().periodOf(clustering);
        if (!known || ofRow != period) {
          known = true;
          period = ofRow;
          misplaced = !table.isInPeriod(partition, period);
          current = ranges.at(period).contains(bucket) && !moved.hasMoved(key, period);
        }
        // A resize refuses to move a row that another client has put in the wrong period.
        return misplaced
            ? earlier.stream().allMatch(pass -> hasLeft(pass, partition, clustering))
            : current && isLeftByEarlierPasses(partition, period, clustering);
      }
    };
  }

  /** The test for all rows of a key and period, which keeps those that were in one partition. */
  Predicate<RawRow> movedFrom(MovedPartitions.MovedPartition old) {
    Key key = old.partition().key(structure);
    long bucket = old.partition().bucket(structure);
    BucketRange range = split.ranges().at(key, old.period());
    return row -> {
      List<ByteBuffer> clustering = clusteringOf(row);
      return table.bucketFor(range, key, clustering) == bucket
          && isLeftByEarlierPasses(old.partition(), old.period(), clustering);
    };
  }

  private boolean isLeftByEarlierPasses(
      Partition partition, long period, List<ByteBuffer> clustering) {
    for (EarlierPass pass : earlier) {
      Key key = partition.key(structure);
      BucketRange range = pass.split().ranges().at(key, period);
      Partition place =
          range.contains(partition.bucket(structure))
              ? partition
              : new Partition(
                  table.partition(key, period, table.bucketFor(range, key, clustering)));
      if (!hasLeft(pass, place, clustering)) {
        return false;
      }
    }
    return true;
  }

  private boolean hasLeft(EarlierPass pass, Partition place, List<ByteBuffer> clustering) {
    RingPosition position = RingPosition.of(structure, place);
    if (!pass.split().tokens().contains(position.token())) {
      return false;
    }
    RowAddress after = pass.split().after();
    if (after == null) {
      return true;
    }
    int order = position.compareTo(requireNonNull(pass.reached()));
    for (int i = 0; order == 0 && i < clustering.size(); i++) {
      order = table.order(false).compare(i, clustering.get(i), after.clustering().get(i));
    }
    return order > 0;
  }

  List<ByteBuffer> clusteringOf(RawRow row) {
    return row.clustering(structure.clustering().size());
  }
}
