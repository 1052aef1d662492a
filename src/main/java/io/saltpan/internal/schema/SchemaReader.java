package io.saltpan.internal.schema;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverTimeoutException;
import com.datastax.oss.driver.api.core.cql.ColumnDefinitions;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table's schema from {@code system_schema}, since the driver's own metadata may be stale,
 * filtered or switched off.
 *
 * @param node the node to ask, or null for any
 */
public record SchemaReader(CqlSession session, TableName name, @Nullable Node node) {
  private static final int NAMES_IN_A_HINT = 20;
  private static final int PREPARE_ATTEMPTS = 8;
  private static final Duration ALTER_PAUSE = Duration.ofMillis(100);

  /** Reads the schema, and refuses a table that cannot be bucketed exactly. */
  public static TableSchema read(CqlSession session, TableName name) {
    SchemaReader reader = new SchemaReader(session, name, null);
    return reader.read(true).orElseThrow(reader::missing);
  }

  /** Reads the schema of any kind of table, as one node has it or, if that is null, as any does. */
  public static Optional<TableSchema> find(
      CqlSession session, TableName name, @Nullable Node node) {
    return new SchemaReader(session, name, node).read(false);
  }

  public static boolean hasDroppedColumns(CqlSession session, TableName name) {
    return !new SchemaReader(session, name, null).rowsOf("dropped_columns").isEmpty();
  }

  /** The timestamp with which a column came into the schema, or zero if there is no such column. */
  public static long columnCreatedAt(
      CqlSession session, TableName name, String column, @Nullable Node node) {
    String cql =
        "SELECT WRITETIME(kind) FROM system_schema.columns WHERE keyspace_name = ? AND table_name = ? AND column_name = ?";
    List<Row> rows =
        new SchemaReader(session, name, node).query(cql, name.keyspace(), name.table(), column);
    // A server that gives no timestamp must not make the column look absent.
    return rows.isEmpty() ? 0 : Math.max(1, rows.get(0).getLong(0));
  }

  /** A keyspace's replication options, with its strategy under {@code class}. */
  public static Map<String, String> replication(CqlSession session, String keyspace) {
    String cql = "SELECT replication FROM system_schema.keyspaces WHERE keyspace_name = ?";
    Row row = session.execute(SimpleStatement.newInstance(cql, keyspace).setIdempotent(true)).one();
    return row == null ? Map.of() : requireNonNull(row.getMap(0, String.class, String.class));
  }

  /**
   * A CREATE, ALTER or DROP may come between the requests, or may not have reached the node that
   * prepares.
   */
  private Optional<TableSchema> read(boolean refuseUnsupported) {
    for (int attempt = 1; ; attempt++) {
      try {
        return readOnce(refuseUnsupported);
      } catch (InvalidQueryException e) {
        if (attempt == PREPARE_ATTEMPTS
            || !(ServerRefusal.isMissingColumn(e) || ServerRefusal.isMissingTable(e))) {
          throw e;
        }
        LockSupport.parkNanos(ALTER_PAUSE.multipliedBy(attempt - 1).toNanos());
      }
    }
  }

  private Optional<TableSchema> readOnce(boolean refuseUnsupported) {
    Row table = rowsOf("tables").stream().findAny().orElse(null);
    List<Row> columns = new ArrayList<>(table == null ? List.of() : rowsOf("columns"));
    if (table == null || columns.isEmpty()) {
      return Optional.empty();
    }
    columns.sort(Comparator.comparingInt(column -> column.getInt("position")));
    if (refuseUnsupported) {
      refuseUnsupported(requireNonNull(table.getSet("flags", String.class)), columns);
    }
    UUID id = requireNonNull(table.getUuid("id"));
    ColumnDefinitions types = typesOf(columns, id);
    return Optional.of(
        new TableSchema(
            name,
            id,
            ofKind("partition_key", columns, types),
            ofKind("clustering", columns, types),
            ofKind("regular", columns, types),
            table.getInt("default_time_to_live"),
            table.getInt("gc_grace_seconds")));
  }

  private void refuseUnsupported(Set<String> flags, List<Row> columns) {
    if (flags.contains("counter")) {
      throw name.refuse(
          "counter tables are not supported, since an increment cannot be repeated safely."
              + " Use Saltpan.counters, whose adds can.");
    }
    if (!flags.contains("compound") || flags.contains("dense")) {
      throw name.refuse(
          "COMPACT STORAGE is not supported, since its rows may lack clustering values."
              + " Run ALTER TABLE ... DROP COMPACT STORAGE.");
    }
    for (Row column : columns) {
      if (text(column, "kind").equals("static")) {
        throw name.refuse(
            "the static column %s is not supported, since each bucket would have its own value. Move it to a table of its own."
                .formatted(TableName.display(text(column, "column_name"))));
      }
    }
  }

  /** Has the server resolve the types, user-defined ones included, by preparing a query. */
  private ColumnDefinitions typesOf(List<Row> columns, UUID id) {
    String names =
        columns.stream()
            .map(column -> TableName.quote(text(column, "column_name")))
            .collect(Collectors.joining(", "));
    String cql = "SELECT " + names + " FROM " + name.cql();
    for (int attempt = 1; ; attempt++) {
      try {
        return session.prepare(TableSchema.tagged(cql, id)).getResultSetDefinitions();
      } catch (DriverTimeoutException e) {
        // The driver lets no caller choose the node for this, but takes the nodes in turn.
        if (attempt == PREPARE_ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  private static List<Column> ofKind(String kind, List<Row> columns, ColumnDefinitions types) {
    List<Column> matching = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      Row column = columns.get(i);
      if (text(column, "kind").equals(kind)) {
        matching.add(
            new Column(
                text(column, "column_name"),
                types.get(i).getType(),
                text(column, "type"),
                text(column, "clustering_order").equalsIgnoreCase("desc")));
      }
    }
    return List.copyOf(matching);
  }

  private IllegalArgumentException missing() {
    if (!rowsOf("views").isEmpty()) {
      return name.refuse(
          "materialized views are not supported, since the server chooses their rows' partitions."
              + " Use a second table, and write both in a batch.");
    }
    String tables =
        query(
                "SELECT table_name FROM system_schema.tables WHERE keyspace_name = ?",
                name.keyspace())
            .stream()
            .limit(NAMES_IN_A_HINT)
            .map(row -> TableName.display(text(row, "table_name")))
            .collect(Collectors.joining(", "));
    return name.refuse(
        tables.isEmpty()
            ? "there is no such table, and the keyspace is missing or empty. Create it first."
            : "there is no such table. Create it first, or use one of (" + tables + ").");
  }

  /** This table's rows in a table of {@code system_schema}. */
  List<Row> rowsOf(String systemTable) {
    String nameColumn = systemTable.equals("views") ? "view_name" : "table_name";
    String cql = "SELECT * FROM system_schema.%s WHERE keyspace_name = ? AND %s = ?";
    return query(cql.formatted(systemTable, nameColumn), name.keyspace(), name.table());
  }

  private List<Row> query(String cql, Object... values) {
    SimpleStatement select = SimpleStatement.newInstance(cql, values).setIdempotent(true);
    return node == null
        ? NodeRace.execute(session, select)
        : session.execute(select.setNode(node)).all();
  }

  private static String text(Row row, String column) {
    return requireNonNull(row.getString(column));
  }
}
