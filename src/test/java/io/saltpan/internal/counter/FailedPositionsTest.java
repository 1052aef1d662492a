package io.saltpan.internal.counter;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.internal.layout.Key;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which failures are forgotten, and when. */
class FailedPositionsTest {
  private final AtomicLong nanos = new AtomicLong();
  private final FailedPositions failed =
      new FailedPositions(new TableName("ks", "likes"), nanos::get);

  private static SlotId slot(int source) {
    return new SlotId(new Key(List.of()), "s" + source);
  }

  private boolean holdsBack(int source) {
    return failed.wouldSkip(slot(source), Slot.NO_POSITION, 1_000_000);
  }

  @Test
  void theOldestFailuresMakeRoomForTheNewest() {
    IntStream.range(0, 150_000).forEach(source -> failed.add(slot(source), 5));

    assertThat(IntStream.range(0, 150_000).filter(this::holdsBack).summaryStatistics())
        .matches(kept -> kept.getMin() == 50_000 && kept.getCount() == 100_000);
  }

  @Test
  void aSlotWithManyFailuresKeepsItsLowestAndLeavesRoomForOthers() {
    failed.add(slot(0), 5);
    IntStream.range(0, 150_000).forEach(position -> failed.add(slot(1), position));

    assertThat(holdsBack(0)).isTrue();
    assertThat(failed.wouldSkip(slot(1), Slot.NO_POSITION, 1)).isTrue();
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
