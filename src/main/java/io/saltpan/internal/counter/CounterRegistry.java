package io.saltpan.internal.counter;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one {@link AddCombiner} for each table of counters, so that all handles share a writer id.
 */
public final class CounterRegistry {
  private static final Logger LOG = LoggerFactory.getLogger(CounterRegistry.class);
  private static final Duration RELEASE_WAIT = Duration.ofSeconds(2);

  private final CqlSession session;
  private final Map<TableName, AddCombiner> open = new ConcurrentHashMap<>();

  public CounterRegistry(CqlSession session) {
    this.session = session;
  }

  /** The lease and the skew are the table's stored ones, on which all instances agree. */
  public AddCombiner of(Table table) {
    LayoutSettings settings = table.layout().settings();
    Clocks clocks = table.catalog().clocks();
    return open.computeIfAbsent(
        table.name(),
        name ->
            new AddCombiner(
                name,
                new WriterLease(
                    name,
                    new WriterTable(session, name),
                    clocks,
                    settings.lease(),
                    settings.skew()),
                clocks));
  }

  /** Forgets a table that was dropped. */
  public void forget(TableName table) {
    open.remove(table);
  }

  /** Gives up all writer ids. Blocks briefly. */
  public void close() {
    try {
      CompletableFuture.allOf(
              open.values().stream()
                  .map(AddCombiner::releaseWriterId)
                  .toArray(CompletableFuture<?>[]::new))
          .get(RELEASE_WAIT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException | TimeoutException e) {
      LOG.info(
          "A writer id was not given up, and becomes free when its lease ends: {}", e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
