package io.saltpan.internal.config;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.CqlIdentifier;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.typesafe.config.ConfigObject;
import io.saltpan.internal.schema.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Matches the names under {@code saltpan.tables} to the tables that the server has. */
record ServerTables(List<TableName> tables, Optional<String> keyspace) {

  static ServerTables of(CqlSession session) {
    String cql = "SELECT keyspace_name, table_name FROM system_schema.tables";
    List<TableName> tables = new ArrayList<>();
    for (Row row : session.execute(SimpleStatement.newInstance(cql).setIdempotent(true))) {
      tables.add(new TableName(requireNonNull(row.getString(0)), requireNonNull(row.getString(1))));
    }
    return new ServerTables(tables, session.getKeyspace().map(CqlIdentifier::asInternal));
  }

  Map<TableName, ConfigSection> match(ConfigSection entries) {
    Map<TableName, ConfigSection> matched = new LinkedHashMap<>();
    entries
        .settings()
        .forEach(
            (name, entry) -> {
              if (isKeyspace(name, entry)) {
                ConfigSection.of(entry)
                    .settings()
                    .forEach((table, own) -> add(name + "." + table, own, matched));
              } else {
                add(name, entry, matched);
              }
            });
    return matched;
  }

  /** Unquoted, {@code keyspace.table} is a section within a section. So is one setting. */
  private boolean isKeyspace(String name, ConfigSetting entry) {
    if (name.contains(".") || !(entry.value() instanceof ConfigObject inside)) {
      return false;
    }
    return tables.stream()
            .anyMatch(
                table ->
                    inside.keySet().stream().anyMatch(child -> means(name + "." + child, table)))
        || (named(name).isEmpty()
            && !inside.containsKey(ConfiguredAutoResize.SECTION)
            && inside.values().stream()
                .allMatch(child -> child instanceof ConfigObject || child.unwrapped() == null));
  }

  private void add(String name, ConfigSetting entry, Map<TableName, ConfigSection> matched) {
    if (entry.isNull()) {
      return;
    }
    List<TableName> named = named(name);
    if (named.isEmpty()) {
      throw entry.refuse(missing(name));
    } else if (named.size() > 1) {
      throw entry.refuse(
          "could mean any of %s. Write it in lower case, or with CQL's quotes, escaped."
              .formatted(named));
    }
    matched.merge(named.get(0), ConfigSection.of(entry), ConfigSection::and);
  }

  private List<TableName> named(String name) {
    return tables.stream().filter(table -> means(qualified(name), table)).toList();
  }

  private String qualified(String name) {
    return name.contains(".") ? name : keyspace.map(own -> '"' + own + "\"." + name).orElse(name);
  }

  private static boolean means(String name, TableName table) {
    String[] parts = name.split("\\.", -1);
    return parts.length == 2 && means(parts[0], table.keyspace()) && means(parts[1], table.table());
  }

  /**
   * Matches a name by CQL's rules, or exactly, because HOCON removes the quotes that would keep its
   * case in CQL.
   */
  private static boolean means(String typed, String stored) {
    return stored.equals(typed)
        || stored.equals(typed.toLowerCase(Locale.ROOT))
        || typed.equals('"' + stored + '"');
  }

  private String missing(String name) {
    if (!qualified(name).contains(".")) {
      return "names no table, since the session has no keyspace. Write keyspace.table.";
    }
    List<String> all = tables.stream().map(t -> t.keyspace() + "." + t.table()).toList();
    return "there is no such table. The nearest is %s. Correct the name, or create the table first."
        .formatted(Spelling.nearest(qualified(name).replace("\"", ""), all));
  }
}
