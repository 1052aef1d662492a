package io.saltpan.internal.table;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.SERIAL;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.LayoutEditor;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.catalog.SchemaSnapshot;
import io.saltpan.internal.catalog.SchemaSource;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.layout.StoredBounds;
import io.saltpan.internal.layout.StoredRanking;
import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.schema.Column;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Stores the first layout of a table that has none under its present id. Blocks. */
record LayoutSeeder(
    CqlSession session, Table table, LayoutTable row, Consumer<Table> beforeSeeding) {
  private static final int SAMPLED_PARTITIONS = 256;

  /** After this many attempts, stop waiting for another data centre's layout and read at SERIAL. */
  private static final int SERIAL_ATTEMPT = 4;

  /**
   * Stores the layout, or returns false if another instance stored one first.
   *
   * @param described the layout that this instance's definition gives
   */
  boolean seed(Layout described, int attempts) {
    refuseMaskedKey();
    // Sampled first: rows seen before the layout is stored cannot have been written under it.
    RowSample sample = new RowSample(session, table, SAMPLED_PARTITIONS);
    LayoutEditor.backOff(Clocks.SYSTEM, attempts - 1);
    boolean serial = attempts > SERIAL_ATTEMPT;
    Layout before = row.find(serial ? SERIAL : LOCAL_QUORUM).orElse(null);
    LayoutSettings own = described.settings();
    if (before != null && before.settings().tableId().equals(own.tableId())) {
      if (serial) {
        // Writing it again brings it to this data centre.
        row.replace(before, before);
      }
      return false;
    }
    if (before != null) {
      refuseRestoredWithoutBucketing(before, own);
    }
    boolean hasRows = !sample.isEmpty();

    if (before != null && hasRows && wasRestored(before, own, sample)) {
      // Another client may have reloaded the table, so the old bounds may not cover its rows.
      RowBounds outliers = sample.outside(before.bounds().searched());
      LayoutSettings settings = own.withAdopted(true).withBucketing(before.settings().bucketing());
      return row.replace(
          before,
          before
              .withSettings(settings)
              .withBounds(before.bounds().untrusted(outliers))
              .withRanking(ranking(true)));
    }
    Optional<String> problem = sample.firstMisplaced(described);
    if (problem.isPresent()) {
      throw table.refuse(
          "its rows were not written this way: %s. Declare the count, salt and periods that they were written with."
              .formatted(problem.get()));
    }
    Layout seed =
        described
            .withSettings(own.withAdopted(hasRows))
            .withBounds(bounds(sample))
            .withRanking(ranking(hasRows));
    return row.seed(before, seed, Note.retention(table.timeline().retentionMillis()));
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
            "an earlier table of this name had %s = %s. Declare that too, or if this table is different, run: %s"
                .formatted(setting, column, row.deleteCql()));
      }
    }
  }

  private @Nullable StoredRanking ranking(boolean hasRows) {
    beforeSeeding.accept(table);
    SchemaSource schema = table.catalog().schema();
    Futures.await(schema.check());
    return schema
        .snapshot()
        .ranking()
        .map(StoredRanking::fromTheStart)
        .map(ranking -> hasRows ? ranking.withUnmarkedUntil(Clocks.SYSTEM.micros()) : ranking)
        .orElse(null);
  }

  private StoredBounds bounds(RowSample sample) {
    if (!table.timeline().hasPeriods()) {
      return StoredBounds.NONE;
    }
    boolean declared = table.bounds().declaresLowerBound();
    RowBounds writable = table.bounds().declared(table.timeline().now());
    RowBounds outliers = sample.outside(writable);
    if (declared && !outliers.equals(RowBounds.EMPTY)) {
      LayoutValidator.warnOfOutliers(table);
    }
    return new StoredBounds(
        writable.union(outliers),
        writable,
        table.timeline().earliestMillis(),
        declared,
        sample.isEmpty(),
        0);
  }
}
