package io.saltpan.internal.index;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Statement;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.schema.NodeRace;
import io.saltpan.internal.schema.ServerRefusal;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Notices that the period index was emptied or dropped, since reads would otherwise take every key
 * for one without rows. It looks for the row that was stored before any entry, at most once a
 * second, and only while the index is being read.
 */
final class IndexCheck {
  private static final long VALID_NANOS = Duration.ofSeconds(1).toNanos();

  /**
   * After this, reads try a damaged index again, since the nodes that were asked may only have
   * lagged.
   */
  private static final long AVOIDED_NANOS = Duration.ofSeconds(5).toNanos();

  private record Started(UUID index, long nanos, CompletableFuture<Void> ended) {}

  private final IndexTable table;
  private volatile @Nullable UUID damaged;
  private volatile long endedAt;
  private @Nullable Started latest;

  IndexCheck(IndexTable table) {
    this.table = table;
  }

  boolean isDamaged(UUID index) {
    return index.equals(damaged);
  }

  boolean isLatelyDamaged(UUID index) {
    return isDamaged(index) && System.nanoTime() - endedAt < AVOIDED_NANOS;
  }

  /**
   * The end of a check that began within the last second, or now if {@code anew}. It never fails.
   */
  CompletableFuture<Void> recent(UUID index, CqlSession session, boolean anew) {
    Started check = new Started(index, System.nanoTime(), new CompletableFuture<>());
    synchronized (this) {
      if (!anew
          && latest != null
          && latest.index().equals(index)
          && check.nanos() - latest.nanos() < VALID_NANOS) {
        return latest.ended();
      }
      latest = check;
    }
    Futures.onEnd(
        isMissing(index, session),
        (missing, error) -> {
          endedAt = System.nanoTime();

          // Without an answer the last one stands: a read must not need this row's replicas too.
          if (error == null) {
            damaged = missing ? index : null;
          } else if (ServerRefusal.isMissingTable(error)) {
            damaged = index;
          }
          check.ended().complete(null);
        });
    return check.ended();
  }

  /** One replica may only have missed the row, so a quorum is asked before it counts as lost. */
  private CompletableFuture<Boolean> isMissing(UUID index, CqlSession session) {
    return lacksRow(index, ConsistencyLevel.LOCAL_ONE, session)
        .thenCompose(
            lacks ->
                lacks
                    ? lacksRow(index, ConsistencyLevel.QUORUM, session).exceptionally(error -> true)
                    : completedFuture(false));
  }

  private CompletableFuture<Boolean> lacksRow(
      UUID index, ConsistencyLevel level, CqlSession session) {
    Statement<?> select = table.selectStart(index, level);
    return Futures.start(
            () ->
                session
                    .executeAsync(
                        level.isDcLocal() ? select.setTimeout(NodeRace.FIRST_TIMEOUT) : select)
                    .toCompletableFuture())
        .thenApply(answer -> answer.one() == null);
  }
}
