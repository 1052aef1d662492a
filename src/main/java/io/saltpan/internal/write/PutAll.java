package io.saltpan.internal.write;

import io.saltpan.PutAllException;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Guardrail;
import io.saltpan.internal.schema.ServerRefusal;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Writes an input of any length, a window of rows at a time.
 *
 * <p>Two windows are in flight while the next is read. Each has a later timestamp than the one
 * before it, so their order of arrival does not matter. Progress is a count of leading rows, since
 * resending only the failed ones could put an older version of a row over a newer.
 */
public final class PutAll<T> {
  private static final int WINDOW_ROWS = 4096;
  private static final int WINDOW_BYTES = 2 * 1024 * 1024;

  private final Function<List<Write>, CompletableFuture<Void>> writer;
  private final Iterable<? extends T> input;
  private final Function<T, Optional<Write>> toWrite;
  private final Call call;

  private @Nullable Iterator<? extends T> rows;
  private CompletableFuture<Void> sent = Futures.done();
  private boolean exhausted;
  private long rowsRead;
  private volatile long written;
  private @Nullable IllegalArgumentException refusal;
  private @Nullable RuntimeException inputFailure;

  public PutAll(
      Function<List<Write>, CompletableFuture<Void>> writer,
      Iterable<? extends T> input,
      Function<T, Optional<Write>> toWrite,
      Call call) {
    this.writer = writer;
    this.input = input;
    this.toWrite = toWrite;
    this.call = call;
  }

  public CompletableFuture<Void> run() {
    // Admitted first, so that a refusal consumes none of the input.
    call.admit(1);
    CompletableFuture<Void> result = new CompletableFuture<>();
    Futures.onEnd(
        Futures.repeat(this::step),
        (unused, stepError) ->
            Futures.onEnd(
                sent, (none, error) -> Futures.settle(result, failure(error, stepError))));
    return result;
  }

  private CompletableFuture<Boolean> step() {
    return Futures.done()
        .thenComposeAsync(unused -> sendWindow(), call.executor())
        .thenApply(unused -> !exhausted);
  }

  /** Reads and sends a window, and returns the completion of the windows before it. */
  private CompletableFuture<Void> sendWindow() {
    List<Write> window = readWindow();
    long end = rowsRead;
    call.restartDeadline();
    CompletableFuture<Void> previous = sent;
    CompletableFuture<Void> write = Futures.start(() -> writer.apply(window));
    sent = CompletableFuture.allOf(previous, write).thenRun(() -> written = end);
    return previous;
  }

  private List<Write> readWindow() {
    List<Write> window = new ArrayList<>();
    long bytes = 0;
    try {
      rows = rows == null ? input.iterator() : rows;
      for (int i = 0; i < WINDOW_ROWS && bytes < WINDOW_BYTES; i++) {
        call.checkNotAborted();
        exhausted = !rows.hasNext();
        Optional<Write> write = exhausted ? Optional.empty() : convert(rows.next());
        if (exhausted) {
          break;
        }
        rowsRead++;
        write.ifPresent(window::add);
        bytes += write.map(Write::bytes).orElse(0L);
      }
    } catch (RuntimeException e) {
      inputFailure = e;
      exhausted = true;
    }
    return window;
  }

  private Optional<Write> convert(T row) {
    try {
      return toWrite.apply(row);
    } catch (IllegalArgumentException e) {
      refusal = e;
      exhausted = true;
      return Optional.empty();
    }
  }

  private @Nullable Throwable failure(@Nullable Throwable write, @Nullable Throwable step) {
    Throwable cause = write != null ? write : step != null ? step : inputFailure;
    if (cause != null) {
      return new PutAllException(
          "%s: putAll stopped with %s. The first %,d rows are written, and the rest are not known to be: put those again."
                  .formatted(call.table(), cause.getClass().getSimpleName(), written)
              + Guardrail.explain(cause)
              + ServerRefusal.explainMissingGrant(cause),
          cause,
          call.mayHaveWritten(),
          written);
    }
    return refusal == null
        ? null
        : new IllegalArgumentException(
            "%s That is the row at index %d; those before it are written, and none after."
                .formatted(refusal.getMessage(), written),
            refusal);
  }
}
