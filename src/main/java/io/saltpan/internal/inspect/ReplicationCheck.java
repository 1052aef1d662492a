package io.saltpan.internal.inspect;

import io.saltpan.Inspection.Finding;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Finds mismatches between a keyspace's replication, a key's bucket count and the cluster's size.
 *
 * @param options the keyspace's replication map
 * @param nodes how many there are in each data centre
 */
record ReplicationCheck(Map<String, String> options, Map<String, Integer> nodes) {

  /** With this many buckets for each node, more would hardly even out the load. */
  private static final int MAX_BUCKETS_PER_NODE = 16;

  private static final int GOOD_BUCKETS_PER_NODE = 4;
  private static final String WHOLE_CLUSTER = "the cluster";

  List<Finding> findings(int buckets) {
    List<Finding> findings = new ArrayList<>();
    if (isSimple() && nodes.size() > 1) {
      findings.add(
          new Finding(
              "The keyspace uses SimpleStrategy across %d data centres, so one may hold no replica of a bucket."
                  .formatted(nodes.size()),
              "Alter it to NetworkTopologyStrategy, then repair it."));
    }
    int widest = 0;
    int replicas = 1;
    for (Map.Entry<String, Integer> place : factors().entrySet()) {
      int size = size(place.getKey());
      if (place.getValue() > size) {
        findings.add(
            new Finding(
                "The replication factor in %s is %d, with %d node(s) there, so quorums may be out of reach."
                    .formatted(place.getKey(), place.getValue(), size),
                "Lower it, or add nodes."));
      }
      if (place.getValue() > 0 && size > widest) {
        widest = size;
        replicas = place.getValue();
      }
    }
    int good =
        Math.min(1024, GOOD_BUCKETS_PER_NODE * widest / Math.min(replicas, Math.max(1, widest)));
    if (widest > 0 && buckets > MAX_BUCKETS_PER_NODE * widest) {
      findings.add(
          new Finding(
              "%d buckets are far more than %d node(s) can use, and each read asks them all."
                  .formatted(buckets, widest),
              "Resize to about %d, unless that makes partitions too large.".formatted(good)));
    } else if (2 * buckets * replicas <= widest) {
      findings.add(
          new Finding(
              "%d bucket(s) reach at most %d of %d nodes."
                  .formatted(buckets, buckets * replicas, widest),
              "If this key is hot, resize it to about %d.".formatted(good)));
    }
    return findings;
  }

  private boolean isSimple() {
    return options.getOrDefault("class", "").endsWith("SimpleStrategy");
  }

  /** A factor is written {@code 3}, or {@code 3/1} where one of the replicas is transient. */
  private Map<String, Integer> factors() {
    Map<String, Integer> factors = new TreeMap<>();
    options.forEach(
        (option, value) -> {
          if (value.matches("\\d+(/\\d+)?")) {
            factors.put(
                isSimple() ? WHOLE_CLUSTER : option, Integer.parseInt(value.replaceAll("/.*", "")));
          }
        });
    return factors;
  }

  private int size(String place) {
    return isSimple()
        ? nodes.values().stream().mapToInt(Integer::intValue).sum()
        : nodes.getOrDefault(place, 0);
  }
}
