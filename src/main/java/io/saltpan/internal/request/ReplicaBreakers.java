package io.saltpan.internal.request;

import com.datastax.oss.driver.api.core.metadata.Node;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The circuit breakers of one table's reads, or of its writes: the table's own, and one for each
 * set of replicas and consistency level that has failed lately. A dead node so stops only the calls
 * that need it. Those breakers have the settings of the table's, and exist only after a failure, so
 * that calls on a healthy cluster need not look for them.
 */
final class ReplicaBreakers {
  private static final int MAX_BREAKERS = 1024;
  private static final Duration KEPT_AFTER_FAILURE = Duration.ofMinutes(5);

  /** The scope of a failure that no call on the table could have escaped. */
  static final String WHOLE_TABLE = "";

  final CircuitBreaker ofTable;
  private final CircuitBreakerRegistry registry;
  private final Cache<String, CircuitBreaker> byScope;

  ReplicaBreakers(CircuitBreaker ofTable, CircuitBreakerRegistry registry) {
    this.ofTable = ofTable;
    this.registry = registry;
    this.byScope =
        Caffeine.newBuilder()
            .maximumSize(MAX_BREAKERS)
            .expireAfterWrite(KEPT_AFTER_FAILURE)
            .executor(Runnable::run)
            .<String, CircuitBreaker>removalListener(
                (scope, breaker, cause) -> {
                  if (cause != RemovalCause.REPLACED) {
                    registry.remove(ofTable.getName() + scope);
                  }
                })
            .build();
  }

  /**
   * What a request's failure says about other requests, as the end of a breaker's name.
   *
   * @param replicas empty if they are not known
   * @param nodes how many the cluster has
   */
  static String scope(Set<Node> replicas, String level, int nodes) {
    boolean needsOne = nodes == 1 || level.equals("ONE") || level.equals("LOCAL_ONE");
    if (needsOne && (replicas.isEmpty() || replicas.size() == nodes)) {
      return WHOLE_TABLE;
    }
    return ":"
        + level
        + replicas.stream()
            .map(node -> ":" + node.getEndPoint())
            .sorted()
            .collect(Collectors.joining());
  }

  /** A read of many tokens can fail for any one node, which other calls may not need. */
  static String scopeOfScans(String level) {
    return ":" + level + ":scan";
  }

  boolean hasRecentFailures() {
    return byScope.estimatedSize() > 0 && !isSwitchedOff();
  }

  /** A user who tells the table's breaker never to open means that for the replicas' too. */
  private boolean isSwitchedOff() {
    CircuitBreaker.State state = ofTable.getState();
    return state == CircuitBreaker.State.DISABLED || state == CircuitBreaker.State.METRICS_ONLY;
  }

  /** The breaker of some replicas, if they have failed lately. */
  @Nullable CircuitBreaker find(String scope) {
    return byScope.getIfPresent(scope);
  }

  /** The breaker that a failure counts against. */
  CircuitBreaker toBlame(String scope) {
    return scope.equals(WHOLE_TABLE) || isSwitchedOff()
        ? ofTable
        : byScope
            .asMap()
            .compute(
                scope,
                (unused, known) ->
                    known != null
                        ? known
                        : registry.circuitBreaker(
                            ofTable.getName() + scope, ofTable.getCircuitBreakerConfig()));
  }

  /** Takes the replicas' breakers out of their registry. */
  void clear() {
    byScope.invalidateAll();
  }
}
