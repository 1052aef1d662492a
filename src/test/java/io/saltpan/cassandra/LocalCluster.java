package io.saltpan.cassandra;

import com.datastax.oss.driver.api.core.CqlSessionBuilder;
import com.datastax.oss.driver.api.core.config.ProgrammaticDriverConfigLoaderBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Real Cassandra nodes on loopback, which a test can kill, restart and freeze.
 *
 * <p>A lone data centre is {@code datacenter1}. Several are {@code dc1}, {@code dc2} and so on, and
 * sessions treat the first as local.
 */
public final class LocalCluster implements AutoCloseable {
  private final List<LocalNode> nodes = new ArrayList<>();

  private LocalCluster() {}

  /** Returns once all nodes see each other as up. */
  public static LocalCluster start(int... nodesPerDataCentre) {
    return start(Map.of(), nodesPerDataCentre);
  }

  /** As {@link #start(int...)}, with settings for every cassandra.yaml. The values are YAML. */
  public static LocalCluster start(Map<String, String> settings, int... nodesPerDataCentre) {
    return start(Durability.SURVIVES_KILL, settings, Member.ring(nodesPerDataCentre));
  }

  private static LocalCluster start(
      Durability durability, Map<String, String> settings, List<Member> ring) {
    NodeConfig config = new NodeConfig(Server.resolved(), ring, durability, settings);
    LocalCluster cluster = new LocalCluster();
    try {
      ring.forEach(member -> cluster.nodes.add(new LocalNode(cluster, member, config)));
      cluster.nodes.forEach(LocalNode::launch);
      cluster.awaitUp();
      cluster.awaitTokens();
      return cluster;
    } catch (RuntimeException | Error e) {
      cluster.close();
      throw e;
    }
  }

  /** Nodes that are never restarted, and are the quicker for it. */
  static LocalCluster startDisposable(Map<String, String> settings, int nodes) {
    return start(Durability.DISPOSABLE, settings, Member.ring(nodes));
  }

  /** Nodes count from 0, through the data centres in order. */
  public LocalNode node(int index) {
    return nodes.get(index);
  }

  public List<LocalNode> nodes() {
    return List.copyOf(nodes);
  }

  /** A builder with the driver's defaults, apart from quick schema refreshes and shutdown. */
  public CqlSessionBuilder sessionBuilder() {
    return sessionBuilder(UnaryOperator.identity());
  }

  /** As {@link #sessionBuilder()}, with the caller's driver options on top. */
  public CqlSessionBuilder sessionBuilder(
      UnaryOperator<ProgrammaticDriverConfigLoaderBuilder> options) {
    return firstDataCentre().sessionBuilder(options);
  }

  /** The first data centre's nodes, as a value for {@code -Dsaltpan.cassandra}. */
  public String contactPoints() {
    return firstDataCentre().asProperty();
  }

  ContactPoints firstDataCentre() {
    String first = node(0).dataCentre();
    return new ContactPoints(
        nodes.stream().filter(n -> n.dataCentre().equals(first)).map(LocalNode::address).toList(),
        first);
  }

  /** Waits until the nodes that are neither killed nor frozen serve and see each other as up. */
  public void awaitUp() {
    List<LocalNode> live = liveNodes();
    live.forEach(LocalNode::awaitServing);
    for (LocalNode node : live) {
      live.stream().filter(peer -> !peer.equals(node)).forEach(node::awaitSeeing);
    }
  }

  /**
   * Runs each statement and waits until every live node has applied it. The driver's own wait is
   * not enough: it asks one node, which may not have heard of the change and so reports agreement.
   */
  public void changeSchema(String... statements) {
    try (RingProbe probe = new RingProbe(liveNodes())) {
      List.of(statements).forEach(probe::changeSchema);
    }
  }

  private void awaitTokens() {
    if (nodes.size() > 1) {
      try (RingProbe probe = new RingProbe(nodes)) {
        probe.awaitTokens();
      }
    }
  }

  private List<LocalNode> liveNodes() {
    List<LocalNode> live = nodes.stream().filter(LocalNode::isLive).toList();
    if (live.isEmpty()) {
      throw new IllegalStateException("Every node is killed or frozen. Restart or thaw one first.");
    }
    return live;
  }

  /** Kills every node and removes its data. */
  @Override
  public void close() {
    nodes.forEach(LocalNode::discard);
  }
}
