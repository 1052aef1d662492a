package io.saltpan.cassandra;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Asks each of some nodes for its own view of the cluster, until their views are complete. */
final class RingProbe implements AutoCloseable {
  private final List<LocalNode> nodes;

  /** One for each node, since a session ignores the peers whose tokens its own node lacks. */
  private final Map<LocalNode, CqlSession> sessions = new HashMap<>();

  RingProbe(List<LocalNode> nodes) {
    this.nodes = nodes;
  }

  /** Gossip can show a new peer as up before its tokens, and until then writes pass it by. */
  void awaitTokens() {
    for (LocalNode node : nodes) {
      node.await("learn its peers' tokens", () -> peersWithTokens(node) == nodes.size() - 1);
    }
  }

  void changeSchema(String statement) {
    LocalNode coordinator = nodes.get(0);
    ask(coordinator, statement);
    for (LocalNode node : nodes) {
      node.await(
          "take a schema change", () -> schemaVersion(node).equals(schemaVersion(coordinator)));
    }
  }

  private long peersWithTokens(LocalNode node) {
    return ask(node, "SELECT tokens FROM system.peers_v2").stream()
        .filter(peer -> !peer.isNull(0))
        .count();
  }

  private UUID schemaVersion(LocalNode node) {
    return ask(node, "SELECT schema_version FROM system.local").get(0).getUuid(0);
  }

  private List<Row> ask(LocalNode node, String cql) {
    CqlSession session =
        sessions.computeIfAbsent(node, own -> ContactPoints.connectToAll(List.of(own.address())));
    return session
        .execute(
            SimpleStatement.newInstance(cql)
                .setNode(node.in(session))
                .setTimeout(Duration.ofSeconds(20)))
        .all();
  }

  @Override
  public void close() {
    sessions.values().forEach(CqlSession::close);
  }
}
