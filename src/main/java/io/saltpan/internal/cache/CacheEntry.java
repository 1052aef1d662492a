package io.saltpan.internal.cache;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.table.Table;
import io.saltpan.internal.write.Write;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;

/**
 * One entry of the {@link PageCache}, which decides whether a write invalidates it. It exists from
 * the moment its read begins, so that it hears of the writes that end meanwhile.
 */
abstract class CacheEntry {
  private static final int OVERHEAD = 1024;

  /** What the cache finds it by. */
  final Object id;

  final Table table;
  final List<Key> keys;

  /** The leading clustering values of all the rows that it depends on. */
  final List<ByteBuffer> fixed;

  private final Duration maxAge;
  private final long beganNanos = System.nanoTime();
  private final long beganMillis;
  private volatile boolean dropped;

  CacheEntry(Object id, Table table, List<Key> keys, List<ByteBuffer> fixed, Duration maxAge) {
    this.id = id;
    this.table = table;
    this.keys = keys;
    this.fixed = fixed;
    this.maxAge = maxAge;
    this.beganMillis = table.timeline().now();
  }

  /** False if it was dropped, or is too old by the system's clock or the table's. */
  final boolean isFresh() {
    return nanosLeft() > 0 && table.timeline().now() - beganMillis < maxAge.toMillis() && !dropped;
  }

  final long nanosLeft() {
    return Math.max(0, maxAge.toNanos() - (System.nanoTime() - beganNanos));
  }

  final int bytes() {
    long keyBytes = keys.stream().mapToLong(key -> sizeOf(key.values())).sum();
    return (int) Math.min(Integer.MAX_VALUE, OVERHEAD + keyBytes + contentBytes());
  }

  static long sizeOf(List<ByteBuffer> values) {
    return values.stream().mapToLong(value -> 128 + value.remaining()).sum();
  }

  final boolean isDropped() {
    return dropped;
  }

  final void drop() {
    dropped = true;
  }

  /** What it takes besides its keys. */
  abstract long contentBytes();

  /** Records a write to one of its keys, and says whether it is still valid. */
  abstract boolean survives(Write write);
}
