package io.saltpan.internal.write;

import static java.util.Objects.requireNonNullElseGet;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.schema.TableName;
import io.saltpan.internal.write.WritePlanner.PlacedWrite;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Sends an instance's conditions on one partition one after another. The server decides them one at
 * a time too, but by letting them collide and retry, which on a hot key ends in timeouts whose
 * outcome is unknown. Only calls wait here, so the limit on calls bounds it.
 */
final class ConditionQueue {
  private record Line(TableName table, List<ByteBuffer> partition) {}

  /** For each partition, when all conditions that have come so far have ended. */
  private final Map<Line, CompletableFuture<Void>> lastEnded = new ConcurrentHashMap<>();

  /** Says whether the condition held. */
  CompletableFuture<Boolean> send(PlacedWrite placed, Call call) {
    Write write = placed.write();
    List<ByteBuffer> partition =
        write.table().partition(write.key(), write.period(), placed.bucket());
    Line line = new Line(write.table().name(), partition);
    CompletableFuture<Void> ended = new CompletableFuture<>();
    CompletableFuture<Void> previous =
        requireNonNullElseGet(lastEnded.put(line, ended), Futures::done);
    CompletableFuture<Boolean> applied =
        Futures.start(() -> call.awaitShared(previous, "the turn of this condition"))
            .thenCompose(
                unused ->
                    call.send(
                        List.of(
                            new Request.Conditional(
                                List.of(placed.bucket()),
                                write
                                    .change()
                                    .statements(write.table(), partition, Write.NO_TIMESTAMP)))))
            .thenApply(answers -> answers.get(0).wasApplied());
    Futures.onEnd(
        CompletableFuture.allOf(previous, applied),
        (unused, error) -> {
          lastEnded.remove(line, ended);
          ended.complete(null);
        });
    return applied;
  }
}
