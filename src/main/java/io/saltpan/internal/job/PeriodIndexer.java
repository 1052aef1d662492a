package io.saltpan.internal.job;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.index.EntryWriter;
import io.saltpan.internal.index.IndexEntry;
import io.saltpan.internal.index.IndexKey;
import io.saltpan.internal.index.IndexTable;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutEdit;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.StoredIndex;
import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.scan.CopySource;
import io.saltpan.internal.scan.PartitionLister;
import io.saltpan.internal.scan.PartitionLister.Listed;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.ServerProbes;
import io.saltpan.internal.table.Table;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The job behind {@code indexPeriods()}: adds a period index to a table that has rows.
 *
 * <p>It stores the index in the layout, and waits until all leases have ended. From then on every
 * put stores its own entry, so a scan of all replicas that begins then finds every row that lacks
 * one. Only after the scan do reads use the index.
 */
public final class PeriodIndexer implements JobSteps {
  private static final long CHECKPOINT_NANOS = Duration.ofMillis(500).toNanos();

  /** The prefix of the checkpoint's name, which is a stored format. */
  private static final String CHECKPOINT = "periods:";

  /** {@code began} is the layout that every instance knew as the scan began. */
  private record Backfill(
      Layout began, StoredIndex index, Checkpoint checkpoint, PartitionLister partitions) {}

  private final JobClient client;
  private final Table table;
  private final TableCatalog catalog;
  private final IndexTable side;
  private @Nullable Backfill backfill;
  private List<Listed> unindexed = List.of();
  private long partitions;
  private long savedAt = System.nanoTime();

  /** Refuses a table that this role cannot index. Blocks. */
  public PeriodIndexer(JobClient client, Table table) {
    this.client = client;
    this.table = table;
    this.catalog = table.catalog();
    this.side = table.periodIndex().table();
    if (!table.timeline().hasPeriods()) {
      throw table.refuse("it has no periods, so there is nothing to index. Remove indexPeriods().");
    }
    refuseMaskedKey();
    Optional<String> refusal =
        ServerProbes.refusalToRead(client.session(), table.currentSchema(), ConsistencyLevel.ALL);
    if (refusal.isPresent()) {
      throw table.refuse("its periods cannot be indexed, since " + refusal.get() + ".");
    }
  }

  /** The masks would be indexed in place of the keys. */
  private void refuseMaskedKey() {
    Futures.await(catalog.schema().check());
    SchemaSnapshot schema = catalog.schema().snapshot();
    Optional<Column> masked = schema.firstHidden(table.structure().primaryKey());
    if (masked.isPresent()) {
      throw table.refuse(
          "%s is masked for this role, so its periods cannot be indexed. %s"
              .formatted(masked.get(), schema.unmaskAdvice()));
    }
  }

  @Override
  public Optional<Duration> step() {
    Backfill current = backfill;
    if (current == null) {
      backfill = begin();
    } else if (!unindexed.isEmpty()) {
      index(current);
    } else if (current.partitions().hasNext()) {
      unindexed = client.call(current.partitions()::next);
    } else {
      finish(current);
      return Optional.empty();
    }
    return JobSteps.goOnIf(true);
  }

  private Backfill begin() {
    Layout began = publish();
    began.requireNoResize(table.name());
    StoredIndex index = began.index();
    if (index == null) {
      throw changedMeanwhile();
    }
    // A resize moves rows to partitions that the scan has passed, so it voids the checkpoint.
    String name = CHECKPOINT + index.id() + ":" + began.nextBucket();
    Checkpoint.clearAll(
        catalog.notes(), noted -> noted.startsWith(CHECKPOINT) && !noted.equals(name));
    Checkpoint checkpoint = new Checkpoint(catalog.notes(), name);
    Optional<Checkpoint.Place> resumed = checkpoint.read(table.structure().partition().size());
    partitions = resumed.map(Checkpoint.Place::rows).orElse(0L);
    CopySource keys = CopySource.keysOf(table.structure(), table.statements());
    return new Backfill(
        began,
        index,
        checkpoint,
        new PartitionLister(keys, resumed.map(Checkpoint.Place::partition).orElse(null), null));
  }

  /**
   * Makes every instance keep an index that has lost no entry, and returns a layout that all know.
   */
  private Layout publish() {
    Layout latest = catalog.store().latest();
    latest.requireNoResize(table.name());
    side.createIfMissing(client.session());
    StoredIndex stored = latest.index();
    if (stored != null
        && (stored.state() == StoredIndex.State.REMOVING
            || !side.isIntact(client.session(), stored.id()))) {
      // Writers remember entries that are gone, and only an index with a new id makes them forget.
      catalog.apply(new LayoutEdit.RemoveIndex(stored.id()));
      stored = null;
    }
    if (stored == null) {
      // As the scan will, this writes at ALL and reads, so a refusal comes before writers depend on
      // it.
      UUID id = side.start(client.session(), ConsistencyLevel.ALL);
      if (!side.isIntact(client.session(), id)) {
        throw changedMeanwhile();
      }
      catalog.apply(new LayoutEdit.AddIndex(id));
    } else if (stored.isComplete()) {
      return latest;
    } else {
      // An interrupted run may have stored the index, and not finished raising the format.
      catalog.apply(new LayoutEdit.Upgrade(Map.of()));
    }
    return catalog.editor().awaitLeaseExpiry();
  }

  private void index(Backfill current) {
    refuseMaskedKey();
    Set<EntryWriter.Needed> entries = new HashSet<>();
    long newest = Timeline.PeriodRange.OPEN;
    for (Listed listed : unindexed) {
      long period = periodOf(listed).orElseThrow(() -> misplacedRow(current));
      refuseSharedLabel(period);
      IndexKey key = IndexKey.of(current.index(), listed.partition().key(table.structure()));
      IndexEntry entry =
          IndexEntry.of(key, period, endOfRowsIn(period, current.began()), table.timeline());
      entries.add(new EntryWriter.Needed(entry, ConsistencyLevel.ALL.name(), false));
      newest = Math.max(newest, period);
    }
    searchAsFarAs(newest);
    client.call(
        call ->
            table
                .periodIndex()
                .entries()
                .store(entries, table.timeline().now(), current.began().settings().skew(), call));
    if (System.nanoTime() - savedAt > CHECKPOINT_NANOS) {
      Partition last = unindexed.get(unindexed.size() - 1).partition();
      current.checkpoint().write(new Checkpoint.Place(partitions + unindexed.size(), last, null));
      savedAt = System.nanoTime();
    }
    partitions += unindexed.size();
    unindexed = List.of();
  }

  /** Another client may have put a row that is dated near an edge in the period beside its own. */
  private OptionalLong periodOf(Listed listed) {
    long dated = table.timeline().periodOf(List.of(requireNonNull(listed.firstClustering())));
    return LongStream.of(dated, dated - 1, dated + 1)
        .filter(
            period ->
                table.timeline().exists(period) && table.isInPeriod(listed.partition(), period))
        .findFirst();
  }

  /** The user may move the row to a partition that the scan has passed, so it starts over. */
  private SaltpanException misplacedRow(Backfill current) {
    current.checkpoint().clear();
    return new SaltpanException(
        table.name()
            + ": some row is not in the period that its time gives. Move or delete it, and run indexPeriods() again.");
  }

  /** Reads go back only as far as each period has a label of its own, and would miss older rows. */
  private void refuseSharedLabel(long period) {
    Timeline timeline = table.timeline();
    if (timeline.labelsRepeat()) {
      var unused = timeline.periodsBetween(timeline.startMillis(period), timeline.now());
    }
  }

  /** TTLs are not read, so rows count as permanent unless the stored bounds say that all expire. */
  private long endOfRowsIn(long period, Layout layout) {
    RowBounds bounds = layout.bounds().searched();
    long end = table.timeline().startMillis(period + 1);
    return table.bounds().knowsOldestRow(layout)
            && end <= bounds.keptFrom()
            && period >= table.bounds().firstPeriod(layout)
        ? end + bounds.retention()
        : IndexEntry.FOR_EVER;
  }

  /**
   * Makes reads start no earlier than a period, since another client may have dated rows far ahead.
   * This needs no wait: the revision that completes the index includes it.
   */
  private void searchAsFarAs(long period) {
    Timeline timeline = table.timeline();
    if (period > timeline.periodAt(timeline.now() + table.layout().bounds().searched().ahead())) {
      RowBounds ahead =
          RowBounds.kept(RowBounds.NO_ROWS, timeline.startMillis(period + 1) - timeline.now());
      catalog.refresh(catalog.editor().update(new LayoutEdit.Widen(ahead)::announce));
    }
  }

  private void finish(Backfill current) {
    StoredIndex index = current.index();
    if (!side.isIntact(client.session(), index.id())) {
      throw changedMeanwhile();
    }
    catalog
        .editor()
        .update(
            latest -> {
              StoredIndex complete = index.in(StoredIndex.State.COMPLETE);
              boolean same =
                  index.in(StoredIndex.State.FILLING).equals(latest.index())
                      || complete.equals(latest.index());
              if (!same || latest.nextBucket() != current.began().nextBucket()) {
                throw changedMeanwhile();
              }
              return latest.withIndex(complete);
            });
    catalog.refresh(catalog.editor().confirm());
    current.checkpoint().clear();
  }

  private SaltpanException changedMeanwhile() {
    return new SaltpanException(
        table.name()
            + ": a resize began, or the period index was emptied, while it was being filled. Run indexPeriods() again.");
  }

  @Override
  public String phase() {
    return "scanning";
  }

  @Override
  public long rows() {
    return partitions;
  }
}
