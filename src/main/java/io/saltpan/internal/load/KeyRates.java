package io.saltpan.internal.load;

import io.saltpan.internal.layout.Key;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The uses per second of a table's hottest keys.
 *
 * @param total of all keys, listed or not
 */
public record KeyRates(double total, Map<Key, KeyRate> keys) {
  public static final KeyRates NONE = new KeyRates(0, Map.of());

  private static final Comparator<Map.Entry<Key, KeyRate>> HOTTEST_FIRST =
      Comparator.comparingDouble(entry -> -entry.getValue().rate());

  public static KeyRates sum(Collection<KeyRates> parts) {
    Map<Key, KeyRate> keys = new HashMap<>();
    double total = 0;
    for (KeyRates part : parts) {
      part.keys.forEach((key, rate) -> keys.merge(key, rate, KeyRate::plus));
      total += part.total;
    }
    return new KeyRates(total, keys);
  }

  public KeyRate of(Key key) {
    return keys.getOrDefault(key, KeyRate.NONE);
  }

  /** Some keys with the highest rates, highest first. */
  public List<Key> hottest(int count) {
    return keys.entrySet().stream()
        .sorted(HOTTEST_FIRST)
        .limit(count)
        .map(Map.Entry::getKey)
        .toList();
  }

  KeyRates times(double factor) {
    Map<Key, KeyRate> scaled = new HashMap<>();
    keys.forEach((key, rate) -> scaled.put(key, rate.times(factor)));
    return new KeyRates(total * factor, scaled);
  }

  /** Only the hottest keys, and none whose rate is below {@code least}. */
  KeyRates limited(int count, double least) {
    Map<Key, KeyRate> fewer = new HashMap<>();
    keys.entrySet().stream()
        .filter(entry -> entry.getValue().rate() >= least)
        .sorted(HOTTEST_FIRST)
        .limit(count)
        .forEach(entry -> fewer.put(entry.getKey(), entry.getValue()));
    return new KeyRates(total, fewer);
  }
}
