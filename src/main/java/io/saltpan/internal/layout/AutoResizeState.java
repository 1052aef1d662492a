package io.saltpan.internal.layout;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * What a layout records for {@code autoResize}. A key that has a rule and is not listed here got
 * its count from a person.
 *
 * @param watched whether instances have published the table's load
 * @param paused whether no automatic change may begin
 * @param changedAt the keys whose count is automatic, and when each last changed, in epoch
 *     milliseconds
 */
public record AutoResizeState(boolean watched, boolean paused, Map<Key, Long> changedAt) {
  public static final AutoResizeState NONE = new AutoResizeState(false, false, Map.of());

  public AutoResizeState withPaused(boolean other) {
    return new AutoResizeState(watched, other, changedAt);
  }

  /**
   * Records that the load is published. A key that is back at the usual count is not a person's.
   */
  public AutoResizeState watching(BucketMap ranges, long now) {
    if (watched) {
      return this;
    }
    List<Key> usual = ranges.keys().keySet().stream().filter(ranges::endsWithUsualCount).toList();
    return new AutoResizeState(true, paused, changedAt).withAutomatic(usual, now);
  }

  /** Records that some keys' counts are automatic from now on. */
  public AutoResizeState withAutomatic(Collection<Key> keys, long now) {
    Map<Key, Long> more = new HashMap<>(changedAt);
    keys.forEach(key -> more.put(key, now));
    return new AutoResizeState(watched, paused, more);
  }

  /** Keeps only the automatic keys that pass a test. */
  public AutoResizeState keeping(Predicate<Key> test) {
    Map<Key, Long> fewer = new HashMap<>(changedAt);
    return fewer.keySet().removeIf(test.negate())
        ? new AutoResizeState(watched, paused, fewer)
        : this;
  }
}
