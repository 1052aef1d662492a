package io.saltpan.internal.ranking;

import io.saltpan.CallOptions;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.LazyStatement;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.TablePolicies;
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
final class StaleEntryCleaner {
  private static final Logger LOG = LoggerFactory.getLogger(StaleEntryCleaner.class);
  private static final int MAX_ENTRIES = 1024;

  private final RankingSideTable index;
  private final MemberStateReader states;
  private final RequestEngine engine;
  private final TablePolicies route;

  /** One sweep runs at a time. What is offered meanwhile, a later reader will find again. */
  private final AtomicBoolean sweeping = new AtomicBoolean();

  StaleEntryCleaner(
      RankingSideTable index, MemberStateReader states, RequestEngine engine, TablePolicies route) {
    this.index = index;
    this.states = states;
    this.engine = engine;
    this.route = route;
  }

  /** Takes entries that seem out of date. */
  void offer(List<SideTableEntry> suspects, CallOptions options) {
    if (suspects.isEmpty() || !sweeping.compareAndSet(false, true)) {
      return;
    }
    List<SideTableEntry> some = suspects.stream().limit(MAX_ENTRIES).toList();
    Futures.onEnd(
        Futures.start(
            () -> {
              Call call = engine.begin(route, Operation.JOB, options, engine.threads().workers());
              return engine.deliver(
                  call, Futures.start(() -> sweep(some, call)), Function.identity());
            }),
        (unused, error) -> {
          sweeping.set(false);
          if (error != null) {
            LOG.debug("{}: not swept: {}", index.side.name(), error.getClass().getSimpleName());
          }
        });
  }

  private CompletableFuture<Void> sweep(List<SideTableEntry> suspects, Call call) {
    return states
        .stored(suspects.stream().map(SideTableEntry::member).toList(), call)
        .thenCompose(stored -> call.send(removals(suspects, stored)))
        .thenAccept(answers -> {});
  }

  private List<Request> removals(
      List<SideTableEntry> suspects, Map<Member, MemberStateReader.Stored> stored) {
    Map<Partition, List<LazyStatement.WithValues>> removals = new HashMap<>();
    for (SideTableEntry entry : suspects) {
      if (isSuperseded(entry, stored.get(entry.member()))) {
        removals
            .computeIfAbsent(entry.member().partition(), unused -> new ArrayList<>())
            .add(index.remove(entry.member(), entry.ceiling(), entry.written()));
      }
    }
    return removals.entrySet().stream().map(e -> index.batch(e.getKey(), e.getValue())).toList();
  }

  private boolean isSuperseded(SideTableEntry entry, MemberStateReader.@Nullable Stored stored) {
    if (stored == null || stored.written() <= entry.written()) {
      return false;
    }
    MemberState state = stored.state();
    return state == null || !state.ceiling(index.scale).equals(entry.ceiling());
  }
}
