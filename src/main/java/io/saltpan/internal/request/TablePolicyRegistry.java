package io.saltpan.internal.request;

import io.saltpan.internal.metrics.Meters;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Keeps each table's circuit breakers, meters and learned limits (its {@link TablePolicies}), and
 * unregisters the breakers and meters when the table is gone.
 */
final class TablePolicyRegistry {

  /** A table's policies, with the names of the breakers that the user had not registered. */
  private record Registered(TablePolicies policies, List<String> addedBreakers) {}

  private final ResilienceRegistries registries;
  private final Meters meters;
  private final Map<String, Registered> byTable = new HashMap<>();

  TablePolicyRegistry(ResilienceRegistries registries, Meters meters) {
    this.registries = registries;
    this.meters = meters;
  }

  synchronized TablePolicies of(String table) {
    return byTable.computeIfAbsent(table, this::register).policies();
  }

  private Registered register(String table) {
    String reads = ResilienceRegistries.breakerName(table, "read");
    String writes = ResilienceRegistries.breakerName(table, "write");
    List<String> added =
        Stream.of(reads, writes)
            .filter(name -> registries.breakers().find(name).isEmpty())
            .toList();
    TablePolicies policies =
        new TablePolicies(
            table,
            List.of(new ReplicaBreakers(registries.breaker(reads), registries.breakers())),
            List.of(new ReplicaBreakers(registries.breaker(writes), registries.breakers())),
            meters.table(table));
    return new Registered(policies, added);
  }

  synchronized void remove(String table) {
    Registered registered = byTable.remove(table);
    if (registered != null) {
      registered.addedBreakers().forEach(registries.breakers()::remove);
      registered.policies().unregister();
    }
  }
}
