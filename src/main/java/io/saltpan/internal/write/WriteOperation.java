package io.saltpan.internal.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.saltpan.RowMovingException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Lease;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.catalog.TableCatalog;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutEdit;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.layout.StoredRanking;
import io.saltpan.internal.schema.KeyStructure;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.WritePlanner.PlacedWrite;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the writes that a caller made together, under a lease on each of their tables.
 *
 * <ol>
 *   <li>It takes a lease on each table. If a write is outside a table's stored definition, it has
 *       that widened first, and takes the leases again.
 *   <li>It stores their entries in the period index, adds their statements for a ranking, and
 *       places each write in its buckets.
 *   <li>It stores any {@link Note} that a later resize needs, and sends the writes.
 *   <li>It checks the leases. If a layout has changed meanwhile, it starts again, unless it has a
 *       {@link Condition}.
 * </ol>
 *
 * <p>The timestamp stays the same throughout: see {@link Writer}.
 */
public final class WriteOperation {
  /** Range deletes are allowed this far ahead, so that they change the layout only once a day. */
  private static final long UNMARKED_MARGIN = TimeUnit.DAYS.toMicros(1);

  private final List<Write> writes;
  private final boolean logged;
  private final long timestamp;
  private final boolean timestampGiven;
  private final WriteChannel channel;
  private final List<Table> tables = new ArrayList<>(1);
  private final boolean lists;

  private volatile boolean sent;
  private boolean defaultTtlChecked;

  /** Whether it is a logged batch that would be too large if it were written to two ranges. */
  private volatile boolean large;

  private volatile boolean cancelFailed;

  /** The layout under which a write with a condition was placed. */
  private @Nullable Layout conditionLayout;

  /** {@code timestampGiven} says whether the caller chose the timestamp. */
  public WriteOperation(
      List<Write> writes,
      boolean logged,
      long timestamp,
      boolean timestampGiven,
      WriteChannel channel) {
    this.writes = writes;
    this.logged = logged;
    this.timestamp = timestamp;
    this.timestampGiven = timestampGiven;
    this.channel = channel;
    boolean anyList = false;
    for (Write write : writes) {
      anyList |= write.change().addsToList();
      if (!tables.contains(write.table())) {
        tables.add(write.table());
      }
    }
    this.lists = anyList;
  }

  public CompletableFuture<Void> run() {
    if (timestampGiven) {
      noteEventually(Note.OWN_TIMESTAMPS);
    } else if (writes.get(0).change().condition() != null) {
      noteEventually(Note.CONDITIONS);
    }
    CompletableFuture<Void> done = attemptUnderLeases();
    return logged ? done.whenComplete((unused, error) -> noteBatch(error != null)) : done;
  }

  private CompletableFuture<Void> attemptUnderLeases() {
    CompletableFuture<Void> done =
        Futures.underLease(this::acquireLeases, WriteOperation::allValid, this::attempt);
    return tables.size() == 1 && !tables.get(0).timeline().hasPeriods()
        ? done
        : done.exceptionallyCompose(this::removeIndexIfDropped);
  }

  private CompletableFuture<Void> removeIndexIfDropped(Throwable error) {
    if (!(Futures.unwrap(error) instanceof IndexUpdate.MissingIndexException missing)) {
      return failedFuture(error);
    }
    TableCatalog catalog = missing.table.catalog();
    return channel
        .await(missing.isDropped(), "the schema")
        .thenCompose(
            dropped ->
                dropped
                    ? channel.awaitWithoutDeadline(
                        catalog.edit(new LayoutEdit.RemoveIndex(missing.index)))
                    : failedFuture(missing))
        .thenCompose(unused -> attemptUnderLeases());
  }

  boolean wasSent() {
    return sent;
  }

  private static boolean allValid(List<Lease> leases) {
    return leases.size() == 1 ? leases.get(0).isValid() : leases.stream().allMatch(Lease::isValid);
  }

  /** Leases, in the order of {@link #tables}, under which every write may be made. */
  CompletableFuture<List<Lease>> acquireLeases() {
    CompletableFuture<List<Lease>> all = lease(tables.get(0)).thenApply(List::of);
    for (int i = 1; i < tables.size(); i++) {
      Table table = tables.get(i);
      all =
          all.thenCompose(
              held -> lease(table).thenApply(one -> KeyStructure.concat(held, List.of(one))));
    }
    return all.thenCompose(
        leases -> {
          CompletableFuture<?> needed = firstPrerequisite(leases);
          return needed == null
              ? completedFuture(leases)
              : needed.thenCompose(unused -> acquireLeases());
        });
  }

  private CompletableFuture<Lease> lease(Table table) {
    return channel.await(table.catalog().leaseForWriting(), "the layout");
  }

  private @Nullable CompletableFuture<?> firstPrerequisite(List<Lease> leases) {
    for (Write write : writes) {
      Table table = write.table();
      Layout layout = layoutOf(table, leases);
      if (isRestrictedByAutomaticResize(write, layout)) {
        return cancelResize(table, layout);
      }
      LayoutEdit edit = editFor(write, layout);
      if (edit != null) {
        return channel.awaitWithoutDeadline(table.catalog().edit(edit));
      }
      if (!defaultTtlChecked && sendsDefaultTtl(write, layout)) {
        defaultTtlChecked = true;
        var checks = tables.stream().map(each -> each.catalog().schema().check());
        return channel.await(
            CompletableFuture.allOf(checks.toArray(CompletableFuture<?>[]::new)), "the schema");
      }
    }
    return null;
  }

  private Layout layoutOf(Table table, List<Lease> leases) {
    return leases.get(tables.indexOf(table)).layout();
  }

  private @Nullable LayoutEdit editFor(Write write, Layout layout) {
    Lifetime lifetime = write.change().lifetime();
    if (lifetime != null) {
      return write.table().bounds().wideningFor(write.rows().fixed(), lifetime.endsBy(), layout);
    }
    StoredRanking ranking = layout.ranking();
    if (ranking == null || !write.isRange() || !write.table().isResizable()) {
      return null;
    }
    long until = Math.max(write.timestampOr(timestamp), write.table().catalog().clocks().micros());
    // Finish adding the ranking first, or settling it later would overwrite unmarkedUntil.
    if (!ranking.isKnownToAll()) {
      return new LayoutEdit.AddRanking(
          write.table().name(), ranking.definition(), ranking.addedAt());
    }
    return ranking.unmarkedUntil() >= until
        ? null
        : new LayoutEdit.AllowUnmarkedDeletes(until + UNMARKED_MARGIN);
  }

  /** An automatic resize began without knowing of such writes, and must not make them fail. */
  private boolean isRestrictedByAutomaticResize(Write write, Layout layout) {
    ResizeState resize = layout.resize();
    return resize != null
        && resize.automatic()
        && resize.canBeCancelled()
        && !cancelFailed
        && (write.change().condition() != null || large || (timestampGiven && resize.copies()))
        && layout.isMoving(write.key(), write.period());
  }

  /** If that fails, as for a role that may not, the resize may well allow the write anyway. */
  private CompletableFuture<?> cancelResize(Table table, Layout layout) {
    LayoutEdit cancel = new LayoutEdit.CancelResize(layout.requireResize().firstBucket());
    return channel.awaitWithoutDeadline(
        table
            .catalog()
            .edit(cancel)
            .exceptionally(
                error -> {
                  cancelFailed = true;
                  return null;
                }));
  }

  /**
   * A put sends the table's default TTL as a number where a retention or a side table needs one. If
   * that number were out of date, rows that should stay would expire.
   */
  private static boolean sendsDefaultTtl(Write write, Layout layout) {
    Lifetime lifetime = write.change().lifetime();
    return lifetime != null
        && (lifetime.endsBy() != Long.MAX_VALUE || layout.ranking() != null)
        && lifetime.endsByDefault(write.table());
  }

  private CompletableFuture<Void> attempt(List<Lease> leases) {
    if (writes.get(0).change().condition() != null) {
      return attemptCondition(writes.get(0), leases);
    } else if (!sent) {
      return completeAndSend(leases);
    } else if (lists) {
      throw new SaltpanException(
          tables.get(0).name() + ": the layout changed, and a list cannot be written twice.",
          null,
          true);
    }
    return Futures.start(() -> completeAndSend(leases))
        .exceptionally(WriteOperation::failAsApplied);
  }

  /**
   * A changed layout may refuse writes that were sent, and a refusal would say that they were not.
   */
  private static Void failAsApplied(Throwable wrapped) {
    Throwable error = Futures.unwrap(wrapped);
    throw error instanceof IllegalArgumentException || error instanceof RowMovingException
        ? new SaltpanException(String.valueOf(error.getMessage()), error.getCause(), true)
        : Futures.unchecked(error);
  }

  private CompletableFuture<Void> attemptCondition(Write write, List<Lease> leases) {
    Layout layout = leases.get(0).layout();
    if (!sent) {
      conditionLayout = layout;
      return completeAndSend(leases);
    } else if (writesAlike(write, requireNonNull(conditionLayout), layout)) {
      return Futures.done();
    }
    throw new SaltpanException(
        write.table().name()
            + ": the layout changed while the condition was checked, so its outcome is unknown. Read the row.",
        null,
        true);
  }

  /**
   * Whether a condition that was sent under one layout would be sent in the same way under a later
   * one. A row that is in the same range has not left it meanwhile, unless its key's rule was
   * removed.
   */
  private static boolean writesAlike(Write write, Layout earlier, Layout later) {
    return !later.isMoving(write.key(), write.period())
        && later.read(write.key(), write.period()).equals(earlier.read(write.key(), write.period()))
        && later.removed().fenceOf(write.key(), write.period())
            == earlier.removed().fenceOf(write.key(), write.period())
        && Objects.equals(later.ranking(), earlier.ranking())
        && Objects.equals(later.index(), earlier.index());
  }

  /** Adds what the period index and a ranking need, and sends the writes. */
  private CompletableFuture<Void> completeAndSend(List<Lease> leases) {
    CompletableFuture<List<Write>> all = completedFuture(writes);
    for (Table table : tables) {
      Layout layout = layoutOf(table, leases);
      if (layout.index() != null) {
        all = all.thenCompose(some -> addToIndex(some, table, layout));
      }
      if (layout.ranking() != null) {
        all = all.thenCompose(some -> addSideWrites(some, table, layout));
      }
    }
    return all.thenCompose(
        complete -> complete.isEmpty() ? Futures.done() : send(complete, leases));
  }

  /**
   * A range delete makes older writes void, but a condition gets its timestamp only on the server.
   */
  private CompletableFuture<List<Write>> addToIndex(List<Write> all, Table table, Layout layout) {
    CompletableFuture<List<Write>> left = channel.addToIndex(all, table, layout, timestamp);
    return conditionLayout == null ? left : left.thenApply(unused -> all);
  }

  private CompletableFuture<List<Write>> addSideWrites(
      List<Write> all, Table table, Layout layout) {
    List<Write> own = new ArrayList<>();
    List<Write> others = new ArrayList<>();
    for (Write write : all) {
      if (write.table().equals(table)) {
        own.add(write.at(write.timestampOr(timestamp)));
      } else {
        others.add(write);
      }
    }
    return channel
        .addSideWrites(own, layout)
        .thenApply(ranked -> KeyStructure.concat(others, ranked));
  }

  private CompletableFuture<Void> send(List<Write> complete, List<Lease> leases) {
    List<PlacedWrite> first = new ArrayList<>(complete.size());
    // A logged batch has to take effect in both ranges or in neither.
    List<PlacedWrite> second = logged ? first : new ArrayList<>();
    NeededNotes notes = null;
    long now = tables.get(0).catalog().clocks().micros();
    for (Write write : complete) {
      Layout layout = layoutOf(write.table(), leases);
      List<BucketRange> ranges = ranges(write, layout, now);
      for (int i = 0; i < ranges.size(); i++) {
        WritePlanner.place(write, ranges.get(i), i == 0 ? first : second);
      }
      if (NeededNotes.mayApplyTo(write, layout, write.timestampOr(timestamp), now)) {
        notes = notes == null ? new NeededNotes() : notes;
        notes.addFor(write, layout, write.timestampOr(timestamp), now);
      }
    }
    if (logged) {
      if (!large && BatchLimits.isOverHalf(first)) {
        large = true;
        noteEventually(Note.LARGE_BATCHES);
        // Its size is known only now, with a ranking's statements.
        if (writes.stream()
            .anyMatch(
                write -> isRestrictedByAutomaticResize(write, layoutOf(write.table(), leases)))) {
          return attemptUnderLeases();
        }
      }
      BatchLimits.check(first, tables);
    }
    return notes == null
        ? sendInOrder(first, second)
        : channel
            .await(notes.store(), "the layout")
            .thenCompose(unused -> sendInOrder(first, second));
  }

  private CompletableFuture<Void> sendInOrder(List<PlacedWrite> first, List<PlacedWrite> second) {
    CompletableFuture<Void> written = channel.send(first, logged, timestamp);
    sent = true;
    return logged || second.isEmpty()
        ? written
        : written.thenCompose(unused -> channel.send(second, false, timestamp));
  }

  private List<BucketRange> ranges(Write write, Layout layout, long now) {
    Table table = write.table();
    if (write.change().condition() != null) {
      if (layout.isMoving(write.key(), write.period())) {
        throw new RowMovingException(
            table.name()
                + ": a resize is moving the row, so no condition can be checked on it. Nothing was written. Try again later.");
      }
      // No fence applies, since the server gives the write the present time.
      return List.of(layout.read(write.key(), write.period()));
    }
    // The first version copies a set or map as a whole, which deletes an add that is on its way.
    if (layout.format() != Layout.Format.CURRENT
        && write.change() instanceof Change.Put put
        && put.addsElements()
        && layout.isMoving(write.key(), write.period())) {
      throw new RowMovingException(
          table.name()
              + ": a resize is moving the row, and until upgrade() has run, that could undo an add to a set or map. Try again later.");
    }
    long gcGrace = TimeUnit.SECONDS.toMicros(table.currentSchema().gcGraceSeconds());
    long effective = write.timestampOr(timestamp);
    try {
      if (write.change().lifetime() != null) {
        layout.checkPut(write.key(), write.period(), effective);
      }
      return layout.write(write.key(), write.period(), effective, now, gcGrace);
    } catch (Layout.FencedException e) {
      String problem = "the write's timestamp " + e.getMessage() + ".";
      if (sent) {
        throw new SaltpanException(table.name() + ": " + problem + " Write it anew.", null, true);
      } else if (timestampGiven || Math.abs(timestamp - effective) > BatchLimits.MAX_CHANGES) {
        throw table.refuse(problem + " Write it with the present time.");
      }
      throw new SaltpanException(
          table.name()
              + ": "
              + problem
              + " Write it anew, and if that fails too, check this machine's clock.",
          null,
          channel.mayHaveWritten());
    }
  }

  /** Notes a logged batch, since a resize has to wait for batches that the server replays late. */
  private void noteBatch(boolean failed) {
    if (sent) {
      noteEventually(Note.LOGGED_BATCHES);
      if (failed && channel.mayHaveWritten()) {
        noteEventually(Note.failedBatch(tables.get(0).catalog().clocks().micros()));
      }
    }
  }

  private void noteEventually(Note note) {
    for (Table table : tables) {
      if (table.isResizable()) {
        table.catalog().noteEventually(note);
      }
    }
  }
}
