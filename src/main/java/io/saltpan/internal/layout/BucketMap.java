package io.saltpan.internal.layout;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The bucket range of every key and period: the usual ranges, and the keys that have their own. */
public record BucketMap(RangesByPeriod usual, Map<Key, RangesByPeriod> keys) {

  /** Keeps a stored layout well within the size of one write. */
  public static final int MAX_KEYS = 50_000;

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
    Map<Long, BucketRange> usual = new HashMap<>();
    Map<Key, Map<Long, BucketRange>> keys = new HashMap<>();
    for (Rule rule : rules) {
      Key key = rule.key();
      (key == null ? usual : keys.computeIfAbsent(key, unused -> new HashMap<>()))
          .put(rule.fromPeriod(), rule.range());
    }
    Map<Key, RangesByPeriod> byKey = new HashMap<>();
    keys.forEach((key, ranges) -> byKey.put(key, RangesByPeriod.of(ranges)));
    return new BucketMap(RangesByPeriod.of(usual), byKey);
  }

  public List<Rule> list() {
    List<Rule> rules = new ArrayList<>();
    usual.ranges().forEach((from, range) -> rules.add(new Rule(null, from, range)));
    keys.forEach(
        (key, own) -> own.ranges().forEach((from, range) -> rules.add(new Rule(key, from, range))));
    return rules;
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

  /** Whether every key already has the count that is wanted for it. */
  public boolean has(BucketCounts wanted) {
    return equals(resized(wanted, count -> new BucketRange(0, count, 0)));
  }

  /** This map with a fresh range wherever the count is not the one wanted. */
  BucketMap resized(BucketCounts wanted, IntFunction<BucketRange> fresh) {
    Set<Key> own = new HashSet<>(keys.keySet());
    own.addAll(wanted.keys().keySet());
    Map<Key, RangesByPeriod> resized = new HashMap<>();
    own.forEach(key -> resized.put(key, resized(of(key), wanted.of(key), wanted.from(), fresh)));
    return new BucketMap(resized(usual, wanted.others(), wanted.from(), fresh), resized);
  }

  private static RangesByPeriod resized(
      RangesByPeriod byPeriod, OptionalInt count, long from, IntFunction<BucketRange> fresh) {
    if (count.isEmpty()) {
      return byPeriod;
    }
    int wanted = count.getAsInt();
    return byPeriod.changed(from, range -> range.count() == wanted ? range : fresh.apply(wanted));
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
}
