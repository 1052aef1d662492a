package io.saltpan.internal.resize;

import static java.util.Comparator.comparing;

import io.saltpan.internal.job.PartitionFeed;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.PeriodSearch;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the partitions that a resize copies or deletes. If only single keys are resized and the
 * periods with rows are known, it computes a list. Otherwise it scans the table.
 */
public final class AffectedPartitions {
  private static final int MAX_LISTED_PERIODS = 100_000;

  private final Table table;
  private final Layout layout;
  private final ResizeState resize;

  /** No row to be copied is in an earlier period. It may be {@link RangesByPeriod#ALWAYS}. */
  private final long firstPeriod;

  private final long lastPeriod;
  private final boolean listed;

  public AffectedPartitions(Table table, Layout layout) {
    PeriodSearch bounds = table.bounds();
    boolean periods = table.timeline().hasPeriods();
    this.table = table;
    this.layout = layout;
    this.resize = layout.requireResize();
    long oldest =
        periods && bounds.knowsOldestRow(layout) ? bounds.firstPeriod(layout) : Long.MIN_VALUE;
    this.firstPeriod = periods ? Math.max(resize.from(), oldest) : 0;
    this.lastPeriod = periods ? bounds.lastPeriod(layout) : 0;
    this.listed =
        layout.baseRanges().usual().equals(resize.target().usual())
            && (!periods
                || (bounds.knowsLatestRow(layout)
                    && firstPeriod > lastPeriod - MAX_LISTED_PERIODS));
  }

  /** Whether the partitions come from a computed list, whose order differs from a scan's. */
  boolean areListed() {
    return listed;
  }

  /** The partitions whose rows have to be copied. */
  public PartitionFeed leaving(PartitionFeed.Scanner scanner, @Nullable Partition from) {
    return without(resize.target(), false, scanner, from);
  }

  /** The partitions that are left over at the end, those of abandoned proposals included. */
  public PartitionFeed unused(PartitionFeed.Scanner scanner) {
    return without(layout.reading(), true, scanner, null);
  }

  /** The old partitions that {@code kept} does not use, and the resize's own if {@code withNew}. */
  private PartitionFeed without(
      BucketMap kept, boolean withNew, PartitionFeed.Scanner scanner, @Nullable Partition from) {
    if (listed) {
      return PartitionFeed.listed(() -> list(kept, withNew), from);
    }
    Timeline timeline = table.timeline();
    ByteBuffer least =
        timeline.hasPeriods() && firstPeriod != RangesByPeriod.ALWAYS
            ? timeline.firstValueIn(firstPeriod)
            : null;
    return scanner.scan(
        found -> isUnused(found.partition(), found.firstClustering(), kept, withNew), from, least);
  }

  private boolean isUnused(
      Partition partition, @Nullable ByteBuffer first, BucketMap kept, boolean withNew) {
    Key key = partition.key(table.structure());
    long bucket = partition.bucket(table.structure());
    boolean isNew = withNew && bucket >= resize.firstBucket() && bucket < layout.nextBucket();
    long period = first == null ? 0 : table.timeline().periodOf(List.of(first));
    if (table.isInPeriod(partition, period)) {
      return (isNew || layout.baseRanges().at(key, period).contains(bucket))
          && !kept.at(key, period).contains(bucket);
    }
    // A misplaced row hides the partition's period. Include it, so that the copy refuses the row.
    RangesByPeriod old = layout.baseRanges().of(key);
    return (isNew || old.uses(bucket))
        && (withNew ? !kept.of(key).uses(bucket) : !old.equals(kept.of(key)));
  }

  /** Lists period by period, so that a later run, which sees more periods, keeps the order. */
  private Stream<Partition> list(BucketMap kept, boolean withNew) {
    List<Key> keys =
        Stream.concat(
                layout.baseRanges().keys().keySet().stream(),
                resize.target().keys().keySet().stream())
            .distinct()
            .filter(key -> !layout.baseRanges().of(key).equals(resize.target().of(key)))
            .sorted(comparing(key -> key.values().toArray(ByteBuffer[]::new), Arrays::compare))
            .toList();
    long[] periods =
        LongStream.rangeClosed(firstPeriod, lastPeriod).filter(table.timeline()::exists).toArray();
    return LongStream.range(0, (long) periods.length * keys.size())
        .boxed()
        .flatMap(
            i -> {
              long period = periods[(int) (i / keys.size())];
              Key key = keys.get((int) (i % keys.size()));
              BucketRange old = layout.baseRanges().at(key, period);
              IntStream newBuckets =
                  withNew && !old.equals(resize.target().at(key, period))
                      ? IntStream.rangeClosed(resize.firstBucket(), (int) (layout.nextBucket() - 1))
                      : IntStream.empty();
              return IntStream.concat(IntStream.of(old.all()), newBuckets)
                  .filter(bucket -> !kept.at(key, period).contains(bucket))
                  .mapToObj(bucket -> new Partition(table.partition(key, period, bucket)));
            });
  }
}
