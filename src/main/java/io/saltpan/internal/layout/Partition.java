package io.saltpan.internal.layout;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.cql.RawBytes;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.TableName;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** One physical Cassandra partition, as the values of {@link KeyStructure#partition}. */
public record Partition(List<ByteBuffer> values) {

  /** The query that lists a table's partitions. */
  public static String distinctCql(TableName table, List<Column> columns) {
    return "SELECT DISTINCT " + Column.join(columns, Column::cql, ", ") + " FROM " + table.cql();
  }

  /** From the first columns of a row. */
  public static Partition of(Row row, int columns) {
    List<ByteBuffer> values = new ArrayList<>(columns);
    for (int i = 0; i < columns; i++) {
      values.add(requireNonNull(row.getBytesUnsafe(i)));
    }
    return new Partition(values);
  }

  public Key key(KeyStructure structure) {
    return new Key(values.subList(0, structure.key().size()));
  }

  /** The value of the period column, which the table must have. */
  public ByteBuffer label(KeyStructure structure) {
    return values.get(structure.key().size());
  }

  /** Its bucket, or a number that is in no range if the column holds nothing that could be one. */
  public long bucket(KeyStructure structure) {
    if (structure.bucket().isEmpty()) {
      return 0;
    }
    byte[] bytes = RawBytes.toArray(values.get(values.size() - 1));
    return bytes.length == 0 || bytes.length > Long.BYTES
        ? Long.MIN_VALUE
        : new BigInteger(bytes).longValue();
  }
}
