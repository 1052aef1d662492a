package io.saltpan.internal.request;

import io.saltpan.internal.concurrent.Futures;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the futures that one call waits for, and fails them at its deadline or on an abort.
 *
 * <p>Round trips are stopped before the error is made, since the error says whether a write may
 * have been sent.
 */
final class CallWaits {

  /** One of the call's round trips, or other awaited work if {@code roundTrip} is null. */
  record Wait(
      CompletableFuture<?> source,
      long deadline,
      Supplier<? extends RuntimeException> late,
      @Nullable RoundTrip roundTrip) {

    private void stop() {
      if (roundTrip != null) {
        roundTrip.stop();
      }
    }

    private void fail(Supplier<? extends RuntimeException> reason) {
      if (!source.isDone()) {
        stop();
        source.completeExceptionally(reason.get());
      }
    }

    private void expire(long now) {
      if (now - deadline >= 0) {
        fail(late);
      }
    }
  }

  private final List<Wait> open = new ArrayList<>(2);
  private volatile @Nullable Supplier<? extends RuntimeException> aborted;

  private volatile @Nullable RoundTrip expired;

  /** Tracks a wait, or fails it at once if the call is aborted or past its deadline. */
  void add(Wait wait) {
    synchronized (this) {
      open.add(wait);
    }
    Futures.onEnd(wait.source(), (value, error) -> remove(wait));
    Supplier<? extends RuntimeException> reason = aborted;
    if (reason != null) {
      wait.fail(reason);
    } else {
      wait.expire(System.nanoTime());
    }
  }

  private synchronized void remove(Wait wait) {
    open.removeIf(other -> other.source() == wait.source());
  }

  /** Fails the waits whose deadline has passed. */
  void expire(long now) {
    for (Wait wait : snapshot()) {
      if (wait.roundTrip() != null && now - wait.deadline() >= 0) {
        expired = wait.roundTrip();
      }
      wait.expire(now);
    }
  }

  /** Fails the present and all future waits. */
  void abort(Supplier<? extends RuntimeException> reason) {
    synchronized (this) {
      aborted = aborted == null ? reason : aborted;
    }
    List<Wait> waits = snapshot();
    waits.forEach(Wait::stop);
    waits.forEach(wait -> wait.fail(reason));
  }

  boolean isAborted() {
    return aborted != null;
  }

  void checkNotAborted() {
    Supplier<? extends RuntimeException> reason = aborted;
    if (reason != null) {
      throw reason.get();
    }
  }

  /** The oldest unanswered round trip, or else the one that the deadline has just ended. */
  Optional<RoundTrip> roundTrip() {
    return snapshot().stream()
        .map(Wait::roundTrip)
        .filter(Objects::nonNull)
        .findFirst()
        .or(() -> Optional.ofNullable(expired));
  }

  private synchronized List<Wait> snapshot() {
    return open.isEmpty() ? List.of() : new ArrayList<>(open);
  }
}
