package io.saltpan.internal.request;

import io.saltpan.internal.metrics.Meters;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The route of each table in use, and what was added to the user's registries for it. */
final class TablePolicyRegistry {

  /** A route, with the names of those of its breakers that were not registered before. */
  private record Registered(TablePolicies route, List<String> addedBreakers) {}

  private final ResilienceRegistries policies;
  private final Meters meters;
  private final Map<String, Registered> byTable = new HashMap<>();

  TablePolicyRegistry(ResilienceRegistries policies, Meters meters) {
    this.policies = policies;
    this.meters = meters;
  }

  synchronized TablePolicies of(String table) {
    return byTable.computeIfAbsent(table, this::register).route();
  }

  private Registered register(String table) {
    String reads = ResilienceRegistries.breakerName(table, "read");
    String writes = ResilienceRegistries.breakerName(table, "write");
    List<String> added =
        Stream.of(reads, writes).filter(name -> policies.breakers().find(name).isEmpty()).toList();
    TablePolicies route =
        new TablePolicies(
            table,
            List.of(policies.breaker(reads)),
            List.of(policies.breaker(writes)),
            meters.table(table));
    return new Registered(route, added);
  }

  synchronized void remove(String table) {
    Registered registered = byTable.remove(table);
    if (registered != null) {
      registered.addedBreakers().forEach(policies.breakers()::remove);
      registered.route().meters().remove();
    }
  }
}
