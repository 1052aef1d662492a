package io.saltpan.internal.request;

import static com.datastax.oss.driver.api.core.metadata.NodeState.UP;

import com.datastax.oss.driver.api.core.CqlIdentifier;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Statement;
import com.datastax.oss.driver.api.core.loadbalancing.LoadBalancingPolicy;
import com.datastax.oss.driver.api.core.loadbalancing.NodeDistance;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.metadata.TokenMap;
import com.datastax.oss.driver.api.core.metadata.token.Token;
import io.saltpan.internal.concurrent.Futures;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Finds a statement's replicas, and chooses among them the node that a read is sent to.
 *
 * <p>The driver does not tell where it has sent a request until that is answered. To send a slow
 * read to <em>another</em> node, and to keep later reads away from the slow one, Saltpan has to
 * make the choice itself. It does so only in place of the driver's stock load balancing: a user's
 * own policy, or several, are left in charge. So is a driver that is set to send speculative
 * executions, since it cannot do that for a statement with one node.
 */
public final class ReplicaChooser {
  /** The names that the driver documents for its configuration. Any other policy keeps its say. */
  private static final Set<String> STOCK_POLICIES =
      Set.of(
          "DefaultLoadBalancingPolicy",
          "DcInferringLoadBalancingPolicy",
          "BasicLoadBalancingPolicy");

  private static final String NO_SPECULATION = "NoSpeculativeExecutionPolicy";

  private final CqlSession session;

  /** How many overdue reads each node has yet to answer. */
  private final Map<Node, Integer> overdue = new ConcurrentHashMap<>();

  private volatile @Nullable Boolean choosesNodes;

  ReplicaChooser(CqlSession session) {
    this.session = session;
  }

  /** Whether Saltpan chooses nodes, and there is more than one. */
  public boolean choosesNodes() {
    Boolean known = choosesNodes;
    if (known == null) {
      Set<LoadBalancingPolicy> policies =
          Set.copyOf(session.getContext().getLoadBalancingPolicies().values());
      known =
          policies.size() == 1
              && STOCK_POLICIES.contains(policies.iterator().next().getClass().getSimpleName())
              && session.getContext().getSpeculativeExecutionPolicies().values().stream()
                  .allMatch(policy -> policy.getClass().getSimpleName().equals(NO_SPECULATION));
      choosesNodes = known;
    }
    return known && nodeCount() > 1;
  }

  int nodeCount() {
    return session.getMetadata().getNodes().size();
  }

  /** Empty if the statement has no one partition, or the driver has no metadata to tell. */
  Set<Node> replicasOf(Statement<?> statement) {
    TokenMap ring = session.getMetadata().getTokenMap().orElse(null);
    CqlIdentifier keyspace = statement.getRoutingKeyspace();
    if (ring == null || keyspace == null) {
      return Set.of();
    }
    Token token = statement.getRoutingToken();
    if (token != null) {
      return ring.getReplicas(keyspace, token);
    }
    ByteBuffer key = statement.getRoutingKey();
    return key == null ? Set.of() : ring.getReplicas(keyspace, key);
  }

  /** The local replicas that are up, in a new list. Slow ones are left out, unless all are slow. */
  public List<Node> healthy(Collection<Node> replicas) {
    List<Node> live = new ArrayList<>(replicas);
    live.removeIf(node -> node.getDistance() != NodeDistance.LOCAL || node.getState() != UP);
    if (!overdue.isEmpty() && !live.stream().allMatch(overdue::containsKey)) {
      live.removeIf(overdue::containsKey);
    }
    return live;
  }

  /** A healthy replica at random, or null to leave the choice to the driver. */
  @Nullable Node choose(Collection<Node> replicas) {
    List<Node> healthy = choosesNodes() ? healthy(replicas) : List.of();
    return healthy.isEmpty()
        ? null
        : healthy.get(ThreadLocalRandom.current().nextInt(healthy.size()));
  }

  /** Counts a node as slow until a request to it has ended. */
  void avoidUntil(Node node, CompletableFuture<?> request) {
    overdue.merge(node, 1, Integer::sum);
    Futures.onEnd(
        request,
        (value, error) ->
            overdue.computeIfPresent(node, (unused, count) -> count == 1 ? null : count - 1));
  }
}
