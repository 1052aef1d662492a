package io.saltpan.internal.request;

import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Stream;

/**
 * Learns from recent latencies how long one table's reads may take before they are hedged. Reads of
 * very different lengths are timed apart, or every long one would look slow.
 */
final class HedgeDelay {
  private static final long FIRST_NANOS = Duration.ofMillis(50).toNanos();
  private static final long MIN_NANOS = Duration.ofMillis(5).toNanos();
  private static final int WINDOW = 64;
  private static final int UPDATE_EVERY = 16;

  /**
   * The delay is a multiple of the 75th percentile. A higher percentile would itself be one of the
   * slow reads while a node stalls, which is when hedging matters.
   */
  private static final int TIMES_USUAL = 4;

  /** By the base 4 logarithm of the rows that a read asks for. */
  private final Latencies[] bySize =
      Stream.generate(Latencies::new).limit(Integer.SIZE / 2).toArray(Latencies[]::new);

  /** The latencies of the reads that ask for about this many rows. */
  Latencies forRows(int rows) {
    return bySize[(Integer.SIZE - Integer.numberOfLeadingZeros(rows)) / 2];
  }

  /** The latest latencies of reads of one size. */
  static final class Latencies {
    private final long[] nanos = new long[WINDOW];
    private long count;
    private volatile long delayNanos = FIRST_NANOS;

    long delayNanos() {
      return delayNanos;
    }

    synchronized void add(long latencyNanos) {
      nanos[(int) (count++ % WINDOW)] = latencyNanos;
      if (count % UPDATE_EVERY == 0) {
        long[] sorted = Arrays.copyOf(nanos, (int) Math.min(count, WINDOW));
        Arrays.sort(sorted);
        delayNanos = Math.max(MIN_NANOS, TIMES_USUAL * sorted[sorted.length * 3 / 4]);
      }
    }
  }
}
