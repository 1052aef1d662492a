package io.saltpan.bench;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import io.saltpan.cassandra.LocalCluster;
import java.util.Comparator;
import java.util.List;

/** The nodes that a benchmark runs on, with a session and a keyspace. */
final class Servers implements AutoCloseable {
  /** Null for the one node that all benchmarks share. */
  final LocalCluster cluster;

  final CqlSession session;
  private int tables;

  Servers(int nodes, int replicas) {
    cluster = nodes == 1 ? null : LocalCluster.start(nodes);
    if (cluster != null) {
      cluster.changeSchema(
          "CREATE KEYSPACE bench WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': %d}"
              .formatted(replicas));
    }
    session = cluster == null ? Logs.session() : cluster.sessionBuilder().build();
  }

  /** Creates a table from what follows its name in CQL. */
  String table(String definition) {
    if (cluster == null) {
      return Logs.table(definition);
    }
    String name = "bench.t" + ++tables;
    cluster.changeSchema("CREATE TABLE " + name + " " + definition);
    session.refreshSchema();
    return name;
  }

  /** The writes that each node has counted for a table, which is named with its keyspace. */
  static List<Long> writesByNode(CqlSession session, String table) {
    SimpleStatement select =
        SimpleStatement.newInstance(
            "SELECT count FROM system_views.local_write_latency WHERE keyspace_name = ? AND table_name = ?",
            (Object[]) table.split("\\.", 2));
    return session.getMetadata().getNodes().values().stream()
        .sorted(Comparator.comparing(node -> node.getEndPoint().toString()))
        .map(node -> session.execute(select.setNode(node)).one().getLong(0))
        .toList();
  }

  @Override
  public void close() {
    if (cluster != null) {
      session.close();
      cluster.close();
    }
  }
}
