package io.saltpan.internal.layout;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.EACH_QUORUM;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.QUORUM;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.SERIAL;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.ResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import io.saltpan.SaltpanException;
import io.saltpan.internal.schema.OwnTables;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One table's row of {@code saltpan_layouts}. Its requests go straight to the driver: a full queue
 * or an open breaker must not cost an instance its lease.
 */
public final class LayoutTable implements LayoutStore {
  private final CqlSession session;
  private final TableName table;
  private final TableName layouts;
  private final Terms expected;
  private final Executor workers;

  /** The row of a table whose id and bucketing are those of {@code expected}. */
  LayoutTable(CqlSession session, TableName table, Terms expected, Executor workers) {
    this.session = session;
    this.table = table;
    this.layouts = new TableName(table.keyspace(), "saltpan_layouts");
    this.expected = expected;
    this.workers = workers;
  }

  TableName table() {
    return table;
  }

  public Notes notes() {
    return new Notes(session, layouts, table);
  }

  boolean exists() {
    return OwnTables.exists(session, layouts);
  }

  void createIfMissing() {
    OwnTables.createIfMissing(session, table, layouts, LayoutRow.COLUMNS, "use fixedLayout()");
  }

  /** The stored layout, whichever table and bucketing it is for. Blocks. */
  Optional<Layout> find(ConsistencyLevel level) {
    ResultSet answer = session.execute(select("*", level));
    if (!answer.getColumnDefinitions().contains("format")) {
      throw table.refuse(layouts + " is not Saltpan's table. Rename it, or use fixedLayout().");
    }
    return parse(answer.one());
  }

  @Override
  public CompletableFuture<Layout> read(Layout known) {
    // A layout may have thousands of rules, so they are fetched only when they have changed.
    return fetch("revision")
        .thenComposeAsync(
            answer -> {
              Row row = answer.one();
              return row != null && known.revision().equals(row.getUuid(0))
                  ? CompletableFuture.completedFuture(known)
                  : fetch("*").thenApplyAsync(all -> own(parse(all.one())), workers);
            },
            workers);
  }

  /** The layout as a quorum of this data centre has it. Blocks. */
  public Layout current() {
    return own(find(LOCAL_QUORUM));
  }

  @Override
  public Layout latest() {
    return own(find(SERIAL));
  }

  @Override
  public boolean publish(Layout before, Layout next) {
    return replace(before, next, knowsDataCentres() ? EACH_QUORUM : QUORUM);
  }

  /** In any other keyspace the server refuses EACH_QUORUM, and a local quorum is a global one. */
  private boolean knowsDataCentres() {
    return !SchemaReader.replication(session, table.keyspace())
        .getOrDefault("class", "")
        .endsWith("SimpleStrategy");
  }

  /**
   * Compares and sets. Blocks.
   *
   * @param before the layout that must be there, or null for none
   */
  boolean replace(@Nullable Layout before, Layout next, ConsistencyLevel commit) {
    Map<String, @Nullable Object> row = LayoutRow.write(next);

    List<@Nullable Object> values = new ArrayList<>(row.values());
    values.add(table.table());
    values.add(before == null ? null : before.revision());
    String assignments =
        row.keySet().stream().map(column -> column + " = ?").collect(Collectors.joining(", "));
    String cql =
        "UPDATE %s SET %s WHERE table_name = ? IF revision = ?"
            .formatted(layouts.cql(), assignments);
    return session
        .execute(
            SimpleStatement.newInstance(cql, values.toArray())
                .setConsistencyLevel(commit)
                .setSerialConsistencyLevel(SERIAL)
                .setIdempotent(false))
        .wasApplied();
  }

  private CompletableFuture<AsyncResultSet> fetch(String columns) {
    return session.executeAsync(select(columns, LOCAL_QUORUM)).toCompletableFuture();
  }

  private SimpleStatement select(String columns, ConsistencyLevel level) {
    String cql = "SELECT " + columns + " FROM " + layouts.cql() + " WHERE table_name = ?";
    return SimpleStatement.newInstance(cql, table.table())
        .setConsistencyLevel(level)
        .setIdempotent(true);
  }

  private Optional<Layout> parse(@Nullable Row row) {
    return row == null || row.isNull("format")
        ? Optional.empty()
        : Optional.of(LayoutRow.read(table, row));
  }

  private Layout own(Optional<Layout> found) {
    return found
        .filter(layout -> isFor(layout.terms()))
        .orElseThrow(
            () ->
                new SaltpanException(
                    table + ": its layout was deleted, or the table created anew. Open it again."));
  }

  boolean isFor(Terms terms) {
    return terms.tableId().equals(expected.tableId())
        && terms.bucketing().equals(expected.bucketing());
  }
}
