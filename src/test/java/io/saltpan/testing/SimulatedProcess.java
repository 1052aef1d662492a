package io.saltpan.testing;

import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.WriterLease;
import io.saltpan.internal.counter.WriterPool;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** A process that leases a writer id. It can be paused and killed, and its clock is off. */
public class SimulatedProcess implements Clocks, WriterPool {
  public static final TableName TABLE = new TableName("ks", "simulated");
  public static final Duration LEASE = Duration.ofSeconds(1);

  /** The most by which two clocks differ. */
  public static final Duration SKEW = Duration.ofMillis(100);

  protected final SimulatedNetwork network;
  protected final WriterLease lease;
  protected long clockOffset;

  private final String dataCentre;
  private final Map<Integer, Claim> claims;
  private final Queue<Runnable> steps = new ArrayDeque<>();
  private long pausedUntil;
  private boolean dead;

  /**
   * {@code claims} is the data centre's stored pool, and {@code skew} what the lease allows for.
   */
  protected SimulatedProcess(
      SimulatedNetwork network, String dataCentre, Map<Integer, Claim> claims, Duration skew) {
    this.network = network;
    this.dataCentre = dataCentre;
    this.claims = claims;
    this.clockOffset = network.random.nextInt(100_000) - 50_000L;
    this.lease = new WriterLease(TABLE, this, this, LEASE, skew);
  }

  public void pause(long micros) {
    pausedUntil = Math.max(pausedUntil, network.now + micros);
    network.at(pausedUntil, this::runSteps);
  }

  /** Kills it, or closes it without waiting for its adds. */
  public void end() {
    if (network.random.nextBoolean()) {
      dead = true;
    } else {
      step(
          () -> {
            var unused = lease.release();
          });
    }
  }

  /** Steps run in the order in which they came, also after a pause. */
  protected void step(Runnable action) {
    steps.add(action);
    network.at(network.now, this::runSteps);
  }

  private void runSteps() {
    while (!dead && network.now >= pausedUntil && !steps.isEmpty()) {
      steps.remove().run();
    }
  }

  /** The reply, once this process is running to take it. */
  protected <T> CompletableFuture<T> received(CompletableFuture<T> reply) {
    CompletableFuture<T> received = new CompletableFuture<>();
    Futures.onEnd(reply, (value, error) -> step(() -> Futures.settle(received, value, error)));
    return received;
  }

  @Override
  public String dataCentre() {
    return dataCentre;
  }

  @Override
  public CompletableFuture<Claim> read(int id) {
    CompletableFuture<Claim> reply = network.reply();
    network.send(() -> reply.complete(claims.getOrDefault(id, Claim.NONE)));
    return received(reply);
  }

  /** The promise must not depend on bids, so every one leads. */
  @Override
  public CompletableFuture<Boolean> bid(int id, Claim seen, UUID owner) {
    return received(CompletableFuture.completedFuture(true));
  }

  @Override
  public CompletableFuture<Boolean> replace(int id, Claim expected, Claim next) {
    CompletableFuture<Boolean> reply = network.reply();
    network.send(
        () -> {
          boolean holds = matches(claims.getOrDefault(id, Claim.NONE), expected);
          if (holds) {
            claims.put(id, next);
          }
          network.send(() -> reply.complete(holds));
        });
    return received(reply);
  }

  /** The condition of the transaction that replaces a claim. */
  protected boolean matches(Claim stored, Claim expected) {
    return stored.equals(expected);
  }

  @Override
  public long nanos() {
    return (micros() - 1_700_000_000_000_000L) * 1000;
  }

  @Override
  public long micros() {
    return network.now + clockOffset;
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
