package io.saltpan.internal.index;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.KeyStructure;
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
  private static final int MAX_DELETED_KEYS = 1024;
  private static final int DELETES_PER_KEY = 16;

  /**
   * An entry as a write needs it.
   *
   * @param level a read finds the entry only if it would find a row written at this consistency
   *     level
   * @param backdated whether the write may be older than a range delete that has already ended
   */
  public record Needed(IndexEntry entry, String level, boolean backdated) {}

  private final IndexTable table;

  /** With each entry, the range deletes that may have passed over its period. */
  private final Cache<Needed, List<RangeDelete>> stored =
      Caffeine.newBuilder()
          .maximumWeight(MAX_REMEMBERED)
          .weigher((Needed needed, List<RangeDelete> deletes) -> 1 + deletes.size())
          .expireAfterWrite(REMEMBERED_FOR)
          .executor(Runnable::run)
          .build();

  /** This instance's latest range deletes, which may have overtaken its earlier puts. */
  private final Cache<IndexKey, List<RangeDelete>> ownDeletes =
      Caffeine.newBuilder()
          .maximumSize(MAX_DELETED_KEYS)
          .expireAfterWrite(REMEMBERED_FOR)
          .executor(Runnable::run)
          .build();

  EntryWriter(IndexTable table) {
    this.table = table;
  }

  /** The range deletes that concern an entry that is known to be stored, or else null. */
  public @Nullable List<RangeDelete> remembered(Needed needed) {
    return stored.getIfPresent(needed);
  }

  /** Stores entries, and gives for each the range deletes that may have passed over its period. */
  public CompletableFuture<Map<Needed, List<RangeDelete>>> store(
      Set<Needed> all, long now, Duration skew, Call call) {
    Map<IndexKey, List<IndexEntry>> byKey = new HashMap<>();
    Map<IndexKey, Request.Select> toCheck = new HashMap<>();
    for (Needed needed : all) {
      IndexKey key = needed.entry().key();
      byKey.computeIfAbsent(key, unused -> new ArrayList<>(1)).add(needed.entry());
      if (needed.backdated()) {
        toCheck.computeIfAbsent(key, table::selectDeletes);
      }
    }
    List<Request> inserts = new ArrayList<>(byKey.size());
    for (List<IndexEntry> entries : byKey.values()) {
      for (int i = 0; i < entries.size(); i += ENTRIES_PER_REQUEST) {
        inserts.add(
            table.insert(
                entries.subList(i, Math.min(entries.size(), i + ENTRIES_PER_REQUEST)), now, skew));
      }
    }
    Map<IndexKey, List<RangeDelete>> recorded = new HashMap<>();
    return call.send(inserts)
        .thenCompose(unused -> Futures.repeat(() -> readDeletes(toCheck, recorded, call)))
        .thenApply(unused -> remember(all, recorded));
  }

  /** Reads the next page of each key's range deletes, and says whether any has more. */
  private static CompletableFuture<Boolean> readDeletes(
      Map<IndexKey, Request.Select> unread, Map<IndexKey, List<RangeDelete>> found, Call call) {
    List<IndexKey> keys = List.copyOf(unread.keySet());
    List<Request.Select> pages =
        keys.stream().map(key -> requireNonNull(unread.remove(key))).toList();
    return call.send(pages)
        .thenApply(
            answers -> {
              for (int i = 0; i < keys.size(); i++) {
                AsyncResultSet answer = answers.get(i);
                List<RangeDelete> deletes =
                    found.computeIfAbsent(keys.get(i), unused -> new ArrayList<>());
                answer.currentPage().forEach(row -> deletes.add(IndexTable.deleteIn(row)));
                if (answer.hasMorePages()) {
                  unread.put(keys.get(i), pages.get(i).after(answer, pages.get(i).pageSize()));
                }
              }
              return !unread.isEmpty();
            });
  }

  private Map<Needed, List<RangeDelete>> remember(
      Set<Needed> all, Map<IndexKey, List<RangeDelete>> recorded) {
    Map<Needed, List<RangeDelete>> deletes = new HashMap<>();
    for (Needed needed : all) {
      IndexKey key = needed.entry().key();
      List<RangeDelete> own = requireNonNullElse(ownDeletes.getIfPresent(key), List.of());
      List<RangeDelete> others = recorded.getOrDefault(key, List.of());
      deletes.put(needed, others.isEmpty() ? own : KeyStructure.concat(own, others));
    }
    stored.putAll(deletes);
    return deletes;
  }

  /**
   * The request that records a range delete. It has to reach all replicas before periods are
   * listed.
   */
  public Request recordDelete(IndexKey key, RangeDelete delete, int ttl) {
    ownDeletes
        .asMap()
        .merge(
            key,
            List.of(delete),
            (earlier, added) ->
                KeyStructure.concat(
                    added, earlier.subList(0, Math.min(earlier.size(), DELETES_PER_KEY - 1))));
    return table.insert(key, delete, ttl);
  }
}
