package io.saltpan.internal.layout;

import io.saltpan.internal.request.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** The right to use one revision of a layout, for a while after a read last found it current. */
public interface Lease {

  Layout layout();

  boolean isValid();

  /**
   * Does some work under a lease, or several. What counts is that they hold <em>after</em> the
   * server has answered, since the process may have been paused at any point before. If the layout
   * has changed by then, the work is done again under the new one.
   */
  static <L, T> CompletableFuture<T> under(
      Supplier<CompletableFuture<L>> acquire,
      Predicate<L> holds,
      Function<L, CompletableFuture<T>> work) {
    return acquire.get().thenCompose(held -> under(held, acquire, holds, work));
  }

  private static <L, T> CompletableFuture<T> under(
      L held,
      Supplier<CompletableFuture<L>> acquire,
      Predicate<L> holds,
      Function<L, CompletableFuture<T>> work) {
    return Futures.start(() -> work.apply(held))
        .thenCompose(
            result ->
                holds.test(held)
                    ? CompletableFuture.completedFuture(result)
                    : acquire
                        .get()
                        .thenCompose(
                            // Acquiring renews the old lease, if its revision still stands.
                            current ->
                                holds.test(held)
                                    ? CompletableFuture.completedFuture(result)
                                    : under(current, acquire, holds, work)));
  }
}
