package io.saltpan.bench;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.cassandra.LocalCluster;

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

  @Override
  public void close() {
    if (cluster != null) {
      session.close();
      cluster.close();
    }
  }
}
