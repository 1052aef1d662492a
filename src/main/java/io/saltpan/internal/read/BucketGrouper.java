package io.saltpan.internal.read;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.loadbalancing.NodeDistance;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.metadata.token.Token;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.ReplicaChooser;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Sorts buckets into groups whose first rows one {@code IN} query fetches. When each bucket gives
 * only a few rows, the number of requests costs more than the rows do.
 *
 * <p>If one replica's answer is enough, a group is the buckets that one node has, and goes to that
 * node. At higher levels the coordinator would have to ask many other nodes for such a group, so
 * there a group is the buckets that have all their replicas in common.
 */
final class BucketGrouper {
  /** Partitions that share a request, which has no route if their replicas are not known. */
  record Group(List<PartitionReader> readers, Request.@Nullable Route route) {}

  /** Buckets can share a query only if they have these in common. */
  private record SharedQuery(int key, KeyScan.Segment segment, List<Node> replicas) {}

  private record Located(PartitionReader reader, Token token, List<Node> nodes) {}

  private final ReplicaMap ring;
  private final int maxSize;

  /** Null if groups go by their whole sets of replicas. */
  private final @Nullable ReplicaChooser chooser;

  private BucketGrouper(ReplicaMap ring, int maxSize, @Nullable ReplicaChooser chooser) {
    this.ring = ring;
    this.maxSize = maxSize;
    this.chooser = chooser;
  }

  /** Null if each bucket is to have a request of its own. */
  static @Nullable BucketGrouper of(Table table, Call call) {
    return of(table, call, call.bucketsPerRequest());
  }

  /** As {@link #of(Table, Call)}, for groups of at most {@code maxSize} partitions. */
  static @Nullable BucketGrouper of(Table table, Call call, int maxSize) {
    if (maxSize == 1) {
      return null;
    }
    ReplicaChooser chooser =
        call.needsOneReplica() && call.replicas().choosesNodes() ? call.replicas() : null;
    return ReplicaMap.of(call.session(), table.structure())
        .map(ring -> new BucketGrouper(ring, maxSize, chooser))
        .orElse(null);
  }

  /** Groups the readers of one period, or of one bucket. One with no known replica stays alone. */
  List<Group> group(List<PartitionReader> readers) {
    List<Group> groups = new ArrayList<>();
    Map<SharedQuery, List<Located>> byQuery = new LinkedHashMap<>();
    for (PartitionReader reader : readers) {
      Token token = ring.token(reader.partition);
      List<Node> nodes = chooser == null ? local(ring.at(token)) : chooser.healthy(ring.at(token));
      if (nodes.isEmpty()) {
        groups.add(new Group(List.of(reader), null));
      } else {
        SharedQuery query =
            new SharedQuery(reader.key, reader.segment, chooser == null ? nodes : List.of());
        byQuery
            .computeIfAbsent(query, unused -> new ArrayList<>())
            .add(new Located(reader, token, nodes));
      }
    }
    for (List<Located> buckets : byQuery.values()) {
      if (chooser == null) {
        split(buckets, null, groups);
      } else {
        assign(buckets).forEach((node, own) -> split(own, node, groups));
      }
    }
    return groups;
  }

  /** The local replicas, sorted so that equal sets give equal lists. */
  private static List<Node> local(Set<Node> replicas) {
    List<Node> nodes = new ArrayList<>(replicas);
    nodes.removeIf(node -> node.getDistance() != NodeDistance.LOCAL);
    nodes.sort(Comparator.comparingInt(System::identityHashCode));
    return nodes;
  }

  /** Gives each bucket to one of a few nodes that have them all, and each node an even share. */
  private static Map<Node, List<Located>> assign(List<Located> buckets) {
    Map<Node, List<Located>> byNode = new HashMap<>();
    fewNodesWithAll(buckets).forEach(node -> byNode.put(node, new ArrayList<>()));
    // Those with the least choice go first, so that the others can even the shares out.
    buckets.forEach(bucket -> bucket.nodes().retainAll(byNode.keySet()));
    buckets.sort(Comparator.comparingInt(bucket -> bucket.nodes().size()));
    for (Located bucket : buckets) {
      Node emptiest =
          Collections.min(
              bucket.nodes(),
              Comparator.comparingInt(node -> requireNonNull(byNode.get(node)).size()));
      requireNonNull(byNode.get(emptiest)).add(bucket);
    }
    return byNode;
  }

  /**
   * Takes one node at random, and then each time the node with the most buckets that are left.
   * Without the random start, all reads of a hot key would go to the same few of its replicas.
   */
  private static List<Node> fewNodesWithAll(List<Located> buckets) {
    List<Node> chosen = new ArrayList<>();
    List<Located> left = new ArrayList<>(buckets);
    while (!left.isEmpty()) {
      Node node = chosen.isEmpty() ? anyOf(anyOf(buckets).nodes()) : withMost(left);
      chosen.add(node);
      left.removeIf(bucket -> bucket.nodes().contains(node));
    }
    return chosen;
  }

  private static <E> E anyOf(List<E> list) {
    return list.get(ThreadLocalRandom.current().nextInt(list.size()));
  }

  private static Node withMost(List<Located> buckets) {
    Map<Node, Double> counts = new HashMap<>();
    // Each count starts with a random fraction, which breaks ties.
    for (Located bucket : buckets) {
      bucket
          .nodes()
          .forEach(
              node ->
                  counts.compute(
                      node,
                      (same, count) ->
                          1 + (count == null ? ThreadLocalRandom.current().nextDouble() : count)));
    }
    return Collections.max(counts.entrySet(), Map.Entry.comparingByValue()).getKey();
  }

  /** Adds groups of even size, as few as {@link #maxSize} allows. */
  private void split(List<Located> buckets, @Nullable Node node, List<Group> groups) {
    int all = buckets.size();
    int parts = (int) ((all + (maxSize - 1L)) / maxSize);
    for (int i = 0; i < parts; i++) {
      List<Located> part = buckets.subList(i * all / parts, (i + 1) * all / parts);
      List<PartitionReader> readers = new ArrayList<>(part.size());
      part.forEach(bucket -> readers.add(bucket.reader()));
      groups.add(new Group(readers, new Request.Route(part.get(0).token(), node)));
    }
  }
}
