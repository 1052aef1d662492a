package io.saltpan.internal.layout;

import com.datastax.oss.driver.api.core.CqlIdentifier;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.metadata.TokenMap;
import com.datastax.oss.driver.api.core.metadata.token.Token;
import io.saltpan.internal.schema.Shape;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Which nodes hold a table's partitions, as the driver knows the ring at one moment. */
public final class Replicas {
  private final TokenMap ring;
  private final CqlIdentifier keyspace;

  /** Where each column of the partition key is among a {@link Partition}'s values. */
  private final int[] places;

  private Replicas(TokenMap ring, Shape shape) {
    this.ring = ring;
    this.keyspace = CqlIdentifier.fromInternal(shape.name().keyspace());
    this.places =
        shape.schema().partitionKey().stream().mapToInt(shape.partition()::indexOf).toArray();
  }

  /** Empty if the driver's token metadata is off. */
  public static Optional<Replicas> of(CqlSession session, Shape shape) {
    return session.getMetadata().getTokenMap().map(ring -> new Replicas(ring, shape));
  }

  public Token token(List<ByteBuffer> partition) {
    ByteBuffer[] key = new ByteBuffer[places.length];
    for (int i = 0; i < key.length; i++) {
      key[i] = partition.get(places[i]).duplicate();
    }
    return ring.newToken(key);
  }

  /** Empty if the driver has no metadata for the keyspace. */
  public Set<Node> at(Token token) {
    return ring.getReplicas(keyspace, token);
  }
}
