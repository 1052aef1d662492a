package io.saltpan.internal.table;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.SERIAL;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.LayoutEditor;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.catalog.SchemaSource;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.layout.StoredBounds;
import io.saltpan.internal.layout.StoredRanking;
import io.saltpan.internal.period.RowBounds;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Stores the first layout of a table that has none under its present id. Blocks. */
record LayoutSeeder(
    CqlSession session, Table table, LayoutTable row, Consumer<Table> beforeSeeding) {

  /**
   * Stores the layout, or returns false if another instance stored one first.
   *
   * @param described the layout that this instance's definition gives
   * @param serial whether to look for another instance's layout in all data centres
   */
  boolean seed(Layout described, int attempts, boolean serial) {
    // Sampled first: rows seen before the layout is stored cannot have been written under it.
    boolean plain = table.structure().hidden().isEmpty();
    RowSample sample = plain ? null : LayoutValidator.sample(session, table);
    LayoutEditor.backOff(Clocks.SYSTEM, attempts - 1);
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
    boolean hasRows = sample != null && !sample.isEmpty();

    if (before != null && sample != null && hasRows && wasRestored(before, own, sample)) {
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
    if (sample != null) {
      LayoutValidator.checkDefinitionFitsRows(table, described, sample);
    }
    Layout seed =
        described
            .withSettings(own.withAdopted(hasRows))
            .withBounds(bounds(sample))
            .withRanking(ranking(hasRows));
    return row.seed(before, seed, List.of(Note.retention(table.timeline().retentionMillis())));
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

  private StoredBounds bounds(@Nullable RowSample sample) {
    if (sample == null || !table.timeline().hasPeriods()) {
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
