package io.saltpan.internal.ranking;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.read.FetchSize;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.read.RowSource;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.tally.ScoreCounter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds one member's rank: reads its score, and counts the other members that beat it.
 *
 * <p>Each of those has an entry whose ceiling beats the score too. If there are few such entries,
 * it <em>counts down</em> from the top, by fetching their members. Otherwise it scans the key's
 * scores, which costs a small fraction as much for each member.
 */
final class RankFinder {
  /** Fetching this many members from disk takes about as long as a scan of 50,000. */
  private static final int MAX_ENTRIES = 512;

  /** A member, and its rank if that could be counted down. */
  private record CountedDown(RankedMember member, OptionalLong rank) {}

  final RankingQuery query;
  final Key key;
  final Call call;
  private final List<ByteBuffer> clustering;

  RankFinder(RankingQuery query, Key key, List<ByteBuffer> clustering, Call call) {
    this.query = query;
    this.key = key;
    this.clustering = clustering;
    this.call = call;
  }

  CompletableFuture<OptionalLong> find() {
    return countDownOr(this::scan, new AtomicReference<>());
  }

  /** The member, unless it has no rank. */
  CompletableFuture<Optional<RankedMember>> lookUp(Layout layout) {
    return query.scores.find(key, clustering, layout, call);
  }

  /**
   * The rank of a member near the top, or else what {@code further} makes of the member.
   *
   * @param cutoff the ceiling at which a count down of this key last gave up, if one did. None is
   *     tried for a score below it.
   */
  CompletableFuture<OptionalLong> countDownOr(
      Function<RankedMember, CompletableFuture<OptionalLong>> further,
      AtomicReference<@Nullable ByteBuffer> cutoff) {
    return query
        .guard
        .read(call, layout -> lookUp(layout).thenCompose(found -> countDown(found, cutoff)))
        .thenCompose(
            found ->
                found.isEmpty() || found.get().rank().isPresent()
                    ? completedFuture(found.map(CountedDown::rank).orElse(OptionalLong.empty()))
                    : further.apply(found.get().member()));
  }

  private CompletableFuture<Optional<CountedDown>> countDown(
      Optional<RankedMember> found, AtomicReference<@Nullable ByteBuffer> cutoff) {
    if (found.isEmpty()) {
      return completedFuture(Optional.empty());
    }
    RankedMember own = found.get();
    ByteBuffer gaveUpAt = cutoff.get();
    if (gaveUpAt != null && query.order.isBetter(gaveUpAt, own.score())) {
      return completedFuture(Optional.of(new CountedDown(own, OptionalLong.empty())));
    }
    return entriesAbove(own.score())
        .thenCompose(
            entries -> {
              if (entries.size() > MAX_ENTRIES) {
                cutoff.set(entries.get(MAX_ENTRIES).ceiling().value());
                return completedFuture(OptionalLong.empty());
              }
              return query.scores.ofEntries(entries, call).thenApply(all -> rankAmong(all, own));
            })
        .thenApply(rank -> Optional.of(new CountedDown(own, rank)));
  }

  /** The entries whose ceilings beat a score, up to one more than can be counted down. */
  private CompletableFuture<List<SideTableEntry>> entriesAbove(ByteBuffer score) {
    boolean highestFirst = query.side.table.structure().clustering().get(1).descending();
    QuerySpec above =
        query
            .entriesOf(key)
            .where(new QuerySpec.Inequality(1, highestFirst, new Slice.Bound(score, false)));
    RowSource source = new RowSource(above.scan(), Integer.MAX_VALUE);
    List<SideTableEntry> entries = new ArrayList<>();
    return Futures.repeat(
            () ->
                source
                    .pull(FetchSize.of(MAX_ENTRIES + 1 - entries.size()), call)
                    .thenApply(
                        rows -> {
                          rows.forEach(raw -> entries.add(query.side.entry(key, raw.row())));
                          return !rows.isEmpty() && entries.size() <= MAX_ENTRIES;
                        }))
        .thenApply(unused -> entries);
  }

  /** A member may have several entries. Its own score may have improved since it was read. */
  private OptionalLong rankAmong(List<RankedMember> members, RankedMember own) {
    long better =
        members.stream()
            .filter(other -> query.order.isBetter(other.score(), own.score()))
            .map(other -> other.member().identity())
            .filter(identity -> !identity.equals(own.member().identity()))
            .distinct()
            .count();
    return OptionalLong.of(better + 1);
  }

  /** Fetches keys only from the member's own bucket, in order to leave the member out. */
  CompletableFuture<OptionalLong> scan(RankedMember own) {
    Table main = query.side.main;
    ByteBuffer ownScore = own.score();
    List<ByteBuffer> identity = own.member().identity();
    return query
        .scan
        .run(
            key,
            () ->
                new ScoreCounter(
                    (range, bucket) -> bucket == main.bucketFor(range, key, clustering),
                    (score, member) ->
                        query.order.isBetter(score, ownScore)
                            && (member.isEmpty() || !main.canonical(member).equals(identity))),
            call)
        .thenApply(better -> OptionalLong.of(better.count() + 1));
  }
}
