package io.saltpan.internal.cache;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.request.Call;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets identical concurrent reads share their work, with no staleness.
 *
 * <p>A flight that is under way may already have passed a row that a new caller just wrote. So
 * callers who arrive during one flight share the <em>next</em>, which starts when it ends. A flight
 * is a call of its own, and goes on for as long as anyone waits for it.
 */
public final class SharedReads<K, V> {

  /** The flights under way. It is also the lock for all of their state. */
  private final Map<K, SharedRead> flying = new HashMap<>();

  public CompletableFuture<V> read(K key, Call caller, Function<Call, CompletableFuture<V>> work) {
    CompletableFuture<V> seat = new CompletableFuture<>();
    SharedRead flight;
    Call leading = null;
    boolean shares;
    synchronized (flying) {
      SharedRead current = flying.get(key);
      if (current == null) {
        flight = new SharedRead(key, caller, work);
        leading = flight.board();
      } else {
        flight = current.next == null ? new SharedRead(key, caller, work) : current.next;
        current.next = flight;
      }
      shares = !flight.seats.isEmpty();
      flight.seats.add(seat);
    }
    if (shares) {
      caller.meters().count(Meters.Event.SHARED_READ, 1);
    }
    if (leading != null) {
      flight.fly(leading);
    }
    if (seat.isDone()) {
      return seat;
    }
    Futures.onEnd(seat, (value, error) -> flight.leave(seat));
    return caller.await(seat, () -> lateness(flight, caller));
  }

  private RuntimeException lateness(SharedRead own, Call caller) {
    Call call;
    synchronized (flying) {
      SharedRead awaited = own.call != null ? own : flying.get(own.key);
      call = awaited == null ? null : awaited.call;
    }
    return (call == null ? caller : call).lateness();
  }

  private final class SharedRead {
    private final K key;
    private final Call firstCaller;
    private final Function<Call, CompletableFuture<V>> work;
    private final Set<CompletableFuture<V>> seats =
        Collections.newSetFromMap(new IdentityHashMap<>(2));
    private @Nullable Call call;
    private @Nullable SharedRead next;

    SharedRead(K key, Call firstCaller, Function<Call, CompletableFuture<V>> work) {
      this.key = key;
      this.firstCaller = firstCaller;
      this.work = work;
    }

    /** Makes this the flight under way, so that no one else joins it. */
    Call board() {
      flying.put(key, this);
      call = firstCaller.detached();
      return call;
    }

    void fly(Call own) {
      own.begin();
      Futures.onEnd(own.endWith(workAndMakeWay(own)), this::land);
    }

    /** Avoids {@code whenComplete}, which would record a stack trace for each refusal. */
    private CompletableFuture<V> workAndMakeWay(Call own) {
      CompletableFuture<V> result = new CompletableFuture<>();
      Futures.onEnd(
          Futures.start(() -> work.apply(own)),
          (value, error) -> {
            makeWay(own);
            Futures.settle(result, value, error);
          });
      return result;
    }

    /** Runs before this flight frees its bulkhead permit, which the next one takes over. */
    private void makeWay(Call own) {
      synchronized (flying) {
        flying.remove(key);
        if (next != null && !next.seats.isEmpty()) {
          own.handOver(next.board());
        }
      }
    }

    private void land(V value, @Nullable Throwable error) {
      List<CompletableFuture<V>> waiting;
      SharedRead following;
      Call followingCall;
      synchronized (flying) {
        waiting = List.copyOf(seats);
        seats.clear();
        following = next;
        followingCall = following == null ? null : following.call;
        next = null;
      }
      // On a worker: flights that end at once would otherwise nest for as long as callers come.
      if (following != null && followingCall != null) {
        followingCall.executor().execute(() -> following.fly(followingCall));
      }
      waiting.forEach(seat -> Futures.settle(seat, value, error));
    }

    @SuppressWarnings("CollectionUndefinedEquality") // The set goes by identity.
    void leave(CompletableFuture<V> seat) {
      Call abandoned;
      synchronized (flying) {
        abandoned = seats.remove(seat) && seats.isEmpty() ? call : null;
      }
      if (abandoned != null) {
        abandoned.abort(CancellationException::new);
      }
    }
  }
}
