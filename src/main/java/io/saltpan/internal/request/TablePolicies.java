package io.saltpan.internal.request;

import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.metrics.Operation;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The circuit breakers, meters and learned limits that all calls on one table share. Reads and
 * writes have a breaker each: a read needs every bucket and a write only one, so an outage can stop
 * the first and spare the second.
 */
public final class TablePolicies {
  private final String table;
  private final List<ReplicaBreakers> reads;
  private final List<ReplicaBreakers> writes;
  private final Meters.OfTable meters;
  private final LearnedLimits limits = new LearnedLimits(System::nanoTime);
  private @Nullable HedgeDelay hedgeDelay;

  TablePolicies(
      String table,
      List<ReplicaBreakers> reads,
      List<ReplicaBreakers> writes,
      Meters.OfTable meters) {
    this.table = table;
    this.reads = reads;
    this.writes = writes;
    this.meters = meters;
  }

  /**
   * The policies for one call on several tables, which takes the breakers of each and is counted in
   * the metrics of each. Nothing is registered, since there is no bound on the sets of tables.
   */
  public static TablePolicies across(Collection<TablePolicies> tables) {
    Map<String, TablePolicies> byName = new TreeMap<>();
    tables.forEach(policies -> byName.put(policies.table, policies));
    Collection<TablePolicies> each = byName.values();
    if (each.size() == 1) {
      return each.iterator().next();
    }
    return new TablePolicies(
        String.join(", ", byName.keySet()),
        each.stream().flatMap(policies -> policies.reads.stream()).toList(),
        each.stream().flatMap(policies -> policies.writes.stream()).toList(),
        new Meters.OfSeveralTables(each.stream().map(TablePolicies::meters).toList()));
  }

  /** The table's name, or the names of several, for errors. */
  public String table() {
    return table;
  }

  public Meters.OfTable meters() {
    return meters;
  }

  List<ReplicaBreakers> breakers(Operation operation) {
    return operation.writes() ? writes : reads;
  }

  LearnedLimits limits() {
    return limits;
  }

  /** Made on first use, since a batch has policies of its own and never reads. */
  synchronized HedgeDelay hedgeDelay() {
    hedgeDelay = hedgeDelay == null ? new HedgeDelay() : hedgeDelay;
    return hedgeDelay;
  }

  /** Takes the meters, and the breakers of sets of replicas, out of their registries. */
  void unregister() {
    reads.forEach(ReplicaBreakers::clear);
    writes.forEach(ReplicaBreakers::clear);
    meters.remove();
  }
}
