package io.saltpan.internal.index;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Stores entries in the period index, and remembers them, so that a hot key seldom pays for one.
 */
public final class EntryWriter {
  private static final int MAX_REMEMBERED = 50_000;

  /**
   * An entry is written again after this, so a replica that missed it does not hide a whole period.
   */
  private static final Duration REMEMBERED_FOR = Duration.ofMinutes(10);

  private static final int ENTRIES_PER_REQUEST = 100;

  /**
   * An entry as a write needs it.
   *
   * @param level a read finds the entry only if it would find a row written at this consistency
   *     level
   * @param backdated whether the write has a timestamp of its own, and so may be older than another
   *     instance's range delete that has already ended
   */
  public record Needed(IndexEntry entry, String level, boolean backdated) {}

  private final IndexTable table;
  private final DeleteRecords deletes;

  private final Cache<Needed, StoredEntry> stored =
      Caffeine.newBuilder()
          .maximumSize(MAX_REMEMBERED)
          .expireAfterWrite(REMEMBERED_FOR)
          .executor(Runnable::run)
          .build();

  EntryWriter(IndexTable table, DeleteRecords deletes) {
    this.table = table;
    this.deletes = deletes;
  }

  /** Null unless the entry is known to be stored. */
  public @Nullable StoredEntry remembered(Needed needed) {
    return stored.getIfPresent(needed);
  }

  public CompletableFuture<Map<Needed, StoredEntry>> store(
      Set<Needed> all, long now, Duration skew, Call call) {
    Map<IndexKey, List<IndexEntry>> byKey = new HashMap<>();
    for (Needed needed : all) {
      byKey.computeIfAbsent(needed.entry().key(), unused -> new ArrayList<>(1)).add(needed.entry());
    }
    List<Request> inserts = new ArrayList<>(byKey.size());
    for (List<IndexEntry> entries : byKey.values()) {
      for (int i = 0; i < entries.size(); i += ENTRIES_PER_REQUEST) {
        inserts.add(
            table.insert(
                entries.subList(i, Math.min(entries.size(), i + ENTRIES_PER_REQUEST)), now, skew));
      }
    }
    return call.send(inserts).thenApply(unused -> remember(all));
  }

  private Map<Needed, StoredEntry> remember(Set<Needed> all) {
    Map<Needed, StoredEntry> entries = new HashMap<>();
    for (Needed needed : all) {
      // An instance's writes win in the order in which they were made, so a delete of its own
      // counts even if it overtook the put.
      long deletedUpTo =
          needed.backdated() ? Long.MAX_VALUE : deletes.latestOwn(needed.entry().key());
      entries.put(needed, new StoredEntry(deletedUpTo));
    }
    stored.putAll(entries);
    return entries;
  }
}
