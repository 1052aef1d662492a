package io.saltpan.internal.ranking;

import io.saltpan.InvalidCursorException;
import io.saltpan.internal.cache.PageCache;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.read.Cursor;
import io.saltpan.internal.read.CursorPosition;
import io.saltpan.internal.read.PageRequest;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.TablePolicies;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.tally.ScoreCounter;
import io.saltpan.internal.tally.ScoreOrder;
import io.saltpan.internal.tally.ScoreScan;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The reads of a ranking: pages and streams of the user's rows, counts and ranks. */
public final class RankingQuery {
  final RankingSideTable side;
  final RankingGuard guard;
  final ScoreOrder order;
  final ScoreScan scan;

  /** Fetches the columns that were asked for. */
  final MemberRows members;

  /** Fetches only keys and scores. */
  final MemberRows scores;

  /** The page beside the cursor of {@code entries}, or at the top. */
  private record FromCursor(RankingQuery query, QuerySpec entries)
      implements PageRequest.Arrangement {
    @Override
    public CompletableFuture<RawPage> read(int size, Call call) {
      return query.guard.read(
          call, layout -> new RankingPageReader(query, entries, layout, call).fromCursor(size));
    }
  }

  /** The page that has a member in its middle. */
  private record AroundMember(RankingQuery query, Key key, List<ByteBuffer> clustering)
      implements PageRequest.Arrangement {
    @Override
    public CompletableFuture<RawPage> read(int size, Call call) {
      return query.guard.read(
          call,
          layout ->
              new RankingPageReader(query, query.entriesOf(key), layout, call)
                  .around(clustering, size / 2));
    }
  }

  /** A query for these columns, which removes stale entries under the given policies. */
  public RankingQuery(
      TableRanking ranked, List<Column> selected, RequestEngine engine, TablePolicies policies) {
    this.side = ranked.side;
    this.guard = new RankingGuard(ranked);
    this.order = side.grid.order;
    this.scan = new ScoreScan(side.main, side.score, order, guard);
    StaleEntryCleaner cleaner = new StaleEntryCleaner(side, engine, policies);
    this.members = new MemberRows(side, selected, cleaner);
    this.scores = new MemberRows(side, side.main.structure().clustering(), cleaner);
  }

  /** Selects all of a key's entries in the side table. */
  QuerySpec entriesOf(Key key) {
    return QuerySpec.of(side.entries, key).where(new QuerySpec.Equal(0, RankingSideTable.TRUE));
  }

  /** As {@link #entriesOf(Key)}, from a cursor unless that is null. Refuses a foreign cursor. */
  private QuerySpec entriesOf(Key key, @Nullable Cursor cursor, boolean before) {
    if (cursor == null) {
      return entriesOf(key);
    }
    QuerySpec rest = entriesOf(key).at(cursor, before);
    CursorPosition from = rest.scan().from();
    if (cursor.remainder() != null || (from != null && !side.isRank(from.clustering()))) {
      throw new InvalidCursorException(
          side.main.name() + ": the cursor holds no rank. Pass one from a page of this query.");
    }
    return rest;
  }

  /** Chooses the members next to a cursor, or the best if that is null. */
  public PageRequest.Arrangement page(Key key, @Nullable Cursor cursor, boolean before) {
    return new FromCursor(this, entriesOf(key, cursor, before));
  }

  /** Chooses a member and its neighbours, for a page whose size is odd. */
  public PageRequest.Arrangement around(Key key, List<ByteBuffer> clustering) {
    return new AroundMember(this, key, clustering);
  }

  /** The members on one side of a cursor, or all if that is null, best first. */
  public RankingChunks chunks(Key key, @Nullable Cursor cursor, boolean before) {
    CursorPosition gap = entriesOf(key, cursor, before).scan().from();
    return new RankingChunks(this, key, before ? null : gap, before ? gap : null);
  }

  /** Counts the members that {@link #chunks} would give. */
  public CompletableFuture<Long> count(
      Key key, @Nullable Cursor cursor, boolean before, Call call) {
    CursorPosition gap = entriesOf(key, cursor, before).scan().from();
    return scan.run(
            key,
            () ->
                new ScoreCounter(
                    (range, bucket) -> gap != null,
                    (score, member) -> gap == null || isAbove(score, member, gap) == before),
            call)
        .thenApply(ScoreCounter::count);
  }

  private boolean isAbove(ByteBuffer score, List<ByteBuffer> member, CursorPosition gap) {
    List<ByteBuffer> exact = List.of(RankingSideTable.TRUE, score, RankingSideTable.FALSE);
    return TopK.isAbove(side, KeyStructure.concat(exact, member), gap);
  }

  /**
   * One more than the members whose scores beat a member's. It uses no cache if the age is null.
   */
  public CompletableFuture<OptionalLong> rankOf(
      Key key, List<ByteBuffer> clustering, PageCache cache, @Nullable Duration maxAge, Call call) {
    RankFinder finder = new RankFinder(this, key, clustering, call);
    return maxAge == null ? finder.find() : new CachedRankFinder(finder, cache, maxAge).find();
  }
}
