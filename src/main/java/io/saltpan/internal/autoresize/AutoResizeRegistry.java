package io.saltpan.internal.autoresize;

import com.datastax.oss.driver.api.core.DriverException;
import io.saltpan.AutoResize;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.concurrent.ThreadPools;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.load.KeyRates;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.resize.ResizeWork;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps one {@link LoadPublisher} for each table that this instance has opened with autoResize. */
public final class AutoResizeRegistry {
  private static final Duration CLOSE_WAIT = Duration.ofSeconds(1);

  private final RequestEngine engine;
  private final int maxEmptyPartitions;
  private final Map<TableName, LoadPublisher> publishers = new ConcurrentHashMap<>();

  public AutoResizeRegistry(RequestEngine engine, int maxEmptyPartitions) {
    this.maxEmptyPartitions = maxEmptyPartitions;
    this.engine = engine;
  }

  /** Refuses a table whose keys could never be resized by themselves. */
  public static void check(Table table, AutoResize settings, boolean fixedLayout) {
    if (!table.isResizable()) {
      throw table.refuse(
          "autoResize needs buckets that a resize can change. Add buckets(column, 1).");
    }
    Column bucket = table.structure().bucket().orElseThrow();
    if (settings.reportsOnly()) {
      return;
    } else if (fixedLayout) {
      throw table.refuse(
          "its layout is fixed for this handle. Remove fixedLayout(), or let autoResize only report.");
    } else if (!IntegerValues.fits(bucket.type(), Integer.MAX_VALUE)) {
      throw table.refuse(
          "each resize takes fresh bucket numbers, so autoResize would soon use up those of %s (%s). Copy the rows to a table where it is an int."
              .formatted(bucket, bucket.declared()));
    }
  }

  /**
   * Starts to watch a table, in place of any earlier settings for it. Blocks.
   *
   * @param configured the keys that the table was opened with counts for
   */
  public void start(ResizeWork work, AutoResize settings, Set<Key> configured) {
    TableName name = work.table().name();
    LoadPublisher running = publishers.get(name);
    if (running != null && running.isFor(work.table(), settings, configured)) {
      return;
    }
    LoadPublisher publisher =
        new LoadPublisher(
            new LiveResizableTable(work, settings, engine.threads()),
            configured,
            maxEmptyPartitions,
            engine.policies(name.toString()).meters());
    publisher.start();
    LoadPublisher earlier = publishers.put(name, publisher);
    if (earlier != null) {
      earlier.stop();
      earlier.withdraw();
    }
  }

  /** This instance's load on a table, and that of all others that publish theirs. May block. */
  public LoadReport loadOf(Table table) {
    TableCatalog catalog = table.catalog();
    LoadReport own =
        new LoadReport(KeyRates.NONE, catalog.writes().recent(), catalog.reads().recent());
    LoadPublisher publisher = publishers.get(table.name());
    // Other instances' keys would show this role what the server masks for it.
    if ((publisher == null && !table.layout().automatic().watched())
        || catalog.schema().snapshot().firstHidden(table.structure().key()).isPresent()) {
      return own;
    }
    ThreadPools.refuseDriverThread(table.name().toString());
    try {
      Set<UUID> self = publisher == null ? Set.of() : Set.of(publisher.instance());
      return LoadReport.sum(
          List.of(own, new LoadTable(engine.session(), table).sumOfReports(self)));
    } catch (SaltpanException e) {
      // A service that does not use autoResize needs neither the table nor a right to read it.
      if (publisher == null
          && e.getCause() instanceof DriverException cause
          && (ServerRefusal.isDenial(cause) || ServerRefusal.isMissingTable(cause))) {
        return own;
      }
      throw e;
    }
  }

  /** Forgets a table that was dropped. */
  public void forget(TableName table) {
    Optional.ofNullable(publishers.remove(table)).ifPresent(LoadPublisher::stop);
  }

  /** Stops deciding, and withdraws this instance's reports. Blocks briefly. */
  public void close() {
    List<LoadPublisher> all = List.copyOf(publishers.values());
    publishers.clear();
    all.forEach(LoadPublisher::stop);
    Optional<Throwable> unused =
        Futures.awaitAtMost(
            all.stream()
                .map(
                    publisher ->
                        CompletableFuture.runAsync(
                            publisher::withdraw, engine.threads().blocking()))
                .toList(),
            CLOSE_WAIT);
  }
}
