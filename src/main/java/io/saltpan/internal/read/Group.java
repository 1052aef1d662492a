package io.saltpan.internal.read;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.loadbalancing.NodeDistance;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.metadata.token.Token;
import com.datastax.oss.driver.api.core.type.DataType;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.layout.Replicas;
import io.saltpan.internal.merge.Parts;
import io.saltpan.internal.request.Request;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Lanes that differ only in their bucket and have the same replicas, whose first rows one {@code
 * IN} query fetches. For a few rows each, requests cost more than rows do.
 */
record Group(List<Lane> lanes, Token token) {

  /** With more rows for each lane, sharing a request gains nothing, and a top-up repeats more. */
  static final int MAX_ROWS = 128;

  private static final DataType BUCKETS = DataTypes.listOf(DataTypes.BLOB);

  private record Kin(int key, Segment segment, List<Node> nodes) {}

  /** Sorts lanes into groups of at most {@code size}. Where nodes are unknown, each is alone. */
  static List<Group> of(List<Lane> lanes, Replicas replicas, int size) {
    List<Group> groups = new ArrayList<>();
    Map<Kin, Group> families = new LinkedHashMap<>();
    for (Lane lane : lanes) {
      Token token = replicas.token(lane.partition);
      List<Node> nodes = local(replicas.at(token));
      Group own = new Group(new ArrayList<>(), token);
      Group family =
          nodes.isEmpty()
              ? null
              : families.putIfAbsent(new Kin(lane.key, lane.segment, nodes), own);
      (family == null ? own : family).lanes().add(lane);
      if (nodes.isEmpty()) {
        groups.add(own);
      }
    }
    for (Group family : families.values()) {
      int all = family.lanes().size();
      int parts = (all + size - 1) / size;
      for (int i = 0; i < parts; i++) {
        groups.add(
            new Group(
                family.lanes().subList(i * all / parts, (i + 1) * all / parts), family.token()));
      }
    }
    return groups;
  }

  /** In an order that depends only on which they are. */
  private static List<Node> local(Set<Node> replicas) {
    List<Node> nodes = new ArrayList<>(replicas);
    nodes.removeIf(node -> node.getDistance() != NodeDistance.LOCAL);
    nodes.sort(Comparator.comparingInt(System::identityHashCode));
    return nodes;
  }

  /** Asks each lane for its first {@code rows}. */
  Request ask(Scan scan, int rows) {
    Lane first = lanes.get(0);
    List<Integer> numbers = new ArrayList<>(lanes.size());
    List<@Nullable ByteBuffer> buckets = new ArrayList<>(lanes.size());
    for (Lane lane : lanes) {
      numbers.add(lane.bucket);
      buckets.add(lane.bucketValue());
    }
    List<ByteBuffer> values = new ArrayList<>(first.partition);
    values.set(values.size() - 1, Parts.join(BUCKETS, buckets));
    values.addAll(first.segment.values());
    int limit = rows * lanes.size();
    values.add(ByteBuffer.allocate(Integer.BYTES).putInt(0, rows));
    values.add(ByteBuffer.allocate(Integer.BYTES).putInt(0, limit));
    String cql = scan.selection().groupCql(first.segment.conditions());
    return new Request.ReadGroup(
        numbers, scan.table().templates().of(cql).bind(values), limit, token);
  }

  /** Gives each lane its part of the answer to {@link #ask}. */
  void accept(Scan scan, int asked, AsyncResultSet answer) {

    List<List<Row>> parts = new ArrayList<>(lanes.size());
    lanes.forEach(lane -> parts.add(new ArrayList<>()));
    int at = 0;
    for (Row row : answer.currentPage()) {
      // A partition's rows come together, so the search nearly always ends where it begins.
      ByteBuffer bucket = scan.selection().bucketOf(row);
      for (int tried = 0;
          !lanes.get(at).bucketValue().equals(bucket);
          at = (at + 1) % lanes.size()) {
        if (++tried == lanes.size()) {
          throw new IllegalStateException("a row came from a bucket that was not asked for");
        }
      }
      parts.get(at).add(row);
    }
    for (int i = 0; i < lanes.size(); i++) {
      lanes.get(i).acceptFirst(parts.get(i), asked, answer.hasMorePages());
    }
  }
}
