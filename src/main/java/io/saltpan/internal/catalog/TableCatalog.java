package io.saltpan.internal.catalog;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.saltpan.SaltpanException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutEdit;
import io.saltpan.internal.layout.StoredRanking;
import io.saltpan.internal.load.HotKeyCounter;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.ErrorKind;
import io.saltpan.internal.schema.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What one instance knows of an open table: its stored definition under a lease, its schema, its
 * notes and its hottest keys. All handles on the table share it, so they cannot disagree.
 *
 * <p>The futures are shared between callers, and may complete on any thread.
 */
public final class TableCatalog {
  private static final Logger LOG = LoggerFactory.getLogger(TableCatalog.class);

  private final TableName table;
  private final LayoutEditor editor;
  private final NoteStore notes;
  private final SchemaSource schema;
  private final Executor blocking;
  private final LeaseKeeper keeper;
  private final HotKeyCounter writes = new HotKeyCounter(System::nanoTime);
  private final HotKeyCounter reads = new HotKeyCounter(System::nanoTime);

  /** The notes that are stored or on their way, by name. There are only a few names. */
  private final Map<String, NoteWrite> noteWrites = new ConcurrentHashMap<>();

  /** Notes whose write failed after the caller had gone on. The next renewal retries them. */
  private final Map<String, Note> notesToRetry = new ConcurrentHashMap<>();

  private @Nullable CompletableFuture<Void> editing;

  private record NoteWrite(long until, CompletableFuture<Void> stored) {}

  /** There is no valid lease on {@code seen} until the first renewal. */
  public TableCatalog(
      TableName table,
      Layout seen,
      LayoutStore store,
      NoteStore notes,
      SchemaSource schema,
      Clocks clocks,
      Executor blocking) {
    this.table = table;
    this.editor = new LayoutEditor(table, store, clocks);
    this.notes = notes;
    this.schema = schema;
    this.blocking = blocking;
    this.keeper = new LeaseKeeper(store, clocks, seen);
  }

  /** The layout last seen, for estimates. Only one under a lease may place rows. */
  public Layout layout() {
    return keeper.current().layout();
  }

  public SchemaSource schema() {
    return schema;
  }

  public LayoutStore store() {
    return editor.store();
  }

  public NoteStore notes() {
    return notes;
  }

  public HotKeyCounter writes() {
    return writes;
  }

  public HotKeyCounter reads() {
    return reads;
  }

  public Clocks clocks() {
    return editor.clocks();
  }

  public LayoutEditor editor() {
    return editor;
  }

  /** A lease that was valid a moment ago, on a table that has not been dropped. */
  public CompletableFuture<Lease> lease() {
    if (!schema.isBehind() && schema.problem() == null) {
      return acquire();
    }
    return schema
        .check()
        .handle((state, error) -> schema.problem())
        .thenCompose(
            problem ->
                problem == null
                    ? acquire()
                    : failedFuture(new SaltpanException(table + ": " + problem)));
  }

  /** A lease for a call: at once, or on the call's executor. */
  public CompletableFuture<Lease> lease(Call call) {
    return call.awaitShared(lease(), "the layout");
  }

  private CompletableFuture<Lease> acquire() {
    Lease lease = keeper.current();
    if (lease.isValid() && !missesSideTableChange(lease.layout())) {
      return completedFuture(lease);
    }
    return (lease.isValid() ? keeper.renewAnew() : keeper.renew())
        .thenCompose(renewed -> keeper.acquire())
        .exceptionally(withContext("the layout's lease has lapsed, and cannot be renewed"));
  }

  /** Under format 1, a ranking comes and goes with its side table, without a new revision. */
  private boolean missesSideTableChange(Layout layout) {
    return layout.format() == Layout.Format.FIRST
        && (layout.ranking() != null) != schema.snapshot().ranking().isPresent();
  }

  /** As {@link #lease()}, and the snapshot has the side table of any ranking in the layout. */
  public CompletableFuture<Lease> leaseForWriting() {
    CompletableFuture<Lease> lease = lease();
    return lease.thenCompose(
        held -> {
          StoredRanking ranking = held.layout().ranking();
          return ranking == null || hasSideTableFor(ranking)
              ? lease
              : runOrJoinEdit(
                      () ->
                          CompletableFuture.runAsync(() -> awaitOrRemoveRanking(ranking), blocking),
                      "its ranking's side table is missing")
                  .thenCompose(unused -> leaseForWriting());
        });
  }

  /** Whether the snapshot has the side table of a ranking. */
  public boolean hasSideTableFor(StoredRanking ranking) {
    return schema.snapshot().ranking().filter(ranking.definition()::equals).isPresent();
  }

  /**
   * Waits for a ranking's side table to show in the schema, or else removes the ranking from the
   * layout: a user removes one by dropping the side table or the score column. Blocks.
   */
  public void awaitOrRemoveRanking(StoredRanking ranking) {
    if (!schema.anyNodeHasSideTable()
        || !awaitSideTable().ranking().equals(Optional.of(ranking.definition()))) {
      apply(new LayoutEdit.RemoveRanking(ranking.addedAt()));
    }
  }

  /** Waits until the snapshot has a side table that some node is known to have. Blocks. */
  public SchemaSnapshot awaitSideTable() {
    return LayoutEditor.persist(
        table,
        clocks(),
        attempt -> {
          Futures.await(schema.check());
          return Optional.of(schema.snapshot()).filter(snapshot -> snapshot.side() != null);
        });
  }

  /**
   * Makes an edit, or else waits for the one that this instance is making already. The caller must
   * then check again whether its own edit is needed.
   */
  public CompletableFuture<Void> edit(LayoutEdit edit) {
    return runOrJoinEdit(
        () ->
            CompletableFuture.supplyAsync(() -> editor.apply(edit), blocking)
                .thenCompose(this::renewToSee)
                .thenAccept(renewed -> {}),
        "this write has to change the table's stored definition first, which needs all of its replicas");
  }

  private CompletableFuture<Void> runOrJoinEdit(
      Supplier<CompletableFuture<Void>> work, String problem) {
    CompletableFuture<Void> result = new CompletableFuture<>();
    synchronized (this) {
      if (editing != null && !editing.isDone()) {
        return editing;
      }
      editing = result;
    }
    Futures.onEnd(
        Futures.start(work).exceptionally(withContext(problem)),
        (unused, error) -> Futures.settle(result, error));
    return result;
  }

  /** Asks a question that blocks, such as one about the schema on each node. */
  public <T> CompletableFuture<T> onBlockingThread(Supplier<T> question) {
    return CompletableFuture.supplyAsync(question, blocking);
  }

  /** Makes an edit, and takes a lease that shows it. Blocks, often for a whole lease. */
  public void apply(LayoutEdit edit) {
    refresh(editor.apply(edit));
  }

  /** Takes a lease on a revision that was stored, or a later one, even if replicas lag. Blocks. */
  public void refresh(Layout stored) {
    Futures.await(renewToSee(stored));
  }

  /** As {@link #refresh(Layout)}, without blocking. */
  public CompletableFuture<Lease> renewToSee(Layout stored) {
    Layout unused = keeper.learn(stored);
    return keeper.renewAnew();
  }

  /** Learns of a change now, and not at the next renewal. Blocks. */
  public void refresh() {
    Futures.await(keeper.renewAnew());
  }

  /** A renewal that sees every change that was confirmed before this call. */
  public CompletableFuture<Lease> renewAnew() {
    return keeper.renewAnew();
  }

  /** Renews the lease, and retries the notes whose write failed. */
  public CompletableFuture<Lease> renew() {
    List.copyOf(notesToRetry.values()).forEach(this::noteEventually);
    return keeper.renew();
  }

  /** Stores a note, unless it is known to be there. */
  public CompletableFuture<Void> note(Note note) {
    NoteWrite known = noteWrites.get(note.name());
    if (known != null
        && known.until() >= note.until()
        && !known.stored().isCompletedExceptionally()) {
      return known.stored();
    }
    CompletableFuture<Void> stored =
        notes
            .putIfMissing(note, layout())
            .exceptionally(
                withContext(
                    "cannot store the note " + note.name() + ", which a resize would need"));
    noteWrites.put(note.name(), new NoteWrite(note.until(), stored));
    return stored;
  }

  /** As {@link #note}, for a caller that cannot wait. A transient failure is tried again later. */
  public void noteEventually(Note note) {
    NoteWrite known = noteWrites.get(note.name());
    if (!notesToRetry.remove(note.name(), note) && known != null && known.until() >= note.until()) {
      return;
    }
    Futures.onEnd(
        note(note),
        (unused, error) -> {
          if (error != null && ErrorKind.mayPass(error)) {
            notesToRetry.merge(note.name(), note, Note::later);
          } else if (error != null) {
            LOG.warn("{}", error.getMessage());
          }
        });
  }

  /** Adds context to a failure. The cause stays the driver's, which shows if it is transient. */
  private <T> Function<Throwable, T> withContext(String problem) {
    return wrapped -> {
      Throwable error = Futures.unwrap(wrapped);
      Throwable cause =
          error instanceof SaltpanException && error.getCause() != null ? error.getCause() : error;
      throw new SaltpanException(
          "%s: %s (%s)".formatted(table, problem, error.getMessage()), cause, false);
    };
  }
}
