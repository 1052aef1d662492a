package io.saltpan.internal.catalog;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.concurrent.ThreadPools;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Renews a table's lease in the background, so that calls do not wait for it. It also polls the
 * schema, since the driver's schema metadata may be switched off. It ends when the table is
 * dropped.
 */
public record LeaseRenewer(
    TableName table, TableCatalog catalog, SchemaWatcher schema, ThreadPools threads) {
  private static final Logger LOG = LoggerFactory.getLogger(LeaseRenewer.class);
  private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(1);
  private static final Duration SCHEMA_CHECK_INTERVAL = Duration.ofSeconds(5);

  /** Starts renewing. Each catalog needs this once. */
  public void start() {
    renewLater(true);
    checkSchemaLater();
  }

  private void renewLater(boolean healthy) {
    Duration lease = catalog.layout().settings().lease();
    Duration delay =
        healthy
            ? lease.dividedBy(4)
            : Collections.min(List.of(lease.dividedBy(10), MAX_RETRY_DELAY));
    scheduleUnlessDropped(
        delay,
        () ->
            Futures.onEnd(
                catalog.renew(),
                (renewed, error) -> {
                  if (error != null && healthy) {
                    LOG.warn("{}: cannot renew the layout's lease: {}", table, error.toString());
                  }
                  renewLater(error == null);
                }));
  }

  private void checkSchemaLater() {
    scheduleUnlessDropped(
        SCHEMA_CHECK_INTERVAL,
        () -> Futures.onEnd(schema.check(), (state, error) -> checkSchemaLater()));
  }

  private void scheduleUnlessDropped(Duration delay, Runnable task) {
    threads.after(
        delay,
        () -> {
          if (!schema.isDropped()) {
            task.run();
          }
        });
  }
}
