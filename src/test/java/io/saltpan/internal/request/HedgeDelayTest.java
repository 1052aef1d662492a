package io.saltpan.internal.request;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class HedgeDelayTest {
  private static final long MILLI = 1_000_000;

  private final HedgeDelay delay = new HedgeDelay();

  @Test
  void itFollowsTheUsualLatencyAndNotTheStalls() {
    for (int i = 0; i < 64; i++) {
      delay.forRows(100).add((i % 5 == 0 ? 300 : 3) * MILLI);
    }
    assertThat(delay.forRows(100).delayNanos()).isEqualTo(12 * MILLI);

    for (int i = 0; i < 64; i++) {
      delay.forRows(100).add(20 * MILLI);
    }
    assertThat(delay.forRows(100).delayNanos()).isEqualTo(80 * MILLI);
  }

  @Test
  void longReadsAreNotJudgedByShortOnes() {
    for (int i = 0; i < 64; i++) {
      delay.forRows(1).add(MILLI / 10);
      delay.forRows(5000).add(40 * MILLI);
    }
    assertThat(delay.forRows(1).delayNanos()).isEqualTo(5 * MILLI);
    assertThat(delay.forRows(5000).delayNanos()).isEqualTo(160 * MILLI);
  }
}
