package io.saltpan.internal.autoresize;

import static java.util.Objects.requireNonNull;

import io.saltpan.AutoResize;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.load.KeyRate;
import io.saltpan.internal.load.KeyRates;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Set;

/**
 * Says which keys are due for more or fewer buckets, from successive looks at the load. It does no
 * I/O.
 *
 * <p>A key grows once its buckets have been over the threshold for a while, to a count at which
 * they are at most half loaded. It shrinks only to a count at which its peak would load them by a
 * quarter, and only long after its last change. No steady load satisfies both, so none can make a
 * key flap.
 */
final class ResizePolicy {
  /**
   * In how many looks a key must be over the threshold to grow. A report covers one interval and
   * may be another old, so a spike that is shorter than two intervals can show in four looks.
   */
  static final int LOOKS_TO_GROW = 5;

  /** A move takes minutes, so it waits this many looks for keys that are about to be due. */
  static final int LOOKS_TO_WAIT = 2;

  private static final double LOAD_AFTER_GROWING = 0.5;
  private static final double LOAD_AFTER_SHRINKING = 0.25;

  private final AutoResize settings;
  private final Set<Key> configured;
  private final RecentHeat heat;
  private final PeakHistory peaks = new PeakHistory();
  private KeyRates latest = KeyRates.NONE;

  /** {@code configured} are the keys that this instance's settings give a count of their own. */
  ResizePolicy(AutoResize settings, Set<Key> configured) {
    this.settings = settings;
    this.configured = configured;
    this.heat = new RecentHeat(settings.writesPerBucket());
  }

  PeakHistory peaks() {
    return peaks;
  }

  /** Takes a look at the load. Times are in epoch milliseconds. */
  void observe(KeyRates load, Layout layout, long now) {
    latest = load;
    heat.add(load);
    load.keys()
        .forEach(
            (key, rate) -> {
              // Another decider may have had a higher maximum, and its keys are not cool for that.
              int needed = bucketsFor(rate.rate(), LOAD_AFTER_SHRINKING, BucketRange.MAX_COUNT);
              if (needed > 1 && layout.automatic().changedAt().containsKey(key)) {
                peaks.add(key.shortHash(), needed, now);
              }
            });
  }

  /**
   * The keys that have too few buckets in a period or a later one: those to grow, and those to
   * report.
   *
   * @param from the first period that can be changed
   */
  List<Decision> hotKeys(Layout layout, long from) {
    return hotKeys(layout, from, LOOKS_TO_GROW);
  }

  /** Whether some key is about to be due for growth, and none has waited long enough for it. */
  boolean isWorthWaiting(Layout layout, long from) {
    return growing(layout, from, LOOKS_TO_GROW - LOOKS_TO_WAIT)
            > growing(layout, from, LOOKS_TO_GROW)
        && growing(layout, from, LOOKS_TO_GROW + LOOKS_TO_WAIT) == 0;
  }

  private long growing(Layout layout, long from, int looks) {
    return hotKeys(layout, from, looks).stream().filter(ResizePolicy::grows).count();
  }

  static boolean grows(Decision decision) {
    return decision.reason() == Decision.Reason.HOT;
  }

  private List<Decision> hotKeys(Layout layout, long from, int looks) {
    List<Decision> decisions = new ArrayList<>();
    for (Key key : heat.keys()) {
      IntSummaryStatistics counts = layout.reading().of(key).countsFrom(from);
      double capacity = (double) counts.getMin() * settings.writesPerBucket();
      heat.sustainedAbove(key, capacity, looks)
          .ifPresent(rate -> decisions.add(decide(key, rate, counts, layout)));
    }
    return decisions;
  }

  private Decision decide(Key key, KeyRate rate, IntSummaryStatistics counts, Layout layout) {
    int count = counts.getMin();
    int wanted =
        Math.max(
            counts.getMax(), bucketsFor(rate.rate(), LOAD_AFTER_GROWING, settings.maxBuckets()));
    Decision.Reason reason;
    if (rate.isMostlyOneRow()
        && rate.rate() - rate.lead() <= (double) count * settings.writesPerBucket()) {
      reason = Decision.Reason.ONE_ROW;
      wanted = count;
    } else if (isSetByHand(key, layout)) {
      reason = Decision.Reason.SET_BY_HAND;
    } else {
      reason = wanted > count ? Decision.Reason.HOT : Decision.Reason.AT_MAXIMUM;
    }
    return new Decision(key, reason, count, wanted, rate.rate());
  }

  private boolean isSetByHand(Key key, Layout layout) {
    return layout.isSetByHand(key) || configured.contains(key);
  }

  /**
   * The keys that have long had more buckets than they need.
   *
   * @param toUsualRange whether the change can put a key back in the usual range. That is then
   *     worth doing even for a key that has the usual count, since it lets its rule end.
   */
  List<Decision> coolKeys(Layout layout, boolean toUsualRange, long now) {
    long wait = settings.shrinkAfter().toMillis();
    BucketRange usual = layout.baseRanges().usual().last();
    List<Decision> decisions = new ArrayList<>();
    layout
        .automatic()
        .changedAt()
        .forEach(
            (key, changedAt) -> {
              BucketRange own = layout.baseRanges().of(key).last();
              if (own.equals(usual) || now - changedAt < wait || configured.contains(key)) {
                return;
              }
              // The first half of the wait may still hold the tail of the heat, which would take
              // more steps.
              int wanted = Math.max(usual.count(), peaks.peakSince(key, now - wait / 2));
              boolean shrinks =
                  wanted < own.count() && peaks.peakSince(key, now - wait) < own.count();
              if (shrinks || (toUsualRange && wanted == usual.count() && own.count() <= wanted)) {
                decisions.add(
                    new Decision(
                        key, Decision.Reason.COOL, own.count(), wanted, latest.of(key).rate()));
              }
            });
    return decisions;
  }

  /**
   * The keys whose rules could go if no row lay under them. No one's choice of count is lost then.
   */
  List<Key> removableKeys(Layout layout, long period, long now) {
    BucketMap ranges = layout.baseRanges();
    int usual = ranges.usual().last().count();
    long changedBy = now - settings.shrinkAfter().toMillis();
    return ranges.keys().keySet().stream()
        .filter(ranges::endsWithUsualCount)
        .filter(
            key ->
                layout.isSetByHand(key)
                    ? ranges.of(key).countsFrom(period).getMax() == usual
                    : requireNonNull(layout.automatic().changedAt().get(key)) <= changedBy)
        .filter(key -> latest.of(key).rate() == 0)
        .toList();
  }

  /**
   * The least power of two, up to {@code most}, at which a rate loads each bucket by a fraction.
   */
  private int bucketsFor(double rate, double fraction, int most) {
    int count = 1;
    while (count < most && rate > fraction * count * settings.writesPerBucket()) {
      count *= 2;
    }
    return Math.min(count, most);
  }
}
