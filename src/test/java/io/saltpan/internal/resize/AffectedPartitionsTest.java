package io.saltpan.internal.resize;

import static io.saltpan.internal.layout.RangesByPeriod.ALWAYS;
import static io.saltpan.testing.OfflineTable.at;
import static io.saltpan.testing.OfflineTable.key;
import static io.saltpan.testing.OfflineTable.millisOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.internal.job.PartitionFeed;
import io.saltpan.internal.layout.BucketCounts;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.ResizeRequest;
import io.saltpan.internal.layout.ResizeState.Phase;
import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.scan.PartitionLister.Listed;
import io.saltpan.testing.OfflineTable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** A table of three days goes from buckets 0 and 1 to the buckets 2, 3 and 4. */
class AffectedPartitionsTest {
  private final OfflineTable events = new OfflineTable(3, 2);

  /** What a scan finds: partitions, each with the time of one of its rows. */
  private final Map<Partition, ByteBuffer> stored = new LinkedHashMap<>();

  private final PartitionFeed.Scanner scanner =
      (wanted, from, least) ->
          PartitionFeed.listed(
              () ->
                  stored.keySet().stream()
                      .filter(p -> least == null || stored.get(p).getLong(0) >= least.getLong(0))
                      .filter(p -> wanted.test(new Listed(p, stored.get(p)))),
              from);

  @Test
  void oneKeysOldPartitionsAreListedDayByDayWithoutAScan() {
    assertThat(leaving(ofKey(7, ALWAYS), null)).isEqualTo(partitions(7, 0, 0, 1));
  }

  @Test
  void aListGoesOnFromItsCheckpoint() {
    assertThat(leaving(ofKey(7, ALWAYS), events.partition(7, 1, 0)))
        .isEqualTo(partitions(7, 1, 0, 1));
  }

  @Test
  void daysBeforeTheResizeStay() {
    store(7, 1, 0);
    Partition late = store(7, 2, 0);

    assertThat(leaving(ofKey(7, events.periodOf(2)), null)).isEqualTo(partitions(7, 2, 0, 1));
    assertThat(leaving(ofAllKeys(events.periodOf(2)), null)).containsExactly(late);
  }

  @Test
  void aFinishedResizeLeavesTheOldRangeUnusedAndACancelledOneTheNew() {
    Layout resizing = ofKey(7, ALWAYS);

    assertThat(unused(resizing.in(Phase.RETIRING))).isEqualTo(partitions(7, 0, 0, 1));
    assertThat(unused(resizing.in(Phase.CANCELLED))).isEqualTo(partitions(7, 0, 2, 3, 4));
  }

  @Test
  void theRangeOfAnAbandonedProposalIsUnusedToo() {
    Layout late = ofKey(7, ALWAYS);
    Layout again = late.proposingAgain(late.requireResize(), 2);

    assertThat(unused(again.in(Phase.RETIRING))).isEqualTo(partitions(7, 0, 0, 1, 2, 3, 4));
  }

  @Test
  void aScanOfAllKeysNeverTouchesABucketThatTheLayoutDidNotUse() {
    Partition old = store(7, 0, 1);
    Partition otherKey = store(8, 2, 0);
    Partition fresh = store(7, 0, 3);
    store(7, 0, 99);
    Layout resizing = ofAllKeys(ALWAYS);

    assertThat(leaving(resizing, null)).containsExactly(old, otherKey);
    assertThat(unused(resizing.in(Phase.RETIRING))).containsExactly(old, otherKey);
    assertThat(unused(resizing.in(Phase.CANCELLED))).containsExactly(fresh);
  }

  @Test
  void oneKeyIsScannedForIfRowsMayLieOutsideTheBounds() {
    Partition tooOld = store(7, -30, 1);
    store(8, 0, 1);
    events.table.bounds().alsoSearch(RowBounds.kept(millisOf(-10), 0));

    assertThat(leaving(ofKey(7, ALWAYS), null)).containsExactly(tooOld);
  }

  @Test
  void aPartitionWithAMisplacedRowIsInspectedButNotDeletedWhileSomeDayUsesItsBucket() {
    Partition misplaced = events.partition(7, 0, 1);
    stored.put(misplaced, at(millisOf(2)));
    Layout resizing = ofAllKeys(events.periodOf(2));

    assertThat(leaving(resizing, null)).containsExactly(misplaced);
    assertThat(unused(resizing.in(Phase.RETIRING))).isEmpty();
  }

  private Layout ofKey(int key, long from) {
    return proposing(new BucketCounts(Map.of(key(key), 3), OptionalInt.empty(), from));
  }

  private Layout ofAllKeys(long from) {
    return proposing(new BucketCounts(Map.of(), OptionalInt.of(3), from));
  }

  private Layout proposing(BucketCounts counts) {
    return new ResizeRequest(counts, ResizeRequest.Requester.HAND, true, Set.of())
        .proposeIn(events.layout, 1, 1);
  }

  private Partition store(int key, int day, int bucket) {
    Partition partition = events.partition(key, day, bucket);
    stored.put(partition, at(millisOf(day)));
    return partition;
  }

  /** A key's partitions in some buckets, from a day to the last. */
  private List<Partition> partitions(int key, int firstDay, int... buckets) {
    List<Partition> partitions = new ArrayList<>();
    for (int day = firstDay; day < 3; day++) {
      for (int bucket : buckets) {
        partitions.add(events.partition(key, day, bucket));
      }
    }
    return partitions;
  }

  private List<Partition> leaving(Layout layout, Partition from) {
    return all(new AffectedPartitions(events.table, layout).leaving(scanner, from));
  }

  private List<Partition> unused(Layout layout) {
    return all(new AffectedPartitions(events.table, layout).unused(scanner));
  }

  private static List<Partition> all(PartitionFeed feed) {
    List<Partition> partitions = new ArrayList<>();
    while (feed.hasNext()) {
      partitions.addAll(feed.next());
    }
    return partitions;
  }
}
