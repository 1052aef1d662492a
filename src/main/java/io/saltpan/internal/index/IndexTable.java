package io.saltpan.internal.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.cql.Statement;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.cql.TimeValues;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.StatementCache;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.OwnTable;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * Creates the period index's side table, and makes the requests for it. It is a stored format: see
 * docs/formats.md.
 */
public final class IndexTable {
  private static final List<String> COLUMNS =
      List.of("index_id uuid", "key_hash blob", "period bigint", "until bigint", "deleted blob");

  /** Nothing here is ever deleted, so the grace period only has to outlast the server's hints. */
  private static final String DEFINITION =
      "(%s, PRIMARY KEY ((index_id, key_hash), period, until, deleted)) WITH CLUSTERING ORDER BY (period DESC, until DESC, deleted ASC) AND gc_grace_seconds = 86400"
          .formatted(String.join(", ", COLUMNS));

  private static final String OF_KEY = " WHERE index_id = ? AND key_hash = ?";

  /** The period under which range deletes are kept, below every real one. */
  private static final long DELETES = Long.MIN_VALUE;

  /** Most reads end within their first few periods, and most keys have few range deletes. */
  private static final int FIRST_PAGE = 64;

  private static final int MAX_PAGE = 4096;
  private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

  private final TableName main;
  private final UUID tableId;
  private final TableName name;
  private final StatementCache statements;

  public IndexTable(TableSchema main) {
    this.main = main.name();
    this.tableId = UUID.nameUUIDFromBytes((main.id() + DEFINITION).getBytes(UTF_8));
    this.name = main.name().withSuffix("_period_index");
    this.statements = new StatementCache(main.id());
  }

  public TableName name() {
    return name;
  }

  /** The id that the side table is created with. Instances that start together agree on it. */
  UUID tableId() {
    return tableId;
  }

  public OwnTable definition() {
    return new OwnTable(name, DEFINITION + " AND ID = " + tableId);
  }

  /** Creates the table unless it exists, and refuses one of the user's own by that name. Blocks. */
  public void createIfMissing(CqlSession session) {
    TableCreator.createIfMissing(session, main, definition());
    TableSchema actual = SchemaReader.read(session, name);
    if (!actual.columns().stream()
            .map(column -> column.name() + " " + column.declared())
            .toList()
            .equals(COLUMNS)
        || actual.partitionKey().size() != 2
        || !actual.regular().isEmpty()) {
      throw main.refuse(
          "its period index needs the name %s, which another table has. Move that table's rows, and drop it."
              .formatted(name));
    }
  }

  /**
   * Starts a new index by storing its marker, the row whose loss shows that it was emptied. Blocks.
   */
  public UUID start(CqlSession session, ConsistencyLevel level) {
    UUID id = UUID.randomUUID();
    session.execute(
        SimpleStatement.newInstance(insertCql(), id, EMPTY, 0L, IndexEntry.FOR_EVER, EMPTY, 0)
            .setConsistencyLevel(level)
            .setIdempotent(true));
    return id;
  }

  /** Finds the marker of an index, outside any call. */
  Statement<?> selectMarker(UUID id, ConsistencyLevel level) {
    return SimpleStatement.newInstance(
            "SELECT period FROM " + name.cql() + OF_KEY + " LIMIT 1", id, EMPTY)
        .setConsistencyLevel(level)
        .setPageSize(1)
        .setIdempotent(true);
  }

  /** Whether an index has never been emptied, by the word of a quorum. Blocks. */
  public boolean isIntact(CqlSession session, UUID id) {
    return session.execute(selectMarker(id, ConsistencyLevel.QUORUM)).one() != null;
  }

  /**
   * Stores entries of one key. The timestamp is never the caller's, since nothing competes with it.
   */
  Request insert(List<IndexEntry> entries, long now, Duration skew) {
    List<LazyStatement.WithValues> rows = new ArrayList<>(entries.size());
    for (IndexEntry entry : entries) {
      rows.add(insert(entry.key(), entry.period(), entry.until(), EMPTY, entry.ttl(now, skew)));
    }
    // All puts of a hot key that are in flight when a period begins need its entry.
    Request.Combinable combinable =
        rows.size() > 1
            ? null
            : new Request.Combinable(entries.get(0).key().values(), Long.BYTES * 8, () -> rows);
    return new Request.WriteStatements(
        Request.TO_INDEX, rows, false, micros(), Request.WriteStatements.IDEMPOTENT, combinable);
  }

  /** Records a range delete for as long as its tombstones would be kept. */
  Request insert(IndexKey key, RangeDelete delete, int ttl) {
    return new Request.WriteStatements(
        Request.TO_INDEX,
        List.of(insert(key, DELETES, delete.timestamp(), delete.encodeRows(), ttl)),
        false,
        micros(),
        Request.WriteStatements.IDEMPOTENT,
        null);
  }

  private LazyStatement.WithValues insert(
      IndexKey key, long period, long until, ByteBuffer deleted, int ttl) {
    return statements
        .of(insertCql())
        .bind(
            KeyStructure.concat(
                key.values(),
                List.of(
                    bigint(period),
                    bigint(until),
                    deleted,
                    IntegerValues.encode(DataTypes.INT, ttl))));
  }

  private String insertCql() {
    return "INSERT INTO "
        + name.cql()
        + " (index_id, key_hash, period, until, deleted) VALUES (?, ?, ?, ?, ?) USING TTL ?";
  }

  /** The first page of a key's periods, each as often as it has entries. */
  Request.Select selectPeriods(IndexKey key, Timeline.PeriodRange periods, boolean newestFirst) {
    String cql =
        "SELECT period FROM "
            + name.cql()
            + OF_KEY
            + " AND period >= ? AND period <= ? ORDER BY period "
            + (newestFirst ? "DESC" : "ASC");
    return select(
        cql,
        KeyStructure.concat(
            key.values(), List.of(bigint(periods.first()), bigint(periods.last()))));
  }

  /** The first page of a key's range deletes, latest first, for {@link #deleteIn}. */
  Request.Select selectDeletes(IndexKey key) {
    return select(
        "SELECT deleted, until FROM " + name.cql() + OF_KEY + " AND period = ?",
        KeyStructure.concat(key.values(), List.of(bigint(DELETES))));
  }

  static RangeDelete deleteIn(Row row) {
    return RangeDelete.decode(requireNonNull(row.getByteBuffer(0)), row.getLong(1));
  }

  /** The request for the page that follows an answer. Each is larger than the last. */
  static Request.Select pageAfter(Request.Select asked, AsyncResultSet answer) {
    return asked.after(answer, Math.min(MAX_PAGE, 4 * asked.pageSize()));
  }

  private Request.Select select(String cql, List<ByteBuffer> values) {
    return new Request.Select(
        Request.TO_INDEX, statements.of(cql).bind(values), FIRST_PAGE, null, 0, null);
  }

  private static ByteBuffer bigint(long value) {
    return IntegerValues.encode(DataTypes.BIGINT, value);
  }

  private static long micros() {
    return TimeValues.micros(Instant.now());
  }
}
