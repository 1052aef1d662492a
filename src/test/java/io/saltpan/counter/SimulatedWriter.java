package io.saltpan.counter;

import io.saltpan.CallOptions;
import io.saltpan.counter.SimulatedCluster.Safeguard;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.CounterAdder;
import io.saltpan.internal.counter.Slot;
import io.saltpan.internal.counter.SlotId;
import io.saltpan.internal.counter.SlotStore;
import io.saltpan.internal.counter.SlotUpdate;
import io.saltpan.internal.counter.WriterLease;
import io.saltpan.internal.counter.WriterPool;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/**
 * One process that runs the real counter code. It can be paused and killed, and its clock is off.
 */
final class SimulatedWriter implements Clocks, WriterPool, Add.SharedCalls {
  private static final TableName TABLE = new TableName("ks", "likes");
  private static final Key COUNTER = new Key(List.of());
  private static final Duration LEASE = Duration.ofSeconds(1);
  private static final Duration SKEW = Duration.ofMillis(100);

  private final SimulatedCluster cluster;
  private final WriterLease lease;
  private final CounterAdder adder;
  private final Queue<Runnable> steps = new ArrayDeque<>();
  private CounterAdder forSource;
  private long offset;
  private long pausedUntil;
  private boolean dead;

  SimulatedWriter(SimulatedCluster cluster) {
    this.cluster = cluster;
    this.offset = cluster.random.nextInt(100_000) - 50_000L;
    this.lease =
        new WriterLease(
            TABLE,
            this,
            this,
            LEASE,
            cluster.without == Safeguard.WAIT_BEFORE_TAKEOVER ? LEASE.negated() : SKEW);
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

  void pause(long micros) {
    pausedUntil = Math.max(pausedUntil, cluster.now + micros);
    cluster.at(pausedUntil, this::runSteps);
    offset -= cluster.without == Safeguard.LEASE_CHECK_AFTER_A_PAUSE ? micros : 0;
  }

  void kill() {
    dead = true;
  }

  /** Closes it without waiting for its adds. */
  void close() {
    step(
        () -> {
          var unused = lease.release();
        });
  }

  /** Steps run in the order in which they came, also after a pause. */
  private void step(Runnable action) {
    steps.add(action);
    cluster.at(cluster.now, this::runSteps);
  }

  private void runSteps() {
    while (!dead && cluster.now >= pausedUntil && !steps.isEmpty()) {
      steps.remove().run();
    }
  }

  private <T> CompletableFuture<T> received(CompletableFuture<T> reply) {
    CompletableFuture<T> received = new CompletableFuture<>();
    Futures.onEnd(reply, (value, error) -> step(() -> Futures.settle(received, value, error)));
    return received;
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
      boolean isReset = slot.name().equals(Slot.RESET);
      if (adding
          && (isReset
              ? cluster.without == Safeguard.STORING_THE_RESET_FIRST
              : cluster.without == Safeguard.WRITING_REPEATS && seen.contains(slot))) {
        return Futures.done();
      }
      return received(cluster.write(slot, timestamp))
          .exceptionallyCompose(
              lost ->
                  cluster.random.nextBoolean()
                      ? received(cluster.write(slot, timestamp))
                      : CompletableFuture.failedFuture(lost));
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

  @Override
  public String dataCentre() {
    return "dc1";
  }

  @Override
  public CompletableFuture<Claim> read(int id) {
    return received(cluster.readClaim(id));
  }

  /** The promise must not depend on bids, so every one leads. */
  @Override
  public CompletableFuture<Boolean> bid(int id, Claim seen, UUID owner) {
    return received(CompletableFuture.completedFuture(true));
  }

  @Override
  public CompletableFuture<Boolean> replace(int id, Claim expected, Claim next) {
    return received(cluster.replaceClaim(id, expected, next));
  }

  @Override
  public long nanos() {
    return (micros() - 1_700_000_000_000_000L) * 1000;
  }

  @Override
  public long micros() {
    return cluster.now + offset;
  }

  @Override
  public void sleep(Duration time) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void sleepUpTo(Duration most) {
    throw new UnsupportedOperationException();
  }
}
