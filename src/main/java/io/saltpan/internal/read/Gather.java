package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.layout.Replicas;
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
final class Gather {

  /** A request, with the lanes that its answer is for and the way to hand it to them. */
  record Ask(Gather gather, List<Lane> lanes, Request request, Consumer<AsyncResultSet> taker) {}

  private final Scan scan;
  private final List<Lane> lanes;
  private final Merge merge;
  private final boolean random;
  private final int keys;
  private int unfinished;
  private int held;

  Gather(Scan scan, List<Lane> lanes) {
    this.scan = scan;
    this.lanes = lanes;
    this.merge = new Merge(scan.order(), lanes.size());
    this.random = scan.table().isRandom();
    this.keys = scan.keys().size();
    this.unfinished = lanes.size();
  }

  /**
   * Asks each lane for its share of {@code rows}, and for no more than {@code most}.
   *
   * @param replicas null if each lane is to have a request of its own
   */
  void scatter(int rows, int most, @Nullable Replicas replicas, int groupSize, List<Ask> asks) {
    List<Lane> small = new ArrayList<>(lanes.size());
    int buckets = 0;
    int quota = 0;
    for (Lane lane : lanes) {
      if (lane.buckets != buckets) {
        buckets = lane.buckets;
        quota = Math.min(most, quota(rows, buckets));
      }
      if (replicas != null
          && buckets > 1
          && quota <= Math.min(Group.MAX_ROWS, scan.selection().maxPage())) {
        small.add(lane);
      } else {
        asks.add(ask(lane, quota));
      }
    }
    if (replicas != null) {
      for (Group group : Group.of(small, replicas, groupSize)) {
        asks.add(ask(group, Math.min(most, quota(rows, group.lanes().get(0).buckets))));
      }
    }
  }

  private Ask ask(Lane lane, int rows) {
    return new Ask(this, List.of(lane), lane.ask(rows), lane::accept);
  }

  private Ask ask(Group group, int rows) {
    return group.lanes().size() == 1
        ? ask(group.lanes().get(0), rows)
        : new Ask(
            this, group.lanes(), group.ask(scan, rows), answer -> group.accept(scan, rows, answer));
  }

  /** Asks the dry lanes for more than last time, and those that are nearly dry for their share. */
  void topUp(Demand demand, List<Ask> asks) {
    int most = Math.max(1, demand.room() / unfinished);
    long room = Math.min(demand.room(), 4L * demand.rows() + held) - held;
    for (int i = 0; i < lanes.size(); i++) {
      Lane lane = lanes.get(i);
      if (lane.finished()) {
        continue;
      }
      int quota = Math.min(most, quota(demand.rows(), Math.min(lane.buckets, unfinished)));
      int waiting = merge.waiting(i) + lane.spare().size();
      if (waiting == 0) {
        long doubled = Math.min(2L * lane.asked(), Math.min(demand.rows() + 1, room));
        int rows = (int) Math.max(quota, doubled);
        room -= rows;
        asks.add(ask(lane, rows));
      } else if (2 * waiting < Math.min(quota, lane.asked())) {
        asks.add(ask(lane, quota - waiting));
      }
    }
  }

  /** Keys are seldom equally busy, so each is asked for twice its even share. */
  private int quota(int rows, int buckets) {
    return Demand.shareOf(Math.min(rows, Math.max(1, 2 * rows / keys)), buckets);
  }

  /** Takes the answer to one of its asks. */
  void accept(Ask ask, AsyncResultSet answer) {
    ask.lanes().forEach(lane -> held -= lane.spare().size());
    ask.taker().accept(answer);
    for (Lane lane : ask.lanes()) {
      held += lane.spare().size();
      unfinished -= lane.finished() ? 1 : 0;
    }
  }

  /** Moves rows to {@code out} until it has {@code size}, or a lane has to be asked for more. */
  void drain(List<Found> out, int size) {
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
    Lane lane = lanes.get(starved);
    if (lane.spare().isEmpty() && !lane.finished()) {
      return false;
    }
    merge.feed(starved, lane.takeSpare(), lane.finished());
    return true;
  }

  /** Some row that is yet to be emitted, if one has been fetched. */
  @Nullable Found any() {
    for (int i = 0; held > 0 && i < lanes.size(); i++) {
      List<Row> spare = lanes.get(i).spare();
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

  private Found found(Row row, int index) {
    Lane lane = lanes.get(index);
    return new Found(row, lane.key, random ? lane.bucket : 0);
  }
}
