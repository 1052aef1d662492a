package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.merge.Merge;
import io.saltpan.internal.request.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Merges the lanes of one period, and decides how much to ask of each. A row leaves only while
 * every unfinished lane has one waiting, so skew costs round trips and never order.
 */
final class PeriodMerger {

  /** A request, with the lanes that its answer is for and the way to hand it to them. */
  record PlannedRead(
      PeriodMerger merger,
      List<PartitionReader> readers,
      Request request,
      Consumer<AsyncResultSet> taker) {}

  private final KeyScan scan;
  private final List<PartitionReader> readers;
  private final Merge merge;
  private final boolean random;
  private final int keys;
  private int unfinished;
  private int held;

  PeriodMerger(KeyScan scan, List<PartitionReader> readers) {
    this.scan = scan;
    this.readers = readers;
    this.merge = new Merge(scan.order(), readers.size());
    this.random = scan.table().isRandom();
    this.keys = scan.keys().size();
    this.unfinished = readers.size();
  }

  /**
   * Asks each lane for its share of {@code rows}, and for no more than {@code most}.
   *
   * @param replicas null if each lane is to have a request of its own
   */
  void scatter(
      FetchSize size,
      int allReaders,
      @Nullable ReplicaMap replicas,
      int groupSize,
      List<PlannedRead> asks) {
    List<PartitionReader> small = new ArrayList<>(readers.size());
    int buckets = 0;
    int quota = 0;
    for (PartitionReader reader : readers) {
      if (reader.buckets != buckets) {
        buckets = reader.buckets;
        quota = size.perBucket(keys, buckets, allReaders);
      }
      if (replicas != null
          && buckets > 1
          && FetchSize.suitsGroup(quota, scan.selection().maxPage())) {
        small.add(reader);
      } else {
        asks.add(ask(reader, quota));
      }
    }
    if (replicas != null) {
      for (BucketGroup group : BucketGroup.of(small, replicas, groupSize)) {
        asks.add(ask(group, size.perBucket(keys, group.readers().get(0).buckets, allReaders)));
      }
    }
  }

  private PlannedRead ask(PartitionReader reader, int rows) {
    return new PlannedRead(this, List.of(reader), reader.ask(rows), reader::accept);
  }

  private PlannedRead ask(BucketGroup group, int rows) {
    return group.readers().size() == 1
        ? ask(group.readers().get(0), rows)
        : new PlannedRead(
            this,
            group.readers(),
            group.ask(scan, rows),
            answer -> group.accept(scan, rows, answer));
  }

  /** Asks the dry lanes for more than last time, and those that are nearly dry for their share. */
  void topUp(FetchSize demand, List<PlannedRead> asks) {
    long limit = demand.topUpLimit(held);
    for (int i = 0; i < readers.size(); i++) {
      PartitionReader reader = readers.get(i);
      if (reader.finished()) {
        continue;
      }
      int share = demand.perBucket(keys, Math.min(reader.buckets, unfinished), unfinished);
      int waiting = merge.waiting(i) + reader.spare().size();
      int rows = demand.topUp(share, waiting, reader.asked(), limit);
      limit -= waiting == 0 ? rows : 0;
      if (rows > 0) {
        asks.add(ask(reader, rows));
      }
    }
  }

  /** Takes the answer to one of its asks. */
  void accept(PlannedRead ask, AsyncResultSet answer) {
    ask.readers().forEach(reader -> held -= reader.spare().size());
    ask.taker().accept(answer);
    for (PartitionReader reader : ask.readers()) {
      held += reader.spare().size();
      unfinished -= reader.finished() ? 1 : 0;
    }
  }

  /** Moves rows to {@code out} until it has {@code size}, or a lane has to be asked for more. */
  void drain(List<RawRow> out, int size) {
    while (out.size() < size) {
      Row row = merge.poll();
      if (row != null) {
        held--;
        out.add(found(row, merge.lane()));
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
    if (reader.spare().isEmpty() && !reader.finished()) {
      return false;
    }
    merge.feed(starved, reader.takeSpare(), reader.finished());
    return true;
  }

  /** Some row that is yet to be emitted, if one has been fetched. */
  @Nullable RawRow any() {
    for (int i = 0; held > 0 && i < readers.size(); i++) {
      List<Row> spare = readers.get(i).spare();
      Row row = spare.isEmpty() ? merge.peek(i) : spare.get(0);
      if (row != null) {
        return found(row, i);
      }
    }
    return null;
  }

  boolean isFinished() {
    return unfinished == 0 && held == 0;
  }

  private RawRow found(Row row, int index) {
    PartitionReader reader = readers.get(index);
    return new RawRow(row, reader.key, random ? reader.bucket : 0);
  }
}
