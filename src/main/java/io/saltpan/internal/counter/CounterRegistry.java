package io.saltpan.internal.counter;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one {@link WriterLease} and one {@link CounterAdder} for each table, which all of its
 * handles share.
 */
public final class CounterRegistry {
  private static final Logger LOG = LoggerFactory.getLogger(CounterRegistry.class);
  private static final Duration RELEASE_WAIT = Duration.ofSeconds(2);

  private final CqlSession session;
  private final Map<TableName, WriterLease> leases = new ConcurrentHashMap<>();
  private final Map<TableName, CounterAdder> open = new ConcurrentHashMap<>();

  public CounterRegistry(CqlSession session) {
    this.session = session;
  }

  public CounterAdder of(Table table) {
    return open.computeIfAbsent(
        table.name(), name -> new CounterAdder(name, leaseOf(table), table.catalog().clocks()));
  }

  /** Its length and the skew are the table's stored ones, on which all instances agree. */
  public WriterLease leaseOf(Table table) {
    LayoutSettings settings = table.layout().settings();
    return leases.computeIfAbsent(
        table.name(),
        name ->
            new WriterLease(
                name,
                new WriterTable(session, name),
                table.catalog().clocks(),
                settings.lease(),
                settings.skew()));
  }

  /** Forgets a table that was dropped. */
  public void forget(TableName table) {
    open.remove(table);
    leases.remove(table);
  }

  /** Gives up all writer ids. Blocks briefly. */
  public void close() {
    Futures.awaitAtMost(leases.values().stream().map(WriterLease::release).toList(), RELEASE_WAIT)
        .ifPresent(
            e ->
                LOG.info(
                    "A writer id was not given up, and becomes free when its lease ends: {}",
                    e.getMessage()));
  }
}
