package io.saltpan.internal.concurrent;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.SaltpanException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Static helpers for {@link CompletableFuture}: callbacks, loops and blocking waits. */
public final class Futures {
  private static final Logger LOG = LoggerFactory.getLogger(Futures.class);

  private Futures() {}

  public static CompletableFuture<Void> done() {
    return CompletableFuture.allOf();
  }

  /** Starts some work, and reports what it throws through the future. */
  public static <T> CompletableFuture<T> start(Supplier<CompletableFuture<T>> work) {
    try {
      return work.get();
    } catch (Throwable e) { // A mapper written in Kotlin may throw a checked exception.
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Runs an action at the end of a stage, with the failure unwrapped, or null if there is none. */
  @SuppressWarnings("FutureReturnValueIgnored") // The action is where the outcome is handled.
  public static <T> void onEnd(
      CompletionStage<T> stage, BiConsumer<T, @Nullable Throwable> action) {
    stage.handle(
        (value, error) -> {
          try {
            action.accept(value, error == null ? null : unwrap(error));
          } catch (Throwable e) {
            LOG.error("A step at the end of a call failed", e);
          }
          return null;
        });
  }

  /**
   * The outcome of a stage, once an action has run at its end. Unlike {@code whenComplete}, this
   * does not wrap a failure, whose new stack trace would make refusals costly under overload.
   */
  public static <T> CompletableFuture<T> andFinally(
      CompletionStage<T> stage, BiConsumer<T, @Nullable Throwable> action) {
    CompletableFuture<T> result = new CompletableFuture<>();
    onEnd(
        stage,
        (value, error) -> {
          try {
            action.accept(value, error);
          } finally {
            settle(result, value, error);
          }
        });
    return result;
  }

  /** As {@code thenApply}, but a failure is not wrapped: see {@link #andFinally}. */
  public static <T, R> CompletableFuture<R> map(CompletionStage<T> stage, Function<T, R> function) {
    CompletableFuture<R> result = new CompletableFuture<>();
    onEnd(
        stage,
        (value, error) -> {
          if (error != null) {
            result.completeExceptionally(error);
            return;
          }
          try {
            result.complete(function.apply(value));
          } catch (Throwable e) {
            result.completeExceptionally(e);
          }
        });
    return result;
  }

  public static <T> void settle(CompletableFuture<T> future, T value, @Nullable Throwable error) {
    if (error == null) {
      future.complete(value);
    } else {
      future.completeExceptionally(error);
    }
  }

  @SuppressWarnings("NullAway") // Null is the only value of Void.
  public static void settle(CompletableFuture<Void> future, @Nullable Throwable error) {
    settle(future, null, error);
  }

  /** Runs a step again for as long as it returns true, in constant stack and heap. */
  public static CompletableFuture<Void> repeat(Supplier<CompletableFuture<Boolean>> step) {
    CompletableFuture<Void> end = new CompletableFuture<>();
    repeat(step, end);
    return end;
  }

  private static void repeat(
      Supplier<CompletableFuture<Boolean>> step, CompletableFuture<Void> end) {
    CompletableFuture<Boolean> again;
    do {
      again = start(step);
    } while (again.isDone() && !again.isCompletedExceptionally() && again.join());
    onEnd(
        again,
        (more, error) -> {
          if (error != null) {
            end.completeExceptionally(error);
          } else if (more) {
            repeat(step, end);
          } else {
            end.complete(null);
          }
        });
  }

  /**
   * Does some work under one or more layout leases. They must still be valid <em>after</em> the
   * server has answered, since the process may have been paused at any point before. If the layout
   * has changed by then, the work is done again under the new one.
   */
  public static <L, T> CompletableFuture<T> underLease(
      Supplier<CompletableFuture<L>> acquire,
      Predicate<L> holds,
      Function<L, CompletableFuture<T>> work) {
    return acquire
        .get()
        .thenCompose(
            lease -> {
              Function<T, CompletableFuture<T>> keepOrRedo =
                  result ->
                      holds.test(lease)
                          ? completedFuture(result)
                          : underLease(acquire, holds, work);
              // Acquiring renews a lapsed lease, if its revision still stands.
              return start(() -> work.apply(lease))
                  .thenCompose(
                      result ->
                          holds.test(lease)
                              ? completedFuture(result)
                              : acquire.get().thenCompose(renewed -> keepOrRedo.apply(result)));
            });
  }

  /** Blocks for a result, or throws the failure itself. */
  public static <T> T await(CompletableFuture<T> future) {
    try {
      return future.get();
    } catch (ExecutionException e) {
      throw unchecked(e.getCause() == null ? e : e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new SaltpanException("Interrupted while waiting for the cluster.", e, false);
    }
  }

  public static Throwable unwrap(Throwable error) {
    Throwable cause = error.getCause();
    return error instanceof CompletionException && cause != null ? cause : error;
  }

  /** A failure in a form that can be thrown. */
  public static RuntimeException unchecked(Throwable error) {
    if (error instanceof Error fatal) {
      throw fatal;
    }
    return error instanceof RuntimeException runtime ? runtime : new CompletionException(error);
  }

  /** Waits for work that may be left unfinished, and gives the reason if some of it is. */
  public static Optional<Throwable> awaitAtMost(
      List<? extends CompletableFuture<?>> all, Duration time) {
    try {
      CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
          .get(time.toMillis(), TimeUnit.MILLISECONDS);
      return Optional.empty();
    } catch (ExecutionException | TimeoutException e) {
      return Optional.of(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.of(e);
    }
  }
}
