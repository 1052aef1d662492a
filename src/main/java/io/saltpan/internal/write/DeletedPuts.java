package io.saltpan.internal.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.index.IndexKey;
import io.saltpan.internal.index.RangeDelete;
import io.saltpan.internal.index.StoredEntry;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.table.Table;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Finds the puts that a {@code deleteAll} covers, but left no tombstone for because the period
 * index did not list their period. Such puts must not be sent.
 */
final class DeletedPuts {
  /** The puts that share an entry. */
  private static final class PutsOfEntry {
    final long period;
    final List<Write> all = new ArrayList<>(1);

    /** Those that no delete read so far covers. */
    List<Write> puts = List.of();

    /** The timestamp of the latest delete that concerns their period, or that was not read. */
    long deletedUpTo = Long.MIN_VALUE;

    PutsOfEntry(long period) {
      this.period = period;
    }
  }

  private final Table table;
  private final long timestamp;
  private final Map<IndexKey, Map<StoredEntry, PutsOfEntry>> inDoubt = new HashMap<>();
  private final Set<Write> deleted = Collections.newSetFromMap(new IdentityHashMap<>(0));

  /** When the table was last truncated, in epoch milliseconds. It is asked only if it matters. */
  private long truncatedAt;

  /** When the earliest delete that covers a put was made. */
  private long firstMadeAt;

  /** {@code timestamp} is that of the puts which have none of their own. */
  DeletedPuts(Table table, long timestamp) {
    this.table = table;
    this.timestamp = timestamp;
  }

  /** Adds a put to those to check, unless it is known to be later than every such delete. */
  void add(Write put, IndexKey key, StoredEntry entry) {
    if (entry.mayBeDeleted(put.timestampOr(timestamp))) {
      inDoubt
          .computeIfAbsent(key, unused -> new HashMap<>())
          .computeIfAbsent(entry, unused -> new PutsOfEntry(put.period()))
          .all
          .add(put);
    }
  }

  /** Checks the puts that were added, and gives the writes without those that are deleted. */
  CompletableFuture<List<Write>> removeFrom(List<Write> writes, Call call) {
    if (inDoubt.isEmpty()) {
      return completedFuture(writes);
    }
    return findDeleted(call)
        .thenCompose(unused -> deleted.isEmpty() ? Futures.done() : findAgainIfTruncated(call))
        .thenApply(
            unused -> {
              for (Map<StoredEntry, PutsOfEntry> ofKey : inDoubt.values()) {
                ofKey.forEach((entry, group) -> entry.noDeleteAfter(group.deletedUpTo));
              }
              return writes.stream().filter(write -> !deleted.contains(write)).toList();
            });
  }

  private CompletableFuture<Void> findDeleted(Call call) {
    deleted.clear();
    firstMadeAt = Long.MAX_VALUE;
    inDoubt
        .values()
        .forEach(ofKey -> ofKey.values().forEach(group -> group.puts = new ArrayList<>(group.all)));
    return table.periodIndex().deletes().read(inDoubt.keySet(), this::apply, call);
  }

  private CompletableFuture<Void> findAgainIfTruncated(Call call) {
    return call.awaitShared(table.catalog().schema().check(), "the schema")
        .thenCompose(
            node -> {
              truncatedAt = node.truncatedAt().getOrDefault(table.structure().schema().id(), 0L);
              return truncatedAt < firstMadeAt ? Futures.done() : findDeleted(call);
            });
  }

  /** Applies a key's next older delete, and says whether a yet older one could cover a put. */
  private boolean apply(IndexKey key, RangeDelete delete) {
    Collection<PutsOfEntry> groups = requireNonNull(inDoubt.get(key)).values();
    boolean readOn = false;
    for (PutsOfEntry group : groups) {
      if (delete.madeAt() > truncatedAt && delete.overlaps(group.period, table.timeline())) {
        group.deletedUpTo = Math.max(group.deletedUpTo, delete.timestamp());
        group.puts.stream().filter(put -> hides(delete, put)).forEach(deleted::add);
        if (group.puts.removeIf(deleted::contains)) {
          firstMadeAt = Math.min(firstMadeAt, delete.madeAt());
        }
      }
      readOn =
          readOn
              || group.puts.stream()
                  .anyMatch(put -> put.timestampOr(timestamp) <= delete.timestamp());
    }
    if (!readOn) {
      groups.forEach(group -> group.deletedUpTo = Math.max(group.deletedUpTo, delete.timestamp()));
    }
    return readOn;
  }

  private boolean hides(RangeDelete delete, Write put) {
    return delete.hides(put.rows().fixed(), put.timestampOr(timestamp), table.order(false));
  }
}
