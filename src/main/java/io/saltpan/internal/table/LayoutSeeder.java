package io.saltpan.internal.table;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.SERIAL;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.LayoutEditor;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.catalog.SchemaSource;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.index.IndexTable;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.layout.StoredBounds;
import io.saltpan.internal.layout.StoredIndex;
import io.saltpan.internal.layout.StoredRanking;
import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableCreator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores the first layout of a table that has none under its present id. Blocks. */
record LayoutSeeder(
    CqlSession session,
    Table table,
    LayoutTable row,
    boolean periodIndex,
    Consumer<Table> beforeSeeding) {
  private static final Logger LOG = LoggerFactory.getLogger(LayoutSeeder.class);

  private static final int SAMPLED_PARTITIONS = 256;
  private static final int SAMPLE_ATTEMPTS = 3;

  /** After this many attempts, stop waiting for another data centre's layout and read at SERIAL. */
  private static final int SERIAL_ATTEMPT = 4;

  /**
   * Stores the layout and returns it, or nothing if another instance stored one first.
   *
   * @param described the layout that this instance's definition gives
   */
  Optional<Layout> seed(Layout described, int attempts) {
    refuseMaskedKey();
    // Sampled first: rows seen before the layout is stored cannot have been written under it.
    RowSample sample = sample();
    LayoutEditor.backOff(Clocks.SYSTEM, attempts - 1);
    boolean serial = attempts > SERIAL_ATTEMPT;
    Layout before = row.find(serial ? SERIAL : LOCAL_QUORUM).orElse(null);
    LayoutSettings own = described.settings();
    if (before != null && before.settings().tableId().equals(own.tableId())) {
      if (serial) {
        // Writing it again brings it to this data centre.
        row.replace(before, before);
      }
      return Optional.empty();
    }
    if (before != null) {
      refuseRestoredWithoutBucketing(before, own);
    }
    boolean hasRows = !sample.showsEmptyTable();

    if (before != null && hasRows && wasRestored(before, own, sample)) {
      // Another client may have reloaded the table, so the old bounds may not cover its rows.
      RowBounds outliers = sample.outside(before.bounds().searched());
      LayoutSettings settings = own.withAdopted(true).withBucketing(before.settings().bucketing());
      Layout kept =
          before
              .withSettings(settings)
              .withBounds(before.bounds().untrusted(outliers))
              .withRanking(ranking(true))
              .withIndex(index(before.index() != null, true));
      return row.replace(before, kept) ? Optional.of(confirmed(kept)) : Optional.empty();
    }
    Optional<String> problem = sample.firstMisplaced(described);
    if (problem.isPresent()) {
      throw table.refuse(
          "its rows were not written this way: %s. Declare the count, salt and periods that they were written with."
              .formatted(problem.get()));
    }
    // An instance on a layout that was deleted follows this one only if its number is higher.
    long sequence = Math.max(Clocks.SYSTEM.micros(), before == null ? 0 : before.sequence() + 1);
    Layout seed =
        described
            .withSettings(own.withAdopted(hasRows))
            .withBounds(bounds(sample))
            .withRanking(ranking(hasRows))
            .withIndex(index(false, hasRows))
            .numbered(sequence);
    return row.seed(before, seed, Note.retention(table.timeline().retentionMillis()))
        ? Optional.of(confirmed(seed))
        : Optional.empty();
  }

  /** A passing failure should not make an empty table count as one that had rows, for good. */
  private RowSample sample() {
    RowSample sample = new RowSample(session, table, SAMPLED_PARTITIONS);
    if (sample.showsNothing()) {
      // A replica fails every read of a table that it has not heard of yet.
      TableCreator.awaitOnEveryNode(session, table.name());
    }
    for (int attempts = 1; sample.showsNothing() && attempts < SAMPLE_ATTEMPTS; attempts++) {
      LayoutEditor.backOff(Clocks.SYSTEM, attempts + 2);
      sample = new RowSample(session, table, SAMPLED_PARTITIONS);
    }
    if (sample.hasGaps()) {
      LOG.warn(
          "{}: some of its partitions cannot be read, so its definition was checked only against the others. It counts as a table that had rows at its first open.",
          table.name());
    }
    return sample;
  }

  /**
   * Brings a first layout to every replica, so that any one of them can serve it. The open goes on
   * if one is down. That replica has no layout for this table's id, so it can only fail a renewal.
   */
  private Layout confirmed(Layout seed) {
    try {
      var unused = row.find(ConsistencyLevel.ALL);
    } catch (DriverException | SaltpanException e) {
      LOG.info(
          "{}: its layout may not be on every replica yet: {}",
          table.name(),
          e.getClass().getSimpleName());
    }
    return seed;
  }

  private void refuseMaskedKey() {
    SchemaSnapshot schema = table.catalog().schema().snapshot();
    Optional<Column> masked = schema.firstHidden(table.structure().key());
    if (masked.isPresent() && !table.structure().hidden().isEmpty()) {
      throw table.refuse(
          "%s is masked for this role, so a first open cannot check the rows. %s"
              .formatted(masked.get(), schema.unmaskAdvice()));
    }
  }

  /** A new id, and rows where the old layout has them: the table was restored from a backup. */
  private boolean wasRestored(Layout before, LayoutSettings own, RowSample sample) {
    int first = table.layout().baseRanges().usual().at(RangesByPeriod.ALWAYS).first();
    return before.settings().difference(own).isEmpty()
        && before.resize() == null
        && sample.withResizedKeys(before, first).firstMisplaced(before).isEmpty();
  }

  /**
   * Refuses a definition that omits the bucket or period column of an earlier table of this name.
   * The column would pass for a part of the key, which no sample can detect.
   */
  private void refuseRestoredWithoutBucketing(Layout before, LayoutSettings own) {
    for (String setting : List.of("bucket-column", "period-column")) {
      String column = before.settings().bucketing().get(setting);
      if (!own.bucketing().containsKey(setting)
          && table.structure().key().stream().anyMatch(part -> part.name().equals(column))) {
        throw table.refuse(
            "an earlier table of this name had %s = %s. Declare that too, or if this table is different, at consistency ALL run: %s"
                .formatted(setting, column, row.deleteCql()));
      }
    }
  }

  private @Nullable StoredRanking ranking(boolean hasRows) {
    beforeSeeding.accept(table);
    SchemaSource schema = table.catalog().schema();
    Futures.await(schema.check());
    // The row that is about to be replaced may belong to a newer table of this name.
    if (schema.problem() != null) {
      throw new SaltpanException(table.name() + ": " + schema.problem());
    }
    return schema
        .snapshot()
        .ranking()
        .map(StoredRanking::fromTheStart)
        .map(ranking -> hasRows ? ranking.withUnmarkedUntil(Clocks.SYSTEM.micros()) : ranking)
        .orElse(null);
  }

  /** A new period index, if one is asked for or the table had one before it was restored. */
  private @Nullable StoredIndex index(boolean hadOne, boolean hasRows) {
    if (!periodIndex && !hadOne) {
      return null;
    }
    IndexTable side = table.periodIndex().table();
    side.createIfMissing(session);
    return new StoredIndex(
        side.start(session, ConsistencyLevel.QUORUM),
        hasRows ? StoredIndex.State.FILLING : StoredIndex.State.COMPLETE);
  }

  private StoredBounds bounds(RowSample sample) {
    if (!table.timeline().hasPeriods()) {
      return StoredBounds.NONE;
    }
    boolean declared = table.bounds().declaresLowerBound();
    RowBounds writable = table.bounds().declared(table.timeline().now());
    RowBounds outliers = sample.outside(writable);
    table.timeline().requireRightFor(outliers);
    if (declared && !outliers.equals(RowBounds.EMPTY)) {
      LayoutValidator.warnOfOutliers(table);
    }
    return new StoredBounds(
        writable.union(outliers),
        writable,
        table.timeline().earliestMillis(),
        declared,
        sample.showsEmptyTable(),
        0);
  }
}
