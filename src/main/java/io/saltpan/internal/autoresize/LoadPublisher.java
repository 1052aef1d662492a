package io.saltpan.internal.autoresize;

import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.uuid.Uuids;
import io.saltpan.AutoResize;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.LayoutEditor;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.concurrent.ThreadPools;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Publishes this instance's load on one table every few seconds, and runs an {@link AutoResizer}
 * for as long as this instance is the oldest that does.
 */
final class LoadPublisher {
  private static final Logger LOG = LoggerFactory.getLogger(AutoResizer.class);
  private static final int LOOKS_PER_LEASE = 6;
  private static final Duration MIN_INTERVAL = Duration.ofMillis(200);
  private static final Duration MAX_INTERVAL = Duration.ofSeconds(5);

  /** A report outlives two that are lost. */
  private static final int INTERVALS_TO_LIVE = 3;

  /** TTLs count whole seconds, and the first may be nearly over. */
  private static final Duration MIN_LIFE = Duration.ofSeconds(2);

  private static final int SAVES_PER_SHRINK = 16;

  private final Table table;
  private final AutoResize settings;
  private final Set<Key> configured;
  private final LoadTable rows;
  private final LiveResizableTable resizable;
  private final DecisionLog log;
  private final Duration interval;
  private volatile LoadTable.Publisher self;
  private volatile boolean stopped;

  /** Null unless this instance decides. */
  private volatile @Nullable AutoResizer deciding;

  // In epoch milliseconds.
  private long savedAt;
  private long steppedBackAt;

  LoadPublisher(LiveResizableTable resizable, Set<Key> configured, Meters.OfTable meters) {
    this.table = resizable.work().table();
    this.settings = resizable.settings();
    this.configured = configured;
    this.rows = new LoadTable(resizable.work().client().session(), table);
    this.resizable = resizable;
    this.log = new DecisionLog(table.name(), meters, Clocks.SYSTEM, settings.shrinkAfter());
    Duration share = table.layout().settings().lease().dividedBy(LOOKS_PER_LEASE);
    this.interval =
        Collections.max(List.of(MIN_INTERVAL, Collections.min(List.of(share, MAX_INTERVAL))));
    this.self = new LoadTable.Publisher(settings.reportsOnly(), Uuids.timeBased());
  }

  /**
   * Refuses a role that could not take part. Any other failure is left to the background. Blocks.
   */
  void start() {
    rows.createIfMissing();
    try {
      Optional<UUID> unused = rows.firstInstance();
      publish();
    } catch (SaltpanException e) {
      if (!LayoutEditor.isTransient(e)) {
        throw e;
      }
    }
    // Apart, so that a decision that takes long does not let this instance's report expire.
    repeat(this::publish, interval, true);
    repeat(this::decideIfFirst, interval, true);
  }

  /** Whether it already does what opening a table with these settings asks for. */
  boolean isFor(Table other, AutoResize otherSettings, Set<Key> otherConfigured) {
    return table.catalog().equals(other.catalog())
        && settings.equals(otherSettings)
        && configured.equals(otherConfigured);
  }

  UUID instance() {
    return self.instance();
  }

  void stop() {
    stopped = true;
    stopDeciding();
  }

  /** Lets the next instance take over at once, and not when this one's report expires. Blocks. */
  void withdraw() {
    try {
      rows.withdraw(self);
    } catch (SaltpanException e) {
      LOG.debug("{}", e.getMessage());
    }
  }

  /** Runs a task on a thread that may block. A run of failures is logged once. */
  private void repeat(Runnable task, Duration delay, boolean healthy) {
    ThreadPools threads = resizable.threads();
    Runnable once =
        () -> {
          long start = System.nanoTime();
          boolean succeeded = false;
          try {
            task.run();
            succeeded = true;
          } catch (DriverException | SaltpanException | IllegalArgumentException e) {
            if (healthy && !stopped) {
              LOG.warn(
                  "{}: autoResize waits after {}",
                  table.name(),
                  e instanceof DriverException ? e.getClass().getSimpleName() : e.getMessage());
            }
          } finally {
            repeat(
                task,
                interval.minusNanos(Math.min(System.nanoTime() - start, interval.toNanos() / 2)),
                succeeded);
          }
        };
    threads.after(
        delay,
        () -> {
          if (!stopped) {
            threads.blocking().execute(once);
          }
        });
  }

  private void publish() {
    TableCatalog catalog = table.catalog();
    LoadReport report =
        new LoadReport(
            catalog.writes().endWindow(), catalog.writes().recent(), catalog.reads().recent());
    if (catalog.schema().problem() == null) {
      rows.publish(
          self,
          report,
          Collections.max(List.of(MIN_LIFE, interval.multipliedBy(INTERVALS_TO_LIVE))));
    }
  }

  private void decideIfFirst() {
    if (!rows.firstInstance().equals(Optional.of(self.instance()))) {
      stopDeciding();
      return;
    }
    AutoResizer current = deciding;
    if (current == null) {
      current = new AutoResizer(resizable, settings, configured, log, Clocks.SYSTEM);
      rows.history().ifPresent(current.peaks()::addAll);
      deciding = current;
      LOG.info("{}: this instance now makes the decisions of autoResize.", table.name());
    }
    current.look(rows.sumOfReports(Set.of()).latest());
    saveIfDue(current.peaks());
    long now = System.currentTimeMillis();
    if (stopped) {
      stopDeciding();
    } else if (current.mover().wasRefused()
        && now - steppedBackAt >= settings.shrinkAfter().toMillis()) {
      // An instance whose role may not resize must not keep the others from it.
      steppedBackAt = now;
      withdraw();
      self = new LoadTable.Publisher(settings.reportsOnly(), Uuids.timeBased());
      stopDeciding();
    } else if (!table.layout().automatic().watched()
        && table.layout().format() == Layout.Format.CURRENT) {
      resizable.update(
          latest -> latest.withAutomatic(latest.automatic().watching(latest.baseRanges(), now)));
    }
  }

  private void stopDeciding() {
    AutoResizer ended = deciding;
    deciding = null;
    if (ended != null) {
      ended.mover().stop();
    }
  }

  private void saveIfDue(PeakHistory peaks) {
    long now = System.currentTimeMillis();
    long wait = settings.shrinkAfter().toMillis();
    if (now - savedAt >= wait / SAVES_PER_SHRINK) {
      savedAt = now;
      peaks.forgetBefore(now - wait);
      ByteBuffer history = peaks.encode();
      if (history.hasRemaining()) {
        rows.saveHistory(history, settings.shrinkAfter().plus(MIN_LIFE));
      }
    }
  }
}
