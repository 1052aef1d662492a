package io.saltpan.upgrade;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.upgrade.ReleasedData.KEYSPACE;
import static java.util.stream.Collectors.joining;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.data.GettableByIndex;
import com.datastax.oss.driver.api.core.data.TupleValue;
import com.datastax.oss.driver.api.core.metadata.schema.ColumnMetadata;
import com.datastax.oss.driver.api.core.metadata.schema.TableMetadata;
import com.datastax.oss.driver.api.core.type.ListType;
import com.datastax.oss.driver.api.core.type.MapType;
import com.datastax.oss.driver.api.core.type.TupleType;
import com.datastax.oss.driver.api.core.type.codec.registry.CodecRegistry;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Turns one table of the released data into CQL that restores its id and its live cells, each with
 * its write time and TTL. It needs Cassandra 5.0, which shows the write times of a map's entries.
 */
final class CqlDump {
  private static final CodecRegistry CODECS = CodecRegistry.DEFAULT;

  private final TableMetadata table;
  private final String name;
  private final List<ColumnMetadata> key;
  private final List<ColumnMetadata> regular;

  CqlDump(String table) {
    this.table = SESSION.getMetadata().getKeyspace(KEYSPACE).get().getTable(table).get();
    this.name = KEYSPACE + "." + table;
    this.key = this.table.getPrimaryKey();
    this.regular = this.table.getColumns().values().stream().filter(c -> !key.contains(c)).toList();
  }

  /** Leaves out the options that Saltpan never sets, since they differ between server versions. */
  String createTable() {
    String described =
        SESSION
            .execute("DESCRIBE TABLE " + name + " WITH INTERNALS")
            .one()
            .getString("create_statement");
    return described
            .lines()
            .filter(
                line ->
                    !line.matches(" *AND .*")
                        || line.matches(" *AND (CLUSTERING|gc_grace_seconds|read_repair) .*"))
            .collect(joining("\n"))
        + ";\n\n";
  }

  /** The rows that {@code where}, which may be empty, selects. */
  String rows(String where) {
    String cells =
        regular.stream()
            .map(column -> "%1$s, WRITETIME(%1$s), TTL(%1$s)".formatted(cql(column)))
            .collect(joining(", "));
    String keys = key.stream().map(CqlDump::cql).collect(joining(", "));
    StringBuilder out = new StringBuilder();
    for (Row row :
        SESSION.execute("SELECT %s, %s FROM %s %s".formatted(keys, cells, name, where))) {
      append(row, out);
    }
    return out.append('\n').toString();
  }

  /** One INSERT for each set of cells that share a write time and a TTL. */
  private void append(Row row, StringBuilder out) {
    Map<String, String> primaryKey = new LinkedHashMap<>();
    for (int i = 0; i < key.size(); i++) {
      primaryKey.put(cql(key.get(i)), literal(row, i));
    }
    Map<String, Map<String, String>> inserts = new LinkedHashMap<>();
    List<String> mapEntries = new ArrayList<>();
    for (int i = 0; i < regular.size(); i++) {
      ColumnMetadata column = regular.get(i);
      int at = key.size() + 3 * i;
      if (row.isNull(at)) {
        continue;
      }
      if (column.getType() instanceof MapType map && !map.isFrozen()) {
        mapEntries.addAll(mapEntries(row, at, column, primaryKey));
      } else {
        String using =
            "TIMESTAMP "
                + row.getLong(at + 1)
                + (row.isNull(at + 2) ? "" : " AND TTL " + row.getInt(at + 2));
        inserts
            .computeIfAbsent(using, unused -> new LinkedHashMap<>(primaryKey))
            .put(cql(column), literal(row, at));
      }
    }
    inserts.forEach(
        (using, values) ->
            out.append(
                "INSERT INTO %s (%s) VALUES (%s) USING %s;\n"
                    .formatted(
                        name,
                        String.join(", ", values.keySet()),
                        String.join(", ", values.values()),
                        using)));
    mapEntries.forEach(out::append);
  }

  /** The only map that is not frozen is that of the notes, which have no TTL. */
  private List<String> mapEntries(
      Row row, int at, ColumnMetadata column, Map<String, String> primaryKey) {
    String where =
        primaryKey.entrySet().stream()
            .map(part -> part.getKey() + " = " + part.getValue())
            .collect(joining(" AND "));
    List<Long> writeTimes = row.getList(at + 1, Long.class);
    List<String> updates = new ArrayList<>();
    for (Map.Entry<?, ?> entry : ((Map<?, ?>) row.getObject(at)).entrySet()) {
      updates.add(
          "UPDATE %1$s USING TIMESTAMP %2$d SET %3$s = %3$s + %4$s WHERE %5$s;\n"
              .formatted(
                  name,
                  writeTimes.get(updates.size()),
                  cql(column),
                  CODECS.codecFor(column.getType()).format(Map.ofEntries(entry)),
                  where));
    }
    return updates;
  }

  /** The driver would print a null list within a tuple as an empty one, which is another rule. */
  private static String literal(GettableByIndex values, int index) {
    if (values.isNull(index)) {
      return "null";
    }
    if (values.getType(index) instanceof ListType list
        && list.getElementType() instanceof TupleType) {
      return values.getList(index, TupleValue.class).stream()
          .map(
              tuple ->
                  IntStream.range(0, tuple.size())
                      .mapToObj(field -> literal(tuple, field))
                      .collect(joining(", ", "(", ")")))
          .collect(joining(", ", "[", "]"));
    }
    return CODECS.codecFor(values.getType(index)).format(values.getObject(index));
  }

  private static String cql(ColumnMetadata column) {
    return column.getName().asCql(true);
  }
}
