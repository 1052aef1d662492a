package io.saltpan.internal.ranking;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverException;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.LayoutEditor;
import io.saltpan.internal.catalog.LayoutTable;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.cql.IntegerValues;
import io.saltpan.internal.job.Checkpoint;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.layout.StoredRanking;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.NodeState;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.table.Table;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tracks whether the side table has an entry for every scored row, so that a page fails rather than
 * miss members.
 *
 * <p>The note {@code complete} is written when a ranking is opened on an empty table, or a rebuild
 * ends. It holds the time at which the ranking was added, that of the side table's last truncation,
 * and that table's id. Nodes record each TRUNCATE, and every page compares a node's record with the
 * note. After a later truncation the side table counts as complete again only if the user's table
 * was truncated too, or is small and proves to be fully ranked. Otherwise it needs a rebuild.
 *
 * <p>The notes are read and changed only at a quorum. Without one, a {@link CompleteNoteCopy}
 * stands in for them.
 */
final class SideTableCompleteness {
  private static final Logger LOG = LoggerFactory.getLogger(SideTableCompleteness.class);

  /** The note that holds the id of the table that the side table was made for. */
  private static final String TABLE = "table";

  private static final String COMPLETE = "complete";

  private static final String REBUILD = "rebuild";

  /** After a truncation, a table of up to this many rows is checked in place of a rebuild. */
  private static final int MAX_CHECKED_ROWS = 1000;

  static final long INCOMPLETE = -1;

  private final CqlSession session;
  private final RankingSideTable side;
  private final long addedAt;
  private final LayoutTable notes;
  private final CompleteNoteCopy copy;

  /** The last truncation since which the side table is known to be complete, or zero for none. */
  private volatile long completeSince = INCOMPLETE;

  SideTableCompleteness(CqlSession session, RankingSideTable side, long addedAt) {
    this.session = session;
    this.side = side;
    this.addedAt = addedAt;
    this.notes = new LayoutTable(session, side.table.name());
    this.copy =
        new CompleteNoteCopy(
            session,
            side.main,
            List.of(
                IntegerValues.encode(DataTypes.BIGINT, addedAt),
                idOf(side.table),
                idOf(side.main)));
  }

  /**
   * Updates the notes to match the two tables, either of which may have been recreated. Blocks.
   *
   * @param awaitKnownToAll returns once every instance ranks the rows that it writes
   */
  void reconcile(Runnable awaitKnownToAll) {
    try {
      Futures.await(notes.readFromQuorum());
    } catch (DriverException | SaltpanException e) {
      if (!copy.isKept() || !LayoutEditor.isTransient(e)) {
        throw e;
      }
      LOG.warn(
          "{}: its ranking's notes have no quorum, so they were not checked.", side.main.name());
      // Writes need no notes. If there is no copy either, each page looks again.
      completeSince =
          Futures.await(copy.read().exceptionally(error -> Optional.empty())).orElse(INCOMPLETE);
      return;
    }
    StoredRanking before = side.main.layout().ranking();
    if (before != null && !before.isKnownToAll() && !mayHaveRows(side.main)) {
      awaitKnownToAll.run();
    }
    StoredRanking ranking = side.main.layout().ranking();
    long truncatedAt = lastTruncation();
    // Sampled first, since an instance writes the notes before any row.
    boolean empty = ranking != null && ranking.isKnownToAll() && !mayHaveRows(side.main);
    Optional<Boolean> entries = hasRows(side.table);
    boolean hasEntries = entries.orElse(true);
    Map<String, List<ByteBuffer>> noted = Futures.await(notes.readFromQuorum());
    boolean ours = isOurs(noted);
    if (isForAnotherTable(noted) && hasEntries) {
      if (entries.isEmpty()) {
        // It may be empty, so the open goes on. No page is served while the notes are not ours.
        return;
      }
      throw side.main.refuse(
          "%s was made for an earlier table of this name, and its deletes could hide members. Drop it, and open the ranking again."
              .formatted(side.table.name()));
    }
    if (!ours || !hasEntries) {
      noted.keySet().stream().filter(name -> name.startsWith(REBUILD)).forEach(this::forget);
    }
    if (empty && notedSince(noted) < truncatedAt) {
      Futures.await(acceptAsComplete(truncatedAt));
    } else if (!empty
        && (!ours || (!hasEntries && mayHaveScores(noted)))
        && noted.containsKey(COMPLETE)) {
      completeSince = INCOMPLETE;
      // A withdrawal needs every replica, and no page believes a copy that a truncation has voided.
      if (ours && !wasTruncatedAlone(notedSince(noted), truncatedAt)) {
        copy.withdraw();
      }
      forget(COMPLETE);
    } else {
      completeSince = notedSince(noted);
      copyNote(noted);
    }
    if (!ours) {
      Futures.await(notes.put(TABLE, List.of(idOf(side.main))));
    }
  }

  /** Whether the side table was truncated after {@code since}, and the user's was not then. */
  private boolean wasTruncatedAlone(long since, long truncatedAt) {
    return since < truncatedAt
        && NodeState.lastTruncation(session, side.main.structure().schema().id()) < truncatedAt;
  }

  private boolean isOurs(Map<String, List<ByteBuffer>> noted) {
    return List.of(idOf(side.main)).equals(noted.get(TABLE));
  }

  private boolean isForAnotherTable(Map<String, List<ByteBuffer>> noted) {
    return noted.containsKey(TABLE) && !isOurs(noted);
  }

  /** Makes the copy for a table that has just come to format 2. Blocks. */
  void copyNote() {
    copyNote(Futures.await(notes.readFromQuorum()));
  }

  private void copyNote(Map<String, List<ByteBuffer>> noted) {
    if (notedSince(noted) != INCOMPLETE) {
      Futures.await(copy.store(notedSince(noted)));
    }
  }

  private boolean mayHaveRows(Table table) {
    return hasRows(table).orElse(true);
  }

  private Optional<Boolean> hasRows(Table table) {
    String cql = Partition.distinctCql(table.name(), table.structure().partition()) + " LIMIT 1";
    return sample(cql, rows -> !rows.isEmpty());
  }

  /**
   * Rows without a score need nothing in the side table. A sample says nothing of the rows after
   * it, which matters if the side table is not the one that was noted as complete.
   */
  private boolean mayHaveScores(Map<String, List<ByteBuffer>> noted) {
    boolean replaced = !noted.getOrDefault(COMPLETE, List.of()).contains(idOf(side.table));
    String cql =
        "SELECT %s FROM %s LIMIT %s"
            .formatted(side.score.cql(), side.main.name().cql(), MAX_CHECKED_ROWS);
    return sample(
            cql,
            rows ->
                (replaced && rows.size() == MAX_CHECKED_ROWS)
                    || rows.stream().anyMatch(row -> !row.isNull(0)))
        .orElse(true);
  }

  /** Tests a query's rows. Empty if it fails, so that a service starts while a range is down. */
  private Optional<Boolean> sample(String cql, Predicate<List<Row>> test) {
    try {
      SimpleStatement select =
          SimpleStatement.newInstance(cql).setConsistencyLevel(LOCAL_QUORUM).setIdempotent(true);
      return Optional.of(test.test(session.execute(select).all()));
    } catch (DriverException e) {
      return Optional.empty();
    }
  }

  private void forget(String name) {
    Futures.await(notes.remove(name));
  }

  /** Blocks. */
  long lastTruncation() {
    return NodeState.lastTruncation(session, side.table.structure().schema().id());
  }

  /** A rebuild's checkpoint, which is valid until the side table is truncated or recreated. */
  Checkpoint checkpoint(long truncatedAt) {
    return new Checkpoint(
        notes,
        addedAt == 0 && truncatedAt == 0 ? REBUILD : REBUILD + ":" + addedAt + ":" + truncatedAt);
  }

  /** Blocks. */
  void noteComplete(long truncatedAt) {
    Futures.await(putComplete(truncatedAt));
    completeSince = truncatedAt;
  }

  private CompletableFuture<Void> putComplete(long truncatedAt) {
    return notes
        .put(
            COMPLETE,
            List.of(
                IntegerValues.encode(DataTypes.BIGINT, addedAt),
                IntegerValues.encode(DataTypes.BIGINT, truncatedAt),
                idOf(side.table)))
        .thenCompose(stored -> copy.store(truncatedAt));
  }

  private static ByteBuffer idOf(Table table) {
    return UTF_8.encode(table.structure().schema().id().toString());
  }

  private long notedSince(Map<String, List<ByteBuffer>> noted) {
    List<ByteBuffer> note = isForAnotherTable(noted) ? null : noted.get(COMPLETE);
    if (note == null || note.isEmpty()) {
      // Under format 1 the note has no value.
      return note != null && addedAt == 0 ? 0 : INCOMPLETE;
    }
    return longIn(note.get(0)) == addedAt ? longIn(note.get(1)) : INCOMPLETE;
  }

  private static long longIn(ByteBuffer value) {
    return value.getLong(value.position());
  }

  /** The value as last read by this instance, which may be {@link #INCOMPLETE}. */
  long completeSince() {
    return completeSince;
  }

  /** The time of the side table's last truncation as one node has recorded it, or zero. */
  long lastTruncation(NodeState node) {
    return truncatedAt(side.table, node);
  }

  private static long truncatedAt(Table table, NodeState node) {
    return node.truncatedAt().getOrDefault(table.structure().schema().id(), 0L);
  }

  /** Fails unless the side table is complete, which another instance may have made it by now. */
  CompletableFuture<Void> require(NodeState node, Call call) {
    long truncatedAt = lastTruncation(node);
    return call.awaitShared(readCompleteSince(), "the ranking's notes")
        .thenCompose(
            since -> {
              if (since == INCOMPLETE) {
                throw incomplete("some rows may not be ranked yet");
              } else if (since >= truncatedAt) {
                completeSince = since;
                return Futures.done();
              }
              // Rows that were written after both tables were truncated have their entries.
              CompletableFuture<Boolean> ranked =
                  truncatedAt(side.main, node) >= truncatedAt
                      ? completedFuture(true)
                      : allRowsAreRanked(call);
              return ranked.thenAccept(
                  all -> {
                    if (!all) {
                      throw incomplete(side.table.name() + " was truncated");
                    }
                    // The page is right whether or not the note is stored.
                    var unused = acceptAsComplete(truncatedAt);
                  });
            });
  }

  /** By the notes or, if they have no quorum, by the copy. A missing copy proves nothing. */
  private CompletableFuture<Long> readCompleteSince() {
    return notes
        .readFromQuorum()
        .thenApply(
            noted -> {
              if (isForAnotherTable(noted)) {
                throw new SaltpanException(
                    "%s: %s may hold deletes from an earlier table of this name. Open the ranking again once all of it can be read."
                        .formatted(side.main.name(), side.table.name()));
              }
              return notedSince(noted);
            })
        .exceptionallyCompose(
            error -> {
              RuntimeException failure = Futures.unchecked(Futures.unwrap(error));
              return copy.isKept() && LayoutEditor.isTransient(failure)
                  ? copy.read().thenApply(since -> since.orElseThrow(() -> failure))
                  : failedFuture(failure);
            });
  }

  /** Also stores the note if it may. A role that only reads may not, and writes no rows either. */
  private CompletableFuture<Void> acceptAsComplete(long truncatedAt) {
    completeSince = truncatedAt;
    return putComplete(truncatedAt)
        .exceptionallyCompose(
            error -> {
              LOG.debug("{}: not noted as complete: {}", side.table.name(), error.getMessage());
              return Futures.unwrap(error).getCause() instanceof DriverException cause
                      && ServerRefusal.isDenial(cause)
                  ? Futures.done()
                  : failedFuture(error);
            });
  }

  /** Whether the table is small, and the side table has the latest write of each of its scores. */
  private CompletableFuture<Boolean> allRowsAreRanked(Call call) {
    KeyStructure structure = side.main.structure();
    int columns = structure.clustering().size();
    List<Column> primaryKey = KeyStructure.concat(structure.clustering(), structure.partition());
    String cql =
        "SELECT %s, %2$s, WRITETIME(%2$s) FROM %3$s"
            .formatted(
                Column.join(primaryKey, Column::cql, ", "),
                side.score.cql(),
                structure.name().cql());
    Request read =
        new Request.Select(
            0, side.main.statements().of(cql).bind(List.of()), MAX_CHECKED_ROWS, null);
    return call.send(List.of(read))
        .thenCompose(
            answers -> {
              Map<Member, Long> scoredAt = new HashMap<>();
              for (Row row : answers.get(0).currentPage()) {
                List<ByteBuffer> keys = Partition.of(row, row.size() - 2).values();
                if (side.grid.isScore(row.getBytesUnsafe(keys.size()))) {
                  Partition partition = new Partition(keys.subList(columns, keys.size()));
                  scoredAt.put(Member.of(side.main, partition, row), row.getLong(keys.size() + 1));
                }
              }
              return answers.get(0).hasMorePages()
                  ? completedFuture(false)
                  : haveStates(scoredAt, call);
            });
  }

  private CompletableFuture<Boolean> haveStates(Map<Member, Long> scoredAt, Call call) {
    return side.states
        .stored(scoredAt.keySet(), call)
        .thenApply(
            stored ->
                scoredAt.entrySet().stream()
                    .allMatch(
                        score -> {
                          MemberStateReader.Stored state = stored.get(score.getKey());
                          return state != null && state.timestamp() >= score.getValue();
                        }));
  }

  private SaltpanException incomplete(String why) {
    return new SaltpanException(
        "%s: %s, so a page could miss members. Call rebuild().run(), or wait for one that is running."
            .formatted(side.main.name(), why));
  }
}
