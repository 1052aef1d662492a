package io.saltpan.internal.layout;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.schema.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.Shape;
import io.saltpan.internal.schema.TableName;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A partition that is on the server, as the values of {@link Shape#partition}. */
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

  public Key key(Shape shape) {
    return new Key(values.subList(0, shape.key().size()));
  }

  /** The value of the period column, which the table must have. */
  public ByteBuffer label(Shape shape) {
    return values.get(shape.key().size());
  }

  /** Its bucket, or a number that is in no range if the column holds nothing that could be one. */
  public long bucket(Shape shape) {
    if (shape.bucket().isEmpty()) {
      return 0;
    }
    byte[] bytes = Codecs.array(values.get(values.size() - 1));
    return bytes.length == 0 || bytes.length > Long.BYTES
        ? Long.MIN_VALUE
        : new BigInteger(bytes).longValue();
  }
}
