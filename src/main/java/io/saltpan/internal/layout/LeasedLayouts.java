package io.saltpan.internal.layout;

import io.saltpan.SaltpanException;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.request.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A stored layout whose lease is renewed in the background, so that calls do not wait for it. */
final class LeasedLayouts implements Layouts {
  private static final Logger LOG = LoggerFactory.getLogger(LeasedLayouts.class);
  private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(1);

  private final LayoutTable store;
  private final LeaseKeeper keeper;
  private final Threads threads;
  private volatile boolean hiddenTtlNoted;
  private volatile boolean retired;

  LeasedLayouts(LayoutTable store, Layout seen, Threads threads) {
    this.store = store;
    this.keeper = new LeaseKeeper(store, Clocks.SYSTEM, seen);
    this.threads = threads;
    renewLater(true);
  }

  private void renewLater(boolean healthy) {
    Duration lease = latest().terms().lease();
    Duration soon = lease.dividedBy(10);
    Duration delay =
        healthy ? lease.dividedBy(4) : soon.compareTo(MAX_RETRY_DELAY) < 0 ? soon : MAX_RETRY_DELAY;
    threads.after(
        delay,
        () ->
            Futures.onEnd(
                keeper.renew(),
                (renewed, error) -> {
                  if (error != null && healthy) {
                    LOG.warn(
                        "{}: cannot renew the layout's lease: {}", store.table(), error.toString());
                  }
                  if (!retired) {
                    renewLater(error == null);
                  }
                }));
  }

  @Override
  public void refresh() {
    // The first may have been sent before the change.
    Futures.await(
        keeper
            .renew()
            .handle((lease, error) -> true)
            .thenCompose(unused -> keeper.renew())
            .handle((lease, error) -> true));
  }

  CompletableFuture<Lease> acquire() {
    return keeper.acquire();
  }

  /** Stops serving a table that has been replaced. */
  void retire() {
    retired = true;
    keeper.revoke();
  }

  @Override
  public Layout latest() {
    return keeper.current().layout();
  }

  @Override
  public CompletableFuture<Lease> lease(Call call) {
    Lease lease = keeper.current();
    return lease.isValid()
        ? CompletableFuture.completedFuture(lease)
        : await(keeper.acquire(), call, "the layout's lease has lapsed, and cannot be renewed");
  }

  @Override
  public CompletableFuture<Void> noteHiddenTtl(Call call) {
    if (hiddenTtlNoted) {
      return Futures.done();
    }
    CompletableFuture<Void> noted = store.notes().put(Notes.HIDDEN_TTL, List.of());
    return await(noted, call, "cannot note the use of a TTL in the layout")
        .thenRun(() -> hiddenTtlNoted = true);
  }

  private <T> CompletableFuture<T> await(CompletableFuture<T> shared, Call call, String problem) {
    CompletableFuture<T> own = new CompletableFuture<>();
    Futures.onEnd(
        shared,
        (value, error) ->
            Futures.settle(
                own,
                value,
                error == null
                    ? null
                    : new SaltpanException(
                        "%s: %s (%s)".formatted(store.table(), problem, error.getMessage()),
                        error,
                        call.mayHaveWritten())));
    return call.await(own, () -> call.late("the layout"));
  }

  @Override
  public Optional<LayoutTable> stored() {
    return Optional.of(store);
  }
}
