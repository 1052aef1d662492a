package io.saltpan.internal.write;

import static java.util.Objects.requireNonNull;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.table.Table;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs an instance's conditions on one partition one after another. The server decides them one at
 * a time too, but by letting them collide and retry, which on a hot key ends in timeouts whose
 * outcome is unknown. A call that waits here holds a permit of the bulkhead, which bounds the
 * queue.
 */
final class ConditionQueue {
  private record QueueId(TableName table, Key key, long period, int bucket) {}

  /** A call's place in a queue, equal only to itself. */
  private static final class ConditionTurn {
    final CompletableFuture<Void> reached = new CompletableFuture<>();
  }

  /** For each partition, the turn of the call that is running, and then those of waiting calls. */
  private final Map<QueueId, Set<ConditionTurn>> turns = new HashMap<>();

  /** Starts the work of a write once the earlier conditions on its partition have ended. */
  CompletableFuture<Void> inTurn(Write write, Call call, Supplier<CompletableFuture<Void>> work) {
    QueueId id = queueOf(write);
    ConditionTurn turn = new ConditionTurn();
    boolean first = join(id, turn);
    return Futures.andFinally(
        Futures.start(
            () -> first ? work.get() : await(turn, call).thenCompose(unused -> work.get())),
        (unused, error) -> {
          ConditionTurn next = leave(id, turn);
          if (next != null) {
            next.reached.complete(null);
          }
        });
  }

  /** Needs no lease: if the bucket is out of date, conditions only collide on the server. */
  private static QueueId queueOf(Write write) {
    Table table = write.table();
    int bucket =
        table.bucketFor(
            table.layout().read(write.key(), write.period()), write.key(), write.rows().fixed());
    return new QueueId(table.name(), write.key(), write.period(), bucket);
  }

  /** A condition that was sent just before its deadline would end with an unknown outcome. */
  private static CompletableFuture<Void> await(ConditionTurn turn, Call call) {
    call.admit(1);
    return call.awaitForHalfTheTimeLeft(
        turn.reached,
        "earlier conditions on the row's partition took too long, so this one was not sent. Send fewer at once, or lengthen the deadline.");
  }

  /** Says whether the turn is the first of its queue. */
  private synchronized boolean join(QueueId id, ConditionTurn turn) {
    Set<ConditionTurn> queue = turns.computeIfAbsent(id, unused -> new LinkedHashSet<>());
    queue.add(turn);
    return queue.size() == 1;
  }

  /** Gives the turn that is now the first of the queue, if there is one. */
  private synchronized @Nullable ConditionTurn leave(QueueId id, ConditionTurn turn) {
    Set<ConditionTurn> queue = requireNonNull(turns.get(id));
    queue.remove(turn);
    if (queue.isEmpty()) {
      turns.remove(id);
      return null;
    }
    return queue.iterator().next();
  }
}
