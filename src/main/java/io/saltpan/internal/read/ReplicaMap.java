package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.CqlIdentifier;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.metadata.TokenMap;
import com.datastax.oss.driver.api.core.metadata.token.Token;
import io.saltpan.internal.schema.KeyStructure;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds the nodes that hold a table's partitions, in a snapshot of the driver's token map. */
public final class ReplicaMap {
  private final TokenMap ring;
  private final CqlIdentifier keyspace;

  /** Where each column of the partition key is among a {@link Partition}'s values. */
  private final int[] positions;

  private ReplicaMap(TokenMap ring, KeyStructure structure) {
    this.ring = ring;
    this.keyspace = CqlIdentifier.fromInternal(structure.name().keyspace());
    this.positions =
        structure.schema().partitionKey().stream()
            .mapToInt(structure.partition()::indexOf)
            .toArray();
  }

  /** Empty if the driver's token metadata is off. */
  public static Optional<ReplicaMap> of(CqlSession session, KeyStructure structure) {
    return session.getMetadata().getTokenMap().map(ring -> new ReplicaMap(ring, structure));
  }

  public Token token(List<ByteBuffer> partition) {
    ByteBuffer[] key = new ByteBuffer[positions.length];
    for (int i = 0; i < key.length; i++) {
      key[i] = partition.get(positions[i]).duplicate();
    }
    return ring.newToken(key);
  }

  /** Empty if the driver has no metadata for the keyspace. */
  public Set<Node> at(Token token) {
    return ring.getReplicas(keyspace, token);
  }
}
