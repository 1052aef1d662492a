package io.saltpan.internal.load;

import io.saltpan.internal.layout.Key;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;

/**
 * Estimates how often the hottest keys of one table are written, or how often they are read.
 *
 * <p>It counts in windows of some seconds. A window takes a few thousand uses, chosen at random,
 * and each stands for as many as were passed over. So on a busy table most uses cost one random
 * number.
 *
 * <p>Keys are counted by the algorithm of Misra and Gries: when a new key finds no free counter, it
 * and every counted key lose one use. A count is thus too low by at most one in {@link #COUNTERS}
 * of all uses.
 */
public final class HotKeyCounter {
  private static final int COUNTERS = 1024;

  /** How many keys are kept from one window to the next. */
  private static final int REMEMBERED = 64;

  private static final int MAX_SAMPLES = 8192;
  private static final int MAX_WEIGHT = 1 << 20;
  private static final double NANOS = 1e9;

  /** A window ends by itself after this time, if no one has asked for it. */
  private static final long MAX_WINDOW_NANOS = Duration.ofSeconds(10).toNanos();

  /** In seconds: uses count half after ten. */
  private static final double MEAN_LIFE = 10 / Math.log(2);

  /** A key is forgotten about five minutes after its last use. */
  private static final double LEAST_USES = 1e-9;

  private final LongSupplier nanos;
  private final long createdAt;

  /** How many uses a sample stands for. It is a power of two. */
  private volatile int weight = 1;

  // Guarded by this. Both hold numbers of uses, and not yet rates.
  private Map<Key, KeyRate> window = new HashMap<>();
  private KeyRates earlier = KeyRates.NONE;
  private long windowUses;
  private long windowStart;
  private long lastSample;

  public HotKeyCounter(LongSupplier nanos) {
    this.nanos = nanos;
    this.createdAt = nanos.getAsLong();
    this.windowStart = createdAt;
    this.lastSample = createdAt;
  }

  /** Whether to {@link #count} the next use. */
  public boolean wantsSample() {
    int mask = weight - 1;
    return mask == 0 || (ThreadLocalRandom.current().nextInt() & mask) == 0;
  }

  /** Counts a use that was chosen. {@code row} is as in {@link KeyRate}. */
  public synchronized void count(Key key, int row) {
    int uses = weight;
    long now = nanos.getAsLong();
    if (now - windowStart > MAX_WINDOW_NANOS) {
      KeyRates unused = endWindow();
    }
    lastSample = now;
    windowUses += uses;
    if (window.size() < COUNTERS || window.containsKey(key)) {
      window.merge(key, new KeyRate(uses, row, uses), KeyRate::plus);
    } else {
      window.values().removeIf(other -> other.rate() <= uses);
      window.replaceAll((unused, other) -> other.times(1 - uses / other.rate()));
    }
    if (windowUses >= (long) MAX_SAMPLES * weight && weight < MAX_WEIGHT) {
      weight *= 2;
    }
  }

  /** The rates since the last call, or over ten seconds at most. */
  public synchronized KeyRates endWindow() {
    long now = nanos.getAsLong();
    long length = Math.max(1, now - windowStart);
    // A count within the algorithm's error says nothing, and most keys of a busy table have one.
    KeyRates rates =
        new KeyRates((double) windowUses, window)
            .limited(COUNTERS, 2.0 * windowUses / COUNTERS)
            .times(NANOS / length);
    earlier = fadedUses(now);
    double expectedUses = windowUses * Math.min(1, (double) MAX_WINDOW_NANOS / length);
    weight =
        Integer.highestOneBit(
            (int) Math.max(1, Math.min(MAX_WEIGHT, 2 * expectedUses / MAX_SAMPLES)));
    window = new HashMap<>();
    windowUses = 0;
    windowStart = now;
    lastSample = now;
    return rates;
  }

  /** The rates of late, in which older uses count less. */
  public synchronized KeyRates recent() {
    long now = nanos.getAsLong();
    double seconds = MEAN_LIFE * (1 - fading(Math.max(1, now - createdAt)));
    return fadedUses(now).times(1 / seconds);
  }

  private KeyRates fadedUses(long now) {
    long middle = windowStart + (lastSample - windowStart) / 2;
    KeyRates latest = new KeyRates((double) windowUses, window).limited(REMEMBERED, 0);
    return KeyRates.sum(
            List.of(earlier.times(fading(now - windowStart)), latest.times(fading(now - middle))))
        .limited(REMEMBERED, LEAST_USES);
  }

  private static double fading(long ageNanos) {
    return Math.exp(-ageNanos / NANOS / MEAN_LIFE);
  }
}
