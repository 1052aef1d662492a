package io.saltpan.internal.index;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.BiPredicate;

/** Writes and reads the {@link RangeDelete}s that the period index keeps for each key. */
public final class DeleteRecords {
  private static final int KEY_GROUPS = 256;

  private final IndexTable table;

  /**
   * The latest timestamp of this instance's range deletes, for each group of keys. A put that
   * shares its group with a later delete of another key only reads the records in vain.
   */
  private final AtomicLongArray latestOwn = new AtomicLongArray(KEY_GROUPS);

  DeleteRecords(IndexTable table) {
    this.table = table;
    for (int group = 0; group < KEY_GROUPS; group++) {
      latestOwn.set(group, Long.MIN_VALUE);
    }
  }

  /**
   * The request that records a range delete. It has to reach all replicas before periods are
   * listed.
   */
  public Request record(IndexKey key, RangeDelete delete, int ttl) {
    latestOwn.accumulateAndGet(groupOf(key), delete.timestamp(), Math::max);
    return table.insert(key, delete, ttl);
  }

  /** This instance has begun no range delete of the key with a later timestamp than this. */
  long latestOwn(IndexKey key) {
    return latestOwn.get(groupOf(key));
  }

  private static int groupOf(IndexKey key) {
    return Math.floorMod(key.low(), KEY_GROUPS);
  }

  /**
   * Shows each key's deletes to a reader, latest first, for as long as it returns true. A key may
   * have too many to hold in memory.
   */
  public CompletableFuture<Void> read(
      Set<IndexKey> keys, BiPredicate<IndexKey, RangeDelete> reader, Call call) {
    Map<IndexKey, Request.Select> unread = new HashMap<>();
    keys.forEach(key -> unread.put(key, table.selectDeletes(key)));
    return Futures.repeat(() -> readNextPages(unread, reader, call));
  }

  /** Says whether any key has more to read. */
  private static CompletableFuture<Boolean> readNextPages(
      Map<IndexKey, Request.Select> unread, BiPredicate<IndexKey, RangeDelete> reader, Call call) {
    List<IndexKey> keys = List.copyOf(unread.keySet());
    List<Request.Select> pages =
        keys.stream().map(key -> requireNonNull(unread.remove(key))).toList();
    return call.send(pages)
        .thenApply(
            answers -> {
              for (int i = 0; i < keys.size(); i++) {
                AsyncResultSet answer = answers.get(i);
                if (wantsMore(reader, keys.get(i), answer) && answer.hasMorePages()) {
                  unread.put(keys.get(i), IndexTable.pageAfter(pages.get(i), answer));
                }
              }
              return !unread.isEmpty();
            });
  }

  private static boolean wantsMore(
      BiPredicate<IndexKey, RangeDelete> reader, IndexKey key, AsyncResultSet page) {
    for (Row row : page.currentPage()) {
      if (!reader.test(key, IndexTable.deleteIn(row))) {
        return false;
      }
    }
    return true;
  }
}
