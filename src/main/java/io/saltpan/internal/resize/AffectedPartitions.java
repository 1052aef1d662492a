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
import java.time.Duration;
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

  /** The last period in which to delete, or the greatest long if rows may be in any. */
  private final long lastDeleted;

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
    // A key may later return to its old range in the periods after this, which must be untouched.
    this.lastDeleted =
        periods && bounds.knowsLatestRow(layout) && layout.format() == Layout.Format.CURRENT
            ? bounds.lastWritablePeriod(layout, Duration.ZERO)
            : Long.MAX_VALUE;
    this.listed =
        (layout.baseRanges().usual().equals(resize.target().usual())
                || (!resize.copies() && firstPeriod > lastDeleted))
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
    return find(new Selection(resize.target(), false), scanner, from);
  }

  /** The partitions that are left over at the end, those of abandoned proposals included. */
  public PartitionFeed unused(PartitionFeed.Scanner scanner) {
    return find(new Selection(layout.reading(), true), scanner, null);
  }

  /**
   * The partitions of the usual range that keys return to as they lose their rules. They are always
   * listed, since a scan would miss one that a write is still on its way to.
   */
  public PartitionFeed reused() {
    return PartitionFeed.listed(
        () -> resize.returningKeys(layout.baseRanges()).stream().flatMap(this::reusedBy), null);
  }

  private Stream<Partition> reusedBy(Key key) {
    long last = Math.min(lastPeriod, lastDeleted);
    return layout.baseRanges().ownPeriods(key).stream()
        .flatMapToLong(
            own ->
                LongStream.rangeClosed(
                    Math.max(own.first(), firstPeriod), Math.min(own.last(), last)))
        .filter(table.timeline()::exists)
        .boxed()
        .flatMap(
            period ->
                IntStream.of(resize.target().at(key, period).all())
                    .mapToObj(bucket -> new Partition(table.partition(key, period, bucket))));
  }

  /**
   * The old partitions that {@code kept} does not use, and the resize's own too if {@code withNew}.
   */
  private record Selection(BucketMap kept, boolean withNew) {}

  private PartitionFeed find(
      Selection selection, PartitionFeed.Scanner scanner, @Nullable Partition from) {
    if (listed) {
      return PartitionFeed.listed(() -> list(selection), from);
    }
    Timeline timeline = table.timeline();
    ByteBuffer least =
        timeline.hasPeriods() && firstPeriod != RangesByPeriod.ALWAYS
            ? timeline.firstValueIn(firstPeriod)
            : null;
    return scanner.scan(
        found -> isSelected(found.partition(), found.firstClustering(), selection), from, least);
  }

  private boolean isSelected(Partition partition, @Nullable ByteBuffer first, Selection selection) {
    Key key = partition.key(table.structure());
    long bucket = partition.bucket(table.structure());
    BucketMap kept = selection.kept();
    boolean withNew = selection.withNew();
    boolean isNew = withNew && bucket >= resize.firstBucket() && bucket < layout.nextBucket();
    long period = first == null ? 0 : table.timeline().periodOf(List.of(first));

    if (table.isInPeriod(partition, period)) {
      boolean isReused = withNew && resize.target().at(key, period).contains(bucket);
      return (isNew || isReused || layout.baseRanges().at(key, period).contains(bucket))
          && !kept.at(key, period).contains(bucket)
          && (!withNew || period <= lastDeleted);
    }
    // A misplaced row hides the partition's period. Include it, so that the copy refuses the row.
    RangesByPeriod old = layout.baseRanges().of(key);
    return (isNew || old.uses(bucket))
        && (withNew ? !kept.of(key).uses(bucket) : !old.equals(kept.of(key)));
  }

  /** Lists period by period, so that a later run, which sees more periods, keeps the order. */
  private Stream<Partition> list(Selection selection) {
    long last = selection.withNew() ? Math.min(lastPeriod, lastDeleted) : lastPeriod;
    int[] abandoned =
        IntStream.range(
                resize.firstBucket(), (int) resize.firstFreshBucket().orElse(resize.firstBucket()))
            .toArray();
    List<Key> keys =
        Stream.concat(
                layout.baseRanges().keys().keySet().stream(),
                resize.target().keys().keySet().stream())
            .distinct()
            .filter(key -> !layout.baseRanges().of(key).equals(resize.target().of(key)))
            .sorted(comparing(key -> key.values().toArray(ByteBuffer[]::new), Arrays::compare))
            .toList();
    long[] periods =
        LongStream.rangeClosed(firstPeriod, last).filter(table.timeline()::exists).toArray();
    return LongStream.range(0, (long) periods.length * keys.size())
        .boxed()
        .flatMap(
            i -> {
              long period = periods[(int) (i / keys.size())];
              Key key = keys.get((int) (i % keys.size()));
              BucketRange old = layout.baseRanges().at(key, period);
              BucketRange next = resize.target().at(key, period);
              IntStream newBuckets =
                  selection.withNew() && !old.equals(next)
                      ? IntStream.concat(IntStream.of(abandoned), IntStream.of(next.all()))
                      : IntStream.empty();
              BucketRange kept = selection.kept().at(key, period);
              return IntStream.concat(IntStream.of(old.all()), newBuckets)
                  .filter(bucket -> !kept.contains(bucket))
                  .mapToObj(bucket -> new Partition(table.partition(key, period, bucket)));
            });
  }
}
