package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Queue;

/**
 * A scan under one layout: which requests to send next, and the rows that their answers allow.
 *
 * <p>It opens one period at first. While periods turn out too sparse to meet the demand, it opens
 * up to twice as many in each round trip.
 */
final class ScanExecution {

  /** Bounds one round trip. With a cursor, each partition may take several requests. */
  private static final int MAX_PARTITIONS = 4096;

  private final KeyScan scan;
  private final Layout layout;
  private final Table table;
  private final int step;
  private final long lastPeriod;
  private final int maxEmpty;
  private final Queue<PeriodMerger> open = new ArrayDeque<>();
  private final List<PeriodMerger.PlannedRead> asks = new ArrayList<>();
  private long nextPeriod;
  private boolean opening;
  private int openings;
  private int periodsOpened;
  private long rowsSinceOpening;
  private int emptyPartitions;

  ScanExecution(KeyScan scan, Layout layout, int maxEmpty) {
    this.scan = scan;
    this.layout = layout;
    this.table = scan.table();
    this.maxEmpty = maxEmpty;
    Timeline.PeriodRange span = scan.periods().apply(layout);
    step = table.structure().period().isPresent() && scan.order().descending(0) ? -1 : 1;
    lastPeriod = step > 0 ? span.last() : span.first();
    nextPeriod = step > 0 ? span.first() : span.last();
    if (scan.from() != null) {
      long resumed = table.timeline().periodOf(scan.from().clustering());
      nextPeriod = step > 0 ? Math.max(nextPeriod, resumed) : Math.min(nextPeriod, resumed);
    }
  }

  /** Not if the layout is another, or if it never got the answers that it last asked for. */
  boolean canGoOnUnder(Layout current) {
    return asks.isEmpty() && layout.revision().equals(current.revision());
  }

  void forgetEmpties() {
    emptyPartitions = 0;
  }

  /** Adds the rows that are ready, up to {@code size} in all, and says whether there are any. */
  boolean drain(List<RawRow> rows, int size) {
    for (PeriodMerger period : open) {
      period.drain(rows, size);
      if (!period.isFinished()) {
        break;
      }
    }
    return !rows.isEmpty();
  }

  Optional<RawRow> anyHeld() {
    for (PeriodMerger period : open) {
      RawRow row = period.any();
      if (row != null) {
        return Optional.of(row);
      }
    }
    return Optional.empty();
  }

  boolean isFinished() {
    open.removeIf(PeriodMerger::isFinished);
    return open.isEmpty() && !hasNextPeriod();
  }

  private boolean hasNextPeriod() {
    return step * (lastPeriod - nextPeriod) >= 0;
  }

  /** The requests of the next round trip. */
  List<Request> ask(FetchSize demand, Call call) {
    opening = open.isEmpty();
    if (opening) {
      openPeriods(demand, call);
    } else {
      open.element().topUp(demand, asks);
      call.meters().count(Meters.Event.TOP_UP, asks.size());
    }
    return asks.stream().map(PeriodMerger.PlannedRead::request).toList();
  }

  private void openPeriods(FetchSize demand, Call call) {
    if (emptyPartitions >= maxEmpty) {
      throw new SearchLimitException(
          "%s: searched %,d empty partitions as far as %s, and the limit is %,d. Narrow the range, or raise maxEmptyPartitions."
              .formatted(scan.table().name(), emptyPartitions, reached(), maxEmpty));
    }
    // Periods that have not begun are most likely empty, so they are opened in addition.
    long future = step > 0 ? 0 : Math.max(0, nextPeriod - table.timeline().currentPeriod());
    long periods = future + demand.periodsToOpen(openings, periodsOpened, rowsSinceOpening);
    int maxReaders = Math.min(demand.readersToOpen(), maxEmpty - emptyPartitions);
    int readers = 0;
    for (periodsOpened = 0; periodsOpened < periods && readers < maxReaders && hasNextPeriod(); ) {
      List<PartitionReader> period = readersOfNextPeriod();
      periodsOpened++;
      readers += period.size();
      if (!period.isEmpty()) {
        open.add(new PeriodMerger(scan, period));
      }
    }
    long sharing = Math.max(1, periodsOpened - future);
    // IN is not used with ORDER BY, for which the server would sort the buckets' rows together.
    // A stream uses it only over sparse periods: its result has no paging state per bucket, so the
    // next page would fetch the same rows again.
    int groupSize = call.bucketsPerRequest();
    boolean alone = scan.reversed() || groupSize == 1 || (!demand.isPage() && sharing == 1);
    ReplicaMap replicas =
        alone ? null : ReplicaMap.of(call.session(), scan.table().structure()).orElse(null);
    for (PeriodMerger period : open) {
      period.scatter(demand.perPeriod(sharing), readers, replicas, groupSize, asks);
    }
    openings++;
    rowsSinceOpening = 0;
  }

  /** The time up to which periods have been searched. */
  private Instant reached() {
    return table.timeline().startOf(step > 0 ? nextPeriod : nextPeriod + 1);
  }

  /** The lanes of the next period, in the order that breaks ties. */
  private List<PartitionReader> readersOfNextPeriod() {
    long period = nextPeriod;
    nextPeriod += step;
    List<PartitionReader> readers = new ArrayList<>();
    if (!table.timeline().exists(period)) {
      return readers;
    }
    CursorPosition from = scan.from();
    boolean resumes = from != null && table.timeline().periodOf(from.clustering()) == period;
    List<KeyScan.Segment> past =
        from != null && resumes ? scan.segmentsFrom(from.clustering(), false) : scan.segments();
    List<KeyScan.Segment> tied = null;
    int partitions = 0;
    for (int k = 0; k < scan.keys().size(); k++) {
      Key key = scan.keys().get(k);
      int[] buckets = table.bucketsWith(layout.read(key, period), key, scan.slice().fixed());
      partitions += buckets.length;
      if (partitions > MAX_PARTITIONS) {
        throw table
            .name()
            .refuse(
                "these keys have more than %,d buckets, the limit of one query. Read fewer at once."
                    .formatted(MAX_PARTITIONS));
      }
      for (int bucket : buckets) {
        List<KeyScan.Segment> segments = past;
        if (from != null
            && resumes
            && from.precedesTie(k, table.isRandom() ? bucket : 0, scan.reversed())) {
          tied = tied == null ? scan.segmentsFrom(from.clustering(), true) : tied;
          segments = tied;
        }
        List<ByteBuffer> partition = table.partition(key, period, bucket);
        for (KeyScan.Segment segment : segments) {
          readers.add(new PartitionReader(scan, k, bucket, buckets.length, partition, segment));
        }
      }
    }
    if (scan.reversed()) {
      Collections.reverse(readers);
    }
    return readers;
  }

  /** Takes the answers to what it last asked, and returns how many rows they had. */
  int accept(List<AsyncResultSet> answers) {
    int total = 0;
    for (int i = 0; i < asks.size(); i++) {
      PeriodMerger.PlannedRead ask = asks.get(i);
      total += answers.get(i).remaining();
      ask.merger().accept(ask, answers.get(i));
      for (PartitionReader reader : ask.readers()) {
        boolean empty =
            opening && reader.finished() && reader.spare().isEmpty() && reader.segment.last();
        emptyPartitions += empty ? 1 : 0;
      }
    }
    asks.clear();
    rowsSinceOpening += total;
    return total;
  }
}
