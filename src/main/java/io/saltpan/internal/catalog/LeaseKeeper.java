package io.saltpan.internal.catalog;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Holds and renews this instance's lease on a table's layout, one renewal at a time.
 *
 * <p>Instances never talk to each other, and reading the layout on every call would cost a round
 * trip. So a read of the layout lets an instance use it for a fixed time, the <em>lease</em>,
 * counted from before the read was sent. A call checks its lease again after its requests are
 * answered, and starts over if the layout has changed. Whoever changes a layout therefore knows
 * that, one lease after all replicas have the change, no call can succeed under the old one. An
 * instance that cannot renew fails its calls.
 *
 * <p>By that argument a renewal needs only one replica, however far it lags: no one waits out the
 * leases on a revision until every replica has a later one. A replica may even answer with an older
 * revision than this instance has seen. That shows just as well that nothing later is confirmed, so
 * the lease is renewed on the newer one, and an instance never goes back.
 */
final class LeaseKeeper {
  /** Renewals that may arrive already lapsed. A pause explains one or two; more mean slow reads. */
  private static final int MAX_RENEWALS = 4;

  private final LayoutStore store;
  private final Clocks clocks;
  private volatile TimedLease current;

  /** The newest revision that is known to have been stored. It may have no lease yet. */
  private final AtomicReference<Layout> newest;

  private @Nullable CompletableFuture<Lease> renewal;

  /** There is no valid lease on {@code seen} until the first renewal. */
  LeaseKeeper(LayoutStore store, Clocks clocks, Layout seen) {
    this.store = store;
    this.clocks = clocks;
    this.current = new TimedLease(seen);
    this.newest = new AtomicReference<>(seen);
  }

  /** The latest lease, valid or not. */
  Lease current() {
    return current;
  }

  /** A lease that was valid a moment ago: at once, or else after a renewal. */
  CompletableFuture<Lease> acquire() {
    return acquire(MAX_RENEWALS);
  }

  private CompletableFuture<Lease> acquire(int renewalsLeft) {
    Lease lease = current;
    if (lease.isValid()) {
      return completedFuture(lease);
    }
    if (renewalsLeft == 0) {
      return failedFuture(
          new TimeoutException(
              "reading the layout takes longer than its lease of %d ms"
                  .formatted(lease.layout().settings().lease().toMillis())));
    }
    return renew().thenCompose(renewed -> acquire(renewalsLeft - 1));
  }

  /** Takes note of a revision that was stored, and returns the newest that is known. */
  Layout learn(Layout stored) {
    return newest.updateAndGet(known -> stored.isOlderThan(known) ? known : stored);
  }

  /** A renewal that began after this call, and so has all that was confirmed or learnt before. */
  CompletableFuture<Lease> renewAnew() {
    CompletableFuture<Lease> underWay;
    synchronized (this) {
      underWay = renewal;
    }
    return underWay == null
        ? renew()
        : underWay.handle((lease, error) -> true).thenCompose(unused -> renew());
  }

  /** Joins the renewal that is under way, or starts one. */
  CompletableFuture<Lease> renew() {
    CompletableFuture<Lease> result = new CompletableFuture<>();
    synchronized (this) {
      if (renewal != null) {
        return renewal;
      }
      renewal = result;
    }
    // Timed from before the read: the layout may have changed just after the server looked.
    Moment sent = new Moment(clocks.nanos(), clocks.micros());
    TimedLease known = current;
    Futures.onEnd(
        Futures.start(() -> store.read(known.layout)),
        (found, error) -> {
          TimedLease renewed = known;
          if (error == null) {
            Layout layout = learn(found);
            renewed = layout.equals(known.layout) ? known : new TimedLease(layout);
            renewed.since = sent;
            current = renewed;
          }
          synchronized (this) {
            renewal = null;
          }
          Futures.settle(result, renewed, error);
        });
    return result;
  }

  private record Moment(long nanos, long micros) {}

  private final class TimedLease implements Lease {
    private final Layout layout;
    private final long lengthNanos;
    private volatile @Nullable Moment since;

    TimedLease(Layout layout) {
      this.layout = layout;
      this.lengthNanos = layout.settings().lease().toNanos();
    }

    @Override
    public Layout layout() {
      return layout;
    }

    /** The wall clock can end it too, because the monotonic one stops while a machine sleeps. */
    @Override
    public boolean isValid() {
      Moment start = since;
      return start != null
          && clocks.nanos() - start.nanos() < lengthNanos
          && clocks.micros() - start.micros() < lengthNanos / 1000;
    }
  }
}
