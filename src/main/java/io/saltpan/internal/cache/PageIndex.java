package io.saltpan.internal.cache;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.write.Write;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds the cached pages that a write may change. They are filed by key and then by the clustering
 * values that their query fixes, so that a put does not go through every cached {@code get} of a
 * hot key.
 */
final class PageIndex {

  /** Bounds the work of one put. */
  private static final int MAX_PAGES_PER_SLOT = 1024;

  private record TableKey(TableName table, Key key) {}

  private final Map<TableKey, Map<List<ByteBuffer>, Set<CacheEntry>>> keys = new HashMap<>();

  /** Adds a page, and returns the older ones that must be evicted for it. */
  synchronized List<CacheEntry> add(CacheEntry page) {
    List<CacheEntry> evicted = new ArrayList<>();
    for (Key key : page.keys) {
      Set<CacheEntry> slot =
          keys.computeIfAbsent(keyOf(page, key), unused -> new HashMap<>())
              .computeIfAbsent(prefixOf(page), unused -> new LinkedHashSet<>());
      slot.add(page);
      if (slot.size() > MAX_PAGES_PER_SLOT) {
        // A summary costs far more to make again than a page does.
        evicted.add(
            slot.stream()
                .filter(CachedPage.class::isInstance)
                .findFirst()
                .orElse(slot.iterator().next()));
      }
    }
    return evicted;
  }

  synchronized void remove(CacheEntry page) {
    for (Key key : page.keys) {
      keys.computeIfPresent(
          keyOf(page, key),
          (unused, slots) -> {
            slots.computeIfPresent(
                prefixOf(page),
                (prefix, slot) -> slot.remove(page) && slot.isEmpty() ? null : slot);
            return slots.isEmpty() ? null : slots;
          });
    }
  }

  synchronized List<CacheEntry> affectedBy(Write write) {
    Map<List<ByteBuffer>, Set<CacheEntry>> slots =
        keys.get(new TableKey(write.table().name(), write.key()));
    List<CacheEntry> pages = new ArrayList<>();
    if (slots == null) {
      return pages;
    }
    List<ByteBuffer> row = write.table().canonical(write.rows().fixed());
    if (row.size() < write.table().structure().clustering().size()) {
      slots.values().forEach(pages::addAll);
    } else {
      for (int length = 0; length <= row.size(); length++) {
        pages.addAll(slots.getOrDefault(row.subList(0, length), Set.of()));
      }
    }
    return pages;
  }

  private static TableKey keyOf(CacheEntry page, Key key) {
    return new TableKey(page.table.name(), key);
  }

  private static List<ByteBuffer> prefixOf(CacheEntry page) {
    return page.table.canonical(page.fixed);
  }
}
