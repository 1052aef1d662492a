package io.saltpan.internal.table;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.request.Threads;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * The settings of each table. Every entry must name a table on the server: otherwise a misspelt
 * name would let the real table open without its buckets or its retention.
 */
record ConfiguredTables(TableSettings defaults, Map<TableName, TableSettings> entries) {

  /** Asks the server only if there are entries. */
  static ConfiguredTables read(Section root, CqlSession session) {
    Section defaults = Section.of(root.get("table-defaults")).only(TableSettings.SHARED);
    checkProfile(defaults, session);
    TableSettings usual = TableSettings.shared(defaults);
    Section tables = Section.of(root.get("tables"));
    Map<TableName, TableSettings> entries = new HashMap<>();
    if (!tables.settings().isEmpty()) {
      Threads.refuseDriverThread(tables.whole().path());
      try {
        Catalogue.of(session)
            .match(tables)
            .forEach(
                (name, entry) -> {
                  checkProfile(entry, session);
                  TableSchema schema = entry.whole().check(() -> SchemaReader.read(session, name));
                  entries.put(name, TableSettings.of(entry.withDefaults(defaults), schema));
                });
      } catch (DriverException e) {
        throw new SaltpanException(
            "cannot check saltpan.tables against the schema: " + e.getMessage(), e, false);
      }
    }
    return new ConfiguredTables(usual, entries);
  }

  private static void checkProfile(Section section, CqlSession session) {
    Setting profile = section.find("execution-profile").orElse(null);
    Set<String> known = session.getContext().getConfig().getProfiles().keySet();
    if (profile != null && !known.contains(profile.text())) {
      throw profile.unknown("execution profile", profile.text(), known);
    }
  }

  TableSettings of(TableName table) {
    return entries.getOrDefault(table, defaults);
  }
}
