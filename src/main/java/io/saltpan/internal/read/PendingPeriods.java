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
import java.util.OptionalLong;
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

  private record Period(long number, List<PartitionReader> readers) {}

  private final KeyScan scan;
  private final Queue<Period> periods = new ArrayDeque<>();
  private List<PeriodProbe> inFlight = List.of();
  private boolean toBeProbed;
  private boolean probed;
  private boolean mayProbe;

  /** How many of the first periods have not begun. */
  private long future;

  /** How many periods the next round trip may open, if they were not probed. */
  private long maxUnprobed;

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
    maxUnprobed = Long.MAX_VALUE;
    toBeProbed =
        mayProbe
            && (sparse || (future > 1 && future > wanted.readersToOpen() / scan.width()))
            && PeriodProbe.isPossible(scan.table(), call);
    return toBeProbed;
  }

  void add(long period, List<PartitionReader> readers) {
    periods.add(new Period(period, readers));
  }

  /** The next period, if there is one and probes have not shown that it has rows. */
  OptionalLong nextUnprobed() {
    return probed || periods.isEmpty()
        ? OptionalLong.empty()
        : OptionalLong.of(periods.element().number());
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
    List<PartitionReader> readers =
        periods.stream().flatMap(one -> one.readers().stream()).toList();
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
    periods.forEach(period -> period.readers().removeIf(empty::contains));
    periods.removeIf(period -> period.readers().isEmpty());
    inFlight = List.of();
    toBeProbed = false;
    probed = true;
    future = 0;
    return (int) empty.stream().filter(reader -> reader.segment.last()).count();
  }

  /**
   * Whether an error was the probes', and the scan can go on. After a guardrail's refusal they are
   * planned again, with shorter lists. After a failure the scan does without: a probe fails if any
   * one of its periods does, and the page may be full before that one. So the scan starts again
   * with a single period, and doubles that with each round trip.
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
    maxUnprobed = failed ? 1 : maxUnprobed;
    return true;
  }

  /**
   * Removes as many periods as one round trip should open.
   *
   * @param maxEmpty how many more empty partitions the scan may search
   */
  Opening take(FetchSize wanted, int maxEmpty) {
    // Each period that probes have left has a row, and one more shows that rows follow the page.
    long most = probed ? wanted.rows() + 1L : maxUnprobed;
    int maxReaders = Math.min(wanted.readersToOpen(), probed ? Integer.MAX_VALUE : maxEmpty);
    List<List<PartitionReader>> taken = new ArrayList<>();
    int readers = 0;
    while (!periods.isEmpty() && taken.size() < most && readers < maxReaders) {
      List<PartitionReader> period = periods.remove().readers();
      readers += period.size();
      taken.add(period);
    }
    maxUnprobed = Math.max(maxUnprobed, 2L * taken.size());
    long sharing = Math.max(1, taken.size() - future);
    future = Math.max(0, future - taken.size());
    return new Opening(taken, readers, sharing);
  }
}
