package io.saltpan.internal.autoresize;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.internal.catalog.StoredSize;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.load.KeyRate;
import io.saltpan.internal.load.KeyRates;
import io.saltpan.internal.metrics.Meters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Runs the real decisions and moves of {@code autoResize} through weeks of virtual time, on a table
 * with a retention.
 */
class HeatSimulationTest {
  private static final long MINUTE = 60_000;

  /** A key keeps its rule on the day of its heat, for the retention, and a day more at most. */
  private static final int DAYS_WITH_RULE = (int) SimulatedTable.RETENTION.toDays() + 2;

  @Test
  void threeWeeksOfFortyKeysADay() {
    check(21, 40);
  }

  @Test
  @Tag("soak")
  void aMonthOfFiveHundredKeysADay() {
    check(30, 500);
  }

  @Test
  void keysThatHeatWithinSecondsMoveTogetherButTakeNoSpikeAlong() {
    SplittableRandom random = new SplittableRandom(16);
    List<Heat> heats = new ArrayList<>();
    Set<Key> lasting = new HashSet<>();
    for (int i = 0; i < 50; i++) {
      long start = VirtualTime.START + MINUTE;
      Heat step = new Heat(Heat.someKey(random), Heat.Shape.STEP, start + 150L * i, 20 * MINUTE, 5);
      lasting.add(step.key());
      heats.add(step);
      heats.add(new Heat(Heat.someKey(random), Heat.Shape.SPIKE, start + 700L * i, 9_999, 100));
    }
    heats.sort(Comparator.comparingLong(Heat::start));

    List<SimulatedTable.Move> moves = new HeatRun(heats, 1, random).run().table.moves;

    assertThat(moves.get(0).request().counts().keys()).containsOnlyKeys(lasting);
    assertThat(moves)
        .allMatch(move -> lasting.containsAll(move.request().counts().keys().keySet()));
  }

  @Test
  void aDeciderWithALowerMaximumLeavesAKeyThatIsStillHot() {
    VirtualTime time = new VirtualTime();
    SimulatedTable table = new SimulatedTable(time, key -> false, layout -> {});
    DecisionLog log =
        new DecisionLog(SimulatedTable.NAME, Meters.NONE.table("posts"), time, Duration.ofHours(1));
    Key key = Heat.someKey(new SplittableRandom(16));
    KeyRates load = new KeyRates(30_000, Map.of(key, new KeyRate(30_000, 0, 0)));

    for (int most : new int[] {64, 8}) {
      AutoResizer decider =
          new AutoResizer(table, HeatRun.SETTINGS.withMaxBuckets(most), Set.of(), log, time);
      for (long end = time.now + 3 * HeatRun.SHRINK_AFTER; time.now < end; ) {
        decider.look(load);
        table.runUntil(time.now + 5000);
      }
    }

    assertThat(table.moves)
        .extracting(move -> move.request().counts().keys())
        .containsExactly(Map.of(key, 64));
  }

  private static void check(int days, int perDay) {
    SplittableRandom random = new SplittableRandom(16);
    HeatRun run = new HeatRun(Heat.during(days, perDay, random), days, random).run();
    Map<Key, List<SimulatedTable.Move>> moves = new HashMap<>();
    for (SimulatedTable.Move move : run.table.moves) {
      move.request()
          .counts()
          .keys()
          .keySet()
          .forEach(key -> moves.computeIfAbsent(key, unused -> new ArrayList<>()).add(move));
    }
    Collections.sort(run.waits);
    report(run, moves);

    // The run has to be worth making.
    assertThat(run.takeovers).isGreaterThan(days);
    assertThat(moves.size()).isGreaterThan(days * perDay * 8 / 10);
    assertThat(run.table.moves).anyMatch(move -> !move.request().emptyKeys().isEmpty());

    theLayoutLevelsOffAndEmpties(run, days, perDay);
    assertThat(mostMovesWithin(HeatRun.SHRINK_AFTER, moves)).isBetween(3, 4);
    run.heatsByKey.forEach(
        (key, heats) -> {
          if (heats.size() == 1) {
            checkMovesFor(heats.get(0), moves.getOrDefault(key, List.of()));
          }
        });

    // A key is watched for half a minute, may wait out another move, and needs two for its own.
    assertThat(run.waits).hasSizeGreaterThan(days * perDay / 10);
    assertThat(percentile(run.waits, 50)).isLessThan(4 * MINUTE);
    assertThat(percentile(run.waits, 99)).isLessThan(8 * MINUTE);
    assertThat(percentile(run.waits, 100)).isLessThan(10 * MINUTE);
  }

  private static void theLayoutLevelsOffAndEmpties(HeatRun run, int days, int perDay) {
    assertThat(most(run.keysWithRules, 0, days)).isLessThan(perDay * DAYS_WITH_RULE);
    assertThat(most(run.storedBytes, 0, days)).isLessThan(250 * perDay * DAYS_WITH_RULE);
    for (int[] byDay : List.of(run.keysWithRules, run.storedBytes)) {
      assertThat(most(byDay, days - 5, days))
          .isLessThan(most(byDay, DAYS_WITH_RULE, DAYS_WITH_RULE + 5) * 115 / 100);
    }
    long lastHeat = run.heats.stream().mapToLong(Heat::end).max().orElseThrow();
    assertThat(run.lastRuleAt)
        .isLessThan(lastHeat + DAYS_WITH_RULE * HeatRun.DAY + 3 * HeatRun.SHRINK_AFTER);
    Layout last = run.table.layout();
    assertThat(last.automatic().changedAt()).isEmpty();
    assertThat(last.removed().list()).hasSize(1);
    assertThat(StoredSize.of(last)).isLessThan(1000);
  }

  /** Checks the moves of a key that was hot only once. */
  private static void checkMovesFor(Heat heat, List<SimulatedTable.Move> moves) {
    if (heat.shape() == Heat.Shape.SPIKE) {
      assertThat(moves).as("%s", heat).isEmpty();
    } else if (heat.shape() == Heat.Shape.HOVER) {
      assertThat(moves.stream().filter(move -> move.at() <= heat.end()))
          .as("%s", heat)
          .hasSizeLessThan(2);
    } else if (heat.shape() == Heat.Shape.STEP && heat.length() > 10 * MINUTE) {
      // A decider that takes over lacks the peaks since they were last stored.
      long coolEnough = heat.end() + HeatRun.SHRINK_AFTER - 5 * MINUTE;
      assertThat(moves.stream().filter(move -> !move.request().copies()))
          .as("%s", heat)
          .isNotEmpty()
          .allMatch(shrink -> shrink.at() > coolEnough);
    }
  }

  private static int mostMovesWithin(long time, Map<Key, List<SimulatedTable.Move>> moves) {
    int most = 0;
    for (List<SimulatedTable.Move> own : moves.values()) {
      int first = 0;
      for (int last = 0; last < own.size(); last++) {
        while (own.get(last).at() - own.get(first).at() >= time) {
          first++;
        }
        most = Math.max(most, last - first + 1);
      }
    }
    return most;
  }

  private static int most(int[] byDay, int from, int to) {
    return Arrays.stream(byDay, from, to).max().orElseThrow();
  }

  private static long percentile(List<Long> sorted, int percent) {
    return sorted.get((sorted.size() - 1) * percent / 100);
  }

  private static void report(HeatRun run, Map<Key, List<SimulatedTable.Move>> moves) {
    long lastHeat = run.heats.stream().mapToLong(Heat::end).max().orElseThrow();
    System.out.printf(
        """
        Heats: %d; moves: %d, of %d keys; changes of decider: %d
        Keys with rules, by day: %s
        Stored bytes, by day: %s
        The last rule went %.1f days after the last heat
        Most moves of a key: %d in an hour, %d in a day
        Wait until writes are spread: %d s (median), %d s (99th percentile), %d s at most
        A move was under way %.0f%% of the time; bucket numbers used: %d
        """,
        run.heats.size(),
        run.table.moves.size(),
        moves.size(),
        run.takeovers,
        Arrays.toString(run.keysWithRules),
        Arrays.toString(run.storedBytes),
        (double) (run.lastRuleAt - lastHeat) / HeatRun.DAY,
        mostMovesWithin(HeatRun.SHRINK_AFTER, moves),
        mostMovesWithin(HeatRun.DAY, moves),
        percentile(run.waits, 50) / 1000,
        percentile(run.waits, 99) / 1000,
        percentile(run.waits, 100) / 1000,
        100 * run.shareWithMove(),
        run.table.layout().nextBucket());
  }
}
