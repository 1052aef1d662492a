package io.saltpan.internal.inspect;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.metadata.Metadata;
import com.datastax.oss.driver.api.core.metadata.Node;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.read.ReplicaMap;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.SchemaReader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The nodes of the cluster, and which of them hold a table's partitions. */
final class ClusterNodes {
  private final Metadata metadata;
  private final Optional<ReplicaMap> replicas;
  final ReplicationCheck replication;

  /** Reads the keyspace's replication. Blocks. */
  ClusterNodes(CqlSession session, KeyStructure structure) {
    this.metadata = session.getMetadata();
    this.replicas = ReplicaMap.of(session, structure);
    Map<String, Integer> nodes = new TreeMap<>();
    for (Node node : metadata.getNodes().values()) {
      nodes.merge(String.valueOf(node.getDatacenter()), 1, Integer::sum);
    }
    this.replication =
        new ReplicationCheck(SchemaReader.replication(session, structure.name().keyspace()), nodes);
  }

  List<String> nodes() {
    return metadata.getNodes().values().stream().map(ClusterNodes::name).sorted().toList();
  }

  /** Empty if the driver does not know. */
  List<String> replicas(Partition partition) {
    return replicas.stream()
        .flatMap(known -> known.at(known.token(partition.values())).stream())
        .map(ClusterNodes::name)
        .sorted()
        .toList();
  }

  private static String name(Node node) {
    return node.getBroadcastRpcAddress()
        .map(address -> address.getHostString() + ":" + address.getPort())
        .orElseGet(() -> node.getEndPoint().toString());
  }
}
