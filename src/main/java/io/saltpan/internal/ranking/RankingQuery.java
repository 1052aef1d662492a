package io.saltpan.internal.ranking;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.InvalidCursorException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.read.Cursor;
import io.saltpan.internal.read.CursorPosition;
import io.saltpan.internal.read.PageRequest;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.read.RowSource;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.TablePolicies;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.NodeState;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads a ranking's pages as rows of the user's table, and fails if they could miss members. */
public final class RankingQuery {
  final RankingSideTable side;
  final StaleEntryCleaner cleaner;

  /** Gives the columns that were asked for, then the score if they lack it, then its write time. */
  final MemberLookup members;

  final int scoreAt;
  private final TableRanking ranked;

  /** The page below a cursor, or at the top. A cursor is a rank's position in the side table. */
  private record Below(RankingQuery query, QuerySpec entries) implements PageRequest.Arrangement {
    @Override
    public CompletableFuture<RawPage> read(int size, Call call) {
      return query.read(entries, size, call);
    }
  }

  /** A query for these columns, which removes stale entries under the given policies. */
  public RankingQuery(
      TableRanking ranked, List<Column> selected, RequestEngine engine, TablePolicies policies) {
    RankingSideTable side = ranked.side;
    List<Column> columns =
        selected.contains(side.score)
            ? selected
            : KeyStructure.concat(selected, List.of(side.score));
    String selectors =
        Column.join(columns, Column::cql, ", ") + ", WRITETIME(" + side.score.cql() + ")";

    this.side = side;
    this.cleaner = new StaleEntryCleaner(side, engine, policies);
    this.members = new MemberLookup(side.main, side.main, selectors, "");
    this.scoreAt = columns.indexOf(side.score);
    this.ranked = ranked;
  }

  /** The order of a key's members, from a cursor unless that is null. Refuses a foreign cursor. */
  public PageRequest.Arrangement below(Key key, @Nullable Cursor cursor) {
    QuerySpec entries =
        QuerySpec.of(side.entries, key).where(new QuerySpec.Equal(0, RankingSideTable.TRUE));
    if (cursor == null) {
      return new Below(this, entries);
    }
    QuerySpec rest = entries.at(cursor, false);
    CursorPosition from = rest.scan().from();
    if (cursor.remainder() != null || (from != null && !side.isRank(from.clustering()))) {
      throw new InvalidCursorException(
          side.main.name() + ": the cursor holds no rank. Pass one from a page of this query.");
    }
    return new Below(this, rest);
  }

  /** Checks for truncations in parallel with the page's requests, so that this adds no latency. */
  private CompletableFuture<RawPage> read(QuerySpec entries, int size, Call call) {
    SideTableCompleteness completeness = ranked.completeness;
    CompletableFuture<NodeState> checking = side.main.catalog().schema().check();
    long completeSince = completeness.completeSince();
    CompletableFuture<Optional<RawPage>> early =
        completeSince == SideTableCompleteness.INCOMPLETE
            ? completedFuture(Optional.empty())
            : readPage(entries, size, call)
                .thenApply(Optional::of)
                .exceptionallyCompose(error -> explain(error, checking, call));
    return early.thenCompose(
        page ->
            call.awaitShared(checking, "the schema")
                .thenCompose(
                    node -> {
                      refuseHiddenScore();
                      return page.isPresent() && completeSince >= completeness.lastTruncation(node)
                          ? completedFuture(page.get())
                          : completeness
                              .require(node, call)
                              .thenCompose(unused -> readPage(entries, size, call));
                    }));
  }

  /** Reports an invalid query as a dropped side table, if the schema shows that to be the cause. */
  private <T> CompletableFuture<T> explain(
      Throwable error, CompletableFuture<NodeState> checking, Call call) {
    if (!(Futures.unwrap(error).getCause() instanceof InvalidQueryException)) {
      return failedFuture(error);
    }
    return call.awaitShared(checking, "the schema")
        .thenCompose(
            node ->
                failedFuture(
                    side.main.catalog().schema().snapshot().ranking().isEmpty()
                        ? TableRanking.removed(side.main)
                        : error));
  }

  private void refuseHiddenScore() {
    SchemaSnapshot schema = side.main.catalog().schema().snapshot();
    if (schema.firstHidden(List.of(side.score)).isPresent()) {
      throw new SaltpanException(
          "%s: %s is masked for this role, so members could not be ranked. %s"
              .formatted(side.main.name(), side.score, schema.unmaskAdvice()));
    }
  }

  private CompletableFuture<RawPage> readPage(QuerySpec entries, int size, Call call) {
    return RowSource.underLease(
        side.main,
        call,
        layout -> {
          if (!ranked.isFor(layout.ranking())) {
            throw TableRanking.removed(side.main);
          }
          return new RankingPageReader(this, entries, size, layout, call).run();
        });
  }
}
