package io.saltpan.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs the real write path, leases, widening, choice of partitions and resizer on a model of
 * Cassandra, through pauses of several leases, skewed clocks, lost requests and replies, replicas
 * that lag, leases that are renewed from one such replica, a data centre that is cut off, and
 * crashes.
 */
class ResizeSimulationTest {

  @Test
  void noScheduleLosesAWriteOrBringsOneBack() {
    run(0, 1_500);
  }

  @Test
  @Tag("soak")
  void norDoAMillionMore() {
    run(1_500, 1_001_500);
  }

  private static void run(int from, int to) {
    Set<String> crashedIn = new HashSet<>();
    Set<String> reports = new HashSet<>();
    Set<String> changes = new HashSet<>();
    long resized = 0;
    long widened = 0;
    long filled = 0;
    long acknowledged = 0;
    long lostSteps = 0;
    long staleRenewals = 0;
    for (int seed = from; seed < to; seed++) {
      Schedule schedule = new Schedule(seed, Without.NOTHING).run();
      assertThat(schedule.history.violations).as("seed %d", seed).isEmpty();
      crashedIn.addAll(schedule.crashedIn);
      reports.addAll(schedule.reports);
      changes.addAll(schedule.changes);
      resized += schedule.resized() ? 1 : 0;
      widened += schedule.widened() ? 1 : 0;
      filled += schedule.filledNextPeriod() ? 1 : 0;
      acknowledged += schedule.history.acknowledged();
      lostSteps += schedule.lostSteps;
      staleRenewals += schedule.layout.staleRenewals;
    }

    // The schedules have to be worth running.
    assertThat(crashedIn).contains("announced", "copying", "switched", "retiring", "cancelled");
    assertThat(reports)
        .contains(
            "run returned",
            "run failed",
            "cancel returned",
            "cancel failed",
            "held up",
            "finished an automatic resize");
    assertThat(changes).contains("cancelled by a write");
    for (String kind :
        List.of(
            "copy",
            "copy of several keys",
            "next period",
            "next period in the usual range",
            "removal",
            "removal with a copy")) {
      assertThat(changes).contains(kind, kind + ", cancelled");
    }
    assertThat(resized).isGreaterThan((to - from) * 8L / 10);
    assertThat(widened).isGreaterThan((to - from) * 8L / 10);
    assertThat(filled).isGreaterThan((to - from) / 20L);
    assertThat(acknowledged).isGreaterThan((to - from) * 50L);
    assertThat(lostSteps).isGreaterThan(to - from);
    assertThat(staleRenewals).isGreaterThan((to - from) * 3L);
  }

  @ParameterizedTest
  @EnumSource(
      mode = EnumSource.Mode.EXCLUDE,
      names = {"NOTHING", "SEQUENCE"})
  void itFailsWithout(Without safeguard) {
    boolean fails =
        LongStream.range(0, 5000)
            .anyMatch(seed -> !new Schedule(seed, safeguard).run().history.violations.isEmpty());

    assertThat(fails).isTrue();
  }

  /** Rows cannot depend on the check, since an instance that has just started has seen nothing. */
  @Test
  void withoutTheSequenceCheckInstancesGoBackButLoseNoRows() {
    assertThat(
            LongStream.range(0, 100)
                .mapToObj(seed -> new Schedule(seed, Without.SEQUENCE).run())
                .flatMap(schedule -> schedule.history.violations.stream())
                .distinct())
        .containsExactly(Instance.WENT_BACK);
  }
}
