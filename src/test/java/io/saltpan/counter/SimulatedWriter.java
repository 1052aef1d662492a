package io.saltpan.counter;

import io.saltpan.CallOptions;
import io.saltpan.counter.SimulatedCluster.Safeguard;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.CounterAdder;
import io.saltpan.internal.counter.Slot;
import io.saltpan.internal.counter.SlotId;
import io.saltpan.internal.counter.SlotStore;
import io.saltpan.internal.counter.SlotUpdate;
import io.saltpan.internal.layout.Key;
import io.saltpan.testing.SimulatedProcess;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One process that runs the real counter code. */
final class SimulatedWriter extends SimulatedProcess implements Add.SharedCalls {
  private static final Key COUNTER = new Key(List.of());

  private final SimulatedCluster cluster;
  private final CounterAdder adder;
  private CounterAdder forSource;

  SimulatedWriter(SimulatedCluster cluster) {
    super(
        cluster.network,
        "dc1",
        cluster.claims,
        cluster.without == Safeguard.WAIT_BEFORE_TAKEOVER ? LEASE.negated() : SKEW);
    this.cluster = cluster;
    this.adder = new CounterAdder(TABLE, lease, this);
    this.forSource = adder;
  }

  CompletableFuture<Void> add(long amount) {
    Add add =
        new Add(
            new SlotId(COUNTER, null),
            List.of(),
            amount,
            Slot.NO_POSITION,
            this,
            new CompletableFuture<>());
    step(() -> adder.combiner().submit(add));
    return add.outcome();
  }

  CompletableFuture<Void> addEvent(long position, long amount) {
    Add add =
        new Add(
            new SlotId(COUNTER, "clicks"),
            List.of(),
            amount,
            position,
            this,
            new CompletableFuture<>());
    step(() -> forSource.combiner().submit(add));
    return add.outcome()
        .whenComplete(
            (unused, error) -> {
              if (error != null && cluster.without == Safeguard.FAILED_POSITIONS) {
                forSource = new CounterAdder(TABLE, lease, this);
              }
            });
  }

  CompletableFuture<Void> reset() {
    return received(CompletableFuture.completedFuture(true))
        .thenCompose(unused -> SlotUpdate.reset(COUNTER, new Store(false)));
  }

  @Override
  public void pause(long micros) {
    super.pause(micros);
    clockOffset -= cluster.without == Safeguard.LEASE_CHECK_AFTER_A_PAUSE ? micros : 0;
  }

  @Override
  protected boolean matches(Claim stored, Claim expected) {
    return cluster.without == Safeguard.COMPARE_AND_SET || super.matches(stored, expected);
  }

  private final class Store implements SlotStore {
    private final boolean adding;
    private List<Slot> seen = List.of();

    Store(boolean adding) {
      this.adding = adding;
    }

    @Override
    public CompletableFuture<List<Slot>> read(Key counter, String only) {
      return received(
              cluster.read(only, true).exceptionallyCompose(lost -> cluster.read(only, true)))
          .thenApply(slots -> seen = slots);
    }

    @Override
    public CompletableFuture<Void> write(Key counter, Slot slot, long timestamp) {
      if (adding && isLeftOut(slot)) {
        return Futures.done();
      }
      return received(cluster.write(slot, timestamp))
          .exceptionallyCompose(
              lost ->
                  network.random.nextBoolean()
                      ? received(cluster.write(slot, timestamp))
                      : CompletableFuture.failedFuture(lost));
    }

    private boolean isLeftOut(Slot slot) {
      if (slot.name().equals(Slot.RESET)) {
        return cluster.without == Safeguard.STORING_THE_RESET_FIRST;
      } else if (slot.name().startsWith("start:")) {
        return cluster.without == Safeguard.START_ROWS;
      }
      return cluster.without == Safeguard.WRITING_REPEATS && seen.contains(slot);
    }

    @Override
    public CompletableFuture<Long> lifetime() {
      return CompletableFuture.completedFuture(0L);
    }

    @Override
    public long now() {
      return micros() / 1000;
    }

    @Override
    public <T> CompletableFuture<T> await(CompletableFuture<T> shared, String what) {
      return received(shared);
    }
  }

  @Override
  public CallOptions options() {
    return CallOptions.none();
  }

  @Override
  public CompletableFuture<Void> store(List<Add> adds) {
    return (adds.get(0).slot().source() == null ? adder : forSource).store(adds, new Store(true));
  }
}
