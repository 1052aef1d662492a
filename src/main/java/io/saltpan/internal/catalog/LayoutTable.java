package io.saltpan.internal.catalog;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.SERIAL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.type.codec.TypeCodecs;
import com.datastax.oss.driver.api.core.type.reflect.GenericType;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.StoredBounds;
import io.saltpan.internal.request.FullConsistency;
import io.saltpan.internal.request.Guardrail;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Runs the CQL on one table's row of {@code saltpan_layouts}. Its requests go straight to the
 * driver: a full queue or an open breaker must not cost an instance its lease.
 */
public final class LayoutTable implements NoteStore {
  private static final GenericType<Map<String, List<ByteBuffer>>> NOTES =
      GenericType.mapOf(GenericType.STRING, GenericType.listOf(GenericType.BYTE_BUFFER));

  private final CqlSession session;
  private final TableName table;
  private final TableName layouts;

  public LayoutTable(CqlSession session, TableName table) {
    this.session = session;
    this.table = table;
    this.layouts = new TableName(table.keyspace(), "saltpan_layouts");
  }

  /** As {@link #find} at {@code LOCAL_QUORUM}, where {@code saltpan_layouts} may not exist yet. */
  public Optional<Layout> findIfCreated() {
    if (!TableCreator.exists(session, layouts)) {
      return Optional.empty();
    }
    try {
      return find(LOCAL_QUORUM);
    } catch (InvalidQueryException e) {
      // Another instance is creating it, and a node lists a table before it can read it.
      TableCreator.awaitOnEveryNode(session, layouts);
      return find(LOCAL_QUORUM);
    }
  }

  /** Its id comes from its name, so instances that start together create the same table. */
  public void createIfMissing() {
    if (!TableCreator.exists(session, layouts)) {
      UUID id = UUID.nameUUIDFromBytes(layouts.cql().getBytes(UTF_8));
      TableCreator.create(session, table, layouts, LayoutRow.COLUMNS + " WITH ID = " + id);
    }
    TableCreator.awaitOnEveryNode(session, layouts);
  }

  /** The CQL that deletes the row, for an error message to quote. */
  public String deleteCql() {
    return "DELETE FROM %s WHERE table_name = '%s' IF EXISTS".formatted(layouts, table.table());
  }

  /** The CQL that deletes a note, for an error message to quote. */
  public static String deleteCql(TableName table, Note note) {
    return "DELETE notes['%s'] FROM %s WHERE table_name = '%s'"
        .formatted(note.name(), new TableName(table.keyspace(), "saltpan_layouts"), table.table());
  }

  /** The stored layout, whichever table and bucketing it is for. Blocks. */
  public Optional<Layout> find(ConsistencyLevel level) {
    return parse(Futures.await(select("*", level)));
  }

  /** Parses the answer to a {@link #select} of every column. */
  Optional<Layout> parse(AsyncResultSet answer) {
    if (!answer.getColumnDefinitions().contains("format")) {
      throw table.refuse(layouts + " is not Saltpan's table. Rename it.");
    }
    Row row = answer.one();
    return row == null || row.isNull("format")
        ? Optional.empty()
        : Optional.of(withNotedBounds(LayoutRow.read(table, row), row));
  }

  /** Adds the bounds that format 1 instances declare in notes, until the last has stopped. */
  static Layout withNotedBounds(Layout layout, Row row) {
    if (layout.format() == Layout.Format.CURRENT) {
      return layout;
    }
    StoredBounds noted = LayoutFormat1.bounds(layout.settings(), notesIn(row).keySet());
    StoredBounds own = layout.bounds();
    return layout.deriving(
        layout.format() == Layout.Format.FIRST
            ? noted
            : own.with(own.searched().union(noted.searched()), own.writable()),
        layout.ranking());
  }

  /** Stores {@code next} if the row still has {@code before} (null for no layout). Blocks. */
  public boolean replace(@Nullable Layout before, Layout next) {
    return replace(before, LayoutRow.write(next));
  }

  /** As {@link #replace}, for a new table: this note takes the place of any that are there. */
  public boolean seed(@Nullable Layout before, Layout seed, Note note) {
    Map<String, @Nullable Object> row = LayoutRow.write(seed);
    row.put(
        "notes",
        TypeCodecs.mapOf(TypeCodecs.TEXT, TypeCodecs.listOf(TypeCodecs.BLOB))
            .encode(Map.of(note.name(), note.value()), session.getContext().getProtocolVersion()));
    return replace(before, row);
  }

  private boolean replace(@Nullable Layout before, Map<String, @Nullable Object> row) {
    List<@Nullable Object> values = new ArrayList<>(row.values());
    values.add(table.table());
    values.add(before == null ? null : before.revision());
    String assignments =
        row.keySet().stream().map(column -> column + " = ?").collect(Collectors.joining(", "));
    SimpleStatement update =
        statement(
                "UPDATE %s SET " + assignments + " WHERE table_name = ? IF revision = ?",
                values.toArray())
            .setSerialConsistencyLevel(SERIAL)
            .setIdempotent(false);
    return Futures.await(send(update, "MODIFY")).wasApplied();
  }

  CompletableFuture<AsyncResultSet> select(String columns, ConsistencyLevel level) {
    String cql = "SELECT " + columns + " FROM %s WHERE table_name = ?";
    return send(statement(cql, table.table()).setConsistencyLevel(level), "SELECT");
  }

  @Override
  public CompletableFuture<Map<String, List<ByteBuffer>>> readAsync(ConsistencyLevel level) {
    return select("notes", level).thenApply(answer -> notesIn(answer.one()));
  }

  private static Map<String, List<ByteBuffer>> notesIn(@Nullable Row row) {
    return row == null ? Map.of() : requireNonNull(row.get("notes", NOTES));
  }

  @Override
  public CompletableFuture<Void> put(String name, List<ByteBuffer> value) {
    return write(setNote(name, value));
  }

  /** The note's time is its write timestamp, so the server keeps the latest. */
  @Override
  public CompletableFuture<Void> put(Note note) {
    SimpleStatement update = setNote(note.name(), note.value());
    return write(note.until() == 0 ? update : update.setQueryTimestamp(note.until()));
  }

  private SimpleStatement setNote(String name, List<ByteBuffer> value) {
    return statement("UPDATE %s SET notes[?] = ? WHERE table_name = ?", name, value, table.table());
  }

  @Override
  public CompletableFuture<Void> remove(String name) {
    return write(statement("DELETE notes[?] FROM %s WHERE table_name = ?", name, table.table()));
  }

  private CompletableFuture<Void> write(SimpleStatement statement) {
    return send(statement, "MODIFY").thenAccept(answer -> {});
  }

  private SimpleStatement statement(String cql, @Nullable Object... values) {
    return SimpleStatement.newInstance(cql.replace("%s", layouts.cql()), values)
        .setConsistencyLevel(LOCAL_QUORUM)
        .setIdempotent(true);
  }

  private CompletableFuture<AsyncResultSet> send(SimpleStatement statement, String permission) {
    return Futures.start(() -> session.executeAsync(statement).toCompletableFuture())
        .handle(
            (answer, error) -> {
              if (error != null) {
                throw explain(Futures.unwrap(error), permission);
              }
              FullConsistency.require(
                  requireNonNull(statement.getConsistencyLevel()), answer.getExecutionInfo());
              return answer;
            });
  }

  private RuntimeException explain(Throwable error, String permission) {
    Optional<String> guardrail = Guardrail.violatedBy(error);
    String problem;
    if (error instanceof DriverException refusal && ServerRefusal.isDenial(refusal)) {
      problem = ServerRefusal.grant(permission, layouts);
    } else if (guardrail.isPresent()) {
      problem =
          "the server's guardrail %s forbids a request to %s".formatted(guardrail.get(), layouts);
    } else {
      return Futures.unchecked(error);
    }
    return new SaltpanException(table + ": " + problem + ".", error, false);
  }
}
