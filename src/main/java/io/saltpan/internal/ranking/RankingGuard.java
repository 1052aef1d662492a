package io.saltpan.internal.ranking;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.catalog.SchemaWatcher;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.read.RowSource;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.NodeState;
import io.saltpan.internal.tally.ScoreScan;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Runs each read of a ranking under a lease, and fails it if it could be wrong: the side table is
 * incomplete or dropped, or the score or a member's key is masked.
 */
final class RankingGuard implements ScoreScan.ReadGuard {
  private final TableRanking ranked;
  private final RankingSideTable side;

  RankingGuard(TableRanking ranked) {
    this.ranked = ranked;
    this.side = ranked.side;
  }

  /** Checks for truncations in parallel with the read's requests, so that this adds no latency. */
  @Override
  public <T> CompletableFuture<T> read(Call call, Function<Layout, CompletableFuture<T>> read) {
    SideTableCompleteness completeness = ranked.completeness;
    CompletableFuture<NodeState> checking = side.main.catalog().schema().check();
    long completeSince = completeness.completeSince();
    CompletableFuture<Optional<T>> early =
        completeSince == SideTableCompleteness.INCOMPLETE
            ? completedFuture(Optional.empty())
            : underLease(call, read)
                .thenApply(Optional::of)
                .exceptionallyCompose(error -> explain(error, checking, call));
    return early.thenCompose(
        result ->
            call.awaitShared(checking, "the schema")
                .thenCompose(
                    node -> {
                      refuseMasks();
                      return result.isPresent()
                              && completeSince >= completeness.lastTruncation(node)
                          ? completedFuture(result.get())
                          : completeness
                              .require(node, call)
                              .thenCompose(unused -> underLease(call, read));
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

  /** The lease refuses a masked key too, but only once it is known, which may be after the read. */
  private void refuseMasks() {
    SchemaSnapshot schema = side.main.catalog().schema().snapshot();
    Optional<String> maskedKey = SchemaWatcher.maskProblem(side.main.structure(), schema);
    if (maskedKey.isPresent()) {
      throw new SaltpanException(side.main.name() + ": " + maskedKey.get());
    }
    if (schema.firstHidden(List.of(side.score)).isPresent()) {
      throw new SaltpanException(
          "%s: %s is masked for this role, so members could not be ranked. %s"
              .formatted(side.main.name(), side.score, schema.unmaskAdvice()));
    }
  }

  /** Only the lease, and none of the checks that take a request. */
  <T> CompletableFuture<T> underLease(Call call, Function<Layout, CompletableFuture<T>> read) {
    return RowSource.underLease(
        side.main,
        call,
        layout -> {
          if (!ranked.isFor(layout.ranking())) {
            throw TableRanking.removed(side.main);
          }
          return read.apply(layout);
        });
  }
}
