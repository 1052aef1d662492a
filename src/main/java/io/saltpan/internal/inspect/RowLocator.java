package io.saltpan.internal.inspect;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.metadata.Node;
import io.saltpan.RowLocation;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.read.ReplicaMap;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds the partition and the nodes that hold a row. */
public final class RowLocator {
  private RowLocator() {}

  /** Where reads under a layout look for the row with this encoded primary key. */
  public static RowLocation locate(
      CqlSession session, Table table, Layout layout, List<ByteBuffer> primaryKey) {
    if (table.isRandom()) {
      throw table.refuse(
          "with random buckets, a row may be in any of its key's partitions. Use inspect to see them.");
    }
    KeyStructure structure = table.structure();
    Key key = table.key(primaryKey);
    List<ByteBuffer> clustering = table.clustering(primaryKey);
    long period = table.timeline().periodOf(clustering);
    List<ByteBuffer> partition =
        table.partition(key, period, table.bucketFor(layout.read(key, period), key, clustering));
    List<Object> values =
        new Codecs(table.name(), session.getContext()).decodeKey(structure.partition(), partition);
    Map<String, Object> named = new LinkedHashMap<>();
    structure
        .schema()
        .partitionKey()
        .forEach(
            column -> named.put(column.name(), values.get(structure.partition().indexOf(column))));
    return new RowLocation(
        Collections.unmodifiableMap(named),
        replicasOf(ReplicaMap.of(session, structure), partition));
  }

  /** Empty if the driver does not know. */
  static List<String> replicasOf(Optional<ReplicaMap> replicas, List<ByteBuffer> partition) {
    return replicas.stream()
        .flatMap(known -> known.at(known.token(partition)).stream())
        .map(RowLocator::nameOf)
        .sorted()
        .toList();
  }

  static String nameOf(Node node) {
    return node.getBroadcastRpcAddress()
        .map(address -> address.getHostString() + ":" + address.getPort())
        .orElseGet(() -> node.getEndPoint().toString());
  }
}
