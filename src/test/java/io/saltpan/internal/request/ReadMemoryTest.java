package io.saltpan.internal.request;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.internal.request.ReadMemory.Reservation;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ReadMemoryTest {
  private static final int LIMIT = 25_600;

  private final ReadMemory memory = new ReadMemory(LIMIT);
  private final Reservation first = new Reservation();
  private final Reservation second = new Reservation();
  private final Reservation third = new Reservation();

  @Test
  void largeReadsWaitInTheOrderOfTheirAge() {
    assertThat(memory.raise(first, 20_000)).isDone();
    CompletableFuture<Void> large = memory.raise(second, 10_000);
    CompletableFuture<Void> wouldFit = memory.raise(third, 1000);
    assertThat(large).isNotDone();
    assertThat(wouldFit).isNotDone();

    memory.release(first);

    assertThat(large).isDone();
    assertThat(wouldFit).isDone();
  }

  @Test
  void theOldestReadGoesOnPastTheLimitSoThatReadsNeverWaitForEachOther() {
    assertThat(memory.raise(first, 12_000)).isDone();
    assertThat(memory.raise(second, 12_000)).isDone();
    CompletableFuture<Void> younger = memory.raise(second, 30_000);

    assertThat(memory.raise(first, 30_000)).isDone();
    assertThat(younger).isNotDone();
    memory.release(first);
    assertThat(younger).isDone();
  }

  @Test
  void aSmallReadNeverWaitsAndOneThatGivesUpHoldsNobodyBack() {
    assertThat(memory.raise(first, 20_000)).isDone();
    assertThat(memory.raise(second, 10_000)).isNotDone();
    CompletableFuture<Void> behind = memory.raise(third, 1000);
    assertThat(memory.raise(new Reservation(), 100)).isDone();

    memory.release(second);

    assertThat(behind).isDone();
  }
}
