package io.saltpan.internal.schema;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.NoNodeAvailableException;
import com.datastax.oss.driver.api.core.cql.ExecutionInfo;
import com.datastax.oss.driver.api.core.cql.ResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.metadata.Node;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One node's schema version and the times of its TRUNCATEs. They come from {@code system.local},
 * which every role may read.
 *
 * @param schemaVersion changes with any change of any table's schema
 * @param truncatedAt by table id, the last TRUNCATE in epoch milliseconds on that node's clock
 * @param node the node that answered
 */
public record NodeState(UUID schemaVersion, Map<UUID, Long> truncatedAt, Node node) {
  private static final SimpleStatement SELECT =
      SimpleStatement.newInstance(
              "SELECT schema_version, truncated_at FROM system.local WHERE key = 'local'")
          .setIdempotent(true);

  /** A truncation record starts with a position in the commit log: a segment and an offset. */
  private static final int OFFSET_OF_TIME = Long.BYTES + Integer.BYTES;

  /** Asks any one node. The future completes on a driver thread. */
  public static CompletableFuture<NodeState> readAsync(CqlSession session, Duration timeout) {
    return readAsync(session, SELECT.setTimeout(timeout));
  }

  /** As {@link #readAsync}, but asks several nodes at once. A null timeout is the driver's. */
  public static CompletableFuture<NodeState> readFromQuickest(
      CqlSession session, @Nullable Duration timeout) {
    SimpleStatement select = SELECT.setTimeout(timeout);
    List<Node> nodes = NodeRace.entrants(session, Set.of());
    return nodes.isEmpty()
        ? readAsync(session, select)
        : NodeRace.firstSuccess(
            nodes.stream().map(node -> readAsync(session, select.setNode(node))).toList());
  }

  private static CompletableFuture<NodeState> readAsync(
      CqlSession session, SimpleStatement select) {
    return session
        .executeAsync(select)
        .thenApply(result -> decode(result.one(), result.getExecutionInfo()))
        .toCompletableFuture();
  }

  /**
   * The latest time at which a node that answers truncated the table, or 0 if none did. Blocks, and
   * fails if no node answers.
   */
  public static long lastTruncation(CqlSession session, UUID tableId) {
    List<Long> times = new ArrayList<>();
    DriverException failure = new NoNodeAvailableException();
    for (Node node : TableCreator.connectedNodes(session)) {
      try {
        ResultSet result = session.execute(SELECT.setNode(node));
        times.add(
            decode(result.one(), result.getExecutionInfo()).truncatedAt.getOrDefault(tableId, 0L));
      } catch (DriverException e) {
        failure = e;
      }
    }
    if (times.isEmpty()) {
      throw failure;
    }
    return Collections.max(times);
  }

  private static NodeState decode(@Nullable Row row, ExecutionInfo execution) {
    Row local = requireNonNull(row);
    Map<UUID, Long> times = new HashMap<>();
    requireNonNull(local.getMap(1, UUID.class, ByteBuffer.class))
        .forEach((id, bytes) -> times.put(id, bytes.getLong(bytes.position() + OFFSET_OF_TIME)));
    return new NodeState(
        requireNonNull(local.getUuid(0)),
        Collections.unmodifiableMap(times),
        requireNonNull(execution.getCoordinator()));
  }
}
