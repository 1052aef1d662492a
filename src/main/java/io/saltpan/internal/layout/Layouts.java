package io.saltpan.internal.layout;

import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Futures;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The one place where an operation gets its table's layout. */
public interface Layouts {

  /** The layout last seen, which may be out of date: for estimates only. */
  Layout latest();

  /** A lease for a call: at once, or on the call's executor once it has been renewed. */
  CompletableFuture<Lease> lease(Call call);

  /** Records, before such a row is written, that rows may have a TTL that no cell shows. */
  CompletableFuture<Void> noteHiddenTtl(Call call);

  /** Tries to learn of a change now, and not at the next renewal. Blocks. */
  default void refresh() {}

  /** The table's row of {@code saltpan_layouts}, if it has one. */
  Optional<LayoutTable> stored();

  /** A layout that no resize can change. */
  record Fixed(Layout latest, Optional<LayoutTable> stored) implements Layouts {

    @Override
    public CompletableFuture<Lease> lease(Call call) {
      return CompletableFuture.completedFuture(Lease.forEver(latest));
    }

    @Override
    public CompletableFuture<Void> noteHiddenTtl(Call call) {
      return Futures.done();
    }
  }
}
