package io.saltpan.internal.autoresize;

import io.saltpan.AutoResize;
import io.saltpan.internal.catalog.StoredSize;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.load.KeyRate;
import io.saltpan.internal.load.KeyRates;
import io.saltpan.internal.metrics.Meters;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;

/**
 * One seeded run: keys heat and cool for some days, and then none does until the retention has
 * passed. Three instances report the load, and now and then another takes over the decisions.
 */
final class HeatRun {
  static final AutoResize SETTINGS = AutoResize.above(1000);
  static final long SHRINK_AFTER = SETTINGS.shrinkAfter().toMillis();
  static final long DAY = Duration.ofDays(1).toMillis();

  /** The time between two looks under the default lease. */
  private static final long LOOK = 5000;

  /** How long before a look each instance's last report ended. */
  private static final long[] REPORT_AGES = {100, 2500, 4900};

  final List<Heat> heats;
  final Map<Key, List<Heat>> heatsByKey;
  final SimulatedTable table;

  /** By day, the most keys with rules. */
  final int[] keysWithRules;

  /** By day, the greatest size of the layout, which is measured at most once an hour. */
  final int[] storedBytes;

  /** For each step of heat that outlasted its wait, the time until its writes were spread. */
  final List<Long> waits = new ArrayList<>();

  /** Steps of heat that have too few buckets yet. */
  private final List<Heat> waiting = new ArrayList<>();

  long lastRuleAt;
  int takeovers;
  private long looksWithMove;

  private final int days;
  private final SplittableRandom random;
  private final VirtualTime time = new VirtualTime();
  private final List<Heat> present = new ArrayList<>();
  private final DecisionLog log;
  private AutoResizer decider;
  private ByteBuffer savedPeaks = ByteBuffer.allocate(0);
  private long measuredAt;
  private int begun;

  HeatRun(List<Heat> heats, int days, SplittableRandom random) {
    this.days = days;
    this.random = random;
    this.heats = heats;
    this.heatsByKey = heats.stream().collect(Collectors.groupingBy(Heat::key));
    this.table = new SimulatedTable(time, this::isEmpty, this::measure);
    this.keysWithRules = new int[days + (int) SimulatedTable.RETENTION.toDays() + 4];
    this.storedBytes = new int[keysWithRules.length];
    this.log =
        new DecisionLog(
            SimulatedTable.NAME, Meters.NONE.table("posts"), time, SETTINGS.shrinkAfter());
  }

  HeatRun run() {
    decider = new AutoResizer(table, SETTINGS, Set.of(), log, time);
    while (time.now < VirtualTime.START + keysWithRules.length * DAY - LOOK) {
      decider.look(load());
      if (time.now % (SHRINK_AFTER / 16) == 0) {
        decider.peaks().forgetBefore(time.now - SHRINK_AFTER);
        savedPeaks = decider.peaks().encode();
      }
      if (table.layout().resize() != null && time.now < VirtualTime.START + days * DAY) {
        looksWithMove++;
      }
      if (!table.layout().baseRanges().keys().isEmpty()) {
        lastRuleAt = time.now;
      }
      table.runUntil(time.now + LOOK);
      if (!present.isEmpty() && random.nextLong(6 * SHRINK_AFTER / LOOK) == 0) {
        takeOver();
      }
    }
    return this;
  }

  /** The decider crashes, and the next begins once its report has expired. */
  private void takeOver() {
    takeovers++;
    decider.mover().stop();
    table.runUntil(time.now + 3 * LOOK);
    decider = new AutoResizer(table, SETTINGS, Set.of(), log, time);
    decider.peaks().addAll(savedPeaks);
  }

  private KeyRates load() {
    for (; begun < heats.size() && heats.get(begun).start() <= time.now; begun++) {
      Heat heat = heats.get(begun);
      present.add(heat);
      if (heat.shape() == Heat.Shape.STEP && !isSpread(heat, table.layout())) {
        waiting.add(heat);
      }
    }
    present.removeIf(heat -> heat.end() < time.now - 2 * LOOK);
    waiting.removeIf(this::hasEndedUnspread);
    Map<Key, KeyRate> rates = new HashMap<>();
    double total = 0;
    for (Heat heat : present) {
      double sum = 0;
      for (long age : REPORT_AGES) {
        sum += heat.meanBetween(time.now - age - LOOK, time.now - age);
      }
      // Writes are sampled, so a rate is not exact.
      double rate =
          sum / REPORT_AGES.length * SETTINGS.writesPerBucket() * random.nextDouble(0.9, 1.1);
      rates.merge(heat.key(), new KeyRate(rate, 0, 0), KeyRate::plus);
      total += rate;
    }
    return new KeyRates(total, rates);
  }

  /** A long heat that was never spread counts as a wait of its whole length. */
  private boolean hasEndedUnspread(Heat heat) {
    boolean ended = heat.end() < time.now;
    if (ended && heat.length() > Duration.ofMinutes(10).toMillis()) {
      waits.add(heat.length());
    }
    return ended;
  }

  /** Leaves a margin for the error of sampling. */
  private boolean isSpread(Heat heat, Layout layout) {
    int count = layout.read(heat.key(), table.currentPeriod().orElseThrow()).count();
    return count >= Math.min(SETTINGS.maxBuckets(), 0.8 * heat.height());
  }

  /** One key in ten has its rows deleted some hours after each heat. */
  private boolean isEmpty(Key key) {
    return key.shortHash() % 10 == 0
        && heatsByKey.get(key).stream()
            .allMatch(heat -> heat.start() > time.now || heat.end() + 3 * SHRINK_AFTER < time.now);
  }

  private void measure(Layout layout) {
    int day = (int) ((time.now - VirtualTime.START) / DAY);
    keysWithRules[day] = Math.max(keysWithRules[day], layout.reading().keys().size());
    if (time.now - measuredAt >= SHRINK_AFTER) {
      measuredAt = time.now;
      storedBytes[day] = Math.max(storedBytes[day], StoredSize.of(layout));
    }
    // Until this phase, every write still goes to the old buckets too.
    if (layout.resize() != null && layout.resize().phase() == ResizeState.Phase.RETIRING) {
      List<Heat> spread = waiting.stream().filter(heat -> isSpread(heat, layout)).toList();
      spread.forEach(heat -> waits.add(time.now - heat.start()));
      waiting.removeAll(spread);
    }
  }

  /** Of the days with heat. */
  double shareWithMove() {
    return (double) looksWithMove * LOOK / (days * DAY);
  }
}
