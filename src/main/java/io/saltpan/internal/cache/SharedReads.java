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
 * <p>A read that is under way may already have passed a row that a new caller just wrote. So
 * callers who arrive during one read share the <em>next</em>, which starts when it ends. A shared
 * read is a call of its own, and goes on for as long as anyone waits for it.
 */
public final class SharedReads<K, V> {

  /** The reads under way. It is also the lock for all of their state. */
  private final Map<K, SharedRead> running = new HashMap<>();

  public CompletableFuture<V> read(K key, Call caller, Function<Call, CompletableFuture<V>> work) {
    return share(key, caller, work, /* inSteps= */ false);
  }

  /**
   * As {@link #read}, for a caller that has been admitted and for work whose steps have deadlines
   * of their own. The caller waits for as long as those take. The work is expected to leave its
   * result in a cache, where the next read finds it, so it also goes on for those who wait for that
   * read.
   */
  CompletableFuture<V> readInSteps(K key, Call caller, Function<Call, CompletableFuture<V>> work) {
    // Frees the memory and the breakers' permits that the caller holds, for the shared read.
    caller.restartDeadline();
    return share(
        key,
        caller,
        own -> {
          own.continuing();
          return work.apply(own);
        },
        /* inSteps= */ true);
  }

  private CompletableFuture<V> share(
      K key, Call caller, Function<Call, CompletableFuture<V>> work, boolean inSteps) {
    CompletableFuture<V> waiter = new CompletableFuture<>();
    SharedRead shared;
    Call leading = null;
    boolean shares;
    synchronized (running) {
      SharedRead current = running.get(key);
      if (current == null) {
        shared = new SharedRead(key, caller, work, inSteps);
        leading = shared.makeCurrent();
      } else {
        shared = current.next == null ? new SharedRead(key, caller, work, inSteps) : current.next;
        current.next = shared;
      }
      shares = !shared.waiters.isEmpty();
      shared.waiters.add(waiter);
    }
    if (shares) {
      caller.meters().count(Meters.Event.SHARED_READ, 1);
    }
    if (leading != null) {
      shared.start(leading);
    }
    if (waiter.isDone()) {
      return waiter;
    }
    Futures.onEnd(waiter, (value, error) -> shared.removeWaiter(waiter));
    return inSteps
        ? caller.awaitUnlessAborted(waiter)
        : caller.await(waiter, () -> lateness(shared, caller));
  }

  private RuntimeException lateness(SharedRead own, Call caller) {
    Call call;
    synchronized (running) {
      SharedRead awaited = own.call != null ? own : running.get(own.key);
      call = awaited == null ? null : awaited.call;
    }
    return (call == null ? caller : call).lateness();
  }

  private final class SharedRead {
    private final K key;
    private final Call firstCaller;

    /** Whether its work spares the next read its own. */
    private final boolean servesNext;

    private final Function<Call, CompletableFuture<V>> work;
    private final Set<CompletableFuture<V>> waiters =
        Collections.newSetFromMap(new IdentityHashMap<>(2));
    private @Nullable Call call;
    private @Nullable SharedRead next;

    SharedRead(
        K key, Call firstCaller, Function<Call, CompletableFuture<V>> work, boolean servesNext) {
      this.servesNext = servesNext;
      this.key = key;
      this.firstCaller = firstCaller;
      this.work = work;
    }

    /** Makes this the read under way, so that later callers wait for the next one. */
    Call makeCurrent() {
      running.put(key, this);
      call = firstCaller.detached();
      return call;
    }

    void start(Call own) {
      own.begin();
      CompletableFuture<V> read =
          Futures.andFinally(
              Futures.start(() -> work.apply(own)), (value, error) -> handOverToNext(own));
      Futures.onEnd(own.endWith(read), this::deliver);
    }

    /** Runs before this read frees its bulkhead permit, which the next one takes over. */
    private void handOverToNext(Call own) {
      synchronized (running) {
        running.remove(key);
        if (next != null && !next.waiters.isEmpty()) {
          own.handOver(next.makeCurrent());
        }
      }
    }

    private void deliver(V value, @Nullable Throwable error) {
      List<CompletableFuture<V>> waiting;
      SharedRead following;
      Call followingCall;
      synchronized (running) {
        waiting = List.copyOf(waiters);
        waiters.clear();
        following = next;
        followingCall = following == null ? null : following.call;
        next = null;
      }
      // As a new step, or reads that end at once would recurse for as long as callers come.
      if (following != null && followingCall != null) {
        followingCall.executor().execute(() -> following.start(followingCall));
      }
      waiting.forEach(waiter -> Futures.settle(waiter, value, error));
    }

    @SuppressWarnings("CollectionUndefinedEquality") // The set goes by identity.
    void removeWaiter(CompletableFuture<V> waiter) {
      Call abandoned;
      synchronized (running) {
        SharedRead underWay = call != null ? this : running.get(key);
        abandoned =
            waiters.remove(waiter) && underWay != null && !underWay.isAwaited()
                ? underWay.call
                : null;
      }
      if (abandoned != null) {
        abandoned.abort(CancellationException::new);
      }
    }

    private boolean isAwaited() {
      return !waiters.isEmpty() || (servesNext && next != null && !next.waiters.isEmpty());
    }
  }
}
