package io.saltpan.internal.score;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.internal.score.ScoreCluster.Safeguard;
import io.saltpan.testing.Seeds;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The promise of a ranking's adds, on the real code over replicas and data centres that lag. */
class ScoreSimulationTest {
  private static final int SCHEDULES = 1_000;
  private static final int SOAK_SCHEDULES = 150_000;

  @Test
  void thePromiseHolds() {
    assertHolds(SCHEDULES);
  }

  /**
   * Each fails without the rule that it names. A change to the order of requests needs new seeds.
   */
  @ParameterizedTest(name = "{1}")
  @CsvSource({
    "94950, a score is read again if the side table hides its sum",
    "23394, a hidden sum is retried as of the last read",
    "19991, a vacant generation writes no sum",
    "5117116, a put's generation is later than one that is raised meanwhile",
    "5167053, an add after a plain delete does not count before the put that it deleted"
  })
  void thePromiseHoldsInRareSchedules(long seed, String rule) {
    assertThat(new ScoreSchedule(seed, null).run()).as(rule).isEmpty();
  }

  @Tag("soak")
  @Test
  void thePromiseHoldsOverManyMoreSchedules() {
    assertHolds(SOAK_SCHEDULES);
  }

  private static void assertHolds(int schedules) {
    long acknowledged = 0;
    for (long seed = Seeds.FIRST; seed < Seeds.FIRST + schedules; seed++) {
      ScoreSchedule schedule = new ScoreSchedule(seed, null);
      assertThat(schedule.run()).as("seed %d, with %s", seed, schedule.features).isEmpty();
      acknowledged += schedule.acknowledged();
    }
    assertThat(acknowledged / schedules)
        .as("adds acknowledged, of about 19 in each")
        .isBetween(10L, 17L);
  }

  @Tag("soak")
  @ParameterizedTest
  @EnumSource(names = {"BLOCKING_READ_REPAIR", "CONFIRMING_SCORES_EVERYWHERE"})
  void itIsBrokenWithoutASafeguardThatFewSchedulesNeed(Safeguard without) {
    itIsBrokenWithoutASafeguard(without);
  }

  @ParameterizedTest
  @EnumSource(
      mode = EnumSource.Mode.EXCLUDE,
      names = {"BLOCKING_READ_REPAIR", "CONFIRMING_SCORES_EVERYWHERE"})
  void itIsBrokenWithoutASafeguard(Safeguard without) {
    assertThat(
            LongStream.range(0, SOAK_SCHEDULES)
                .anyMatch(seed -> new ScoreSchedule(seed, without).run().isPresent()))
        .isTrue();
  }
}
