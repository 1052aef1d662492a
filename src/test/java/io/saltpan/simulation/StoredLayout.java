package io.saltpan.simulation;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import io.saltpan.internal.catalog.LayoutStore;
import io.saltpan.internal.catalog.Note;
import io.saltpan.internal.catalog.NoteStore;
import io.saltpan.internal.layout.Layout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * The layout's row, on three replicas in each of two data centres. A change reaches a quorum of its
 * own data centre at once. Any other replica may get it late, or only when a read repairs it, and a
 * whole data centre may be cut off. Renewals often have no quorum, and then read any one replica.
 */
final class StoredLayout {
  private static final int REPLICAS = 3;

  /** Every revision that was decided, in order. */
  final List<Layout> history = new ArrayList<>();

  Layout decided;

  /** How many renewals read one replica, and found it behind. */
  int staleRenewals;

  private final Schedule run;
  private final World world;

  /** By data centre and replica, the index of the revision that it has. */
  private final int[][] seen = new int[2][REPLICAS];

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
        return process.request(() -> run.without.disguise(renewal(process), known));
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
        return run.without == Without.CONFIRMATION ? latest() : process.call(() -> readAndRepair());
      }
    };
  }

  int indexOf(Layout layout) {
    int index = history.size() - 1;
    while (!history.get(index).revision().equals(layout.revision())) {
      index--;
    }
    return index;
  }

  /** What an instance reads as it starts, or renews its lease. */
  Layout renewal(World.Host process) {
    int[] local = seen[process.dataCentre];
    int one = world.random.nextInt(REPLICAS);
    if (!world.faulty || world.random.nextBoolean()) {
      return history.get(Math.max(local[one], local[(one + 1) % REPLICAS]));
    }
    int found = seen[world.random.nextInt(2)][one];
    staleRenewals += found < history.size() - 1 ? 1 : 0;
    return history.get(found);
  }

  private boolean compareAndSet(Layout expected, Layout next, World.Host process) {
    if (!decided.revision().equals(expected.revision())) {
      return false;
    }
    boolean proposes = decided.resize() == null && next.resize() != null;
    if (proposes && !proposers.add(process)) {
      run.history.violations.add("one run began two resizes, and so undid a cancel");
    }
    run.saw(decided, next, process);
    int revision = history.size();
    history.add(next);
    decided = next;
    if (world.fault(0.04)) {
      cutOffUntil = Math.max(cutOffUntil, world.now + world.random.nextLong(4 * World.LEASE));
    } else if (proposes && !next.resize().copies() && world.fault(0.1)) {
      // Long enough for the first period of the change to begin.
      cutOffUntil = world.now + 25 * World.LEASE;
    }
    for (int dataCentre = 0; dataCentre < 2; dataCentre++) {
      int[] replicas = seen[dataCentre];
      int lagging = world.random.nextInt(REPLICAS);
      long delay =
          dataCentre == process.dataCentre
              ? 0
              : Math.max(cutOffUntil - world.now, 0) + world.latency();
      for (int i = 0; i < REPLICAS; i++) {
        int replica = i;
        Runnable deliver = () -> replicas[replica] = Math.max(replicas[replica], revision);
        if (replica == lagging) {
          world.after(
              delay
                  + (world.fault(0.5) ? world.random.nextLong(20 * World.LEASE) : world.latency()),
              deliver);
        } else if (delay == 0) {
          deliver.run();
        } else {
          world.after(delay, deliver);
        }
      }
    }
    return true;
  }

  private Layout readAndRepair() {
    if (world.now < cutOffUntil) {
      throw World.LOST;
    }
    for (int[] replicas : seen) {
      int[] before = replicas.clone();
      Arrays.fill(replicas, history.size() - 1);
      if (run.without == Without.CONFIRMATION_BY_ALL) {
        int last =
            IntStream.range(0, REPLICAS)
                .boxed()
                .min(Comparator.comparingInt(replica -> before[replica]))
                .orElseThrow();
        replicas[last] = before[last];
      }
    }
    return decided;
  }

  boolean hasNote(Note note) {
    return notes.containsKey(note.name());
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
      public CompletableFuture<Void> putIfMissing(Note note, Layout layout) {
        return put(note);
      }

      @Override
      public CompletableFuture<Void> remove(String name) {
        return process.request(() -> notes.remove(name)).thenAccept(before -> {});
      }
    };
  }
}
