package io.saltpan.internal.score;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.internal.score.ScoreCluster.Safeguard;
import io.saltpan.testing.Seeds;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The promise of a ranking's adds, on the real code over replicas and data centres that lag. */
class ScoreSimulationTest {
  private static final int SCHEDULES = 1_000;
  private static final int SOAK_SCHEDULES = 150_000;

  @Test
  void thePromiseHolds() {
    assertHolds(SCHEDULES);
  }

  /**
   * In the first two, an expiry or a put comes between a first add's reads of its score and of the
   * side table. In the third, a put arrives after its own expiry.
   */
  @ParameterizedTest
  @ValueSource(longs = {5_933, 18_560, 119_018})
  void thePromiseHoldsInRareSchedules(long seed) {
    assertThat(new ScoreSchedule(seed, null).run()).isEmpty();
  }

  /**
   * A member's first adds race with a delete. In the first two an event is delivered twice, in the
   * next two a writer that began before the delete must not give up the events after it, and in the
   * rest a writer with nothing to add must not bring the member back.
   */
  @ParameterizedTest
  @ValueSource(longs = {11_109, 11_769, 5_043, 47_567, 14_829, 137_455})
  void firstAddsCountOnOneSideOfADelete(long seed) {
    assertThat(new ScoreSchedule(seed, null).run()).isEmpty();
  }

  /** A slow writer, which read a put before a plain delete, stores its slot after a later add's. */
  @ParameterizedTest
  @ValueSource(longs = {5_047_211, 5_167_053})
  void anAddAfterADeleteIsNotLostToThePutBeforeIt(long seed) {
    assertThat(new ScoreSchedule(seed, null).run()).isEmpty();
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
