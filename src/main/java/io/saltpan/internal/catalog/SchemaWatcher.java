package io.saltpan.internal.catalog;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.datastax.oss.driver.api.core.CqlIdentifier;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.metadata.Metadata;
import com.datastax.oss.driver.api.core.metadata.schema.TableMetadata;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.RankingDefinition;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.schema.NodeRace;
import io.saltpan.internal.schema.NodeState;
import io.saltpan.internal.schema.SchemaReader;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.schema.TableSchema;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Notices when a table's schema changes on the server, or the table is dropped.
 *
 * <p>The driver's metadata may be late, filtered or switched off, so a change in it only triggers a
 * check. A check is one cheap request for a node's schema version, shared by concurrent callers.
 * The schema itself is read only if that version is new.
 */
public final class SchemaWatcher implements SchemaSource {
  private static final String REPLACED = "it was dropped, or created anew. Open it again.";

  private static final int ATTEMPTS = 4;

  /** A GRANT does not change the schema version, so masks are looked at this often. */
  private static final long MASK_CHECK_NANOS = Duration.ofSeconds(1).toNanos();

  /** What the driver's metadata says of the table and of its side tables. */
  private record DriverView(
      Optional<TableMetadata> table, Optional<TableMetadata> side, boolean hasAddsTable) {}

  /** By both clocks, because the monotonic one stops while a machine sleeps. */
  private record CheckStart(long nanos, long millis) {
    boolean isWithin(Duration age) {
      return System.nanoTime() - nanos < age.toNanos()
          && System.currentTimeMillis() - millis < age.toMillis();
    }
  }

  private final CqlSession session;
  private final KeyStructure structure;
  private final Executor blocking;
  private final Consumer<SchemaWatcher> onDropped;

  private volatile SchemaSnapshot snapshot;
  private volatile @Nullable String problem;
  private volatile boolean replaced;
  private volatile @Nullable Metadata comparedMetadata;
  private volatile boolean behind;
  private volatile @Nullable CheckStart lastSuccess;

  // Guarded by this.
  private @Nullable DriverView driverView;
  private long driverChanges;
  private boolean checking;
  private @Nullable CompletableFuture<NodeState> nextCheck;

  // Only the check that is under way touches these.
  private volatile @Nullable UUID version;
  private volatile long readAt;

  public SchemaWatcher(
      CqlSession session,
      KeyStructure structure,
      SchemaSnapshot first,
      Executor blocking,
      Consumer<SchemaWatcher> onDropped) {
    this.session = session;
    this.structure = structure;
    this.blocking = blocking;
    this.onDropped = onDropped;
    this.snapshot = first;
  }

  /** Why a role that sees these masks could not merge or place the table's rows. */
  public static Optional<String> maskProblem(KeyStructure structure, SchemaSnapshot schema) {
    return schema
        .firstHidden(KeyStructure.concat(structure.clustering(), structure.hidden()))
        .map(
            column ->
                "%s is masked for this role, so rows could not be merged in order. %s"
                    .formatted(column, schema.unmaskAdvice()));
  }

  @Override
  public SchemaSnapshot snapshot() {
    return snapshot;
  }

  @Override
  public @Nullable String problem() {
    return replaced ? REPLACED : problem;
  }

  boolean isDropped() {
    return REPLACED.equals(problem());
  }

  /** Stops serving a table whose name now stands for another. */
  public void markReplaced() {
    replaced = true;
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // The driver makes a new object for each change.
  public boolean isBehind() {
    Metadata metadata = session.getMetadata();
    if (metadata != comparedMetadata) {
      compareDriverMetadata();
    }
    return behind;
  }

  private synchronized void compareDriverMetadata() {
    Metadata metadata = session.getMetadata();
    DriverView view =
        new DriverView(
            find(metadata, structure.name()),
            find(metadata, RankingDefinition.sideTableOf(structure.name())),
            find(metadata, RankingDefinition.addsTableOf(structure.name())).isPresent());
    if (!view.equals(driverView)) {
      // Metadata that has shown this table cannot fall back to an earlier one of its name.
      replaced |=
          driverView != null
              && isThisTable(driverView.table())
              && view.table().isPresent()
              && !isThisTable(view.table());
      driverView = view;
      driverChanges++;
      behind = true;
    }
    comparedMetadata = metadata;
  }

  private static Optional<TableMetadata> find(Metadata metadata, TableName name) {
    return metadata
        .getKeyspace(CqlIdentifier.fromInternal(name.keyspace()))
        .flatMap(keyspace -> keyspace.getTable(CqlIdentifier.fromInternal(name.table())));
  }

  private boolean isThisTable(Optional<TableMetadata> table) {
    return table.flatMap(TableMetadata::getId).filter(structure.schema().id()::equals).isPresent();
  }

  @Override
  public CompletableFuture<NodeState> check() {
    CompletableFuture<NodeState> shared;
    synchronized (this) {
      shared = nextCheck == null ? new CompletableFuture<>() : nextCheck;
      nextCheck = shared;
      if (checking) {
        return shared;
      }
      checking = true;
    }
    runNextCheck();
    return shared;
  }

  @Override
  public CompletableFuture<?> checkIfOlderThan(Duration age) {
    CheckStart last = lastSuccess;
    return last != null && last.isWithin(age) ? Futures.done() : check();
  }

  private void runNextCheck() {
    CompletableFuture<NodeState> result;
    long changesAtStart;
    synchronized (this) {
      result = nextCheck;
      nextCheck = null;
      checking = result != null;
      if (result == null) {
        return;
      }
      boolean unused = isBehind();
      changesAtStart = driverChanges;
    }
    CheckStart start = new CheckStart(System.nanoTime(), System.currentTimeMillis());
    Futures.onEnd(
        checkOnNode(1),
        (state, error) -> {
          if (error == null) {
            lastSuccess = start;
          }
          synchronized (this) {
            // Also after a failure: calls should not each wait for a check that keeps failing.
            behind = driverChanges != changesAtStart;
          }
          Futures.settle(result, state, error);
          runNextCheck();
        });
  }

  private CompletableFuture<NodeState> checkOnNode(int attempt) {
    // A node that hangs would delay all who share the request, so the first attempt is brief.
    Duration timeout = NodeRace.FIRST_TIMEOUT.multipliedBy((long) attempt * attempt);
    return Futures.start(
            () ->
                attempt == 1
                    ? NodeState.readAsync(session, timeout)
                    : NodeState.readFromQuickest(session, timeout))
        .thenCompose(
            state ->
                isUnchanged(state)
                    ? completedFuture(state)
                    : CompletableFuture.supplyAsync(() -> readSchema(state), blocking))
        .exceptionallyCompose(
            error -> attempt < ATTEMPTS ? checkOnNode(attempt + 1) : failedFuture(error));
  }

  private boolean isUnchanged(NodeState state) {
    return state.schemaVersion().equals(version)
        && (snapshot.masks().masked().isEmpty() || System.nanoTime() - readAt < MASK_CHECK_NANOS);
  }

  private NodeState readSchema(NodeState state) {
    long start = System.nanoTime();
    Optional<TableSchema> table =
        SchemaReader.find(session, structure.name(), state.node())
            .filter(found -> found.id().equals(structure.schema().id()));
    if (table.isPresent()) {
      SchemaSnapshot read = SchemaSnapshot.read(session, table.get(), state.node());
      snapshot = read.equals(snapshot) ? snapshot : read;
      problem = maskProblem(structure, read).orElse(null);
    } else if (session.isSchemaMetadataEnabled()
        && isThisTable(find(session.getMetadata(), structure.name()))) {
      // The node or the driver is out of date. If the driver is, its update triggers another check.
      return state;
    } else {
      problem = REPLACED;
      onDropped.accept(this);
    }
    version = state.schemaVersion();
    readAt = start;
    return state;
  }

  @Override
  public boolean anyNodeHasSideTable() {
    return TableCreator.existsOnAnyNode(session, RankingDefinition.sideTableOf(structure.name()));
  }
}
