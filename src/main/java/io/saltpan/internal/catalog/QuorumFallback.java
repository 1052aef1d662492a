package io.saltpan.internal.catalog;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_ONE;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.ONE;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.schema.NodeRace;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs a statement on a row of {@code saltpan_layouts} at LOCAL_QUORUM, or on one replica if no
 * quorum answers in time.
 *
 * <p>Dead replicas are reported at once, but frozen ones cost a timeout, which may be longer than a
 * lease. So the first attempt is brief. The second goes through each replica, and a few other
 * nodes, all at once. The first answer that will do is taken.
 *
 * @param send runs one statement, and gives its row
 */
record QuorumFallback(
    CqlSession session, Function<SimpleStatement, CompletableFuture<Optional<Row>>> send) {

  /**
   * Fails with the quorum's error if no answer will do.
   *
   * @param statement idempotent, at LOCAL_QUORUM, and with its routing keyspace and key
   * @param sufficesAlone whether one replica's answer will do, or null if none can
   */
  CompletableFuture<Optional<Row>> run(
      SimpleStatement statement,
      Duration firstTimeout,
      @Nullable Predicate<Optional<Row>> sufficesAlone) {
    return send.apply(statement.setTimeout(firstTimeout))
        .exceptionallyCompose(
            error -> {
              List<Node> nodes = NodeRace.entrants(session, replicas(statement));
              return nodes.isEmpty()
                      || !LayoutEditor.isTransient(Futures.unchecked(Futures.unwrap(error)))
                  ? failedFuture(error)
                  : throughEach(nodes, statement, sufficesAlone);
            });
  }

  private CompletableFuture<Optional<Row>> throughEach(
      List<Node> nodes,
      SimpleStatement statement,
      @Nullable Predicate<Optional<Row>> sufficesAlone) {
    return NodeRace.firstSuccess(
        nodes.stream().map(node -> through(statement.setNode(node), sufficesAlone)).toList());
  }

  /** A read that waits for a quorum in vain holds a server's thread, so it is the last resort. */
  private CompletableFuture<Optional<Row>> through(
      SimpleStatement statement, @Nullable Predicate<Optional<Row>> sufficesAlone) {
    if (sufficesAlone == null) {
      return send.apply(statement);
    }
    CompletableFuture<Optional<Row>> alone = onOneReplica(statement);
    return alone
        .handle((answer, error) -> error == null && sufficesAlone.test(answer))
        .thenCompose(suffices -> suffices ? alone : send.apply(statement));
  }

  /** ONE also reaches another data centre, but a guardrail may allow only LOCAL_ONE. */
  private CompletableFuture<Optional<Row>> onOneReplica(SimpleStatement statement) {
    return send.apply(statement.setConsistencyLevel(ONE))
        .exceptionallyCompose(
            error ->
                Futures.unwrap(error).getCause() instanceof InvalidQueryException
                    ? send.apply(statement.setConsistencyLevel(LOCAL_ONE))
                    : failedFuture(error));
  }

  /** Empty if the driver keeps no token map. */
  private Set<Node> replicas(SimpleStatement statement) {
    return session
        .getMetadata()
        .getTokenMap()
        .map(
            ring ->
                ring.getReplicas(
                    requireNonNull(statement.getRoutingKeyspace()),
                    requireNonNull(statement.getRoutingKey())))
        .orElse(Set.of());
  }
}
