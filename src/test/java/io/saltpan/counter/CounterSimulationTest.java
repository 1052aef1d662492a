package io.saltpan.counter;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.counter.SimulatedCluster.Safeguard;
import io.saltpan.testing.Seeds;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The counters' promise, on the real code over replicas that lag. */
class CounterSimulationTest {
  private static final int SCHEDULES = 10_000;
  private static final int SOAK_SCHEDULES = 300_000;

  @Test
  void thePromiseHolds() {
    assertHolds(SCHEDULES);
  }

  @Tag("soak")
  @Test
  void thePromiseHoldsOverManyMoreSchedules() {
    assertHolds(SOAK_SCHEDULES);
  }

  private static void assertHolds(int schedules) {
    long acknowledged = 0;
    for (long seed = Seeds.FIRST; seed < Seeds.FIRST + schedules; seed++) {
      CounterSchedule schedule = new CounterSchedule(seed, null);
      assertThat(schedule.run()).as("seed %d", seed).isEmpty();
      acknowledged += schedule.acknowledged;
    }
    assertThat(acknowledged / schedules).as("adds acknowledged, of 30 in each").isBetween(10L, 28L);
  }

  @Tag("soak")
  @Test
  void itIsBrokenWithoutStartRowsThoughFewSchedulesNeedThem() {
    itIsBrokenWithoutASafeguard(Safeguard.START_ROWS);
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "START_ROWS")
  void itIsBrokenWithoutASafeguard(Safeguard without) {
    assertThat(
            LongStream.range(0, SOAK_SCHEDULES)
                .anyMatch(seed -> new CounterSchedule(seed, without).run().isPresent()))
        .isTrue();
  }
}
