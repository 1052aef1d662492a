package io.saltpan.internal.index;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Statement;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.ErrorKind;
import io.saltpan.internal.schema.NodeRace;
import io.saltpan.internal.schema.NodeState;
import io.saltpan.internal.schema.ServerRefusal;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Notices that the period index was emptied or dropped, since reads would otherwise take every key
 * for one without rows. It looks for the marker, a row that was stored before any entry. If that is
 * still there after a listing was read, the listing had lost nothing.
 *
 * <p>One check runs at a time, and all reads that come meanwhile share the next.
 */
final class IndexCheck {
  /**
   * After this, reads try a damaged index again, since the nodes that were asked may only have
   * lagged.
   */
  private static final long AVOIDED_NANOS = Duration.ofSeconds(5).toNanos();

  /** How far a node's clock, which dates a TRUNCATE, is trusted to be from this one. */
  private static final long CLOCK_MARGIN_MILLIS = Duration.ofMinutes(1).toMillis();

  private record SharedCheck(UUID index, CompletableFuture<Boolean> intact) {}

  private record Loss(UUID index, long nanos) {}

  /** The start of a check that found the marker. */
  private record Sighting(UUID index, long millis) {}

  private final IndexTable table;
  private volatile @Nullable Loss lost;
  private volatile @Nullable Sighting seen;

  // Guarded by this.
  private CompletableFuture<?> last = Futures.done();
  private @Nullable SharedCheck waiting;

  IndexCheck(IndexTable table) {
    this.table = table;
  }

  boolean isLatelyDamaged(UUID index) {
    Loss loss = lost;
    return loss != null
        && loss.index().equals(index)
        && System.nanoTime() - loss.nanos() < AVOIDED_NANOS;
  }

  /** The result of a check that begins after this call. It fails if the cluster cannot tell. */
  CompletableFuture<Boolean> isIntact(UUID index, CqlSession session) {
    SharedCheck check = new SharedCheck(index, new CompletableFuture<>());
    CompletableFuture<?> before;
    synchronized (this) {
      if (waiting != null && waiting.index().equals(index)) {
        return waiting.intact();
      }
      waiting = check;
      before = last;
      last = check.intact();
    }
    Futures.onEnd(before, (unused, error) -> run(check, session));
    return check.intact();
  }

  private void run(SharedCheck check, CqlSession session) {
    synchronized (this) {
      waiting = check.equals(waiting) ? null : waiting;
    }
    Futures.onEnd(
        hasMarker(check.index(), session),
        (found, error) -> {
          if (error != null && !ServerRefusal.isMissingTable(error)) {
            check.intact().completeExceptionally(unknown(error));
            return;
          }
          boolean intact = Boolean.TRUE.equals(found);
          lost = intact ? null : new Loss(check.index(), System.nanoTime());
          check.intact().complete(intact);
        });
  }

  private SaltpanException unknown(Throwable error) {
    return new SaltpanException(
        "%s: no replica tells whether the period index was emptied (%s).%s"
            .formatted(table.name(), error.getMessage(), ServerRefusal.explainMissingGrant(error)),
        error,
        false);
  }

  /**
   * Asks one replica, and LOCAL_QUORUM if that is slow or a guardrail forbids it. They may only
   * have missed the row, so a quorum of all replicas is asked before it counts as lost.
   */
  private CompletableFuture<Boolean> hasMarker(UUID index, CqlSession session) {
    Statement<?> select = table.selectMarker(index, ConsistencyLevel.LOCAL_ONE);
    return finds(index, select.setTimeout(NodeRace.FIRST_TIMEOUT), session)
        .exceptionallyCompose(
            error ->
                (ErrorKind.mayPass(Futures.unwrap(error))
                        ? isUntruncated(index, session)
                        : completedFuture(false))
                    .thenCompose(
                        intact ->
                            intact
                                ? completedFuture(true)
                                : finds(
                                    index,
                                    select.setConsistencyLevel(ConsistencyLevel.LOCAL_QUORUM),
                                    session)))
        .thenCompose(
            found ->
                found
                    ? completedFuture(true)
                    : finds(index, select.setConsistencyLevel(ConsistencyLevel.QUORUM), session)
                        .exceptionally(error -> false));
  }

  /**
   * Whether a node knows of no TRUNCATE since the marker was last seen. A TRUNCATE reaches every
   * node, so reads need not depend on the replicas of one row.
   */
  private CompletableFuture<Boolean> isUntruncated(UUID index, CqlSession session) {
    Sighting sighting = seen;
    if (sighting == null || !sighting.index().equals(index)) {
      return completedFuture(false);
    }
    return Futures.start(() -> NodeState.readFromQuickest(session, null))
        .thenApply(
            node ->
                node.truncatedAt().getOrDefault(table.tableId(), 0L)
                    < sighting.millis() - CLOCK_MARGIN_MILLIS)
        .exceptionally(error -> false);
  }

  private CompletableFuture<Boolean> finds(UUID index, Statement<?> select, CqlSession session) {
    Sighting sighting = new Sighting(index, System.currentTimeMillis());
    return Futures.start(() -> session.executeAsync(select).toCompletableFuture())
        .thenApply(
            answer -> {
              boolean found = answer.one() != null;
              seen = found ? sighting : null;
              return found;
            });
  }
}
