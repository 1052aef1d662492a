package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.index.IndexKey;
import io.saltpan.internal.index.PeriodIndex;
import io.saltpan.internal.index.PeriodListing;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.StoredIndex;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Tells a {@link ScanExecution} which period comes next: each in turn or, in a long range, only
 * those that the {@link PeriodIndex} lists. The period in which a read most likely begins is opened
 * without waiting for the index.
 */
final class PeriodWalk {
  /** Periods that begin further ahead than this are left to the index. */
  private static final long NEAR_FUTURE = Duration.ofHours(1).toMillis();

  /** This many listed periods are opened together, however full they may be. */
  private static final int FEW_LISTED = 16;

  /** A period to open, and the indexes of the keys that may have rows in it. */
  record Stop(long period, IntPredicate hasKey) {}

  private final KeyScan scan;
  private final PeriodIndex index;
  private final int step;
  private final long last;

  /** Null if every period is searched. */
  private final @Nullable StoredIndex stored;

  /** Periods before this one, in the walk's order, are opened whether they are listed or not. */
  private final long firstListed;

  /** One for each key. */
  private final List<PeriodListing> listings = new ArrayList<>();

  private final List<PeriodListing> asked = new ArrayList<>();
  private long next;
  private boolean askedBefore;
  private boolean openedListed;

  PeriodWalk(KeyScan scan, Layout layout) {
    Table table = scan.table();
    Timeline.PeriodRange span = scan.periods().apply(layout);
    this.scan = scan;
    this.index = table.periodIndex();
    this.step = table.structure().period().isPresent() && scan.order().descending(0) ? -1 : 1;

    this.last = step > 0 ? span.last() : span.first();
    this.next = step > 0 ? span.first() : span.last();
    boolean resumes = false;
    if (scan.from() != null) {
      long resumed = table.timeline().periodOf(scan.from().clustering());
      resumes = !isBefore(resumed, next);
      next = resumes ? resumed : next;
    }
    this.stored =
        layout.index() != null && table.bounds().needsIndex(from(next), layout)
            ? layout.index()
            : null;
    this.firstListed = stored == null ? last + step : firstListed(resumes);
    if (stored != null) {
      for (Key key : scan.keys()) {
        listings.add(index.list(IndexKey.of(stored, key), from(firstListed), step < 0));
      }
    }
  }

  private long firstListed(boolean resumes) {
    Timeline timeline = scan.table().timeline();
    long current = timeline.currentPeriod();
    if (step < 0 && next >= current && next <= timeline.periodAt(timeline.now() + NEAR_FUTURE)) {
      return current - 1;
    }
    return resumes || next == current ? next + step : next;
  }

  /** The periods from one to the end of the walk. */
  private Timeline.PeriodRange from(long period) {
    return step > 0
        ? new Timeline.PeriodRange(period, last)
        : new Timeline.PeriodRange(last, period);
  }

  private boolean isBefore(long period, long other) {
    return step > 0 ? period < other : period > other;
  }

  boolean usesIndex() {
    return stored != null;
  }

  /** 1 if it goes from old to new, and otherwise -1. */
  int step() {
    return step;
  }

  /** The first period that has been neither opened nor passed over. */
  long position() {
    return next;
  }

  /** Whether another period may follow. */
  boolean hasNext() {
    if (isBefore(last, next)) {
      return false;
    }
    return !isAtListed()
        || listings.stream().anyMatch(each -> each.hasMorePages() || !each.fetched().isEmpty());
  }

  /** Whether it has come to the periods that are opened only if they are listed. */
  boolean isAtListed() {
    return stored != null && !isBefore(next, firstListed);
  }

  /** Whether {@link #take} can give a period without another answer from the index. */
  boolean knowsNext() {
    return hasNext() && (!isAtListed() || listings.stream().noneMatch(PeriodListing::needsPage));
  }

  Stop take() {
    if (!isAtListed()) {
      next += step;
      return new Stop(next - step, key -> true);
    }
    long period =
        step
            * listings.stream()
                .map(each -> each.fetched().peek())
                .filter(Objects::nonNull)
                .mapToLong(head -> step * head)
                .min()
                .orElseThrow();
    BitSet keys = new BitSet();
    for (int key = 0; key < listings.size(); key++) {
      Deque<Long> fetched = listings.get(key).fetched();
      if (!fetched.isEmpty() && fetched.element() == period) {
        keys.set(key);
        fetched.remove();
      }
    }
    next = period + step;
    openedListed = true;
    return new Stop(period, keys::get);
  }

  /**
   * How many listed periods to open for some rows, given the rows of the last ones. Each has a row
   * unless that is gone, and a key that was written in every period probably has many in each.
   */
  long listedToOpen(int rows, int lastPeriods, long lastRows) {
    if (openedListed) {
      return (long)
          Math.min(
              Math.max(2.0 * lastPeriods, rows + 1.0),
              Math.ceil((rows + 1.0) * lastPeriods / lastRows));
    }
    return listings.stream().anyMatch(PeriodWalk::isDense) ? 1 : rows + 1L;
  }

  private static boolean isDense(PeriodListing listing) {
    Deque<Long> fetched = listing.fetched();
    return fetched.size() > FEW_LISTED
        && Math.abs(fetched.getLast() - fetched.getFirst()) < 2L * fetched.size();
  }

  /**
   * The requests for the index that go with a round trip which opens periods. A hot key's first
   * period fills the page, and then the index is spared.
   *
   * @param alone whether the round trip has no other request
   */
  List<Request> indexRequests(boolean alone) {
    if (stored == null || (!alone && !askedBefore && index.isBusy(scan.keys()))) {
      return List.of();
    }
    if (alone && !askedBefore) {
      index.setBusy(scan.keys(), false);
    }
    askedBefore = true;
    listings.stream().filter(PeriodListing::needsPage).forEach(asked::add);
    return asked.stream().map(PeriodListing::nextPage).toList();
  }

  /** Takes note that the periods opened so far hold more than the page needs. */
  void filledPage() {
    if (stored != null && !openedListed) {
      index.setBusy(scan.keys(), true);
    }
  }

  /** Whether {@link #indexRequests} are yet to be answered. */
  boolean awaitsAnswers() {
    return !asked.isEmpty();
  }

  /** Sends a round trip. It has no answers if the index proves to have lost entries. */
  CompletableFuture<Optional<List<AsyncResultSet>>> send(List<Request> requests, Call call) {
    return stored == null || asked.isEmpty()
        ? Futures.map(call.send(requests), Optional::of)
        : index.send(stored, requests, call);
  }

  /** Takes the answers to {@link #indexRequests}. */
  void accept(List<AsyncResultSet> answers) {
    for (int i = 0; i < asked.size(); i++) {
      asked.get(i).accept(answers.get(i));
    }
    asked.clear();
  }
}
