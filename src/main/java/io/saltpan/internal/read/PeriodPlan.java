package io.saltpan.internal.read;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Walks a scan's periods lazily, in its order. Periods divide the first clustering column, so they
 * follow one another and only the lanes within each need merging.
 */
final class PeriodPlan {

  /** Bounds one round trip. With a cursor, each partition may take several requests. */
  private static final int MAX_PARTITIONS = 4096;

  private final KeyScan scan;
  private final Table table;
  private final Layout layout;
  private final int step;
  private final long last;
  private long next;

  PeriodPlan(KeyScan scan, Layout layout) {
    this.scan = scan;
    this.table = scan.table();
    this.layout = layout;
    Timeline.PeriodRange span = scan.periods().apply(layout);
    step = table.structure().period().isPresent() && scan.order().descending(0) ? -1 : 1;
    last = step > 0 ? span.last() : span.first();
    next = step > 0 ? span.first() : span.last();
    if (scan.from() != null) {
      long resumed = table.timeline().periodOf(scan.from().clustering());
      next = step > 0 ? Math.max(next, resumed) : Math.min(next, resumed);
    }
  }

  boolean hasNext() {
    return step * (last - next) >= 0;
  }

  /** How many of the next periods have not begun yet, and so are most likely empty. */
  long periodsAhead() {
    return step > 0 ? 0 : Math.max(0, next - table.timeline().currentPeriod());
  }

  /** The time that the walk has come to. */
  Instant reached() {
    return table.timeline().startOf(step > 0 ? next : next + 1);
  }

  /** The lanes of the next period, in the order that breaks ties. */
  List<PartitionReader> next() {
    long period = next;
    next += step;
    List<PartitionReader> readers = new ArrayList<>();
    if (!table.timeline().exists(period)) {
      return readers;
    }
    CursorPosition from = scan.from();
    boolean resumes = from != null && table.timeline().periodOf(from.clustering()) == period;
    List<PartitionSegment> past =
        from != null && resumes
            ? PartitionSegment.from(scan, from.clustering(), false)
            : PartitionSegment.whole(scan);
    List<PartitionSegment> tied = null;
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
        List<PartitionSegment> segments = past;
        if (from != null
            && resumes
            && from.precedesTie(k, table.isRandom() ? bucket : 0, scan.reversed())) {
          tied = tied == null ? PartitionSegment.from(scan, from.clustering(), true) : tied;
          segments = tied;
        }
        List<ByteBuffer> partition = table.partition(key, period, bucket);
        for (PartitionSegment segment : segments) {
          readers.add(new PartitionReader(scan, k, bucket, buckets.length, partition, segment));
        }
      }
    }
    if (scan.reversed()) {
      Collections.reverse(readers);
    }
    return readers;
  }
}
