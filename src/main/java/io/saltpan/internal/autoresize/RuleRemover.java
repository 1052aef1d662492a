package io.saltpan.internal.autoresize;

import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import java.time.Duration;
import java.util.List;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Removes the rules of keys under which no row lies any more. For one thread at a time. */
final class RuleRemover {
  private static final int MAX_KEYS_CHECKED = 256;

  /** A rule that the retention will end this soon is not worth a move. */
  private static final Duration ENDS_SOON = Duration.ofDays(2);

  private final ResizableTable table;
  private final Mover mover;
  private final DecisionLog log;
  private final Clocks clocks;

  /** Keys take turns to be checked, in the order of their hashes from a random one on. */
  private long lastChecked = ThreadLocalRandom.current().nextLong();

  RuleRemover(ResizableTable table, Mover mover, DecisionLog log, Clocks clocks) {
    this.table = table;
    this.mover = mover;
    this.log = log;
    this.clocks = clocks;
  }

  /** Removes what the retention has closed, with no move. Says whether there was any. Blocks. */
  boolean removeExpired(Layout layout) {
    UnaryOperator<Layout> removal =
        latest -> {
          OptionalLong first = table.firstLivePeriod(latest, Duration.ZERO);
          return first.isEmpty()
              ? latest
              : latest.withoutPeriodsBefore(first.getAsLong(), clocks.micros());
        };
    Layout smaller = removal.apply(layout);
    if (smaller.revision().equals(layout.revision())) {
      return false;
    }
    table.update(removal);
    log.expired(layout.baseRanges().keys().size() - smaller.baseRanges().keys().size());
    return true;
  }

  /** Starts a move for those of some keys that have no rows, and says whether it did. Blocks. */
  boolean removeEmpty(List<Key> candidates, Layout layout) {
    int usual = layout.baseRanges().usual().last().count();
    List<Decision> due =
        table.emptyAmong(nextToCheck(candidates, layout), layout).stream()
            .map(key -> new Decision(key, Decision.Reason.NO_ROWS, usual, usual, 0))
            .toList();
    return mover.start(List.of(Mover.Way.REMOVAL), way -> due, layout);
  }

  private List<Key> nextToCheck(List<Key> candidates, Layout layout) {
    long endsBy = table.firstLivePeriod(layout, ENDS_SOON).orElse(Long.MIN_VALUE);
    NavigableMap<Long, Key> keys = new TreeMap<>();
    for (Key key : candidates) {
      if (layout.baseRanges().ownPeriods(key).stream()
          .anyMatch(periods -> periods.last() >= endsBy)) {
        keys.put(key.shortHash(), key);
      }
    }
    List<Key> next =
        Stream.concat(
                keys.tailMap(lastChecked, false).values().stream(),
                keys.headMap(lastChecked, true).values().stream())
            .limit(MAX_KEYS_CHECKED)
            .toList();
    lastChecked = next.isEmpty() ? lastChecked : next.get(next.size() - 1).shortHash();
    return next;
  }
}
