package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.loadbalancing.NodeDistance;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.metadata.token.Token;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.CompositeValues;
import io.saltpan.internal.request.Request;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * One planned request for the next {@code rows} of one bucket, or for the first {@code rows} of
 * each of several. When each bucket gives only a few rows, the number of requests costs more than
 * the rows do, so buckets with the same replicas share an {@code IN} query.
 *
 * @param token that of the replicas, if there are several readers
 */
record Fetch(PeriodMerger merger, List<PartitionReader> readers, int rows, @Nullable Token token) {
  private static final DataType BUCKETS = DataTypes.listOf(DataTypes.BLOB);

  private record GroupKey(int key, KeyScan.Segment segment, List<Node> nodes) {}

  /** Plans the first fetch of readers, in groups of at most {@code size}. */
  static List<Fetch> grouped(
      PeriodMerger merger,
      List<PartitionReader> readers,
      ToIntFunction<PartitionReader> rows,
      ReplicaMap replicas,
      int size) {
    Map<GroupKey, Fetch> byReplicas = new LinkedHashMap<>();
    List<Fetch> fetches = new ArrayList<>();
    for (PartitionReader reader : readers) {
      Token token = replicas.token(reader.partition);
      GroupKey key = new GroupKey(reader.key, reader.segment, local(replicas.at(token)));
      if (key.nodes().isEmpty()) {
        fetches.add(new Fetch(merger, List.of(reader), rows.applyAsInt(reader), null));
      } else {
        byReplicas
            .computeIfAbsent(
                key, unused -> new Fetch(merger, new ArrayList<>(), rows.applyAsInt(reader), token))
            .readers
            .add(reader);
      }
    }
    for (Fetch whole : byReplicas.values()) {
      int all = whole.readers.size();
      int parts = (all + size - 1) / size;
      for (int i = 0; i < parts; i++) {
        List<PartitionReader> part = whole.readers.subList(i * all / parts, (i + 1) * all / parts);
        fetches.add(new Fetch(merger, part, whole.rows, whole.token));
      }
    }
    return fetches;
  }

  /** The local replicas, sorted so that equal sets give equal lists. */
  private static List<Node> local(Set<Node> replicas) {
    List<Node> nodes = new ArrayList<>(replicas);
    nodes.removeIf(node -> node.getDistance() != NodeDistance.LOCAL);
    nodes.sort(Comparator.comparingInt(System::identityHashCode));
    return nodes;
  }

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
        token);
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
