package io.saltpan.internal.ranking;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.InvalidCursorException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Lease;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.read.Cursor;
import io.saltpan.internal.read.PageRequest;
import io.saltpan.internal.read.QuerySpec;
import io.saltpan.internal.read.RawPage;
import io.saltpan.internal.read.SelectedColumns;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.NodeState;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reads a ranking's pages, as rows of the user's table. */
public final class RankingQuery {
  final RankingSideTable index;
  final StaleEntryCleaner sweeper;

  /** Gives the columns that were asked for, then the score if they lack it, then its write time. */
  final MemberLookup members;

  final int scoreAt;
  private final TableRanking ranked;

  /** The page below a cursor, or at the top. A cursor is a rank's position in the index. */
  private record Below(RankingQuery reader, QuerySpec entries) implements PageRequest.Arrangement {
    @Override
    public CompletableFuture<RawPage> read(int size, Call call) {
      return reader.read(entries, size, call);
    }
  }

  RankingQuery(TableRanking ranked, List<Column> selected, StaleEntryCleaner sweeper) {
    RankingSideTable index = ranked.index;
    List<Column> columns =
        selected.contains(index.score)
            ? selected
            : KeyStructure.concat(selected, List.of(index.score));
    String selectors =
        Column.join(columns, Column::cql, ", ") + ", WRITETIME(" + index.score.cql() + ")";
    String head = new SelectedColumns(index.main, selectors).cql("", false);
    this.index = index;
    this.sweeper = sweeper;
    this.members = new MemberLookup(index.main, index.main.templates(), head);
    this.scoreAt = columns.indexOf(index.score);
    this.ranked = ranked;
  }

  /** The order of a key's members, from a cursor unless that is null. Refuses a foreign cursor. */
  public PageRequest.Arrangement below(Key key, @Nullable Cursor cursor) {
    QuerySpec entries =
        QuerySpec.of(index.entries, key).where(new QuerySpec.Equal(0, RankingSideTable.TRUE));
    if (cursor == null) {
      return new Below(this, entries);
    }
    QuerySpec rest = entries.at(cursor, false);
    if (!index.isRank(requireNonNull(rest.scan().from()).clustering())) {
      throw new InvalidCursorException(
          index.main.name() + ": the cursor holds no rank. Pass one from a page of this query.");
    }
    return new Below(this, rest);
  }

  /** Asks a node about truncations beside the page's own requests, so that this costs no time. */
  private CompletableFuture<RawPage> read(QuerySpec entries, int size, Call call) {
    SideTableCompleteness coverage = ranked.coverage;
    CompletableFuture<NodeState> checking = index.main.catalog().schema().check();
    long completeSince = coverage.completeSince();
    CompletableFuture<Optional<RawPage>> early =
        completeSince == SideTableCompleteness.INCOMPLETE
            ? completedFuture(Optional.empty())
            : descend(entries, size, call)
                .thenApply(Optional::of)
                .exceptionallyCompose(error -> explain(error, checking, call));
    return early.thenCompose(
        page ->
            call.awaitShared(checking, "the schema")
                .thenCompose(
                    node -> {
                      refuseHiddenScore();
                      return page.isPresent() && completeSince >= coverage.lastTruncation(node)
                          ? completedFuture(page.get())
                          : coverage
                              .require(node, call)
                              .thenCompose(unused -> descend(entries, size, call));
                    }));
  }

  /** The server does not say why it finds a query invalid in a way that could be passed on. */
  private <T> CompletableFuture<T> explain(
      Throwable error, CompletableFuture<NodeState> checking, Call call) {
    if (!(Futures.unwrap(error).getCause() instanceof InvalidQueryException)) {
      return failedFuture(error);
    }
    return call.awaitShared(checking, "the schema")
        .thenCompose(
            node ->
                failedFuture(
                    index.main.catalog().schema().snapshot().ranking().isEmpty()
                        ? TableRanking.removed(index.main)
                        : error));
  }

  private void refuseHiddenScore() {
    SchemaSnapshot schema = index.main.catalog().schema().snapshot();
    if (schema.firstHidden(List.of(index.score)).isPresent()) {
      throw new SaltpanException(
          "%s: %s is masked for this role, so members could not be ranked. %s"
              .formatted(index.main.name(), index.score, schema.unmaskAdvice()));
    }
  }

  private CompletableFuture<RawPage> descend(QuerySpec entries, int size, Call call) {
    return Futures.whileHeld(
        () -> index.main.catalog().lease(call),
        Lease::isValid,
        lease -> {
          if (!ranked.isFor(lease.layout().ranking())) {
            throw TableRanking.removed(index.main);
          }
          return new RankingPageReader(this, entries, size, lease.layout(), call).run();
        });
  }
}
