package io.saltpan.internal.ranking;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.internal.cache.PageCache;
import io.saltpan.internal.cache.SummaryRequest;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.tally.ScoreSorter;
import io.saltpan.internal.tally.SortedScores;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds a rank under {@code cacheFor}: the member's present score among the key's cached {@link
 * SortedScores}.
 *
 * <p>This instance's writes drop those, so on a key that it writes all the time they are never at
 * hand. Members near the top must not wait for a scan then, and are counted down as without a
 * cache. Once several have asked with no write in between, a scan is likely to pay, and the next
 * one makes it for all. In case it does not, that happens only once in each span of {@code
 * cacheFor}.
 */
final class CachedRankFinder {
  private static final int COUNT_DOWNS_BEFORE_SCAN = 8;

  /**
   * Asks for a key's sorted scores, which are empty if they are too many to keep. Of a call's
   * options, it has only those that choose the replicas, since no other can change the scores.
   */
  private record ScoresRequest(
      RankingQuery query, Key key, String consistency, Optional<String> profile, Duration maxAge)
      implements SummaryRequest<Optional<SortedScores>> {
    @Override
    public Table table() {
      return query.side.main;
    }

    @Override
    public long bytes(Optional<SortedScores> scores) {
      return scores.map(SortedScores::bytes).orElse(0L);
    }
  }

  /** What is counted for each key, over a span of {@code cacheFor}. */
  private enum KeyEvent {
    /** The sorted scores were missing. Each write sets this count back to zero. */
    MISS,
    /** There were enough misses to scan for a member near the top. */
    SCAN_DUE,
    /** A scan found too many scores to keep. */
    TOO_LARGE
  }

  /** Asks for the count of one of a key's events. */
  private record EventsRequest(KeyEvent event, Table table, Key key, Duration maxAge)
      implements SummaryRequest<AtomicLong> {
    @Override
    public long bytes(AtomicLong count) {
      return Long.BYTES;
    }

    @Override
    public boolean isDroppedByWrites() {
      return event == KeyEvent.MISS;
    }
  }

  /**
   * Asks where counting down gives up. Without it, each caller far from the top would read hundreds
   * of entries before it waits for a scan. If it is out of date, that costs only a scan.
   */
  private record CutoffRequest(RankingQuery query, Key key, Duration maxAge)
      implements SummaryRequest<AtomicReference<@Nullable ByteBuffer>> {
    private static final int SCORE_BYTES = 128;

    @Override
    public Table table() {
      return query.side.main;
    }

    @Override
    public long bytes(AtomicReference<@Nullable ByteBuffer> cutoff) {
      return SCORE_BYTES;
    }

    @Override
    public boolean isDroppedByWrites() {
      return false;
    }
  }

  private final RankFinder uncached;
  private final RankingQuery query;
  private final Call call;
  private final PageCache cache;
  private final ScoresRequest request;

  CachedRankFinder(RankFinder uncached, PageCache cache, Duration maxAge) {
    this.uncached = uncached;
    this.query = uncached.query;
    this.call = uncached.call;
    this.cache = cache;
    this.request =
        new ScoresRequest(
            query, uncached.key, call.level(), call.options().executionProfile(), maxAge);
  }

  CompletableFuture<OptionalLong> find() {
    Optional<SortedScores> cached = requireNonNullElse(cache.find(request), Optional.empty());
    call.meters().count(cached.isPresent() ? Meters.Event.CACHE_HIT : Meters.Event.CACHE_MISS, 1);
    if (cached.isPresent()) {
      return findIn(cached.get());
    } else if (isTooLarge()) {
      return uncached.find();
    }
    CutoffRequest cutoff = new CutoffRequest(query, request.key(), request.maxAge());
    return scansWhateverTheRank()
        ? lookUpAnd(this::scan)
        : uncached.countDownOr(this::scan, cache.findOrAdd(cutoff, AtomicReference::new));
  }

  /** Counts a miss, and says whether this caller is the one who scans for those near the top. */
  private boolean scansWhateverTheRank() {
    return count(KeyEvent.MISS) > COUNT_DOWNS_BEFORE_SCAN && count(KeyEvent.SCAN_DUE) == 1;
  }

  private boolean isTooLarge() {
    return cache.find(eventsOf(KeyEvent.TOO_LARGE)) != null;
  }

  /** Counts an event, and gives how many there have been. */
  private long count(KeyEvent event) {
    return cache.findOrAdd(eventsOf(event), AtomicLong::new).incrementAndGet();
  }

  private EventsRequest eventsOf(KeyEvent event) {
    return new EventsRequest(event, request.table(), request.key(), request.maxAge());
  }

  /**
   * A rank that the scan saw too is as good as a cached page. Any other may come of a mask that is
   * new, so the member is read again with all checks.
   */
  private CompletableFuture<OptionalLong> findIn(SortedScores scores) {
    return query
        .guard
        .underLease(call, uncached::lookUp)
        .thenCompose(
            found ->
                found
                    .map(member -> rankIn(scores, member))
                    .filter(SortedScores.ScannedRank::asScanned)
                    .map(CachedRankFinder::answer)
                    .orElseGet(() -> lookUpAnd(member -> answer(rankIn(scores, member)))));
  }

  private CompletableFuture<OptionalLong> lookUpAnd(
      Function<RankedMember, CompletableFuture<OptionalLong>> rank) {
    return query
        .guard
        .read(call, uncached::lookUp)
        .thenCompose(
            found -> found.map(rank).orElseGet(() -> completedFuture(OptionalLong.empty())));
  }

  private CompletableFuture<OptionalLong> scan(RankedMember member) {
    return cache
        .summarize(request, call, this::sortScores)
        .thenCompose(
            scores ->
                scores.isPresent() ? answer(rankIn(scores.get(), member)) : uncached.scan(member));
  }

  private CompletableFuture<Optional<SortedScores>> sortScores(Call shared) {
    // The scan that this caller has waited for may have found that out.
    if (isTooLarge()) {
      return completedFuture(Optional.empty());
    }
    return query
        .scan
        .run(
            request.key(),
            () -> new ScoreSorter(request.table(), query.order, cache.maxSummaryBytes()),
            shared)
        .thenApply(
            sorter -> {
              if (sorter.isFull()) {
                var unused = count(KeyEvent.TOO_LARGE);
              }
              return sorter.sort();
            });
  }

  private static SortedScores.ScannedRank rankIn(SortedScores scores, RankedMember member) {
    return scores.rankOf(member.score(), member.member().identity());
  }

  private static CompletableFuture<OptionalLong> answer(SortedScores.ScannedRank found) {
    return completedFuture(OptionalLong.of(found.rank()));
  }
}
