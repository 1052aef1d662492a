package io.saltpan.internal.autoresize;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlIdentifier;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.ProtocolVersion;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.type.codec.TypeCodecs;
import com.datastax.oss.driver.api.core.uuid.Uuids;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.Guardrail;
import io.saltpan.internal.schema.OwnTable;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Lifetime;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/**
 * Runs the CQL on one table's partition of {@code saltpan_load}, which is a stored format: see
 * docs/formats.md. Its requests go straight to the driver, so that the load which they report
 * cannot hold them up. Each method blocks.
 */
public final class LoadTable {
  private static final String COLUMNS =
      "(table_id uuid, reports_only boolean, instance timeuuid, report blob, history blob static, PRIMARY KEY (table_id, reports_only, instance))";

  /** All of its values expire, so none can come back, and tombstones need not be kept. */
  private static final String NO_GRACE = "gc_grace_seconds = 0";

  private static final Duration TIMEOUT = Duration.ofSeconds(3);
  private static final int REPORTS_PER_PAGE = 32;
  private static final int MAX_INSTANCES = 2048;

  /**
   * Names an instance's row. Rows are ordered by it, so the first is the oldest that may resize.
   */
  record Publisher(boolean reportsOnly, UUID instance) {}

  private final CqlSession session;
  private final TableName table;
  private final UUID tableId;
  private final TableName name;

  public LoadTable(CqlSession session, Table table) {
    this.session = session;
    this.table = table.name();
    this.tableId = table.structure().schema().id();
    this.name = definitionIn(this.table.keyspace()).name();
  }

  public static OwnTable definitionIn(String keyspace) {
    return OwnTable.shared(new TableName(keyspace, "saltpan_load"), COLUMNS, NO_GRACE);
  }

  void createIfMissing() {
    TableCreator.createIfMissing(session, table, definitionIn(table.keyspace()));
  }

  void publish(Publisher publisher, LoadReport report, Duration life) {
    write(
        "UPDATE %s USING TTL ? SET report = ? WHERE table_id = ? AND reports_only = ? AND instance = ?",
        Lifetime.seconds(life),
        report.encode(),
        tableId,
        publisher.reportsOnly(),
        publisher.instance());
  }

  void withdraw(Publisher publisher) {
    write(
        "DELETE FROM %s WHERE table_id = ? AND reports_only = ? AND instance = ?",
        tableId, publisher.reportsOnly(), publisher.instance());
  }

  /**
   * The instance that decides, unless none is publishing. A row that was restored without its TTL
   * would decide for ever, so it is deleted.
   */
  Optional<UUID> firstInstance() {
    for (Row row :
        read("SELECT reports_only, instance, TTL(report) FROM %s WHERE table_id = ? LIMIT 1")) {
      UUID instance = row.getUuid(1);
      if (instance == null || !row.isNull(2)) {
        return Optional.ofNullable(instance);
      }
      withdraw(new Publisher(row.getBoolean(0), instance));
    }
    return Optional.empty();
  }

  /** The sum of the reports of all instances, but for those in {@code leftOut}. */
  public LoadReport sumOfReports(Set<UUID> leftOut) {
    return LoadReport.sum(
        read(
                "SELECT instance, report, TTL(report) FROM %s WHERE table_id = ? LIMIT "
                    + MAX_INSTANCES)
            .stream()
            .filter(row -> !row.isNull(2) && !leftOut.contains(row.getUuid(0)))
            .map(row -> LoadReport.decode(requireNonNull(row.getByteBuffer(1))))
            .toList());
  }

  /**
   * How far the clock of any instance that publishes is, at least, from the server's. A report has
   * its instance's time as its timestamp, and what is left of its TTL shows its age.
   *
   * @param life the TTL that reports are written with
   */
  Duration largestClockError(Duration life) {
    long largest = 0;
    for (Row row :
        read(
            "SELECT WRITETIME(report), TTL(report), now() FROM %s WHERE table_id = ? LIMIT "
                + MAX_INSTANCES)) {
      if (!row.isNull(1)) {
        long age = TimeUnit.SECONDS.toMillis(Lifetime.seconds(life) - (long) row.getInt(1));
        long arrived = Uuids.unixTimestamp(requireNonNull(row.getUuid(2))) - age;
        largest = Math.max(largest, Math.abs(row.getLong(0) / 1000 - arrived));
      }
    }
    // A report may take until its timeout to arrive, and TTLs count whole seconds.
    return Duration.ofMillis(largest).minus(TIMEOUT).minusSeconds(1);
  }

  void saveHistory(ByteBuffer history, Duration life) {
    write(
        "UPDATE %s USING TTL ? SET history = ? WHERE table_id = ?",
        Lifetime.seconds(life), history, tableId);
  }

  Optional<ByteBuffer> history() {
    return read("SELECT history FROM %s WHERE table_id = ? LIMIT 1").stream()
        .map(row -> row.getByteBuffer(0))
        .filter(Objects::nonNull)
        .findFirst();
  }

  private List<Row> read(String cql) {
    return execute("SELECT", cql, tableId);
  }

  private void write(String cql, Object... values) {
    List<Row> unused = execute("MODIFY", cql, values);
  }

  private List<Row> execute(String permission, String cql, Object... values) {
    SimpleStatement statement =
        SimpleStatement.newInstance(cql.replace("%s", name.cql()), values)
            .setConsistencyLevel(ConsistencyLevel.LOCAL_QUORUM)
            .setRoutingKeyspace(CqlIdentifier.fromInternal(name.keyspace()))
            .setRoutingKey(TypeCodecs.UUID.encode(tableId, ProtocolVersion.V4))
            .setPageSize(REPORTS_PER_PAGE)
            .setTimeout(TIMEOUT)
            .setQueryTimestamp(Clocks.SYSTEM.micros())
            .setIdempotent(true);
    try {
      // The driver's blocking call would ignore the interrupt that closing sends.
      List<Row> rows = new ArrayList<>();
      AsyncResultSet page = Futures.await(session.executeAsync(statement).toCompletableFuture());
      page.currentPage().forEach(rows::add);
      while (page.hasMorePages()) {
        page = Futures.await(page.fetchNextPage().toCompletableFuture());
        page.currentPage().forEach(rows::add);
      }
      return rows;
    } catch (DriverException e) {
      String problem =
          ServerRefusal.isDenial(e)
              ? ServerRefusal.grant(permission, name) + "."
              : "a request to %s failed with %s.".formatted(name, e.getClass().getSimpleName())
                  + Guardrail.explain(e);
      throw new SaltpanException(
          table + ": cannot share the load of its keys, since " + problem, e, false);
    }
  }
}
