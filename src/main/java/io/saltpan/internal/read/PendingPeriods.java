package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.DeadlineExceededException;
import io.saltpan.RequestFailedException;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.ListTooLongException;
import io.saltpan.internal.request.Request;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;

/**
 * The periods that a scan has chosen to search next, as their partition readers, until they are
 * opened. Where most are likely to be empty, a round trip of {@link PeriodProbe}s comes first, and
 * only the partitions that have rows are then read.
 */
final class PendingPeriods {
  /** Probes may add a round trip, so they must save half of the requests, and this many more. */
  private static final int MIN_SAVING = 4;

  /**
   * Periods whose first rows are fetched in one round trip.
   *
   * @param readers how many they have together
   * @param sharing how many of them are likely to share the wanted rows
   */
  record Opening(List<List<PartitionReader>> periods, int readers, long sharing) {}

  private final KeyScan scan;
  private final Queue<List<PartitionReader>> periods = new ArrayDeque<>();
  private List<PeriodProbe> inFlight = List.of();
  private boolean toBeProbed;
  private boolean probed;
  private boolean mayProbe;

  /** How many of the first periods have not begun. */
  private long future;

  /** {@code mayProbe} is false where the period index already tells which periods to read. */
  PendingPeriods(KeyScan scan, boolean mayProbe) {
    this.scan = scan;
    this.mayProbe = mayProbe;
  }

  /**
   * Prepares for some more periods, and says whether they may be probed.
   *
   * @param sparse whether most of the last ones were empty
   * @param future how many of them have not begun. As long as those can be read beside the current
   *     period, a page that it fills takes one round trip.
   */
  boolean begin(boolean sparse, long future, FetchSize wanted, Call call) {
    this.future = future;
    probed = false;
    toBeProbed =
        mayProbe
            && (sparse || (future > 1 && future > wanted.readersToOpen() / scan.width()))
            && PeriodProbe.isPossible(scan.table(), call);
    return toBeProbed;
  }

  void add(List<PartitionReader> period) {
    periods.add(period);
  }

  boolean isEmpty() {
    return periods.isEmpty();
  }

  boolean isProbing() {
    return !inFlight.isEmpty();
  }

  /** The probes to send, or none if the periods are to be opened as they are. */
  List<Request> planProbes(Call call) {
    if (!toBeProbed) {
      return List.of();
    }
    List<PartitionReader> readers = periods.stream().flatMap(List::stream).toList();
    List<PeriodProbe> probes = PeriodProbe.covering(readers, scan.table(), call);
    toBeProbed = 2 * probes.size() + MIN_SAVING <= requestsToRead(readers, call);
    inFlight = toBeProbed ? probes : List.of();
    return inFlight.stream().map(probe -> probe.request(scan.table())).toList();
  }

  /** The fewest requests that would read these without probes. */
  private double requestsToRead(List<PartitionReader> readers, Call call) {
    int perRequest = scan.reversed() ? 1 : call.bucketsPerRequest();
    return readers.stream().mapToDouble(one -> 1.0 / Math.min(one.buckets, perRequest)).sum();
  }

  /** Takes the probes' answers, drops the partitions that are empty, and returns their number. */
  int dropEmpty(List<AsyncResultSet> answers) {
    Set<PartitionReader> empty = new HashSet<>();
    for (int i = 0; i < inFlight.size(); i++) {
      empty.addAll(inFlight.get(i).emptyIn(answers.get(i), scan.table()));
    }
    periods.forEach(period -> period.removeIf(empty::contains));
    periods.removeIf(List::isEmpty);
    inFlight = List.of();
    toBeProbed = false;
    probed = true;
    future = 0;
    return (int) empty.stream().filter(reader -> reader.segment.last()).count();
  }

  /**
   * Whether an error was the probes', and the scan can go on. After a guardrail's refusal they are
   * planned again, with shorter lists. After a failure the scan does without: a probe adds up the
   * tombstones and the time of many partitions, each of which may be fine to read.
   */
  boolean recoversFrom(Throwable error) {
    boolean failed =
        error instanceof RequestFailedException && !(error instanceof DeadlineExceededException);
    if (!isProbing() || !(failed || error instanceof ListTooLongException)) {
      return false;
    }
    inFlight = List.of();
    mayProbe = !failed;
    toBeProbed = !failed;
    return true;
  }

  /** Removes as many periods as one round trip should open. */
  Opening take(FetchSize wanted) {
    // Each period that probes have left has a row, and one more shows that rows follow the page.
    long most = probed ? wanted.rows() + 1L : Long.MAX_VALUE;
    List<List<PartitionReader>> taken = new ArrayList<>();
    int readers = 0;
    while (!periods.isEmpty() && taken.size() < most && readers < wanted.readersToOpen()) {
      readers += periods.element().size();
      taken.add(periods.remove());
    }
    long sharing = Math.max(1, taken.size() - future);
    future = Math.max(0, future - taken.size());
    return new Opening(taken, readers, sharing);
  }
}
