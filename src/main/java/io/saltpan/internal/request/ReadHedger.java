package io.saltpan.internal.request;

import static java.util.concurrent.CompletableFuture.failedFuture;

import com.datastax.oss.driver.api.core.AllNodesFailedException;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Statement;
import com.datastax.oss.driver.api.core.metadata.Node;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.metrics.Meters;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends a read to one replica and, if that is slow to answer, to a second: a <em>hedge</em>. The
 * first answer counts. A page waits for the slowest of its buckets, so without this one stalled
 * node would delay far more pages than it does plain reads.
 *
 * <p>Hedges must not add to an overload. Each needs a free permit of the {@link RequestLimiter},
 * and there is at most one for every {@link #READS_PER_HEDGE} reads. That suffices because later
 * reads avoid a slow node until it has answered. The timer's sweep finds the overdue reads.
 */
final class ReadHedger {
  static final int READS_PER_HEDGE = 25;

  /** How many hedges may be saved up for a stall, which hits all reads in flight at once. */
  static final int MAX_SAVED_HEDGES = 64;

  private final RequestEngine engine;
  private final Set<HedgedRead> timed = ConcurrentHashMap.newKeySet();

  /** In reads. */
  private final AtomicInteger credit = new AtomicInteger(MAX_SAVED_HEDGES * READS_PER_HEDGE);

  ReadHedger(RequestEngine engine) {
    this.engine = engine;
  }

  /**
   * Sends one attempt of a read.
   *
   * @param preferred the node to try first, if the read was planned for one
   * @param beginAnother counts a further request for the call, or says that it has ended
   */
  CompletableFuture<AsyncResultSet> send(
      Statement<?> statement, @Nullable Node preferred, Call call, BooleanSupplier beginAnother) {
    Set<Node> replicas =
        engine.replicas.nodeCount() > 1 && call.sparesAReplica()
            ? engine.replicas.replicasOf(statement)
            : Set.of();
    if (replicas.size() < 2) {
      return engine.execute(statement);
    }
    credit.updateAndGet(reads -> Math.min(reads + 1, MAX_SAVED_HEDGES * READS_PER_HEDGE));
    HedgedRead read =
        new HedgedRead(
            statement,
            replicas,
            preferred == null ? engine.replicas.choose(replicas) : preferred,
            call,
            beginAnother);
    timed.add(read);
    Futures.onEnd(read.reply, (answer, error) -> timed.remove(read));
    read.watch(read.first);
    return read.reply;
  }

  /** Hedges the reads that have become overdue. */
  void sweep(long now) {
    List<HedgedRead> overdue =
        timed.stream().filter(read -> now - read.sentAt >= read.latencies.delayNanos()).toList();
    overdue.stream().filter(timed::remove).forEach(HedgedRead::hedge);
  }

  /**
   * One attempt of a read, which ends with the first answer or the last failure of its requests.
   */
  private final class HedgedRead {
    final CompletableFuture<AsyncResultSet> reply = new CompletableFuture<>();
    final long sentAt = System.nanoTime();
    final HedgeDelay.Latencies latencies;
    final CompletableFuture<AsyncResultSet> first;
    private final Statement<?> statement;
    private final Set<Node> replicas;
    private final @Nullable Node firstNode;
    private final Call call;
    private final BooleanSupplier beginAnother;
    private final AtomicInteger unanswered = new AtomicInteger(1);

    HedgedRead(
        Statement<?> statement,
        Set<Node> replicas,
        @Nullable Node firstNode,
        Call call,
        BooleanSupplier beginAnother) {
      this.statement = statement;
      this.replicas = replicas;
      this.firstNode = firstNode;
      this.call = call;
      this.beginAnother = beginAnother;
      this.latencies = call.hedgeDelay().forRows(statement.getPageSize());
      this.first = sendTo(firstNode);
    }

    private CompletableFuture<AsyncResultSet> sendTo(@Nullable Node node) {
      CompletableFuture<AsyncResultSet> request =
          engine.execute(node == null ? statement : statement.setNode(node));
      // A request that has lost keeps the server busy all the same.
      Futures.onEnd(
          reply,
          (answer, error) -> {
            if (reply.isCancelled()) {
              request.cancel(false);
            } else {
              engine.abandon(request);
            }
          });
      // The driver would have gone on to another node, had it been given more than one.
      return node == null
          ? request
          : request.exceptionallyCompose(
              error ->
                  Futures.unwrap(error) instanceof AllNodesFailedException
                          && !reply.isDone()
                          && beginAnother.getAsBoolean()
                      ? sendTo(null)
                      : failedFuture(error));
    }

    void watch(CompletableFuture<AsyncResultSet> request) {
      Futures.onEnd(
          request,
          (answer, error) -> {
            if (error == null && !reply.isDone()) {
              latencies.add(System.nanoTime() - sentAt);
            }
            if (error == null || unanswered.decrementAndGet() == 0) {
              Futures.settle(reply, answer, error);
            }
          });
    }

    void hedge() {
      List<Node> others = new ArrayList<>(replicas);
      if (firstNode != null) {
        engine.replicas.avoidUntil(firstNode, first);
        others.remove(firstNode);
      }
      Node node = engine.replicas.choose(others);
      if ((node == null && firstNode != null)
          || credit.get() < READS_PER_HEDGE
          || !engine.limiter.tryAcquire()) {
        return;
      }
      if (unanswered.getAndIncrement() == 0 || reply.isDone() || !beginAnother.getAsBoolean()) {
        withdrawHedge();
        return;
      }
      credit.addAndGet(-READS_PER_HEDGE);
      call.meters().count(Meters.Event.HEDGE, 1);
      CompletableFuture<AsyncResultSet> second = sendTo(node);
      // The attempt's own permit is freed with the first answer, so this one waits for the last.
      Futures.onEnd(
          CompletableFuture.allOf(first, second), (unused, error) -> engine.limiter.release());
      watch(second);
    }

    /** The first request may have failed meanwhile, and left the outcome to the hedge. */
    private void withdrawHedge() {
      engine.limiter.release();
      watch(first);
    }
  }
}
