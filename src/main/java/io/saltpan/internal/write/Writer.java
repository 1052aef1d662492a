package io.saltpan.internal.write;

import io.saltpan.internal.layout.Rules;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Sends mutations to their buckets. */
public final class Writer {
  private final Timestamps timestamps;
  private final Consumer<Mutation> listener;

  /** The listener hears of each mutation when its write ends, well or not, before the caller. */
  public Writer(Timestamps timestamps, Consumer<Mutation> listener) {
    this.timestamps = timestamps;
    this.listener = listener;
  }

  /** Writes the mutations independently, under one timestamp. */
  public CompletableFuture<Void> write(List<Mutation> mutations, Call call) {
    return deliver(LastWins.of(mutations), false, call);
  }

  /** The timestamp that the call was given, or else a new one. */
  public long timestamp(Call call) {
    return call.options().timestamp().map(Timestamps::micros).orElseGet(() -> timestamps.next(1));
  }

  /** Writes the mutations as one logged batch. */
  public CompletableFuture<Void> writeLogged(List<Mutation> mutations, Call call) {
    return deliver(LastWins.of(mutations), true, call);
  }

  /** Writes mutations that have timestamps of their own. */
  public CompletableFuture<Void> writeCopies(List<Mutation> copies, Call call) {
    return deliver(copies, false, call);
  }

  /** Writes copies where some rules put them, though no read may look there yet. */
  public static CompletableFuture<Void> writeTo(Rules rules, List<Mutation> copies, Call call) {
    List<Placed> placed = new ArrayList<>(copies.size());
    copies.forEach(copy -> Placed.addAll(placed, copy, rules.at(copy.key(), copy.period())));
    return call.send(Requests.of(placed, false, 0, false)).thenAccept(answers -> {});
  }

  private CompletableFuture<Void> deliver(List<Mutation> mutations, boolean logged, Call call) {
    if (mutations.isEmpty()) {
      return Futures.done();
    }
    Delivery delivery = new Delivery(mutations, logged, timestamps, call);
    CompletableFuture<Void> written = new CompletableFuture<>();
    Futures.onEnd(
        Futures.start(delivery::run),
        (unused, error) -> {
          try {
            if (delivery.wasSent()) {
              mutations.forEach(listener);
            }
          } finally {
            Futures.settle(written, error);
          }
        });
    return written;
  }
}
