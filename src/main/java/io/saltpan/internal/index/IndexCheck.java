package io.saltpan.internal.index;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Statement;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.ErrorKind;
import io.saltpan.internal.schema.NodeRace;
import io.saltpan.internal.schema.ServerRefusal;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Notices that the period index was emptied or dropped, since reads would otherwise take every key
 * for one without rows. It looks for the marker, a row that was stored before any entry. It does so
 * at most once a second, and only while the index is being read.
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
   * Only the first check of an index, and one made {@code anew}, is awaited when it is slow, so
   * that reads do not depend on the replicas of one row.
   */
  CompletableFuture<Void> recent(UUID index, CqlSession session, boolean anew) {
    Started check = new Started(index, System.nanoTime(), new CompletableFuture<>());
    boolean repeats;
    synchronized (this) {
      Started earlier = !anew && latest != null && latest.index().equals(index) ? latest : null;
      if (earlier != null && check.nanos() - earlier.nanos() < VALID_NANOS) {
        return earlier.ended();
      }
      repeats = earlier != null;
      latest = check;
    }
    Runnable whenSlow = repeats ? () -> end(check) : () -> {};
    Futures.onEnd(
        isMissing(index, session, whenSlow),
        (missing, error) -> {
          // Without an answer, the last one stands.
          if (error == null) {
            damaged = missing ? index : null;
          } else if (ServerRefusal.isMissingTable(error)) {
            damaged = index;
          }
          end(check);
        });
    return check.ended();
  }

  /** Notes the time first, or a read that finds the index damaged would try it again at once. */
  private void end(Started check) {
    endedAt = System.nanoTime();
    check.ended().complete(null);
  }

  /**
   * Asks one replica, and LOCAL_QUORUM if that is slow or a guardrail forbids it. They may only
   * have missed the row, so a quorum of all replicas is asked before it counts as lost.
   */
  private CompletableFuture<Boolean> isMissing(UUID index, CqlSession session, Runnable whenSlow) {
    Statement<?> select = table.selectMarker(index, ConsistencyLevel.LOCAL_ONE);
    return findsNothing(select.setTimeout(NodeRace.FIRST_TIMEOUT), session)
        .exceptionallyCompose(
            error -> {
              if (ErrorKind.mayPass(Futures.unwrap(error))) {
                whenSlow.run();
              }
              return findsNothing(
                  select.setConsistencyLevel(ConsistencyLevel.LOCAL_QUORUM), session);
            })
        .thenCompose(
            lacks ->
                lacks
                    ? findsNothing(select.setConsistencyLevel(ConsistencyLevel.QUORUM), session)
                        .exceptionally(error -> true)
                    : completedFuture(false));
  }

  private static CompletableFuture<Boolean> findsNothing(Statement<?> select, CqlSession session) {
    return Futures.start(() -> session.executeAsync(select).toCompletableFuture())
        .thenApply(answer -> answer.one() == null);
  }
}
