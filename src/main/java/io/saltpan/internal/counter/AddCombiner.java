package io.saltpan.internal.counter;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.schema.TableName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Queues a table's adds, by counter or by ranking. It lets one update run at a time for each queue,
 * and gives the next all adds that have come meanwhile. So a hot counter costs an instance one
 * request in flight, whatever its rate. It keeps no totals, so its memory does not grow with the
 * number of counters.
 */
public final class AddCombiner {
  /** Adds that were given up are swept out of a queue each time that it has grown by this many. */
  private static final int SWEEP_EVERY = 4096;

  /** Bounds the rows that one update reads and writes. */
  private static final int MAX_SLOTS = 512;

  private final TableName table;
  private final FailedPositions failed;
  private final Function<Add, Object> queueOf;

  /** The adds that wait, for each queue that has an update running. It is also their lock. */
  private final Map<Object, List<Add>> waiting = new HashMap<>();

  /** {@code queueOf} must give all adds to one slot the same queue. */
  public AddCombiner(TableName table, Clocks clocks, Function<Add, Object> queueOf) {
    this.table = table;
    this.failed = new FailedPositions(clocks::nanos);
    this.queueOf = queueOf;
  }

  public void submit(Add add) {
    Object id = queueOf.apply(add);
    synchronized (waiting) {
      List<Add> queue = waiting.get(id);
      if (queue != null) {
        queue.add(add);
        if (queue.size() % SWEEP_EVERY == 0) {
          queue.removeIf(this::dropIfGivenUp);
        }
        return;
      }
      waiting.put(id, new ArrayList<>(List.of(add)));
    }
    var unused = Futures.repeat(() -> updateOnce(id));
  }

  /**
   * Takes note of an add that has failed, or whose call was refused before it could be submitted.
   */
  public void noteFailure(Add add) {
    failed.add(add.slot(), add.position());
  }

  /** Fails one add of an update for its amount. It may be sent again with another. */
  public void refuse(Add add, RuntimeException problem) {
    failed.add(add.slot(), add.position(), OptionalLong.empty());
    add.outcome().completeExceptionally(problem);
  }

  /**
   * Whether an add is to be counted by a slot that has counted up to position {@code reached}. A
   * repeat is not, and one that would pass over a failed add is refused.
   */
  public boolean counts(Add add, long reached) {
    String source = add.slot().source();
    if (source == null) {
      return true;
    }
    failed.noteSent(source, add.position());
    if (add.position() <= reached) {
      return false;
    }
    Optional<String> problem = failed.problem(add.slot(), reached, add.position());
    if (problem.isPresent()) {
      noteFailure(add);
      add.outcome().completeExceptionally(new SaltpanException(table + ": " + problem.get()));
    }
    return problem.isEmpty();
  }

  /** Takes note that a slot is stored with this position. */
  public void noteStored(SlotId slot, long position) {
    failed.forgetUpTo(slot, position);
  }

  /** Those of an update's adds that have not failed meanwhile, for a second attempt at it. */
  public List<Add> stillAwaited(List<Add> adds) {
    return adds.stream().filter(add -> !dropIfGivenUp(add)).toList();
  }

  private boolean dropIfGivenUp(Add add) {
    boolean givenUp = add.outcome().isDone();
    if (givenUp) {
      noteFailure(add);
    }
    return givenUp;
  }

  /** Says whether there may be more to do. It never fails. */
  private CompletableFuture<Boolean> updateOnce(Object queue) {
    List<Add> adds = take(queue);
    if (adds.isEmpty()) {
      return completedFuture(false);
    }
    // Under a shorter deadline, the update could fail adds that still have time.
    Add longest = Collections.max(adds, Comparator.comparing(Add::deadline));
    adds.sort(Comparator.comparingLong(Add::position));
    adds.replaceAll(this::withAmountUnderWay);
    return Futures.start(() -> longest.calls().store(adds))
        .handle(
            (unused, error) -> {
              for (Add add : adds) {
                if (error != null) {
                  noteFailedUpdate(add, Futures.unwrap(error));
                }
                Futures.settle(add.outcome(), error == null ? null : Futures.unwrap(error));
              }
              return true;
            });
  }

  /**
   * A source's running total must depend on the position alone. So an event whose failed write may
   * yet arrive keeps that write's amount, as a repeat would.
   */
  private Add withAmountUnderWay(Add add) {
    long amount =
        add.position() == Slot.NO_POSITION
            ? add.amount()
            : failed.amountUnderWay(add.slot(), add.position()).orElse(add.amount());
    return amount == add.amount()
        ? add
        : new Add(add.slot(), add.row(), amount, add.position(), add.calls(), add.outcome());
  }

  private void noteFailedUpdate(Add add, Throwable error) {
    if (mayHaveBeenApplied(error) && !wasRefused(add)) {
      failed.add(add.slot(), add.position(), OptionalLong.of(add.amount()));
    } else {
      noteFailure(add);
    }
  }

  private static boolean wasRefused(Add add) {
    return add.outcome()
        .handle((unused, error) -> error instanceof IllegalArgumentException)
        .getNow(false);
  }

  private static boolean mayHaveBeenApplied(Throwable error) {
    return !(error instanceof SaltpanException known) || known.mayHaveBeenApplied();
  }

  /** The next adds that can share their requests. If there are none, the queue is left idle. */
  private List<Add> take(Object queue) {
    List<Add> taken = new ArrayList<>();
    List<Add> left = new ArrayList<>();
    Set<SlotId> slots = new HashSet<>();
    // A source's adds to a slot must not overtake each other.
    Set<SlotId> held = new HashSet<>();
    synchronized (waiting) {
      for (Add add : requireNonNull(waiting.remove(queue))) {
        if (dropIfGivenUp(add)) {
          continue;
        }
        if ((taken.isEmpty() || add.canShareRequestsWith(taken.get(0)))
            && (slots.size() < MAX_SLOTS || slots.contains(add.slot()))
            && !held.contains(add.slot())) {
          taken.add(add);
          slots.add(add.slot());
        } else {
          left.add(add);
          if (add.slot().source() != null) {
            held.add(add.slot());
          }
        }
      }
      if (!taken.isEmpty()) {
        waiting.put(queue, left);
      }
    }
    return taken;
  }
}
