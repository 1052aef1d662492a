package io.saltpan.internal.ranking;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A copy of the note {@code complete} in the ranked table's own row of {@code saltpan_layouts}, for
 * when the side table's row has no quorum. That row has other replicas, which may all be down.
 *
 * <p>One replica's word for the copy is enough. It names the ranking, the truncation and the two
 * tables that it is true of, and is otherwise withdrawn only on all replicas at once. It is kept
 * only in format 2, since earlier versions of Saltpan would not withdraw it.
 */
final class CompleteNoteCopy {
  private static final Logger LOG = LoggerFactory.getLogger(CompleteNoteCopy.class);
  private static final String NAME = "ranking-complete";

  private final Table main;
  private final LayoutTable row;

  /** What follows the truncation's time in the value: which ranking the copy is about. */
  private final List<ByteBuffer> subject;

  CompleteNoteCopy(CqlSession session, Table main, List<ByteBuffer> subject) {
    this.main = main;
    this.row = new LayoutTable(session, main.name());
    this.subject = subject;
  }

  boolean isKept() {
    return main.layout().format() == Layout.Format.CURRENT;
  }

  /** The truncation since which the side table is complete, if the copy says that it is. */
  CompletableFuture<Optional<Long>> read() {
    return row.findOnAnyReplica(NAME)
        .thenApply(
            found ->
                found
                    .filter(
                        value -> !value.isEmpty() && value.subList(1, value.size()).equals(subject))
                    .map(value -> value.get(0).getLong(value.get(0).position())));
  }

  /** Stores the copy unless it is there. Never fails: the note serves while there is a quorum. */
  CompletableFuture<Void> store(long truncatedAt) {
    if (!isKept()) {
      return Futures.done();
    }
    List<ByteBuffer> value =
        KeyStructure.concat(List.of(IntegerValues.encode(DataTypes.BIGINT, truncatedAt)), subject);
    return row.readAsync(LOCAL_QUORUM)
        .thenCompose(notes -> value.equals(notes.get(NAME)) ? Futures.done() : row.put(NAME, value))
        .exceptionallyCompose(
            error -> {
              LOG.debug(
                  "{}: the note complete was not copied: {}", main.name(), error.getMessage());
              return Futures.done();
            });
  }

  /** Needs every replica. Blocks. */
  void withdraw() {
    if (isKept()) {
      try {
        Futures.await(row.removeFromAllReplicas(NAME));
      } catch (DriverException e) {
        throw new SaltpanException(
            "%s: its ranking's side table has lost its entries, and noting that needs every replica of saltpan_layouts (%s). Open it again once they are up, and run rebuild()."
                .formatted(main.name(), e.getClass().getSimpleName()),
            e,
            false);
      }
    }
  }
}
