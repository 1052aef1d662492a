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
 * Removes, in the background, the entries that concurrent and late writes left in the side table.
 *
 * <p>An entry is deleted only if its member's state has a strictly later timestamp. The delete has
 * the entry's own timestamp, so a write that has renewed the entry since is safe. A missing state
 * proves nothing, since the replica that was read may not have it yet.
 */
final class StaleEntryCleaner {
  private static final Logger LOG = LoggerFactory.getLogger(StaleEntryCleaner.class);
  private static final int MAX_ENTRIES = 1024;

  private final RankingSideTable side;
  private final RequestEngine engine;
  private final TablePolicies policies;

  /** One cleanup runs at a time. Entries offered meanwhile wait for a page to meet them again. */
  private final AtomicBoolean running = new AtomicBoolean();

  StaleEntryCleaner(RankingSideTable side, RequestEngine engine, TablePolicies policies) {
    this.side = side;
    this.engine = engine;
    this.policies = policies;
  }

  /** Takes entries that seem out of date. */
  void offer(List<SideTableEntry> suspects, CallOptions options) {
    if (suspects.isEmpty() || !running.compareAndSet(false, true)) {
      return;
    }
    List<SideTableEntry> some = suspects.stream().limit(MAX_ENTRIES).toList();
    Futures.onEnd(
        Futures.start(() -> removeStale(some, options)),
        (unused, error) -> {
          running.set(false);
          if (error != null) {
            LOG.debug("{}: not swept: {}", side.table.name(), error.getClass().getSimpleName());
          }
        });
  }

  private CompletableFuture<?> removeStale(List<SideTableEntry> suspects, CallOptions options) {
    List<Member> members = suspects.stream().map(SideTableEntry::member).toList();
    Call call = engine.begin(policies, Operation.JOB, options, engine.threads().workers());
    var work =
        Futures.start(() -> side.states.stored(members, call))
            .thenCompose(stored -> call.send(removals(suspects, stored)));
    return engine.deliver(call, work, Function.identity());
  }

  private List<Request> removals(
      List<SideTableEntry> suspects, Map<Member, MemberStateReader.Stored> stored) {
    Map<Partition, List<LazyStatement.WithValues>> removals = new HashMap<>();
    for (SideTableEntry entry : suspects) {
      if (isSuperseded(entry, stored.get(entry.member()))) {
        removals
            .computeIfAbsent(entry.member().partition(), unused -> new ArrayList<>())
            .add(side.remove(entry.member(), entry.ceiling(), entry.timestamp()));
      }
    }
    return removals.entrySet().stream().map(e -> side.batch(e.getKey(), e.getValue())).toList();
  }

  private boolean isSuperseded(SideTableEntry entry, MemberStateReader.@Nullable Stored stored) {
    if (stored == null || stored.timestamp() <= entry.timestamp()) {
      return false;
    }
    MemberState state = stored.state();
    return state == null || !state.ceiling(side.grid).equals(entry.ceiling());
  }
}
