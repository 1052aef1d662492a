package io.saltpan.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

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

  @Test
  void aKeyThatTurnsHotLateIsFoundAmongAMillionOthers() {
    for (int i = 1; i <= 1_000_000; i++) {
      keys.written(key(i > 900_000 && i % 2 == 0 ? 0 : i));
    }

    assertThat(keys.hottest().get(0).getKey()).isEqualTo(key(0));
    assertThat(keys.hottest().get(0).getValue()).isBetween(0.046, 0.05);
  }

  @Test
  void oldHeatFades() {
    IntStream.range(0, 10_240).forEach(i -> keys.written(key(1)));
    nanos.addAndGet(Duration.ofMinutes(10).toNanos());
    IntStream.range(0, 90).forEach(i -> keys.written(key(2)));

    assertThat(keys.hottest().get(0).getKey()).isEqualTo(key(2));
    assertThat(keys.hottest().get(0).getValue()).isEqualTo(0.9);
    nanos.addAndGet(Duration.ofHours(2).toNanos());
    assertThat(keys.hottest()).isEmpty();
  }
}
