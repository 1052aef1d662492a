package io.saltpan.internal.counter;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Key;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Stores some adds to one slot: it reads the slot, and writes its new total.
 *
 * <p>A counter is the sum of its slots, and each slot has one writer. A total can be written again
 * without harm, which an increment cannot, so a lost reply is simply retried. The read and the
 * write are both at a quorum, so each total includes every add that was acknowledged before.
 *
 * <p><b>An instance's slot</b> is its own under a {@link WriterLease}, which also gives timestamps
 * that beat every earlier write to it. <b>A source's slot</b> needs no lease. Its total at a
 * position is the same whoever works it out, so the position is its timestamp, and the furthest
 * wins.
 *
 * <p><b>A reset</b> is one more row, which voids the slots that started before it: see {@link
 * CounterState}. The read is how a writer learns of that, and starts its slot from zero. A source
 * first records that point in a <em>start row</em>. A slow write from before the reset may replace
 * its slot, so the events since the start are worked out from its running total, which no reset
 * clears. If two consumers record different starts, the earlier counts.
 */
public final class SlotUpdate {
  /** For how long a read of all slots shows when the counter expires. */
  static final Duration WHOLE_READ_VALID = Duration.ofSeconds(1);

  private static final int FEW_SLOTS = 3;

  private final CounterAdder adder;
  private final SlotId id;
  private final List<Add> adds;
  private final SlotStore store;

  /**
   * Taken before the read, so that a reset which the read misses still voids a counter begun here.
   */
  private final long began;

  SlotUpdate(CounterAdder adder, List<Add> adds, SlotStore store) {
    this.adder = adder;
    this.id = adds.get(0).slot();
    this.adds = adds;
    this.store = store;
    this.began = store.now();
  }

  /** Voids all adds to a counter that have been acknowledged. */
  public static CompletableFuture<Void> reset(Key counter, SlotStore store) {
    return store
        .read(counter, null)
        .thenCompose(
            rows -> {
              CounterState state = CounterState.of(rows, store.now());
              // An add that the read missed is concurrent, so it may count as a later one.
              return rows.isEmpty()
                  ? Futures.done()
                  : writeReset(
                      counter, state.resetRow(state.afterAllStarts(store.now()), 0), store);
            });
  }

  private static CompletableFuture<Void> writeReset(Key counter, Slot row, SlotStore store) {
    return store.write(counter, row, 1000 * row.started());
  }

  /** Fails the adds that it refuses. The result is the outcome of all the others. */
  CompletableFuture<Void> run() {
    String source = id.source();
    if (source != null) {
      return update(Slot.ofSource(source), Slot::position);
    }
    WriterLease lease = adder.lease;
    return store
        .await(lease.nextTurn(), "a writer id")
        .thenCompose(
            turn ->
                update(turn.slot(), slot -> turn.timestamp())
                    .thenCompose(unused -> store.await(lease.turnAfter(turn), "a writer id")))
        .thenAccept(stillHeld -> {});
  }

  private CompletableFuture<Void> update(String name, ToLongFunction<Slot> timestamp) {
    return read(name)
        .thenCompose(state -> confirmStart(name, state, 0))
        .thenCompose(
            state -> baseOf(name, state).thenCompose(base -> write(state, base, timestamp)));
  }

  /**
   * Reads again if a source would start after a reset that is new to this update. Replicas answer
   * at different times, so one read can show the reset and miss events from before it.
   */
  private CompletableFuture<CounterState> confirmStart(
      String name, CounterState state, long known) {
    return id.source() == null || state.liveSlot(name) != null || state.voidBefore() <= known
        ? completedFuture(state)
        : readWhole().thenCompose(next -> confirmStart(name, next, state.voidBefore()));
  }

  /** Reads only this slot and the reset, if a recent read of all rows makes that enough. */
  private CompletableFuture<CounterState> read(String name) {
    CounterState.Times known = adder.crowded.getIfPresent(id);
    if (known == null) {
      return readWhole();
    }
    return store
        .read(id.counter(), name)
        .thenCompose(
            rows -> {
              CounterState state = CounterState.of(rows, store.now());
              Slot own = state.liveSlot(name);
              // Another slot's expiry can void this one, though these two rows do not show it.
              boolean certainlyLive =
                  own != null
                      && own.started() >= known.voidBefore()
                      && Math.min(own.expires(), known.expires()) - store.now()
                          > WHOLE_READ_VALID.toMillis();
              return certainlyLive ? completedFuture(state) : readWhole();
            });
  }

  private CompletableFuture<CounterState> readWhole() {
    return store
        .read(id.counter(), null)
        .thenApply(
            rows -> {
              CounterState state = CounterState.of(rows, store.now());
              if (rows.size() > FEW_SLOTS) {
                adder.crowded.put(id, state.times());
              }
              return state;
            });
  }

  /** The slot that the adds go on from. It takes the counter's times, or begins the counter. */
  private CompletableFuture<Slot> baseOf(String name, CounterState state) {
    Slot own = state.liveSlot(name);
    Slot row = own != null ? own : state.row(name);
    long position = row == null ? Slot.NO_POSITION : row.position();
    long total = own == null ? 0 : own.total();
    long earlier = row == null || id.source() == null ? 0 : row.runningTotal() - total;
    if (!state.live().isEmpty()) {
      Slot first = state.live().get(0);
      long started = own == null ? first.started() : own.started();
      return completedFuture(new Slot(name, started, total, position, first.expires(), earlier));
    }
    return store
        .lifetime()
        .thenApply(
            lifetime -> {
              long started =
                  lifetime == 0 ? state.voidBefore() : Math.max(began, state.voidBefore());
              long expires = lifetime == 0 ? Slot.NEVER : started + lifetime;
              return new Slot(name, started, 0, position, expires, earlier);
            });
  }

  private CompletableFuture<Void> write(
      CounterState state, Slot base, ToLongFunction<Slot> timestamp) {
    Slot added = withAdds(base);
    Slot live = added != null ? added : state.liveSlot(base.name());
    // The row that shows an event to be a repeat may be left by a failed write, on one replica
    // only. So it is written again before the repeat is acknowledged.
    Slot next = live != null ? live : state.row(base.name());
    if (next == null) {
      return Futures.done();
    }
    boolean starts = live != null && state.liveRow(base.name()) == null && state.voidBefore() > 0;
    return (starts ? writeStart(state, base) : Futures.done())
        .thenCompose(unused -> store.write(id.counter(), next, timestamp.applyAsLong(next)))
        .thenRun(() -> adder.combiner().noteStored(id, next.position()));
  }

  /**
   * A reset may be on one replica only, and an expiry is stored nowhere yet. A slot that starts
   * from zero stores either first, or a reader could add the new slot to the void ones.
   */
  private CompletableFuture<Void> writeStart(CounterState state, Slot base) {
    CompletableFuture<Void> reset =
        writeReset(id.counter(), state.resetRow(state.voidBefore(), base.expires()), store);
    if (id.source() == null) {
      return reset;
    }
    Slot start = requireNonNullElse(state.liveRow(Slot.ofStart(base.name())), base.startRow());
    return reset.thenCompose(unused -> store.write(id.counter(), start, 1000 * state.voidBefore()));
  }

  /** The slot with the adds that count, or null if none does. */
  private @Nullable Slot withAdds(Slot base) {
    long total = base.total();
    long position = base.position();
    boolean any = false;
    for (Add add : adds) {
      if (!adder.combiner().counts(add, position)) {
        continue;
      }
      long sum = total + add.amount();
      if (add.amount() > 0 ? sum < total : sum > total) {
        adder
            .combiner()
            .refuse(
                add,
                adder.table.refuse(
                    "the add would overflow this writer's total, which is a bigint. Add less, or reset the counter."));
      } else {
        total = sum;
        position = add.position();
        any = true;
      }
    }
    return any
        ? new Slot(base.name(), base.started(), total, position, base.expires(), base.earlier())
        : null;
  }
}
