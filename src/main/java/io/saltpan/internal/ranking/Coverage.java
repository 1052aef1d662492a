package io.saltpan.internal.ranking;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.Notes;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.Table;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.resize.Checkpoint;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Whether the index has every row of the user's table, which is kept in a note. */
final class Coverage {
  /** Holds the id of the table that the index is for. */
  private static final String TABLE = "table";

  /** Is there once the index is complete. */
  private static final String COMPLETE = "complete";

  private static final String REBUILD = "rebuild";

  private final Index index;
  private final Notes notes;
  private volatile boolean complete;

  /** Brings the notes in line with the two tables, which may have been made anew. Blocks. */
  Coverage(CqlSession session, Index index, Notes notes) {
    this.index = index;
    this.notes = notes;
    // Sampled first, since an instance writes the notes before any row.
    Optional<Boolean> hasRows = hasRows(session, index.main);
    Optional<Boolean> hasEntries = hasRows(session, index.side);
    Map<String, List<ByteBuffer>> noted = notes.read(LOCAL_QUORUM);
    List<ByteBuffer> id = List.of(UTF_8.encode(index.main.shape().schema().id().toString()));
    boolean ours = id.equals(noted.get(TABLE));
    if (!ours && noted.containsKey(TABLE) && hasEntries.orElse(true)) {
      throw index
          .main
          .name()
          .refuse(
              "%s was made for an earlier table of this name, and its deletes could hide members. Drop it, and open the ranking again."
                  .formatted(index.side.name()));
    }
    complete =
        !hasRows.orElse(true) || (ours && hasEntries.orElse(true) && noted.containsKey(COMPLETE));
    if (!ours || !hasEntries.orElse(true)) {
      forget(noted, REBUILD);
    }
    if (!complete) {
      forget(noted, COMPLETE);
    } else if (!noted.containsKey(COMPLETE)) {
      noteComplete();
    }
    if (!ours) {
      Futures.await(notes.put(TABLE, id));
    }
  }

  /** Empty if that is unknown: one range that is down must not keep a service from starting. */
  private static Optional<Boolean> hasRows(CqlSession session, Table table) {
    String cql = Partition.distinctCql(table.name(), table.shape().partition()) + " LIMIT 1";
    try {
      SimpleStatement select =
          SimpleStatement.newInstance(cql).setConsistencyLevel(LOCAL_QUORUM).setIdempotent(true);
      return Optional.of(session.execute(select).one() != null);
    } catch (DriverException e) {
      return Optional.empty();
    }
  }

  private void forget(Map<String, List<ByteBuffer>> noted, String name) {
    if (noted.containsKey(name)) {
      Futures.await(notes.remove(name));
    }
  }

  Checkpoint checkpoint() {
    return new Checkpoint(Optional.of(notes), REBUILD);
  }

  /** Blocks. */
  void noteComplete() {
    Futures.await(notes.put(COMPLETE, List.of()));
    complete = true;
  }

  /** Fails unless the index is complete, which another instance may have made it by now. */
  CompletableFuture<Void> require(Call call) {
    if (complete) {
      return Futures.done();
    }
    CompletableFuture<Boolean> noted =
        notes
            .readAsync(LOCAL_QUORUM)
            .handle(
                (all, error) -> {
                  if (error != null || !all.containsKey(COMPLETE)) {
                    throw incomplete(error == null ? null : Futures.unwrap(error));
                  }
                  return true;
                });
    return call.await(noted, () -> call.late("the ranking's notes")).thenRun(() -> complete = true);
  }

  private SaltpanException incomplete(@Nullable Throwable cause) {
    return new SaltpanException(
        "%s: some rows may not be ranked yet, so a page could miss them. Call rebuild().run(), or wait for one that is running."
            .formatted(index.main.name()),
        cause,
        false);
  }
}
