package io.saltpan.internal.request;

import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.metrics.Operation;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What the calls on one table share. Reads and writes have a breaker each: a read needs every
 * bucket and a write only one, so an outage can stop the first and spare the second.
 */
public final class TablePolicies {
  private final String table;
  private final List<CircuitBreaker> reads;
  private final List<CircuitBreaker> writes;
  private final Meters.OfTable meters;
  private final LearnedLimits limits = new LearnedLimits(System::nanoTime);

  TablePolicies(
      String table,
      List<CircuitBreaker> reads,
      List<CircuitBreaker> writes,
      Meters.OfTable meters) {
    this.table = table;
    this.reads = reads;
    this.writes = writes;
    this.meters = meters;
  }

  /**
   * A route for one call on several tables, which takes the breakers of each and is counted in the
   * metrics of each. It registers nothing, since there is no bound on the sets of tables.
   */
  public static TablePolicies across(Collection<TablePolicies> routes) {
    Map<String, TablePolicies> byName = new TreeMap<>();
    routes.forEach(route -> byName.put(route.table, route));
    Collection<TablePolicies> each = byName.values();
    if (each.size() == 1) {
      return each.iterator().next();
    }
    return new TablePolicies(
        String.join(", ", byName.keySet()),
        each.stream().flatMap(route -> route.reads.stream()).toList(),
        each.stream().flatMap(route -> route.writes.stream()).toList(),
        new Meters.OfSeveralTables(each.stream().map(TablePolicies::meters).toList()));
  }

  /** The table's name, or the names of several, for errors. */
  public String table() {
    return table;
  }

  public Meters.OfTable meters() {
    return meters;
  }

  List<CircuitBreaker> breakers(Operation operation) {
    return operation.writes() ? writes : reads;
  }

  LearnedLimits limits() {
    return limits;
  }
}
