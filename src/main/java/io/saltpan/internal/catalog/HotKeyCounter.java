package io.saltpan.internal.catalog;

import io.saltpan.internal.layout.Key;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;

/**
 * Estimates the most written keys of one table, by the algorithm of Misra and Gries: when a new key
 * finds no free counter, it and every counted key lose one write. A count is thus too low by at
 * most one in {@link #COUNTERS} of all writes. Counts halve each minute, so that recent writes
 * count most.
 */
public final class HotKeyCounter {
  private static final int COUNTERS = 256;
  private static final int REPORTED = 10;
  private static final long HALF_LIFE = Duration.ofMinutes(1).toNanos();

  /** Reading the clock would cost as much as counting, so a busy table does it only this often. */
  private static final int WRITES_PER_CLOCK_READ = 16;

  private final ReentrantLock lock = new ReentrantLock();
  private final Map<Key, long[]> counts = new HashMap<>();
  private final LongSupplier nanos;
  private long halvedAt;
  private long writes;

  public HotKeyCounter(LongSupplier nanos) {
    this.nanos = nanos;
    this.halvedAt = nanos.getAsLong();
  }

  /** Counts a write, unless another thread is counting: waiting would cost more than a miss. */
  public void written(Key key) {
    if (!lock.tryLock()) {
      return;
    }
    try {
      if (writes % WRITES_PER_CLOCK_READ == 0) {
        decay();
      }
      writes++;
      long[] count = counts.get(key);
      if (count != null) {
        count[0]++;
      } else if (counts.size() < COUNTERS) {
        counts.put(key, new long[] {1});
      } else {
        counts.values().removeIf(other -> --other[0] == 0);
      }
    } finally {
      lock.unlock();
    }
  }

  /** The hottest keys with their shares, hottest first. */
  public List<Map.Entry<Key, Double>> hottest() {
    lock.lock();
    try {
      decay();
      return counts.entrySet().stream()
          .map(entry -> Map.entry(entry.getKey(), (double) entry.getValue()[0] / writes))
          .sorted(Map.Entry.<Key, Double>comparingByValue().reversed())
          .limit(REPORTED)
          .toList();
    } finally {
      lock.unlock();
    }
  }

  private void decay() {
    long halvings = (nanos.getAsLong() - halvedAt) / HALF_LIFE;
    if (halvings > 0) {
      halvedAt += halvings * HALF_LIFE;
      int shift = (int) Math.min(Long.SIZE - 1, halvings);
      writes >>= shift;
      counts.values().removeIf(count -> (count[0] >>= shift) == 0);
    }
  }
}
