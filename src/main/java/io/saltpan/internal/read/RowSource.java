package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.SaltpanException;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.request.Meters;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * The raw rows of a scan, in order, fetched as they are pulled. One pull runs at a time, and each
 * may belong to another call.
 *
 * <p>It opens one period at first. While periods turn out too sparse to meet the demand, it opens
 * up to twice as many in each round trip.
 */
public final class RowSource {

  /** No more periods are opened in a round trip once it has this many requests. */
  private static final int LOOK_AHEAD = 512;

  private final Scan scan;
  private final Plan plan;
  private final int maxEmpty;
  private final Queue<Gather> open = new ArrayDeque<>();
  private int openings;
  private int periodsOpened;
  private long rowsSinceOpening;
  private int emptyPartitions;

  /** A source that fails once it has searched {@code maxEmpty} empty partitions. */
  public RowSource(Scan scan, int maxEmpty) {
    this.scan = scan;
    this.plan = new Plan(scan, scan.table().layout());
    this.maxEmpty = maxEmpty;
  }

  /** The next rows: at most those demanded, and none only at the end. */
  public CompletableFuture<List<Found>> pull(Demand demand, Call call) {
    List<Found> rows = new ArrayList<>();
    return fetchUntil(() -> drain(rows, demand.rows()), demand, call).thenApply(unused -> rows);
  }

  /** Some row that has not been pulled, if any is left. It need not be the next. */
  CompletableFuture<Optional<Found>> witness(Call call) {
    return fetchUntil(() -> anyHeld().isPresent(), Demand.of(1), call)
        .thenApply(unused -> anyHeld());
  }

  /** Starts the count of empty partitions anew, for the next page of a long read. */
  void forgetEmpties() {
    emptyPartitions = 0;
  }

  private CompletableFuture<Void> fetchUntil(BooleanSupplier enough, Demand demand, Call call) {
    return Futures.repeat(
        () ->
            enough.getAsBoolean() || isFinished()
                ? CompletableFuture.completedFuture(false)
                : fetch(demand, call));
  }

  private boolean drain(List<Found> rows, int size) {
    for (Gather period : open) {
      period.drain(rows, size);
      if (!period.isFinished()) {
        break;
      }
    }
    return !rows.isEmpty();
  }

  private Optional<Found> anyHeld() {
    for (Gather period : open) {
      Found row = period.any();
      if (row != null) {
        return Optional.of(row);
      }
    }
    return Optional.empty();
  }

  private boolean isFinished() {
    open.removeIf(Gather::isFinished);
    return open.isEmpty() && !plan.hasNext();
  }

  private CompletableFuture<Boolean> fetch(Demand demand, Call call) {
    List<Gather.Ask> asks = new ArrayList<>();
    boolean opening = open.isEmpty();
    if (opening) {
      openPeriods(demand, asks);
    } else {
      open.element().topUp(demand, asks);
      call.meters().count(Meters.Event.TOP_UP, asks.size());
    }
    return call.send(asks.stream().map(Gather.Ask::request).toList())
        .thenApply(
            answers -> {
              call.fetched(accept(asks, answers, opening));
              return true;
            });
  }

  private void openPeriods(Demand demand, List<Gather.Ask> asks) {
    if (emptyPartitions >= maxEmpty) {
      throw new SaltpanException(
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
    open.forEach(period -> period.scatter(rows, most, asks));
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

  private int accept(List<Gather.Ask> asks, List<AsyncResultSet> answers, boolean opening) {
    int total = 0;
    for (int i = 0; i < asks.size(); i++) {
      Lane lane = asks.get(i).lane();
      int rows = asks.get(i).gather().accept(lane, answers.get(i));
      total += rows;
      emptyPartitions += opening && rows == 0 && lane.finished() && lane.endsPartition ? 1 : 0;
    }
    rowsSinceOpening += total;
    return total;
  }
}
