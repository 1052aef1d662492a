package io.saltpan.internal.schema;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverTimeoutException;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.metadata.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gets past nodes that hang, for Saltpan's own small requests. The driver goes on choosing such a
 * node until a heartbeat fails, and does not try another after its own timeout. So a request first
 * gets a short time, and is then sent to several nodes at once.
 */
public final class NodeRace {
  /** How long a request waits for the node that the driver chose. */
  public static final Duration FIRST_TIMEOUT = Duration.ofMillis(250);

  private static final int OTHER_NODES = 4;

  private NodeRace() {}

  /** The connected ones of the preferred nodes, and a few others at random. */
  public static List<Node> entrants(CqlSession session, Set<Node> preferred) {
    List<Node> connected = new ArrayList<>(TableCreator.connectedNodes(session));
    Collections.shuffle(connected);
    return Stream.concat(
            connected.stream().filter(preferred::contains),
            connected.stream().filter(node -> !preferred.contains(node)).limit(OTHER_NODES))
        .toList();
  }

  /**
   * The first of one or more attempts to succeed. If none does, the failure of the first listed.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The outcomes end up in the result.
  public static <T> CompletableFuture<T> firstSuccess(List<CompletableFuture<T>> attempts) {
    CompletableFuture<T> result = new CompletableFuture<>();
    CompletableFuture.allOf(
            attempts.stream()
                .map(attempt -> attempt.thenAccept(result::complete))
                .toArray(CompletableFuture<?>[]::new))
        .exceptionallyCompose(any -> attempts.get(0).thenAccept(result::complete))
        .exceptionally(
            first -> {
              result.completeExceptionally(first);
              return null;
            });
    return result;
  }

  /** The rows of a statement that any node can answer alone, and that changes nothing. Blocks. */
  static List<Row> execute(CqlSession session, SimpleStatement statement) {
    SimpleStatement repeatable = statement.setIdempotent(true);
    try {
      return session.execute(repeatable.setTimeout(FIRST_TIMEOUT)).all();
    } catch (DriverTimeoutException e) {
      return session.execute(repeatable.setNode(quickestNode(session))).all();
    }
  }

  /** Null if no node answers, which leaves the choice, and the error, to the driver. */
  private static @Nullable Node quickestNode(CqlSession session) {
    try {
      return NodeState.readFromQuickest(session, null).join().node();
    } catch (CompletionException e) {
      return null;
    }
  }
}
