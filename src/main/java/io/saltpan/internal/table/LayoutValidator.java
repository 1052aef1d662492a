package io.saltpan.internal.table;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.StoredBounds;
import io.saltpan.internal.period.RowBounds;
import io.saltpan.internal.schema.TableName;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Refuses to open a table whose definition or sampled rows disagree with its stored layout. */
public final class LayoutValidator {
  private static final Logger LOG = LoggerFactory.getLogger(LayoutValidator.class);

  private static final int SAMPLED_PARTITIONS = 32;

  private LayoutValidator() {}

  static void checkSameBucketing(
      TableName table, LayoutSettings given, LayoutSettings stored, LayoutTable row) {
    Optional<String> setting = given.difference(stored);
    if (setting.isEmpty()) {
      return;
    }
    if (!given.bucketing().containsKey("period") && stored.bucketing().containsKey("period")) {
      throw table.refuse(
          "its periods cannot be taken from its stored definition. Declare it as it was. Unless they need a function of your own, upgrade() then stores them.");
    }
    throw table.refuse(
        stored.bucketing().isEmpty()
            ? "it was first opened with neither buckets nor periods, and instances may still use it so. If that was a mistake, stop them and, at consistency ALL, run: "
                + row.deleteCql()
            : "its rows were written with %s = %s, so %s would hide them. Declare it as it was, or copy the rows to a new table."
                .formatted(
                    setting.get(),
                    stored.bucketing().getOrDefault(setting.get(), "none"),
                    given.bucketing().getOrDefault(setting.get(), "none")));
  }

  /**
   * Catches rows that were restored without the layout that they were written under, and makes the
   * table search for rows that other clients wrote outside its bounds. Blocks.
   */
  static void checkStoredLayoutFitsRows(CqlSession session, Table table, int firstBucket) {
    if (table.structure().hidden().isEmpty()
        || table.catalog().schema().snapshot().firstHidden(table.structure().key()).isPresent()) {
      return;
    }
    Layout stored = table.layout();
    RowSample sample;
    Optional<String> lost;
    try {
      sample =
          new RowSample(session, table, SAMPLED_PARTITIONS).withResizedKeys(stored, firstBucket);
      lost = sample.firstUnreachableKey(stored);
    } catch (DriverException e) {
      // A role that may only write must be able to start.
      LOG.info("{}: its rows were not sampled: {}", table.name(), e.getClass().getSimpleName());
      return;
    }
    if (lost.isPresent()) {
      throw table.refuse(
          "its rows do not match its stored layout: %s. After a restore, restore its row of saltpan_layouts from the same backup. If another client wrote them, move or delete them."
              .formatted(lost.get()));
    }
    if (!sample.outside(stored.bounds().searched()).equals(RowBounds.EMPTY)) {
      // Another instance may have widened the bounds, and written a row, while they were sampled.
      table.catalog().refresh();
      searchOutliers(table, sample.outside(table.layout().bounds().searched()));
    }
    StoredBounds bounds = table.layout().bounds();
    long earliest = table.timeline().earliestMillis();
    if (bounds.isUnbounded() && earliest != RowBounds.ANY_AGE) {
      searchOutliers(table, sample.outside(RowBounds.kept(earliest, bounds.searched().ahead())));
    }
  }

  /** Whether a sample has a row that is not in the period that its time gives. Blocks. */
  public static boolean samplesWrongPeriod(CqlSession session, Table table) {
    return new RowSample(session, table, SAMPLED_PARTITIONS).hasRowInWrongPeriod();
  }

  private static void searchOutliers(Table table, RowBounds outliers) {
    if (!outliers.equals(RowBounds.EMPTY)) {
      warnOfOutliers(table);
      table.bounds().alsoSearch(outliers);
    }
  }

  static void warnOfOutliers(Table table) {
    LOG.warn(
        "{}: a sample has rows outside its earliest time, retention or maxAhead. Reads cover those, but there may be others. Run fitBounds() to cover them all.",
        table.name());
  }
}
