package io.saltpan.internal.layout;

import io.saltpan.internal.request.Futures;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Holds an instance's lease on a stored layout. At most one renewal is out at a time. */
public final class LeaseKeeper {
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
    Lease lease = current;
    return lease.isValid()
        ? CompletableFuture.completedFuture(lease)
        : renew().thenCompose(renewed -> acquire());
  }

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
            held = layout.revision().equals(known.layout.revision()) ? known : new Held(layout);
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

  /** Ends the lease early, so that the next call has to renew it. */
  void revoke() {
    current.since = null;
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
