package io.saltpan.internal.counter;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.schema.TableName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Lets one {@link SlotUpdate} run at a time for each slot of a table, and gives the next all adds
 * that have come meanwhile. So a hot counter costs an instance one request in flight, whatever its
 * rate. It keeps no totals, so its memory does not grow with the number of counters.
 */
public final class AddCombiner {
  /** Adds that were given up are swept out of a queue each time that it has grown by this many. */
  private static final int SWEEP_EVERY = 4096;

  private static final int MAX_CROWDED = 10_000;

  final TableName table;
  final WriterLease lease;
  final FailedPositions failed;

  /**
   * The slots whose counter was lately seen to have many rows, which an update then need not read
   * again, and what that read showed.
   */
  final Cache<SlotId, CounterState.Times> crowded;

  /** The adds that wait, for each slot that has an update running. It is also their lock. */
  private final Map<SlotId, List<Add>> waiting = new HashMap<>();

  public AddCombiner(TableName table, WriterLease lease, Clocks clocks) {
    this.table = table;
    this.lease = lease;
    this.failed = new FailedPositions(table, clocks::nanos);
    this.crowded =
        Caffeine.newBuilder()
            .maximumSize(MAX_CROWDED)
            .ticker(clocks::nanos)
            .expireAfterWrite(SlotUpdate.WHOLE_READ_VALID)
            .executor(Runnable::run)
            .build();
  }

  public void submit(Add add) {
    synchronized (waiting) {
      List<Add> queue = waiting.get(add.slot());
      if (queue != null) {
        queue.add(add);
        if (queue.size() % SWEEP_EVERY == 0) {
          queue.removeIf(this::dropIfGivenUp);
        }
        return;
      }
      waiting.put(add.slot(), new ArrayList<>(List.of(add)));
    }
    var unused = Futures.repeat(() -> updateOnce(add.slot()));
  }

  /** Takes note of an add whose call was refused before it could be submitted. */
  public void refused(Add add) {
    failed.add(add.slot(), add.position());
  }

  private boolean dropIfGivenUp(Add add) {
    boolean givenUp = add.outcome().isDone();
    if (givenUp) {
      failed.add(add.slot(), add.position());
    }
    return givenUp;
  }

  /** Says whether there may be more to do. It never fails. */
  private CompletableFuture<Boolean> updateOnce(SlotId slot) {
    List<Add> adds = take(slot);
    if (adds.isEmpty()) {
      return completedFuture(false);
    }
    // Under a shorter deadline, the update could fail adds that still have time.
    Add longest = Collections.max(adds, Comparator.comparing(Add::deadline));
    return Futures.start(
            () -> longest.calls().run(store -> new SlotUpdate(this, slot, adds, store).run()))
        .handle(
            (unused, error) -> {
              for (Add add : adds) {
                if (error != null) {
                  failed.add(add.slot(), add.position());
                }
                Futures.settle(add.outcome(), error == null ? null : Futures.unwrap(error));
              }
              return true;
            });
  }

  /** The next adds that can share their requests. If there are none, the slot is left idle. */
  private List<Add> take(SlotId slot) {
    List<Add> taken = new ArrayList<>();
    List<Add> left = new ArrayList<>();
    synchronized (waiting) {
      for (Add add : requireNonNull(waiting.remove(slot))) {
        if (dropIfGivenUp(add)) {
          continue;
        }
        // A source's adds must not overtake each other.
        boolean joins =
            taken.isEmpty()
                || ((slot.source() == null || left.isEmpty())
                    && add.canShareRequestsWith(taken.get(0)));
        (joins ? taken : left).add(add);
      }
      if (!taken.isEmpty()) {
        waiting.put(slot, left);
      }
    }
    return taken;
  }

  public CompletableFuture<?> releaseWriterId() {
    return lease.release();
  }
}
