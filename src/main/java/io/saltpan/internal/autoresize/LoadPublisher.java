package io.saltpan.internal.autoresize;

import com.datastax.oss.driver.api.core.uuid.Uuids;
import io.saltpan.AutoResize;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.LayoutEditor;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.concurrent.ThreadPools;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.load.KeyRates;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.schema.ServerRefusal;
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

  /** Where every instance is refused, they take turns no more often than this. */
  private static final int LOOKS_PER_TURN = 60;

  private final Table table;
  private final AutoResize settings;
  private final Set<Key> configured;
  private final LoadTable rows;
  private final LiveResizableTable resizable;
  private final DecisionLog log;
  private final BucketLimit limit;
  private final Duration interval;
  private final Duration reportLife;
  private volatile LoadTable.Publisher self;
  private volatile boolean stopped;

  /** Null unless this instance decides. */
  private volatile @Nullable AutoResizer deciding;

  /** The most buckets that {@link #deciding} gives a key. */
  private int maxBuckets;

  // In epoch milliseconds.
  private long savedAt;
  private long steppedBackAt;

  LoadPublisher(
      LiveResizableTable resizable,
      Set<Key> configured,
      int maxEmptyPartitions,
      Meters.OfTable meters) {
    this.table = resizable.work().table();
    this.settings = resizable.settings();
    this.configured = configured;
    this.rows = new LoadTable(resizable.work().client().session(), table);
    this.resizable = resizable;
    this.log = new DecisionLog(table.name(), meters, Clocks.SYSTEM, settings.shrinkAfter());
    Duration share = table.layout().settings().lease().dividedBy(LOOKS_PER_LEASE);
    this.interval =
        Collections.max(List.of(MIN_INTERVAL, Collections.min(List.of(share, MAX_INTERVAL))));
    this.reportLife = Collections.max(List.of(MIN_LIFE, interval.multipliedBy(INTERVALS_TO_LIVE)));
    this.limit = new BucketLimit(table, maxEmptyPartitions);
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
        // What an open's sample of the rows has shown stays with its handle.
        && table.bounds().knowsLatestRow(table.layout())
            == other.bounds().knowsLatestRow(table.layout())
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
          } catch (RuntimeException e) {
            if (healthy && !stopped) {
              LOG.warn("{}: autoResize waits after {}", table.name(), describe(e));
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

  /** Only Saltpan's own messages are known to hold no key. */
  private static String describe(RuntimeException error) {
    return error instanceof SaltpanException || error instanceof IllegalArgumentException
        ? String.valueOf(error.getMessage())
        : error.getClass().getSimpleName();
  }

  private void publish() {
    TableCatalog catalog = table.catalog();
    LoadReport report =
        new LoadReport(
            catalog.writes().endWindow(), catalog.writes().recent(), catalog.reads().recent());
    if (catalog.schema().problem() != null) {
      return;
    }
    try {
      rows.publish(self, report, reportLife);
    } catch (SaltpanException e) {
      if (stopped || !ServerRefusal.isMissingTable(e)) {
        throw e;
      }
      rows.createIfMissing();
    }
  }

  private void decideIfFirst() {
    if (!rows.firstInstance().equals(Optional.of(self.instance()))) {
      stopDeciding();
      return;
    }
    requireClocksToAgree();
    KeyRates load = rows.sumOfReports(Set.of()).latest();
    AutoResizer current = decider();
    try {
      decide(current, load);
    } catch (RuntimeException e) {
      if (!stopped && !LayoutEditor.isTransient(e)) {
        stepBack();
      }
      throw e;
    } finally {
      // The look may have begun a move after stop() had ended the last one.
      if (stopped) {
        current.mover().stop();
      }
    }
  }

  /**
   * A resize relies on the clocks, and no person checks them before an automatic one. With a wrong
   * clock the decider could take live periods for expired, and a writer would be refused.
   */
  private void requireClocksToAgree() {
    Duration error = rows.largestClockError(reportLife);
    if (error.compareTo(table.layout().settings().skew()) > 0) {
      throw new SaltpanException(
          "%s: an instance's clock is at least %d ms from the server's, which is more than max-clock-skew."
              .formatted(table.name(), error.toMillis()));
    }
  }

  private void decide(AutoResizer current, KeyRates load) {
    current.look(load);
    saveIfDue(current.peaks());
    if (current.mover().wasRefused()) {
      stepBack();
    }
    if (!table.layout().automatic().watched() && table.layout().format() == Layout.Format.CURRENT) {
      long now = System.currentTimeMillis();
      resizable.update(
          latest -> latest.withAutomatic(latest.automatic().watching(latest.baseRanges(), now)));
    }
  }

  /** The running decider, or a new one if there is none or the table now allows fewer buckets. */
  private AutoResizer decider() {
    AutoResize limited = limit.applyTo(settings);
    AutoResizer current = deciding;
    if (current != null && limited.maxBuckets() >= maxBuckets) {
      return current;
    }
    stopDeciding();
    current = new AutoResizer(resizable, limited, configured, log, Clocks.SYSTEM);
    rows.history().ifPresent(current.peaks()::addAll);
    deciding = current;
    maxBuckets = limited.maxBuckets();
    LOG.info("{}: this instance now makes the decisions of autoResize.", table.name());
    if (maxBuckets < settings.maxBuckets()) {
      LOG.warn(
          "{}: autoResize gives a key at most {} buckets, or its reads could pass max-empty-partitions. For more, run indexPeriods(), raise that limit, or lower maxAhead or shrink-after.",
          table.name(),
          maxBuckets);
    }
    return current;
  }

  /** Lets the next instance decide, whose role or settings may allow what this one was refused. */
  private void stepBack() {
    long now = System.currentTimeMillis();
    long turn = Math.min(settings.shrinkAfter().toMillis(), LOOKS_PER_TURN * interval.toMillis());
    if (now - steppedBackAt >= turn) {
      steppedBackAt = now;
      withdraw();
      self = new LoadTable.Publisher(settings.reportsOnly(), Uuids.timeBased());
      stopDeciding();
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
