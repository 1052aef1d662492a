package io.saltpan.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.faults.Errors;
import io.saltpan.faults.Rig;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/** Leaves a source's write on its way, for a test to deliver later. */
public final class SlowEvents {
  private SlowEvents() {}

  /**
   * Counts 1 at position 0. Then it adds 10 and 100 at the next two positions in one update, whose
   * write fails without having been sent.
   *
   * @param writesSlots tells the requests that write the source's slot
   * @param add takes a position and an amount
   * @return that write
   */
  public static Script.Sent failSecondUpdate(
      Script script,
      Predicate<Script.Sent> writesSlots,
      BiFunction<Integer, Integer, CompletionStage<Void>> add) {
    Rig.resultOf(add.apply(0, 1));
    CompletableFuture<Void> queued = new CompletableFuture<>();
    AtomicReference<CompletableFuture<Void>> first = new AtomicReference<>();
    AtomicReference<Script.Sent> slow = new AtomicReference<>();
    script.reply(
        sent ->
            queued.thenCompose(
                unused ->
                    writesSlots.test(sent) && first.get().isDone() && slow.compareAndSet(null, sent)
                        ? CompletableFuture.failedFuture(Errors.invalid("refused"))
                        : sent.execute()));
    // The two events queue up behind a repeat, and so share the next update.
    first.set(add.apply(0, 1).toCompletableFuture());
    List<CompletionStage<Void>> events = List.of(add.apply(1, 10), add.apply(2, 100));
    queued.complete(null);
    events.forEach(event -> assertThat(Rig.failureOf(event)).isNotNull());
    script.heal();
    return slow.get();
  }
}
