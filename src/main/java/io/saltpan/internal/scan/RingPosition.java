package io.saltpan.internal.scan;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import io.saltpan.internal.cql.RawBytes;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableSchema;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * A partition's place in the order in which the server scans a table: by token, and where two
 * partitions share one, by their keys as unsigned bytes.
 *
 * @param key the partition key in the form that the server hashes
 */
public record RingPosition(long token, ByteBuffer key) implements Comparable<RingPosition> {

  public static RingPosition of(KeyStructure structure, Partition partition) {
    return of(structure.schema(), structure.partition(), partition);
  }

  /** {@code columns} are those of the partition's values. */
  static RingPosition of(TableSchema schema, List<Column> columns, Partition partition) {
    // A statement's routing key has the server's form.
    ByteBuffer key =
        requireNonNull(
            SimpleStatement.newInstance("")
                .setRoutingKey(keyOf(schema, columns, partition).toArray(ByteBuffer[]::new))
                .getRoutingKey());
    return new RingPosition(Murmur3Token.of(key), key);
  }

  /** A partition's values in the order of the table's definition. */
  static List<ByteBuffer> keyOf(TableSchema schema, List<Column> columns, Partition partition) {
    return schema.partitionKey().stream()
        .map(column -> partition.values().get(columns.indexOf(column)))
        .toList();
  }

  @Override
  public int compareTo(RingPosition other) {
    return token != other.token
        ? Long.compare(token, other.token)
        : Arrays.compareUnsigned(RawBytes.toArray(key), RawBytes.toArray(other.key));
  }
}
