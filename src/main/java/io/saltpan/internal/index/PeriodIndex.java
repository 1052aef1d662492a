package io.saltpan.internal.index;

import static java.util.concurrent.CompletableFuture.failedFuture;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.StoredIndex;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.ServerRefusal;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableSchema;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One instance's access to a table's period index, which lets a read skip the periods in which a
 * key has no rows.
 *
 * <p><b>A row never lacks its entry.</b> A put stores the entry first, at its own consistency
 * level, so a read that would find the row finds the entry. An entry may outlive its rows, which
 * costs a read one empty period. Writers remember what they have stored, so entries are never
 * deleted, and only expire. An entry names no bucket, so a resize leaves the index alone.
 *
 * <p><b>Older rows.</b> Reads use the index only once the layout calls it complete. For a table
 * that has rows, {@code PeriodIndexer} first waits until every writer keeps the index, and then
 * scans.
 *
 * <p><b>Range deletes</b> visit only the listed periods, and so leave no tombstone in the others to
 * hide an older write that arrives later. So a delete records itself as a {@link RangeDelete} and
 * then lists, both on all replicas, while a backdated write stores its entry and then reads those
 * records. At least one of the two sees the other. A put counts as backdated too if a later delete
 * of its own instance may have overtaken it.
 *
 * <p><b>An emptied index</b> is noticed by the {@link IndexCheck}. Reads then do without it.
 */
public final class PeriodIndex {
  /** Less than a TRUNCATE takes, which flushes and snapshots the table. */
  private static final long SAME_MOMENT_NANOS = Duration.ofMillis(5).toNanos();

  private static final int MAX_BUSY_KEYS = 1024;

  private final IndexTable table;
  private final DeleteRecords deletes;
  private final EntryWriter entries;
  private final IndexCheck check;

  /** The hashes of keys whose last page needed no more than its first period. */
  private final Cache<Integer, Boolean> busy =
      Caffeine.newBuilder().maximumSize(MAX_BUSY_KEYS).executor(Runnable::run).build();

  private @Nullable CompletableFuture<Boolean> dropped;

  public PeriodIndex(TableSchema main) {
    this.table = new IndexTable(main);
    this.deletes = new DeleteRecords(table);
    this.entries = new EntryWriter(table, deletes);
    this.check = new IndexCheck(table);
  }

  public IndexTable table() {
    return table;
  }

  public EntryWriter entries() {
    return entries;
  }

  public DeleteRecords deletes() {
    return deletes;
  }

  /** Whether reads under a layout may take a period without an entry for empty. */
  public boolean isUsable(Layout layout) {
    StoredIndex stored = layout.index();
    return stored != null && stored.isComplete() && !check.isLatelyDamaged(stored.id());
  }

  public PeriodListing list(IndexKey key, Timeline.PeriodRange periods, boolean newestFirst) {
    return new PeriodListing(table, key, periods, newestFirst);
  }

  /**
   * Sends requests, some of which are for the index. There are no answers if the index has lost
   * entries, and the caller then has to plan again without it.
   *
   * <p>The index is checked beside the requests, which saves a round trip, and again afterwards if
   * they were slow. So only a read at the very moment of a TRUNCATE can miss rows.
   */
  public CompletableFuture<Optional<List<AsyncResultSet>>> send(
      StoredIndex index, List<? extends Request> requests, Call call) {
    long start = System.nanoTime();
    CompletableFuture<Boolean> beside = check.isIntact(index.id(), call.session());
    return send(
        index,
        requests,
        call,
        () ->
            System.nanoTime() - start < SAME_MOMENT_NANOS
                ? beside
                : check.isIntact(index.id(), call.session()));
  }

  /**
   * As {@link #send}, but always checked afterwards, since the rows that a delete missed would
   * stay.
   */
  public CompletableFuture<Optional<List<AsyncResultSet>>> sendForDelete(
      StoredIndex index, List<? extends Request> requests, Call call) {
    return send(index, requests, call, () -> check.isIntact(index.id(), call.session()));
  }

  private CompletableFuture<Optional<List<AsyncResultSet>>> send(
      StoredIndex index,
      List<? extends Request> requests,
      Call call,
      Supplier<CompletableFuture<Boolean>> isIntact) {
    return call.send(requests)
        .thenCompose(answers -> ifIntact(isIntact.get(), call, () -> answers))
        .exceptionallyCompose(
            error ->
                ServerRefusal.isMissingTable(Futures.unwrap(error))
                    ? ifIntact(
                        check.isIntact(index.id(), call.session()),
                        call,
                        () -> {
                          throw Futures.unchecked(Futures.unwrap(error));
                        })
                    : failedFuture(error));
  }

  private static CompletableFuture<Optional<List<AsyncResultSet>>> ifIntact(
      CompletableFuture<Boolean> isIntact, Call call, Supplier<List<AsyncResultSet>> answers) {
    return call.awaitShared(isIntact, "the check of the period index")
        .thenApply(intact -> intact ? Optional.of(answers.get()) : Optional.empty());
  }

  /**
   * Whether no node has the side table. All puts in flight ask this together, so they share one
   * question, which {@code onBlockingThread} runs.
   */
  public synchronized CompletableFuture<Boolean> isDropped(
      CqlSession session,
      Function<Supplier<Boolean>, CompletableFuture<Boolean>> onBlockingThread) {
    if (dropped == null || dropped.isDone()) {
      dropped = onBlockingThread.apply(() -> !TableCreator.existsOnAnyNode(session, table.name()));
    }
    return dropped;
  }

  /** Whether a page of these keys will probably be filled without the index. */
  public boolean isBusy(List<Key> keys) {
    return busy.getIfPresent(keys.hashCode()) != null;
  }

  public void setBusy(List<Key> keys, boolean isBusy) {
    if (isBusy) {
      busy.put(keys.hashCode(), true);
    } else {
      busy.invalidate(keys.hashCode());
    }
  }
}
