package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import java.util.ArrayDeque;
import java.util.ArrayList;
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

  /** No more periods are opened in a round trip once it has this many lanes. */
  private static final int LOOK_AHEAD = 512;

  private final KeyScan scan;
  private final Layout layout;
  private final PeriodPlan plan;
  private final int maxEmpty;
  private final Queue<PeriodMerger> open = new ArrayDeque<>();
  private final List<PeriodMerger.PlannedRead> asks = new ArrayList<>();
  private boolean opening;
  private int openings;
  private int periodsOpened;
  private long rowsSinceOpening;
  private int emptyPartitions;

  ScanExecution(KeyScan scan, Layout layout, int maxEmpty) {
    this.scan = scan;
    this.layout = layout;
    this.plan = new PeriodPlan(scan, layout);
    this.maxEmpty = maxEmpty;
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
    return open.isEmpty() && !plan.hasNext();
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
              .formatted(scan.table().name(), emptyPartitions, plan.reached(), maxEmpty));
    }
    long ahead = plan.periodsAhead();
    long width = ahead + width(demand);
    int room = Math.min(LOOK_AHEAD, Math.min(demand.room(), maxEmpty - emptyPartitions));
    int readers = 0;
    for (periodsOpened = 0; periodsOpened < width && readers < room && plan.hasNext(); ) {
      List<PartitionReader> period = plan.next();
      periodsOpened++;
      readers += period.size();
      if (!period.isEmpty()) {
        open.add(new PeriodMerger(scan, period));
      }
    }
    // Several periods are opened only when each is expected to give a part of the demand.
    long sharing = Math.max(1, periodsOpened - ahead);
    int rows = (int) Math.max(1, Math.min(demand.rows(), 2L * demand.rows() / sharing));
    int most = Math.max(1, demand.room() / Math.max(1, readers));
    // With ORDER BY, the server would sort a group's rows together. And a long read goes on in
    // every lane, which would repeat them, until its periods prove sparse.
    int groupSize = call.bucketsPerRequest();
    boolean alone = scan.reversed() || groupSize == 1 || (!demand.isPage() && sharing == 1);
    ReplicaMap replicas =
        alone ? null : ReplicaMap.of(call.session(), scan.table().structure()).orElse(null);
    open.forEach(period -> period.scatter(rows, most, replicas, groupSize, asks));
    openings++;
    rowsSinceOpening = 0;
  }

  /** The first period says nothing of density, since the range or a cursor cuts it short. */
  private long width(FetchSize demand) {
    if (openings < 2) {
      return 1;
    }
    double needed = (double) demand.rows() * periodsOpened / rowsSinceOpening;
    return (long) Math.min(2.0 * periodsOpened, Math.ceil(needed));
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
