package io.saltpan.internal.counter;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.loadbalancing.NodeDistance;
import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.Guardrail;
import io.saltpan.internal.schema.OwnTable;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The {@link WriterPool} in {@code saltpan_writers}, which is a stored format: see docs/formats.md.
 * Its requests go straight to the driver, so that load cannot cost a lease.
 */
public final class WriterTable implements WriterPool {
  private static final String COLUMNS =
      "(table_name text, data_centre text, id int, owner uuid, until bigint, bidder uuid, PRIMARY KEY ((table_name, data_centre, id)))";
  private static final String WHERE = " WHERE table_name = ? AND data_centre = ? AND id = ?";

  /**
   * The session's own may be long or unlimited, and all adds wait while a node hangs on a claim.
   */
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  private final CqlSession session;
  private final TableName counters;
  private final TableName name;
  private final String dataCentre;

  WriterTable(CqlSession session, TableName counters) {
    this.session = session;
    this.counters = counters;
    this.name = definitionIn(counters.keyspace()).name();
    this.dataCentre = localDataCentre(session, counters);
  }

  public static OwnTable definitionIn(String keyspace) {
    return OwnTable.shared(new TableName(keyspace, "saltpan_writers"), COLUMNS);
  }

  /**
   * A slot is read and written at a local quorum, so all of its holders must be in one data centre.
   */
  private static String localDataCentre(CqlSession session, TableName counters) {
    List<String> local =
        session.getMetadata().getNodes().values().stream()
            .filter(node -> node.getDistance() == NodeDistance.LOCAL)
            .map(node -> String.valueOf(node.getDatacenter()))
            .distinct()
            .toList();
    if (local.size() != 1) {
      throw counters.refuse(
          "adds need a session with one local data centre, and this has %d. Set basic.load-balancing-policy.local-datacenter."
              .formatted(local.size()));
    }
    return local.get(0);
  }

  /** Blocks. */
  public static void createIfMissing(CqlSession session, TableName counters) {
    TableCreator.createIfMissing(session, counters, definitionIn(counters.keyspace()));
  }

  @Override
  public String dataCentre() {
    return dataCentre;
  }

  @Override
  public CompletableFuture<Claim> read(int id) {
    return select(id).thenApply(answer -> claimIn(answer.one()));
  }

  private CompletableFuture<AsyncResultSet> select(int id) {
    String cql = "SELECT owner, until, bidder FROM " + name.cql() + WHERE;
    return send(
        SimpleStatement.newInstance(cql, counters.table(), dataCentre, id).setIdempotent(true));
  }

  private static Claim claimIn(@Nullable Row row) {
    return row == null ? Claim.NONE : new Claim(row.getUuid("owner"), row.getLong("until"));
  }

  @Override
  public CompletableFuture<Boolean> bid(int id, Claim seen, UUID owner) {
    String cql = "UPDATE " + name.cql() + " SET bidder = ?" + WHERE;
    return send(SimpleStatement.newInstance(cql, owner, counters.table(), dataCentre, id)
            .setIdempotent(true))
        .thenCompose(unused -> select(id))
        .thenApply(AsyncResultSet::one)
        .thenApply(
            row -> row != null && owner.equals(row.getUuid("bidder")) && claimIn(row).equals(seen));
  }

  @Override
  public CompletableFuture<Boolean> replace(int id, Claim expected, Claim next) {
    String cql =
        "UPDATE "
            + name.cql()
            + " SET owner = ?, until = ?"
            + WHERE
            + " IF owner = ? AND until = ?";
    return send(SimpleStatement.newInstance(
                cql,
                next.owner(),
                next.until(),
                counters.table(),
                dataCentre,
                id,
                expected.owner(),
                expected.equals(Claim.NONE) ? null : expected.until())
            .setSerialConsistencyLevel(ConsistencyLevel.LOCAL_SERIAL)
            .setIdempotent(false))
        // A retry policy that ignores an error makes up an answer without rows.
        .thenApply(answer -> answer.remaining() > 0 && answer.wasApplied());
  }

  private CompletableFuture<AsyncResultSet> send(SimpleStatement statement) {
    return Futures.start(
            () ->
                session
                    .executeAsync(
                        statement
                            .setConsistencyLevel(ConsistencyLevel.LOCAL_QUORUM)
                            .setTimeout(TIMEOUT))
                    .toCompletableFuture())
        .exceptionally(
            wrapped -> {
              Throwable error = Futures.unwrap(wrapped);
              String problem =
                  error instanceof DriverException refusal && ServerRefusal.isDenial(refusal)
                      ? ServerRefusal.grant("SELECT, MODIFY", name) + "."
                      : "a request to %s failed with %s."
                              .formatted(name, error.getClass().getSimpleName())
                          + Guardrail.explain(error);
              throw new SaltpanException(
                  counters + ": cannot lease a writer id, since " + problem, error, false);
            });
  }
}
