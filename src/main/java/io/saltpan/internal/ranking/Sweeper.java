package io.saltpan.internal.ranking;

import io.saltpan.CallOptions;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Door;
import io.saltpan.internal.request.Futures;
import io.saltpan.internal.request.Operation;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.Route;
import io.saltpan.internal.request.Template;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes, in the background, the entries that racing and late writers left behind.
 *
 * <p>An entry goes only if its member's state was written strictly later, and only as of its own
 * write time, so a write that has renewed it since is safe. A member's absence proves nothing: the
 * replica that was asked may not have it yet.
 */
final class Sweeper {
  private static final Logger LOG = LoggerFactory.getLogger(Sweeper.class);
  private static final int MAX_ENTRIES = 1024;

  private final Index index;
  private final States states;
  private final Door door;
  private final Route route;

  /** One sweep runs at a time. What is offered meanwhile, a later reader will find again. */
  private final AtomicBoolean sweeping = new AtomicBoolean();

  Sweeper(Index index, States states, Door door, Route route) {
    this.index = index;
    this.states = states;
    this.door = door;
    this.route = route;
  }

  /** Takes entries that seem out of date. */
  void offer(List<Entry> suspects, CallOptions options) {
    if (suspects.isEmpty() || !sweeping.compareAndSet(false, true)) {
      return;
    }
    List<Entry> some = suspects.stream().limit(MAX_ENTRIES).toList();
    Futures.onEnd(
        Futures.start(
            () -> {
              Call call = door.begin(route, Operation.JOB, options, door.threads().workers());
              return door.deliver(
                  call, Futures.start(() -> sweep(some, call)), Function.identity());
            }),
        (unused, error) -> {
          sweeping.set(false);
          if (error != null) {
            LOG.debug("{}: not swept: {}", index.side.name(), error.getClass().getSimpleName());
          }
        });
  }

  private CompletableFuture<Void> sweep(List<Entry> suspects, Call call) {
    return states
        .stored(suspects.stream().map(Entry::member).toList(), call)
        .thenCompose(stored -> call.send(removals(suspects, stored)))
        .thenAccept(answers -> {});
  }

  private List<Request> removals(List<Entry> suspects, Map<Member, States.Stored> stored) {
    Map<Partition, List<Template.Bound>> removals = new HashMap<>();
    for (Entry entry : suspects) {
      if (isSuperseded(entry, stored.get(entry.member()))) {
        removals
            .computeIfAbsent(entry.member().partition(), unused -> new ArrayList<>())
            .add(index.remove(entry.member(), entry.ceiling(), entry.written()));
      }
    }
    return removals.entrySet().stream().map(e -> index.batch(e.getKey(), e.getValue())).toList();
  }

  private boolean isSuperseded(Entry entry, States.@Nullable Stored stored) {
    if (stored == null || stored.written() <= entry.written()) {
      return false;
    }
    State state = stored.state();
    return state == null || !state.ceiling(index.scale).equals(entry.ceiling());
  }
}
