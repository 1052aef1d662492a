package io.saltpan.internal.counter;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.internal.layout.Key;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which adds are held back by failures, also once there are too many to remember each. */
class FailedPositionsTest {
  private final AtomicLong nanos = new AtomicLong();
  private final FailedPositions failed = new FailedPositions(nanos::get);

  private static SlotId slot(int source) {
    return new SlotId(new Key(List.of()), "s" + source);
  }

  private boolean holdsBack(int source) {
    return failed.problem(slot(source), Slot.NO_POSITION, 1_000_000).isPresent();
  }

  private static SlotId counter(int id) {
    return new SlotId(new Key(List.of(ByteBuffer.allocate(4).putInt(0, id))), "s0");
  }

  @Test
  void noFailureIsPassedOverHoweverManySourcesFail() {
    IntStream.range(0, 150_000).forEach(source -> failed.add(slot(source), 5));

    assertThat(IntStream.range(0, 150_000).filter(this::holdsBack).count()).isEqualTo(150_000);
  }

  @Test
  void aSourceWithTooManyFailuresIsHeldBackUntilItSendsThemAgain() {
    IntStream.range(0, 150_000).forEach(id -> failed.add(counter(id), 10 + id));

    failed.noteSent("s0", 11);
    assertThat(failed.problem(counter(7), Slot.NO_POSITION, 200_000).orElseThrow())
        .contains("from position 10,");
    assertThat(failed.problem(counter(7), 60_000, 200_000)).as("counted elsewhere").isEmpty();
    assertThat(holdsBack(1)).as("another source").isFalse();

    failed.noteSent("s0", 10);
    assertThat(failed.problem(counter(7), Slot.NO_POSITION, 17)).isEmpty();
  }

  @Test
  void everyFailureOfOneSlotHoldsItBack() {
    IntStream.range(0, 150_000).forEach(position -> failed.add(slot(1), position));

    assertThat(
            IntStream.range(0, 150_000)
                .filter(position -> failed.problem(slot(1), position - 1, position + 1).isEmpty()))
        .isEmpty();
  }

  @Test
  void failuresThatWereCountedTakeNoRoom() {
    failed.add(slot(0), 5);
    for (int source = 1; source < 150_000; source++) {
      failed.add(slot(source), 5);
      failed.forgetUpTo(slot(source), 5);
    }

    assertThat(List.of(holdsBack(0), holdsBack(1))).containsExactly(true, false);
  }

  @Test
  void aFailureIsIgnoredOnceTheSlotThatCountedItElsewhereMayHaveExpired() {
    failed.add(slot(0), 5);
    nanos.set(Duration.ofDays(7).toNanos() - 1);
    assertThat(holdsBack(0)).isTrue();

    nanos.incrementAndGet();

    assertThat(holdsBack(0)).isFalse();
  }
}
