package io.saltpan.internal.catalog;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static com.datastax.oss.driver.api.core.ConsistencyLevel.SERIAL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlIdentifier;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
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
import io.saltpan.internal.schema.NodeRace;
import io.saltpan.internal.schema.OwnTable;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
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
  private final QuorumFallback reads;
  private final QuorumFallback writes;

  public LayoutTable(CqlSession session, TableName table) {
    this.session = session;
    this.table = table;
    this.layouts = nameIn(table.keyspace());
    this.reads = new QuorumFallback(session, statement -> send(statement, "SELECT"));
    this.writes = new QuorumFallback(session, statement -> send(statement, "MODIFY"));
  }

  /**
   * The layout of the table with this id, where {@code saltpan_layouts} may not exist yet. Only a
   * quorum can say that there is none. Blocks.
   */
  public Optional<Layout> findIfCreated(UUID tableId) {
    if (!TableCreator.exists(session, layouts)) {
      return Optional.empty();
    }
    Optional<Row> answer;
    try {
      answer = Futures.await(selectLayout(tableId, NodeRace.FIRST_TIMEOUT));
    } catch (InvalidQueryException e) {
      // Another instance is creating it, and a node lists a table before it can read it.
      TableCreator.awaitOnEveryNode(session, layouts);
      answer = Futures.await(selectLayout(tableId, NodeRace.FIRST_TIMEOUT));
    }
    return parse(answer).filter(found -> found.settings().tableId().equals(tableId));
  }

  /** The id of the last table of this name that was opened, which may have been dropped. Blocks. */
  public Optional<UUID> lastTableId() {
    if (!TableCreator.exists(session, layouts)) {
      return Optional.empty();
    }
    TableCreator.awaitOnEveryNode(session, layouts);
    return find(LOCAL_QUORUM).map(layout -> layout.settings().tableId());
  }

  public void createIfMissing() {
    TableCreator.createIfMissing(session, table, definitionIn(table.keyspace()));
  }

  public static OwnTable definitionIn(String keyspace) {
    return OwnTable.shared(nameIn(keyspace), LayoutRow.COLUMNS);
  }

  /** The tables of a keyspace that have, or once had, a stored layout. Blocks. */
  public static List<TableName> tablesIn(CqlSession session, String keyspace) {
    TableName layouts = nameIn(keyspace);
    if (!TableCreator.exists(session, layouts)) {
      return List.of();
    }
    return session
        .execute(
            SimpleStatement.newInstance("SELECT table_name FROM " + layouts.cql())
                .setIdempotent(true))
        .map(row -> new TableName(keyspace, requireNonNull(row.getString(0))))
        .all();
  }

  private static TableName nameIn(String keyspace) {
    return new TableName(keyspace, "saltpan_layouts");
  }

  /**
   * The CQL that deletes the row, for an error message to quote. It has to be run at ALL: a replica
   * that missed it could give the old layout to an instance that has no quorum.
   */
  public String deleteCql() {
    return "DELETE FROM %s WHERE table_name = '%s' IF EXISTS".formatted(layouts, table.table());
  }

  /** The CQL that deletes a note, for an error message to quote. */
  public static String deleteCql(TableName table, Note note) {
    return "DELETE notes['%s'] FROM %s WHERE table_name = '%s'"
        .formatted(note.name(), nameIn(table.keyspace()), table.table());
  }

  /** The stored layout, whichever table and bucketing it is for. Blocks. */
  public Optional<Layout> find(ConsistencyLevel level) {
    return parse(Futures.await(selectAt("*", level)));
  }

  /** Parses the answer to a {@link #select} of every column. */
  Optional<Layout> parse(Optional<Row> answer) {
    return answer
        .filter(row -> !row.isNull("format"))
        .map(row -> withNotedBounds(LayoutRow.read(table, row), row));
  }

  /** Adds the bounds that format 1 instances declare in notes, until the last has stopped. */
  static Layout withNotedBounds(Layout layout, Row row) {
    if (layout.format() == Layout.Format.CURRENT) {
      return layout;
    }
    StoredBounds noted =
        LayoutFormat1.bounds(layout.settings(), notesIn(Optional.of(row)).keySet());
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
    return Futures.await(send(update, "MODIFY")).orElseThrow().getBoolean("[applied]");
  }

  /** The whole row: from a quorum, or from one replica that has this table's layout in format 2. */
  CompletableFuture<Optional<Row>> selectLayout(UUID tableId, Duration firstTimeout) {
    return reads.run(select("*"), firstTimeout, hasRow(row -> LayoutRow.isCurrent(row, tableId)));
  }

  /**
   * Enough to tell if a layout has changed. One replica can say that it has not only in format 2.
   */
  CompletableFuture<Optional<Row>> poll(Layout known, Duration firstTimeout) {
    return reads.run(
        select(LayoutRow.poll(known)),
        firstTimeout,
        hasRow(
            row -> known.format() == Layout.Format.CURRENT || !LayoutRow.isUnchanged(row, known)));
  }

  CompletableFuture<Optional<Row>> selectFromAll(Duration timeout) {
    return send(
        select("*").setConsistencyLevel(ConsistencyLevel.ALL).setTimeout(timeout), "SELECT");
  }

  private CompletableFuture<Optional<Row>> selectAt(String columns, ConsistencyLevel level) {
    return send(select(columns).setConsistencyLevel(level), "SELECT");
  }

  private SimpleStatement select(String columns) {
    return statement("SELECT " + columns + " FROM %s WHERE table_name = ?", table.table());
  }

  @Override
  public CompletableFuture<Map<String, List<ByteBuffer>>> readAsync(ConsistencyLevel level) {
    return selectAt("notes", level).thenApply(LayoutTable::notesIn);
  }

  /** The notes from a quorum. Unlike {@link #readAsync}, it gets past a coordinator that hangs. */
  public CompletableFuture<Map<String, List<ByteBuffer>>> readFromQuorum() {
    return reads.run(select("notes"), NodeRace.FIRST_TIMEOUT, null).thenApply(LayoutTable::notesIn);
  }

  /** The notes from a quorum, or else from any one replica, which may lag. */
  public CompletableFuture<Map<String, List<ByteBuffer>>> readFromAnyReplica() {
    return reads
        .run(select("notes"), NodeRace.FIRST_TIMEOUT, Optional::isPresent)
        .thenApply(LayoutTable::notesIn);
  }

  /** A note's value from a quorum, or else from any one replica that has it. */
  public CompletableFuture<Optional<List<ByteBuffer>>> findOnAnyReplica(String name) {
    return reads
        .run(select("notes"), NodeRace.FIRST_TIMEOUT, row -> notesIn(row).containsKey(name))
        .thenApply(row -> Optional.ofNullable(notesIn(row).get(name)));
  }

  private static Predicate<Optional<Row>> hasRow(Predicate<Row> test) {
    return row -> row.filter(test).isPresent();
  }

  private static Map<String, List<ByteBuffer>> notesIn(Optional<Row> row) {
    return row.map(found -> found.get("notes", NOTES)).orElse(Map.of());
  }

  @Override
  public CompletableFuture<Void> put(String name, List<ByteBuffer> value) {
    return write(setNote(name, value));
  }

  @Override
  public CompletableFuture<Void> put(Note note) {
    return write(setNote(note));
  }

  /**
   * Reads first, so that a role that may not write notes succeeds if the note is already there.
   *
   * <p>In format 2 one replica is enough, since a resize reads the notes from all of them, before
   * its copy and again after it. Under format 1, an earlier version of Saltpan may resize.
   */
  @Override
  public CompletableFuture<Void> putIfMissing(Note note, Layout layout) {
    Predicate<Optional<Row>> hasNote = row -> note.untilIn(notesIn(row)).orElse(-1) >= note.until();
    if (layout.format() != Layout.Format.CURRENT) {
      return selectAt("notes", LOCAL_QUORUM)
          .thenCompose(row -> hasNote.test(row) ? Futures.done() : put(note));
    }
    // A replica that lags may have the notes of an earlier table of this name.
    Predicate<Optional<Row>> hasOwnNote =
        hasRow(row -> LayoutRow.isCurrent(row, layout.settings().tableId())).and(hasNote);
    return send(select("notes").setTimeout(NodeRace.FIRST_TIMEOUT), "SELECT")
        .handle((row, error) -> error == null && hasNote.test(row))
        .thenCompose(found -> found ? Futures.done() : putOnAnyReplica(note))
        .exceptionallyCompose(
            error ->
                Futures.unwrap(error).getCause() instanceof DriverException cause
                        && ServerRefusal.isDenial(cause)
                    // The brief read may have timed out, or had no quorum.
                    ? reads
                        .run(select("*"), NodeRace.FIRST_TIMEOUT, hasOwnNote)
                        .thenCompose(
                            row -> hasNote.test(row) ? Futures.done() : failedFuture(error))
                    : failedFuture(error));
  }

  private CompletableFuture<Void> putOnAnyReplica(Note note) {
    return writes.run(setNote(note), NodeRace.FIRST_TIMEOUT, row -> true).thenAccept(row -> {});
  }

  /** The note's time is its write timestamp, so the server keeps the latest. */
  private SimpleStatement setNote(Note note) {
    SimpleStatement update = setNote(note.name(), note.value());
    return note.until() == 0 ? update : update.setQueryTimestamp(note.until());
  }

  private SimpleStatement setNote(String name, List<ByteBuffer> value) {
    return statement("UPDATE %s SET notes[?] = ? WHERE table_name = ?", name, value, table.table());
  }

  @Override
  public CompletableFuture<Void> remove(String name) {
    return write(deleteNote(name));
  }

  /** Removes a note that {@link #findOnAnyReplica} must not find again. */
  public CompletableFuture<Void> removeFromAllReplicas(String name) {
    return write(deleteNote(name).setConsistencyLevel(ConsistencyLevel.ALL));
  }

  private SimpleStatement deleteNote(String name) {
    return statement("DELETE notes[?] FROM %s WHERE table_name = ?", name, table.table());
  }

  private CompletableFuture<Void> write(SimpleStatement statement) {
    return send(statement, "MODIFY").thenAccept(answer -> {});
  }

  private SimpleStatement statement(String cql, @Nullable Object... values) {
    return SimpleStatement.newInstance(cql.replace("%s", layouts.cql()), values)
        .setConsistencyLevel(LOCAL_QUORUM)
        .setRoutingKeyspace(CqlIdentifier.fromInternal(layouts.keyspace()))
        .setRoutingKey(UTF_8.encode(table.table()))
        .setIdempotent(true);
  }

  private CompletableFuture<Optional<Row>> send(SimpleStatement statement, String permission) {
    return Futures.start(() -> session.executeAsync(statement).toCompletableFuture())
        .handle(
            (answer, error) -> {
              if (error != null) {
                throw explain(Futures.unwrap(error), permission);
              }
              FullConsistency.require(
                  requireNonNull(statement.getConsistencyLevel()), answer.getExecutionInfo());
              if (statement.getQuery().startsWith("SELECT *")
                  && !answer.getColumnDefinitions().contains("format")) {
                throw table.refuse(layouts + " is not Saltpan's table. Rename it.");
              }
              return Optional.ofNullable(answer.one());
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
