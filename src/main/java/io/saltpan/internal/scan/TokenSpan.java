package io.saltpan.internal.scan;

import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableSchema;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The Murmur3 tokens from one to another, both included. */
public record TokenSpan(long first, long last) {
  public static final TokenSpan RING = new TokenSpan(Long.MIN_VALUE + 1, Long.MAX_VALUE);

  /** One part in 16 million of the ring, which holds few partitions even of a huge table. */
  private static final long NARROW = 1L << 40;

  boolean isNarrow() {
    return Long.compareUnsigned(last - first, NARROW) <= 0;
  }

  public boolean contains(long token) {
    return token >= first && token <= last;
  }

  /** Smaller spans with the same tokens, in order, or none if it is a single token. */
  List<TokenSpan> split() {
    return first == last ? List.of() : divide(ValueSplitter.PIECES);
  }

  /** So many spans of equal width with the same tokens, in order; fewer if it has few tokens. */
  public List<TokenSpan> divide(int parts) {
    long width = Long.divideUnsigned(last - first, parts) + 1;
    List<TokenSpan> pieces = new ArrayList<>();
    long start = first;
    for (; Long.compareUnsigned(last - start, width) >= 0; start += width) {
      pieces.add(new TokenSpan(start, start + width - 1));
    }
    pieces.add(new TokenSpan(start, last));
    return pieces;
  }

  void restrict(TableSchema schema, List<String> conditions, List<ByteBuffer> values) {
    conditions.add(tokenCql(schema) + " >= ? AND " + tokenCql(schema) + " <= ?");
    values.add(IntegerValues.encode(DataTypes.BIGINT, first));
    values.add(IntegerValues.encode(DataTypes.BIGINT, last));
  }

  static String tokenCql(TableSchema schema) {
    return "token(" + Column.join(schema.partitionKey(), Column::cql, ", ") + ")";
  }
}
