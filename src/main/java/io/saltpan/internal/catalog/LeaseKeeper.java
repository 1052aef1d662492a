package io.saltpan.internal.catalog;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Layout;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Holds an instance's lease on a stored layout. At most one renewal is out at a time. */
public final class LeaseKeeper {
  /** One or two may come too late because this process was paused. More mean slow reads. */
  private static final int MAX_RENEWALS = 4;

  private final LayoutStore store;
  private final Clocks clocks;
  private volatile Held current;
  private @Nullable CompletableFuture<Lease> renewal;

  /** A keeper that has seen a layout, and has no lease on it until it is renewed. */
  public LeaseKeeper(LayoutStore store, Clocks clocks, Layout seen) {
    this.store = store;
    this.clocks = clocks;
    this.current = new Held(seen);
  }

  /** The latest lease, valid or not. */
  public Lease current() {
    return current;
  }

  /** A lease that was valid a moment ago. Only the end of a renewal completes it late. */
  public CompletableFuture<Lease> acquire() {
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
                  .formatted(lease.layout().terms().lease().toMillis())));
    }
    return renew().thenCompose(renewed -> acquire(renewalsLeft - 1));
  }

  /** A renewal that began after this call, and so has seen any change made before it. */
  public CompletableFuture<Lease> renewAnew() {
    CompletableFuture<Lease> underWay;
    synchronized (this) {
      underWay = renewal;
    }
    return underWay == null
        ? renew()
        : underWay.handle((lease, error) -> true).thenCompose(unused -> renew());
  }

  /** Joins the renewal that is under way, or starts one. */
  public CompletableFuture<Lease> renew() {
    CompletableFuture<Lease> result = new CompletableFuture<>();
    synchronized (this) {
      if (renewal != null) {
        return renewal;
      }
      renewal = result;
    }
    // Timed from before the read: the layout may have changed just after the server looked.
    Moment sent = new Moment(clocks.nanos(), clocks.micros());
    Held known = current;
    Futures.onEnd(
        Futures.start(() -> store.read(known.layout)),
        (layout, error) -> {
          Held held = known;
          if (error == null) {
            held = layout.equals(known.layout) ? known : new Held(layout);
            held.since = sent;
            current = held;
          }
          synchronized (this) {
            renewal = null;
          }
          Futures.settle(result, held, error);
        });
    return result;
  }

  private record Moment(long nanos, long micros) {}

  private final class Held implements Lease {
    private final Layout layout;
    private final long lengthNanos;
    private volatile @Nullable Moment since;

    Held(Layout layout) {
      this.layout = layout;
      this.lengthNanos = layout.terms().lease().toNanos();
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
