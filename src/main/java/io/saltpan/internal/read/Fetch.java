package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.CompositeValues;
import io.saltpan.internal.request.Request;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One planned request: for the next {@code rows} of one bucket, or for the first {@code rows} of
 * each bucket in a group.
 *
 * @param route unused for one bucket
 */
record Fetch(
    PeriodMerger merger, List<PartitionReader> readers, int rows, Request.@Nullable Route route) {
  private static final DataType BUCKETS = DataTypes.listOf(DataTypes.BLOB);

  Request request(KeyScan scan) {
    PartitionReader first = readers.get(0);
    if (readers.size() == 1) {
      return first.request(rows);
    }
    List<Integer> numbers = new ArrayList<>(readers.size());
    List<@Nullable ByteBuffer> buckets = new ArrayList<>(readers.size());
    for (PartitionReader reader : readers) {
      numbers.add(reader.bucket);
      buckets.add(reader.bucketValue());
    }
    List<ByteBuffer> values = new ArrayList<>(first.partition);
    values.set(values.size() - 1, CompositeValues.join(BUCKETS, buckets));
    values.addAll(first.segment.values());
    int limit = rows * readers.size();
    values.add(ByteBuffer.allocate(Integer.BYTES).putInt(0, rows));
    values.add(ByteBuffer.allocate(Integer.BYTES).putInt(0, limit));
    String cql = scan.selection().groupCql(first.segment.conditions());
    return new Request.Select(
        numbers,
        scan.table().statements().of(cql).bind(values),
        limit,
        null,
        numbers.size(),
        route);
  }

  /** Gives each partition reader its part of the answer to {@link #request}. */
  void accept(KeyScan scan, AsyncResultSet answer) {
    if (readers.size() == 1) {
      readers.get(0).accept(answer);
      return;
    }
    List<List<Row>> parts = new ArrayList<>(readers.size());
    readers.forEach(reader -> parts.add(new ArrayList<>()));
    int at = 0;
    for (Row row : answer.currentPage()) {
      // A partition's rows come together, so the search nearly always ends where it begins.
      ByteBuffer bucket = scan.selection().bucketOf(row);
      for (int tried = 0;
          !readers.get(at).bucketValue().equals(bucket);
          at = (at + 1) % readers.size()) {
        if (++tried == readers.size()) {
          throw new IllegalStateException("a row came from a bucket that was not asked for");
        }
      }
      parts.get(at).add(row);
    }
    for (int i = 0; i < readers.size(); i++) {
      readers.get(i).acceptFirst(parts.get(i), rows, answer.hasMorePages());
    }
  }
}
