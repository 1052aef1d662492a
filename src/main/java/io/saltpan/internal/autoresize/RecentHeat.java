package io.saltpan.internal.autoresize;

import static java.util.Objects.requireNonNull;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.load.KeyRate;
import io.saltpan.internal.load.KeyRates;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Remembers the last minute's rates of the keys that were above a threshold in it. */
final class RecentHeat {
  /** How many looks at the load it remembers. */
  static final int LOOKS = 12;

  private final int threshold;

  /** Each key's rates, oldest first. The reports' sizes bound the keys that one look can add. */
  private final Map<Key, Deque<KeyRate>> rates = new HashMap<>();

  RecentHeat(int threshold) {
    this.threshold = threshold;
  }

  void add(KeyRates load) {
    load.keys()
        .forEach(
            (key, rate) -> {
              if (rate.rate() > threshold) {
                rates.computeIfAbsent(key, unused -> new ArrayDeque<>());
              }
            });
    rates.forEach(
        (key, own) -> {
          own.addLast(load.of(key));
          if (own.size() > LOOKS) {
            own.removeFirst();
          }
        });
    rates.values().removeIf(own -> own.stream().allMatch(rate -> rate.rate() <= threshold));
  }

  Set<Key> keys() {
    return rates.keySet();
  }

  /**
   * A key's mean rate since it was first above a limit, if it is above that now, has been so in
   * enough looks, and is so on average. Looks need not be consecutive, since some load comes in
   * bursts.
   */
  Optional<KeyRate> sustainedAbove(Key key, double limit, int looks) {
    Deque<KeyRate> own = requireNonNull(rates.get(key));
    List<KeyRate> since = own.stream().dropWhile(rate -> rate.rate() <= limit).toList();
    if (own.getLast().rate() <= limit
        || since.stream().filter(rate -> rate.rate() > limit).count() < looks) {
      return Optional.empty();
    }
    KeyRate sum = since.stream().reduce(KeyRate.NONE, KeyRate::plus);
    return Optional.of(sum.times(1.0 / since.size())).filter(mean -> mean.rate() > limit);
  }
}
