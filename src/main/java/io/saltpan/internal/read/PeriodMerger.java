package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.merge.Merge;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Merges the partitions of one period into one ordered sequence of rows. A row is given out only
 * while every unfinished partition reader has one waiting, so uneven buckets cost more round trips
 * and never break the order.
 */
final class PeriodMerger {

  private final KeyScan scan;
  private final List<PartitionReader> readers;
  private final Merge merge;

  private final int keys;
  private int unfinished;
  private int held;

  PeriodMerger(KeyScan scan, List<PartitionReader> readers) {
    this.scan = scan;
    this.readers = readers;
    this.merge = new Merge(scan.selection().order(scan.reversed()), readers.size());

    this.keys = scan.keys().size();
    this.unfinished = readers.size();
  }

  /**
   * Plans the first fetch of every partition reader.
   *
   * @param allReaders how many readers are opened in this round trip, in all periods
   * @param grouper null if each reader is to have a request of its own
   */
  void planFirstReads(
      FetchSize size, int allReaders, @Nullable BucketGrouper grouper, List<Fetch> planned) {
    List<PartitionReader> groupable = new ArrayList<>(readers.size());
    int buckets = 0;
    int rows = 0;
    for (PartitionReader reader : readers) {
      if (reader.buckets != buckets) {
        buckets = reader.buckets;
        rows = size.perBucket(keys, buckets, allReaders);
      }
      boolean small = FetchSize.suitsGroup(rows, scan.selection().maxPage());
      if (grouper != null && buckets > 1 && small) {
        groupable.add(reader);
      } else {
        planned.add(new Fetch(this, List.of(reader), rows, null));
      }
    }
    if (grouper != null) {
      for (BucketGrouper.Group group : grouper.group(groupable)) {
        rows = size.perBucket(keys, group.readers().get(0).buckets, allReaders);
        planned.add(new Fetch(this, group.readers(), rows, group.route()));
      }
    }
  }

  /** Plans a further fetch, a top-up, for each reader that has run out of rows or nearly so. */
  void planTopUps(FetchSize wanted, List<Fetch> planned) {
    long limit = wanted.topUpLimit(held);
    for (int i = 0; i < readers.size(); i++) {
      PartitionReader reader = readers.get(i);
      if (reader.finished()) {
        continue;
      }
      int share = wanted.perBucket(keys, Math.min(reader.buckets, unfinished), unfinished);
      int waiting = merge.waiting(i) + reader.buffered().size();
      int rows = wanted.topUp(share, waiting, reader.lastFetchSize(), limit);
      limit -= waiting == 0 ? rows : 0;
      if (rows > 0) {
        planned.add(new Fetch(this, List.of(reader), rows, null));
      }
    }
  }

  void accept(Fetch plan, AsyncResultSet answer) {
    plan.readers().forEach(reader -> held -= reader.buffered().size());
    plan.accept(scan, answer);
    for (PartitionReader reader : plan.readers()) {
      held += reader.buffered().size();
      unfinished -= reader.finished() ? 1 : 0;
    }
  }

  /** Moves rows to {@code out} until it has {@code size}, or a reader has to fetch more. */
  void drain(List<RawRow> out, int size) {
    while (out.size() < size) {
      Row row = merge.poll();
      if (row != null) {
        held--;
        out.add(rawRow(row, merge.input()));
      } else if (!feed()) {
        return;
      }
    }
  }

  private boolean feed() {
    int starved = merge.starved();
    if (starved < 0) {
      return false;
    }
    PartitionReader reader = readers.get(starved);
    if (reader.buffered().isEmpty() && !reader.finished()) {
      return false;
    }
    merge.feed(starved, reader.takeBuffered(), reader.finished());
    return true;
  }

  /** Some row that is yet to be emitted, if one has been fetched. */
  @Nullable RawRow anyHeld() {
    for (int i = 0; held > 0 && i < readers.size(); i++) {
      List<Row> buffered = readers.get(i).buffered();
      Row row = buffered.isEmpty() ? merge.peek(i) : buffered.get(0);
      if (row != null) {
        return rawRow(row, i);
      }
    }
    return null;
  }

  /** How many rows have been fetched and not given out. */
  int held() {
    return held;
  }

  /** Whether at least half of its partitions have rows that are yet to be fetched. */
  boolean hasMuchToFetch() {
    return 2L * unfinished >= readers.stream().filter(reader -> reader.segment.last()).count();
  }

  boolean isFinished() {
    return unfinished == 0 && held == 0;
  }

  private RawRow rawRow(Row row, int index) {
    return new RawRow(row, readers.get(index).origin);
  }
}
