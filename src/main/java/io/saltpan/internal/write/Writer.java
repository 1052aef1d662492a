package io.saltpan.internal.write;

import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.Stamp;
import io.saltpan.internal.request.Template;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Sends mutations to their buckets, under one timestamp. */
public final class Writer {

  /** How many attempts a write with a non-frozen list has timestamps for: see {@link Stamp}. */
  private static final int LIST_ATTEMPTS = 8;

  private final Timestamps timestamps;
  private final Consumer<Mutation> listener;

  /** The listener hears of each mutation when its write ends, well or not, before the caller. */
  public Writer(Timestamps timestamps, Consumer<Mutation> listener) {
    this.timestamps = timestamps;
    this.listener = listener;
  }

  /** Writes the mutations independently, in one round trip. */
  public CompletableFuture<Void> write(List<Mutation> mutations, Call call) {
    return send(LastWins.of(mutations), false, call);
  }

  /** Writes the mutations as one logged batch. */
  public CompletableFuture<Void> writeLogged(List<Mutation> mutations, Call call) {
    return send(LastWins.of(mutations), true, call);
  }

  private CompletableFuture<Void> send(List<Mutation> mutations, boolean logged, Call call) {
    if (mutations.isEmpty()) {
      return Futures.done();
    }
    List<Placed> placed = new ArrayList<>(mutations.size());
    boolean lists = false;
    for (Mutation mutation : mutations) {
      lists |= Statements.addsToList(mutation);
      for (BucketRange range : mutation.table().layout().write(mutation.key(), mutation.period())) {
        Placed.addAll(placed, mutation, range);
      }
    }
    if (logged) {
      BatchLimits.check(placed, call.table());
    }
    Optional<Long> given = call.options().timestamp().map(Timestamps::micros);
    long timestamp = given.isPresent() ? given.get() : timestamps.next(lists ? LIST_ATTEMPTS : 1);

    List<Request> requests = new ArrayList<>();
    for (List<Placed> batch : logged ? List.of(placed) : Placed.byPartition(placed)) {
      requests.add(request(batch, logged, timestamp, given.isPresent()));
    }
    CompletableFuture<Void> written = new CompletableFuture<>();
    Futures.onEnd(
        call.send(requests),
        (answers, error) -> {
          try {
            mutations.forEach(listener);
          } finally {
            Futures.settle(written, error);
          }
        });
    return written;
  }

  /**
   * A timestamp that the caller gave cannot step, so a list written with one is sent only once, and
   * first undoes what an earlier call with that timestamp added.
   */
  private static Request request(
      List<Placed> batch, boolean logged, long timestamp, boolean given) {
    List<Template.Bound> statements = new ArrayList<>(batch.size());
    List<Integer> buckets = new ArrayList<>(1);
    boolean lists = false;
    for (Placed placed : batch) {
      if (placed.mutation() instanceof Mutation.Put put && Statements.addsToList(put)) {
        lists = true;
        if (given) {
          statements.add(Statements.undoLists(put, placed.bucket()));
        }
      }
      statements.add(Statements.of(placed.mutation(), placed.bucket()));
      if (logged || buckets.isEmpty()) {
        buckets.add(placed.bucket());
      }
    }
    Stamp stamp =
        lists ? Stamp.stepping(timestamp, given ? 1 : LIST_ATTEMPTS) : Stamp.pinned(timestamp);
    return new Request.Write(buckets, statements, logged, stamp);
  }
}
