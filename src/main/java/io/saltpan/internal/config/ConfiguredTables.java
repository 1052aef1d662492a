package io.saltpan.internal.config;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.ThreadPools;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * The settings of each table that the configuration lists, and the defaults for other tables. Every
 * entry must name a table on the server: otherwise a misspelt name would let the real table open
 * without its buckets or its retention.
 */
public record ConfiguredTables(TableSettings defaults, Map<TableName, TableSettings> entries) {

  /** Asks the server only if there are entries. */
  public static ConfiguredTables read(ConfigSection root, CqlSession session) {
    ConfigSection defaults =
        ConfigSection.of(root.get("table-defaults")).only(TableSettings.SHARED);
    checkProfile(defaults, session);
    TableSettings usual = new TableSettings(defaults);
    ConfigSection tables = ConfigSection.of(root.get("tables"));
    Map<TableName, TableSettings> entries = new HashMap<>();
    if (!tables.settings().isEmpty()) {
      ThreadPools.refuseDriverThread(tables.whole().path());
      try {
        for (var matched : ServerTables.of(session).match(tables).entrySet()) {
          TableName name = matched.getKey();
          ConfigSection entry = matched.getValue();
          checkProfile(entry, session);
          TableSchema schema =
              entry.whole().check(name, table -> SchemaReader.read(session, table));
          entries.put(name, new TableSettings(entry.withDefaults(defaults), schema));
        }
      } catch (DriverException e) {
        throw new SaltpanException(
            "cannot check saltpan.tables against the schema: " + e.getMessage(), e, false);
      }
    }
    return new ConfiguredTables(usual, entries);
  }

  private static void checkProfile(ConfigSection section, CqlSession session) {
    ConfigSetting profile = section.find("execution-profile").orElse(null);
    Set<String> known = session.getContext().getConfig().getProfiles().keySet();
    if (profile != null && !known.contains(profile.text())) {
      throw profile.unknown("execution profile", profile.text(), known);
    }
  }

  public TableSettings of(TableName table) {
    return entries.getOrDefault(table, defaults);
  }
}
