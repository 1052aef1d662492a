package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.metrics.Meters;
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
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Steps a {@link KeyScan} through its periods under one layout: it plans each round trip's
 * requests, and turns their answers into rows. It sends nothing itself.
 *
 * <p>Periods divide the first clustering column, so they follow one another, and only the
 * partitions within each need merging. One period is opened at first, and more at once while they
 * prove sparse. Where most are empty, {@link PendingPeriods} first finds those that are not.
 */
final class ScanExecution {
  /** Bounds one round trip. With a cursor, each partition may take several requests. */
  static final int MAX_PARTITIONS = 4096;

  private final KeyScan scan;
  private final Layout layout;
  private final Table table;
  private final PeriodWalk walk;
  private final PendingPeriods pending;
  private final Queue<PeriodMerger> open = new ArrayDeque<>();
  private final List<Fetch> planned = new ArrayList<>();
  private @Nullable PeriodMerger lastDrained;

  private boolean opening;

  /** How many rows would fill the page that is being read, and show that more follow. */
  private int pageRows;

  private int openings;
  private int periodsOpened;
  private long rowsSinceOpening;
  private int emptyPartitions;
  private int maxEmpty;

  ScanExecution(KeyScan scan, Layout layout, int maxEmpty) {
    this.scan = scan;
    this.layout = layout;
    this.table = scan.table();
    this.maxEmpty = maxEmpty;
    this.walk = new PeriodWalk(scan, layout);
    this.pending = new PendingPeriods(scan, !walk.usesIndex());
  }

  /** False if the layout has changed, or if the last requests were never answered. */
  boolean canContinueUnder(Layout current) {
    return planned.isEmpty()
        && !walk.awaitsAnswers()
        && !pending.isProbing()
        && layout.revision().equals(current.revision());
  }

  /** Lets it search this many empty partitions from here on. */
  void resetEmptyCount(int most) {
    emptyPartitions = 0;
    maxEmpty = most;
  }

  /** Whether it can go on with other requests, now that the last ones have failed. */
  boolean recoversFrom(Throwable error) {
    return pending.recoversFrom(error);
  }

  /** Adds the rows that are ready, up to {@code size} in all, and says whether there are any. */
  boolean drain(List<RawRow> rows, int size) {
    for (PeriodMerger period : open) {
      int before = rows.size();
      period.drain(rows, size);
      lastDrained = rows.size() > before ? period : lastDrained;
      if (!period.isFinished()) {
        break;
      }
    }
    return !rows.isEmpty();
  }

  /** See {@link PeriodMerger#hasMuchToFetch}, for the period of the last row given out. */
  boolean periodHasMuchToFetch() {
    return lastDrained != null && lastDrained.hasMuchToFetch();
  }

  Optional<RawRow> anyHeld() {
    for (PeriodMerger period : open) {
      RawRow row = period.anyHeld();
      if (row != null) {
        return Optional.of(row);
      }
    }
    return Optional.empty();
  }

  boolean isFinished() {
    open.removeIf(PeriodMerger::isFinished);
    return open.isEmpty() && pending.isEmpty() && !walk.hasNext();
  }

  /** The requests of the next round trip. */
  List<Request> nextRequests(FetchSize wanted, Call call) {
    opening = open.isEmpty();
    pageRows = wanted.isPage() ? wanted.rows() + 1 : Integer.MAX_VALUE;
    if (opening) {
      pending.nextUnprobed().ifPresent(this::stopAtLimit);
      if (pending.isEmpty() && walk.knowsNext()) {
        stopAtLimit(walk.position());
        choosePeriods(wanted, call);
      }
      List<Request> probes = pending.planProbes(call);
      if (!probes.isEmpty()) {
        return probes;
      }
      openPeriods(wanted, call);
    } else {
      open.element().planTopUps(wanted, planned);
      call.meters().count(Meters.Event.TOP_UP, planned.size());
    }
    List<Request> requests = new ArrayList<>(planned.size());
    planned.forEach(fetch -> requests.add(fetch.request(scan)));
    if (opening) {
      requests.addAll(walk.indexRequests(planned.isEmpty()));
    }
    return requests;
  }

  /** Sends {@link #nextRequests}. If they get no answers, a new execution has to take over. */
  CompletableFuture<Optional<List<AsyncResultSet>>> send(List<Request> requests, Call call) {
    return walk.send(requests, call);
  }

  /**
   * How many of {@link #nextRequests} are for rows. The rest are probes, or for the period index.
   */
  int fetches() {
    return planned.size();
  }

  /** The most rows that it will hold once {@link #nextRequests} are answered. */
  long rowsAtMost() {
    long rows = 0;
    for (PeriodMerger period : open) {
      rows += period.held();
    }
    for (Fetch fetch : planned) {
      rows += (long) Math.min(fetch.rows(), scan.selection().maxPage()) * fetch.readers().size();
    }
    return rows;
  }

  /** Fails before the search of a period, if it has met as many empty partitions as it may. */
  private void stopAtLimit(long period) {
    if (emptyPartitions >= maxEmpty) {
      throw new SearchStoppedException(
          "%s: searched %,d empty partitions as far as %s, and the limit is %,d. Go on from this exception's cursor, narrow the range, or raise maxEmptyPartitions.%s"
              .formatted(
                  table.name(),
                  emptyPartitions,
                  timeReachedAt(period),
                  maxEmpty,
                  table.periodIndex().isUsable(layout)
                      ? ""
                      : " After indexPeriods(), reads skip empty periods."),
          scan.periodsFrom(period));
    }
  }

  /** Moves the periods to be searched next to {@link #pending}. */
  private void choosePeriods(FetchSize wanted, Call call) {
    // Periods that have not begun are most likely empty, so they are opened in addition.
    boolean listed = walk.isAtListed();
    long future =
        listed || walk.step() > 0
            ? 0
            : Math.max(0, walk.position() - table.timeline().currentPeriod());
    boolean sparse = openings >= 2 && 2 * rowsSinceOpening <= periodsOpened;
    boolean probing = pending.begin(sparse, future, wanted, call);
    // A probe is cheap, so the search widens faster.
    int widening = probing && sparse ? 2 : 1;
    long periods =
        listed
            ? walk.listedToOpen(wanted.rows(), periodsOpened, rowsSinceOpening)
            : future + widening * wanted.periodsToOpen(openings, periodsOpened, rowsSinceOpening);
    int maxReaders =
        Math.min(probing ? MAX_PARTITIONS : wanted.readersToOpen(), maxEmpty - emptyPartitions);
    int readers = 0;
    for (periodsOpened = 0; periodsOpened < periods && readers < maxReaders && walk.knowsNext(); ) {
      PeriodWalk.Stop stop = walk.take();
      List<PartitionReader> period = readersOf(stop);
      periodsOpened++;
      readers += period.size();
      if (!period.isEmpty()) {
        pending.add(stop.period(), period);
      }
    }
    openings++;
    rowsSinceOpening = 0;
  }

  private void openPeriods(FetchSize wanted, Call call) {
    PendingPeriods.Opening next = pending.take(wanted, maxEmpty - emptyPartitions);
    next.periods().forEach(period -> open.add(new PeriodMerger(scan, period)));
    long sharing = next.sharing();
    // IN is not used with ORDER BY, for which the server would sort the buckets' rows together.
    // A stream uses it only over sparse periods: its result has no paging state per bucket, so the
    // next page would fetch the same rows again.
    boolean alone = scan.reversed() || (!wanted.isPage() && sharing == 1);
    BucketGrouper grouper = alone ? null : BucketGrouper.of(table, call);
    for (PeriodMerger period : open) {
      period.planFirstReads(wanted.perPeriod(sharing), next.readers(), grouper, planned);
    }
  }

  /** The time at which the scan enters a period. */
  private Instant timeReachedAt(long period) {
    return table.timeline().startOf(walk.step() > 0 ? period : period + 1);
  }

  /** A period's partition readers, in the order that breaks ties. */
  private List<PartitionReader> readersOf(PeriodWalk.Stop stop) {
    long period = stop.period();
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
      if (!stop.hasKey().test(k)) {
        continue;
      }
      Key key = scan.keys().get(k);
      int[] buckets = table.bucketsWith(layout.read(key, period), key, scan.slice().fixed());
      partitions += buckets.length;
      if (partitions > MAX_PARTITIONS) {
        String problem =
            "these keys have more than %,d buckets, the limit of one query. Read fewer at once.";
        throw table.refuse(problem.formatted(MAX_PARTITIONS));
      }
      for (int bucket : buckets) {
        List<KeyScan.Segment> segments = past;
        int tieBreaker = table.isRandom() ? bucket : 0;
        if (from != null && resumes && from.precedesTie(k, tieBreaker, scan.reversed())) {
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

  /** Takes the answers to {@link #nextRequests}, and returns how many rows they had. */
  int accept(List<AsyncResultSet> answers) {
    if (pending.isProbing()) {
      emptyPartitions += pending.dropEmpty(answers);
      return 0;
    }
    int total = 0;
    for (int i = 0; i < planned.size(); i++) {
      Fetch plan = planned.get(i);
      total += answers.get(i).remaining();
      plan.merger().accept(plan, answers.get(i));
      for (PartitionReader reader : plan.readers()) {
        boolean empty =
            opening && reader.finished() && reader.buffered().isEmpty() && reader.segment.last();
        emptyPartitions += empty ? 1 : 0;
      }
    }
    walk.accept(answers.subList(planned.size(), answers.size()));
    if (total >= pageRows) {
      walk.filledPage();
    }
    planned.clear();
    rowsSinceOpening += total;
    return total;
  }
}
