package io.saltpan.internal.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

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
  /** The puts that share an entry, and that no delete read so far covers. */
  private static final class PutsOfEntry {
    final long period;
    final List<Write> puts = new ArrayList<>(1);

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
          .puts
          .add(put);
    }
  }

  /** Checks the puts that were added, and gives the writes without those that are deleted. */
  CompletableFuture<List<Write>> removeFrom(List<Write> writes, Call call) {
    if (inDoubt.isEmpty()) {
      return completedFuture(writes);
    }
    return table
        .periodIndex()
        .deletes()
        .read(inDoubt.keySet(), this::apply, call)
        .thenApply(
            unused -> {
              for (Map<StoredEntry, PutsOfEntry> ofKey : inDoubt.values()) {
                ofKey.forEach((entry, group) -> entry.noDeleteAfter(group.deletedUpTo));
              }
              return writes.stream().filter(write -> !deleted.contains(write)).toList();
            });
  }

  /** Applies a key's next older delete, and says whether a yet older one could cover a put. */
  private boolean apply(IndexKey key, RangeDelete delete) {
    Collection<PutsOfEntry> groups = requireNonNull(inDoubt.get(key)).values();
    boolean readOn = false;
    for (PutsOfEntry group : groups) {
      if (delete.overlaps(group.period, table.timeline())) {
        group.deletedUpTo = Math.max(group.deletedUpTo, delete.timestamp());
        group.puts.stream().filter(put -> hides(delete, put)).forEach(deleted::add);
        group.puts.removeIf(deleted::contains);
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
