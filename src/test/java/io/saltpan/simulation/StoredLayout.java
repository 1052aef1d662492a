package io.saltpan.simulation;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import io.saltpan.internal.catalog.LayoutStore;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.catalog.NoteStore;
import io.saltpan.internal.layout.Layout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * The layout's row, which the other data centre may see late, or not at all while it is cut off.
 */
final class StoredLayout {
  /** Every revision that was decided, in order. */
  final List<Layout> history = new ArrayList<>();

  Layout decided;

  private final Schedule run;
  private final World world;

  /** The index of the revision that each data centre has. */
  private final int[] seen = new int[2];

  private final Set<World.Host> proposers = new HashSet<>();
  private final Map<String, List<ByteBuffer>> notes = new HashMap<>();
  private long cutOffUntil;

  StoredLayout(Schedule run, Layout seed) {
    this.run = run;
    this.world = run.world;
    this.decided = seed;
    history.add(seed);
  }

  LayoutStore seenBy(World.Host process) {
    return new LayoutStore() {
      @Override
      public CompletableFuture<Layout> read(Layout known) {
        return process.request(() -> history.get(seen[process.dataCentre]));
      }

      @Override
      public Layout latest() {
        return process.call(() -> decided);
      }

      @Override
      public boolean replace(Layout expected, Layout next) {
        return process.call(() -> compareAndSet(expected, next, process));
      }

      @Override
      public Layout confirm() {
        return run.without == Schedule.Without.CONFIRMATION
            ? latest()
            : process.call(() -> readAndRepair());
      }
    };
  }

  private boolean compareAndSet(Layout expected, Layout next, World.Host process) {
    if (!decided.revision().equals(expected.revision())) {
      return false;
    }
    if (decided.resize() == null && next.resize() != null && !proposers.add(process)) {
      run.history.violations.add("one run began two resizes, and so undid a cancel");
    }
    int revision = history.size();
    history.add(next);
    decided = next;
    seen[process.dataCentre] = revision;
    if (world.fault(0.04)) {
      cutOffUntil = world.now + world.random.nextLong(4 * World.LEASE);
    }
    int other = 1 - process.dataCentre;
    world.after(
        Math.max(cutOffUntil - world.now, 0) + world.latency(),
        () -> seen[other] = Math.max(seen[other], revision));
    return true;
  }

  private Layout readAndRepair() {
    if (world.now < cutOffUntil) {
      throw World.LOST;
    }
    Arrays.fill(seen, history.size() - 1);
    return decided;
  }

  NoteStore notesOf(World.Host process) {
    return new NoteStore() {
      @Override
      public CompletableFuture<Map<String, List<ByteBuffer>>> readAsync(ConsistencyLevel level) {
        return process.request(() -> Map.copyOf(notes));
      }

      @Override
      public CompletableFuture<Void> put(String name, List<ByteBuffer> value) {
        return process.request(() -> notes.put(name, value)).thenAccept(before -> {});
      }

      @Override
      public CompletableFuture<Void> put(Note note) {
        return put(note.name(), List.of());
      }

      @Override
      public CompletableFuture<Void> remove(String name) {
        return process.request(() -> notes.remove(name)).thenAccept(before -> {});
      }
    };
  }
}
