package io.saltpan.simulation;

import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutStore;
import java.util.concurrent.CompletableFuture;

/** The layout's row, which a second data centre may see late, or not at all while it is cut off. */
final class StoredLayout {
  Layout decided;

  private final World world;
  private Layout remote;
  private long cutOffUntil;

  StoredLayout(World world, Layout seed) {
    this.world = world;
    this.decided = seed;
    this.remote = seed;
  }

  LayoutStore seenBy(World.Host process) {
    return new LayoutStore() {
      @Override
      public CompletableFuture<Layout> read(Layout known) {
        return process.request(() -> process.dataCentre == 0 ? decided : remote);
      }

      @Override
      public Layout latest() {
        return process.call(() -> decided);
      }

      @Override
      public boolean publish(Layout expected, Layout next) {
        return process.call(() -> compareAndSet(expected, next));
      }
    };
  }

  private boolean compareAndSet(Layout expected, Layout next) {
    if (!decided.revision().equals(expected.revision())) {
      return false;
    }
    decided = next;
    if (world.fault(0.04)) {
      cutOffUntil = world.now + world.random.nextLong(4 * World.LEASE);
    }
    if (world.now < cutOffUntil) {
      throw new World.Lost();
    }
    remote = next;
    return true;
  }
}
