package io.saltpan.internal.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.saltpan.internal.layout.Key;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HotKeyCounterTest {
  private final AtomicLong nanos = new AtomicLong();
  private final HotKeyCounter keys = new HotKeyCounter(nanos::get);

  private static Key key(int number) {
    return new Key(List.of(ByteBuffer.allocate(4).putInt(0, number)));
  }

  private void use(int key, int row) {
    if (keys.wantsSample()) {
      keys.count(key(key), row);
    }
  }

  private void pass(Duration time) {
    nanos.addAndGet(time.toNanos());
  }

  @Test
  void aKeyThatTurnsHotLateIsFoundAmongAMillionOthers() {
    for (int i = 1; i <= 1_000_000; i++) {
      use(i > 800_000 && i % 2 == 0 ? 0 : i, i);
    }
    pass(Duration.ofSeconds(5));

    KeyRates rates = keys.endWindow();

    // About 800 of its uses are sampled, so this margin is six standard deviations.
    assertThat(rates.hottest(1)).containsExactly(key(0));
    assertThat(rates.of(key(0)).rate()).isCloseTo(20_000, withinPercentage(22));
    assertThat(rates.total()).isCloseTo(200_000, withinPercentage(7));
    assertThat(rates.keys().size()).isLessThanOrEqualTo(1024);
  }

  @Test
  void threadsThatCountAtOnceLoseNoUses() {
    IntStream.range(0, 8000).parallel().forEach(i -> use(1, i));
    pass(Duration.ofSeconds(2));

    assertThat(keys.endWindow().of(key(1)).rate()).isCloseTo(4000, within(0.01));
  }

  @Test
  void aSteadyRateIsGivenAsItIsFromTheFirstSecondsOn() {
    for (int second = 1; second <= 60; second++) {
      for (int i = 0; i < 100; i++) {
        use(1, i);
        pass(Duration.ofMillis(10));
      }
      assertThat(keys.recent().of(key(1)).rate()).isCloseTo(100, withinPercentage(3));
    }
  }

  @Test
  void aQuietTableIsCountedExactlyAgainAfterABurst() {
    IntStream.range(0, 1_000_000).forEach(i -> use(1, i));
    pass(Duration.ofSeconds(5));
    keys.endWindow();
    pass(Duration.ofSeconds(5));
    keys.endWindow();

    IntStream.range(0, 35).forEach(i -> use(2, i));
    pass(Duration.ofSeconds(5));

    assertThat(keys.endWindow().of(key(2)).rate()).isCloseTo(7, within(0.01));
  }

  @Test
  void oldHeatFades() {
    IntStream.range(0, 1024).forEach(i -> use(1, i));
    pass(Duration.ofSeconds(100));
    IntStream.range(0, 9).forEach(i -> use(2, i));

    KeyRates rates = keys.recent();
    assertThat(rates.hottest(2)).containsExactly(key(2), key(1));
    assertThat(rates.of(key(2)).rate() / rates.total()).isCloseTo(0.9, within(0.001));

    pass(Duration.ofMinutes(10));
    assertThat(keys.recent().keys()).isEmpty();
  }

  @Test
  void loadOnOneRowIsToldFromLoadOnSeveral() {
    for (int i = 0; i < 1000; i++) {
      use(1, i % 10 == 0 ? i : -1);
      use(2, i % 3);
    }

    KeyRates rates = keys.endWindow();

    assertThat(rates.of(key(1)).isMostlyOneRow()).isTrue();
    assertThat(rates.of(key(2)).isMostlyOneRow()).isFalse();
  }
}
