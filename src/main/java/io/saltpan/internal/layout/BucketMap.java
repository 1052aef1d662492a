package io.saltpan.internal.layout;

import io.saltpan.internal.period.Timeline;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The bucket range of every key and period: the usual ranges, and the keys that have their own. */
public record BucketMap(RangesByPeriod usual, Map<Key, RangesByPeriod> keys) {

  /** Keeps a stored layout well within the size of one write. */
  public static final int MAX_KEYS = 50_000;

  private static final int STORED_RULE_OVERHEAD = 36;

  public BucketMap {
    Map<Key, RangesByPeriod> differing = new HashMap<>(keys);
    differing.values().removeIf(usual::equals);
    keys = differing;
  }

  /** The map that a table starts with. All of its ranges begin at the same number. */
  public static BucketMap seed(BucketRange range, Map<Key, Integer> counts) {
    Map<Key, RangesByPeriod> keys = new HashMap<>();
    counts.forEach(
        (key, count) -> keys.put(key, RangesByPeriod.of(new BucketRange(range.first(), count))));
    return new BucketMap(RangesByPeriod.of(range), keys);
  }

  /** One range and the period from which it applies, as stored. A null key means all other keys. */
  public record Rule(@Nullable Key key, long fromPeriod, BucketRange range) {}

  public static BucketMap of(List<Rule> rules) {
    return of(rules, Map.of());
  }

  private static BucketMap of(List<Rule> rules, Map<Key, RangesByPeriod> unlisted) {
    Map<Long, BucketRange> usual = new HashMap<>();
    Map<Key, Map<Long, BucketRange>> keys = new HashMap<>();
    for (Rule rule : rules) {
      Key key = rule.key();
      (key == null ? usual : keys.computeIfAbsent(key, unused -> new HashMap<>()))
          .put(rule.fromPeriod(), rule.range());
    }
    Map<Key, RangesByPeriod> byKey = new HashMap<>(unlisted);
    keys.forEach((key, ranges) -> byKey.put(key, RangesByPeriod.of(ranges)));
    return new BucketMap(RangesByPeriod.of(usual), byKey);
  }

  public List<Rule> list() {
    return list(keys.keySet());
  }

  private List<Rule> list(Set<Key> listed) {
    List<Rule> rules = new ArrayList<>();
    usual.ranges().forEach((from, range) -> rules.add(new Rule(null, from, range)));
    listed.forEach(
        key -> of(key).ranges().forEach((from, range) -> rules.add(new Rule(key, from, range))));
    return rules;
  }

  /** The usual rules, and those of the keys whose own rules differ in an earlier map. */
  public List<Rule> changesFrom(BucketMap earlier) {
    Set<Key> changed = new HashSet<>(keys.keySet());
    changed.addAll(earlier.keys.keySet());
    changed.removeIf(key -> Objects.equals(keys.get(key), earlier.keys.get(key)));
    return list(changed);
  }

  /** The inverse of {@link #changesFrom}. */
  public BucketMap withChanges(List<Rule> changes) {
    return of(changes, keys);
  }

  public RangesByPeriod of(Key key) {
    return keys.isEmpty() ? usual : keys.getOrDefault(key, usual);
  }

  public BucketRange at(Key key, long period) {
    return of(key).at(period);
  }

  public Stream<BucketRange> ranges() {
    return Stream.concat(Stream.of(usual), keys.values().stream())
        .flatMap(byPeriod -> byPeriod.ranges().values().stream());
  }

  /** Whether a key has the count of all others from some period on. */
  public boolean endsWithUsualCount(Key key) {
    return of(key).last().count() == usual.last().count();
  }

  /**
   * Whether a key's rows can be written to its own range and the usual one at once. If the two
   * shared a bucket, a read would find some rows twice.
   */
  public boolean isApartFromUsual(Key key) {
    return ownPeriods(key).stream()
        .noneMatch(periods -> at(key, periods.first()).overlaps(usual.at(periods.first())));
  }

  /** The stretches of periods in which a key's range is not the usual one, in order. */
  public List<Timeline.PeriodRange> ownPeriods(Key key) {
    RangesByPeriod own = of(key);
    NavigableSet<Long> starts = new TreeSet<>(own.ranges().keySet());
    starts.addAll(usual.ranges().keySet());
    List<Timeline.PeriodRange> stretches = new ArrayList<>();
    for (long start : starts) {
      Long next = starts.higher(start);
      if (!own.at(start).equals(usual.at(start))) {
        stretches.add(new Timeline.PeriodRange(start, next == null ? Long.MAX_VALUE : next - 1));
      }
    }
    return stretches;
  }

  /** This map without what keys' rules say of earlier periods, which must have no rows. */
  BucketMap withoutPeriodsBefore(long period) {
    Map<Key, RangesByPeriod> left = new HashMap<>();
    keys.forEach(
        (key, own) -> {
          if (ownPeriods(key).stream().anyMatch(periods -> periods.last() >= period)) {
            left.put(key, own.withoutPeriodsBefore(period));
          }
        });
    return new BucketMap(usual, left);
  }

  public BucketMap map(UnaryOperator<BucketRange> change) {
    Map<Key, RangesByPeriod> mapped = new HashMap<>();
    keys.forEach(
        (key, byPeriod) -> mapped.put(key, byPeriod.changed(RangesByPeriod.ALWAYS, change)));
    return new BucketMap(usual.changed(RangesByPeriod.ALWAYS, change), mapped);
  }

  /** This map with only its counts, to compare maps whatever their bucket numbers. */
  public BucketMap counts() {
    return map(range -> new BucketRange(0, range.count()));
  }

  /** About how many bytes the keys' rules take in a stored layout, where values are in hex. */
  public long storedBytes() {
    return keys.entrySet().stream()
        .mapToLong(
            own ->
                (own.getValue().ranges().size() + 1L)
                    * (2L * own.getKey().bytes() + STORED_RULE_OVERHEAD))
        .sum();
  }
}
