package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.Replicas;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Meters;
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
final class Walk {

  /** No more periods are opened in a round trip once it has this many lanes. */
  private static final int LOOK_AHEAD = 512;

  private final Scan scan;
  private final Layout layout;
  private final Plan plan;
  private final int maxEmpty;
  private final Queue<Gather> open = new ArrayDeque<>();
  private final List<Gather.Ask> asks = new ArrayList<>();
  private boolean opening;
  private int openings;
  private int periodsOpened;
  private long rowsSinceOpening;
  private int emptyPartitions;

  Walk(Scan scan, Layout layout, int maxEmpty) {
    this.scan = scan;
    this.layout = layout;
    this.plan = new Plan(scan, layout);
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
  boolean drain(List<Found> rows, int size) {
    for (Gather period : open) {
      period.drain(rows, size);
      if (!period.isFinished()) {
        break;
      }
    }
    return !rows.isEmpty();
  }

  Optional<Found> anyHeld() {
    for (Gather period : open) {
      Found row = period.any();
      if (row != null) {
        return Optional.of(row);
      }
    }
    return Optional.empty();
  }

  boolean isFinished() {
    open.removeIf(Gather::isFinished);
    return open.isEmpty() && !plan.hasNext();
  }

  /** The requests of the next round trip. */
  List<Request> ask(Demand demand, Call call) {
    opening = open.isEmpty();
    if (opening) {
      openPeriods(demand, call);
    } else {
      open.element().topUp(demand, asks);
      call.meters().count(Meters.Event.TOP_UP, asks.size());
    }
    return asks.stream().map(Gather.Ask::request).toList();
  }

  private void openPeriods(Demand demand, Call call) {
    if (emptyPartitions >= maxEmpty) {
      throw new SearchLimitException(
          "%s: searched %,d empty partitions as far as %s, and the limit is %,d. Narrow the range, or raise maxEmptyPartitions."
              .formatted(scan.table().name(), emptyPartitions, plan.reached(), maxEmpty));
    }
    long ahead = plan.periodsAhead();
    long width = ahead + width(demand);
    int room = Math.min(LOOK_AHEAD, Math.min(demand.room(), maxEmpty - emptyPartitions));
    int lanes = 0;
    for (periodsOpened = 0; periodsOpened < width && lanes < room && plan.hasNext(); ) {
      List<Lane> period = plan.next();
      periodsOpened++;
      lanes += period.size();
      if (!period.isEmpty()) {
        open.add(new Gather(scan, period));
      }
    }
    // Several periods are opened only when each is expected to give a part of the demand.
    long sharing = Math.max(1, periodsOpened - ahead);
    int rows = (int) Math.max(1, Math.min(demand.rows(), 2L * demand.rows() / sharing));
    int most = Math.max(1, demand.room() / Math.max(1, lanes));
    // With ORDER BY, the server would sort a group's rows together. And a long read goes on in
    // every lane, which would repeat them, until its periods prove sparse.
    int groupSize = call.bucketsPerRequest();
    boolean alone = scan.reversed() || groupSize == 1 || (!demand.isPage() && sharing == 1);
    Replicas replicas =
        alone ? null : Replicas.of(call.session(), scan.table().shape()).orElse(null);
    open.forEach(period -> period.scatter(rows, most, replicas, groupSize, asks));
    openings++;
    rowsSinceOpening = 0;
  }

  /** The first period says nothing of density, since the range or a cursor cuts it short. */
  private long width(Demand demand) {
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
      Gather.Ask ask = asks.get(i);
      total += answers.get(i).remaining();
      ask.gather().accept(ask, answers.get(i));
      for (Lane lane : ask.lanes()) {
        boolean empty = opening && lane.finished() && lane.spare().isEmpty() && lane.segment.last();
        emptyPartitions += empty ? 1 : 0;
      }
    }
    asks.clear();
    rowsSinceOpening += total;
    return total;
  }
}
