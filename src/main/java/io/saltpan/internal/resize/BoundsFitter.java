package io.saltpan.internal.resize;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.job.JobClient;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.job.PartitionFeed;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutEdit;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.StoredBounds;
import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.scan.PartitionLister.Listed;
import io.saltpan.internal.schema.ServerProbes;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The job behind {@code fitBounds()}: narrows the time bounds within which reads search for
 * periods, to what this instance declares and what the table's rows need.
 *
 * <p>It first narrows the bounds for writes, and waits until all leases have ended. From then on, a
 * write outside those bounds widens them before it is sent. A scan that begins then therefore finds
 * every row that the bounds do not cover yet, and only after it are the bounds for reads narrowed.
 */
public final class BoundsFitter implements JobSteps {
  private final JobClient client;
  private final Table table;
  private final TableCatalog catalog;
  private final LongSummaryStatistics periods = new LongSummaryStatistics();
  private @Nullable Scanning scanning;

  /** {@code firstPeriod} is the first that the stored bounds covered as the scan began. */
  private record Scanning(Layout began, long firstPeriod, PartitionFeed partitions) {}

  public BoundsFitter(JobClient client, Table table) {
    this.client = client;
    this.table = table;
    this.catalog = table.catalog();
  }

  @Override
  public Optional<Duration> step() {
    Scanning current = scanning;
    if (!table.timeline().hasPeriods()) {
      return Optional.empty();
    } else if (current == null) {
      scanning = begin();
    } else if (current.partitions().hasNext()) {
      List<Partition> unused = current.partitions().next();
    } else {
      if (current.began().bounds().searched().ahead()
          > current.began().bounds().writable().ahead()) {
        // Deletes have reached periods that the narrower bounds may count as still to come.
        Futures.await(catalog.note(Note.deletedAhead(catalog.clocks().micros())));
      }
      // This needs no wait, since an instance that lags only searches more periods than it must.
      catalog.editor().update(latest -> narrowed(latest, current));
      table.bounds().alsoSearch(RowBounds.EMPTY);
      catalog.refresh(catalog.editor().confirm());
      return Optional.empty();
    }
    return JobSteps.goOnIf(true);
  }

  private Scanning begin() {
    RowBounds declared = table.bounds().declared(table.timeline().now());
    catalog.store().latest().requireNoResize(table.name());
    ServerProbes.refusalToRead(client.session(), table.currentSchema(), ConsistencyLevel.ALL)
        .ifPresent(
            problem -> {
              throw table.refuse("its rows cannot be scanned, since " + problem + ".");
            });
    catalog.apply(new LayoutEdit.Widen(declared));
    Layout began =
        catalog
            .editor()
            .update(
                latest -> {
                  latest.requireNoResize(table.name());
                  if (!latest.bounds().writable().contain(declared)) {
                    throw changedMeanwhile();
                  }
                  return latest.withBounds(
                      latest.bounds().narrowingTo(declared, table.timeline().earliestMillis()));
                });
    Layout unused = catalog.editor().awaitLeaseExpiry();
    CopySource keys = CopySource.keysOf(table.structure(), table.statements());
    return new Scanning(
        began,
        table.bounds().knowsOldestRow(began) ? table.bounds().firstPeriod(began) : Long.MAX_VALUE,
        PartitionFeed.scanner(client, keys).scan(this::recordPeriod, null, null));
  }

  private boolean recordPeriod(Listed found) {
    periods.accept(table.timeline().periodOf(List.of(requireNonNull(found.firstClustering()))));
    return false;
  }

  private Layout narrowed(Layout latest, Scanning scan) {
    Layout began = scan.began();
    StoredBounds bounds = latest.bounds();
    // A resize could have copied rows to partitions that the scan had already passed.
    if (bounds.narrowings() != began.bounds().narrowings()
        || latest.nextBucket() != began.nextBucket()) {
      throw changedMeanwhile();
    }
    return latest.withBounds(
        bounds.narrowedTo(scannedBounds(latest, scan), table.bounds().declaresLowerBound()));
  }

  /**
   * The bounds of the scanned rows. TTLs are not read, so rows count as permanent unless all are
   * known to expire.
   */
  private RowBounds scannedBounds(Layout latest, Scanning scan) {
    StoredBounds before = latest.bounds();
    if (periods.getCount() == 0) {
      return RowBounds.EMPTY;
    }
    Timeline timeline = table.timeline();
    long now = timeline.now();
    long from = timeline.startMillis(periods.getMin());
    long ahead =
        periods.getMax() <= timeline.periodAt(now + before.writable().ahead())
            ? 0
            : timeline.startMillis(periods.getMax() + 1) - now;
    // A row outside the bounds shows that some client writes rows that do not expire in time.
    boolean allExpire =
        table.bounds().knowsOldestRow(latest)
            && before.searched().keptFrom() == RowBounds.NO_ROWS
            && periods.getMin() >= scan.firstPeriod();
    return allExpire
        ? RowBounds.expiring(from, before.searched().retention(), ahead)
        : RowBounds.kept(from, ahead);
  }

  private SaltpanException changedMeanwhile() {
    return new SaltpanException(
        table.name() + ": a resize or another fitBounds() ran meanwhile. Run it again.");
  }

  @Override
  public String phase() {
    return "scanning";
  }

  @Override
  public long rows() {
    return periods.getCount();
  }
}
