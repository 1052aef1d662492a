package io.saltpan.internal.layout;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Refuses a table whose description or stored layout does not fit its rows. */
final class Fit {
  private static final Logger LOG = LoggerFactory.getLogger(Fit.class);
  private static final int FIRST_SAMPLE = 256;
  private static final int LATER_SAMPLE = 32;

  private Fit() {}

  /** For a table with no stored layout. Blocks. */
  static Sample sample(CqlSession session, Table table) {
    return new Sample(session, table, FIRST_SAMPLE);
  }

  static void ofDescription(Table table, Sample sample) {
    Optional<String> misfit = sample.misfit(table.layout());
    if (misfit.isPresent()) {
      throw table
          .name()
          .refuse(
              "its rows were not written this way: %s. Declare the count, salt and periods that they were written with."
                  .formatted(misfit.get()));
    }
  }

  static void ofBucketing(Table table, Terms stored) {
    Map<String, String> given = table.layout().terms().bucketing();
    Set<String> settings = new TreeSet<>(given.keySet());
    settings.addAll(stored.bucketing().keySet());
    for (String setting : settings) {
      String was = stored.bucketing().getOrDefault(setting, "none");
      String is = given.getOrDefault(setting, "none");
      if (!was.equals(is)) {
        throw table
            .name()
            .refuse(
                "its rows were written with %s = %s, so %s would hide them. Declare it as it was, or copy the rows to a new table."
                    .formatted(setting, was, is));
      }
    }
  }

  /** Catches rows that were restored without the layout that they were written under. Blocks. */
  static void ofStored(CqlSession session, Table table, Layout stored) {
    Optional<String> lost;
    try {
      lost = new Sample(session, table, LATER_SAMPLE).withResizedKeys(stored).lostKey(stored);
    } catch (DriverException e) {
      // A role that only writes, or one range that is down, must not keep a service from starting.
      LOG.info("{}: its rows were not sampled: {}", table.name(), e.getClass().getSimpleName());
      return;
    }
    if (lost.isPresent()) {
      throw table
          .name()
          .refuse(
              "its rows do not match its stored layout: %s. After a restore, restore its row of saltpan_layouts from the same backup. If another client wrote them, move or delete them."
                  .formatted(lost.get()));
    }
  }
}
