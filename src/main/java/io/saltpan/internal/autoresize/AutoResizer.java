package io.saltpan.internal.autoresize;

import io.saltpan.AutoResize;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.load.KeyRates;
import io.saltpan.internal.resize.Resizer;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Decides on one table's keys, while this instance is the one that does.
 *
 * <p>Instances never talk to each other. Each writes the rates of its hottest keys to {@code
 * saltpan_load} every few seconds, with a short TTL, and the oldest that is still doing so decides.
 * It adds the rates up, asks the {@link ResizePolicy}, and starts one move for all keys that are
 * due.
 *
 * <p>Nothing depends on there being only one decider. A move is proposed by compare-and-set on the
 * very revision of the layout that it was decided on, so it cannot override a person's resize or a
 * pause, and any number of {@link Resizer}s may drive it. A decider that finds an automatic move
 * finishes it.
 *
 * <p>Growth copies the key's current rows, since it is needed now. Where a copy could make calls
 * fail, and for shrinking, the change starts with the next empty period instead. A table has one
 * move at a time, so growth comes first, and cool keys are gathered for a move twice in each {@code
 * shrinkAfter}.
 *
 * <p>For one thread at a time.
 */
final class AutoResizer {
  /** The layout is one cell, which every instance reads whenever it changes. */
  private static final long MAX_RULE_BYTES = 4 * 1024 * 1024;

  private final ResizableTable table;
  private final long shrinkAfterMillis;
  private final ResizePolicy policy;
  private final DecisionLog log;
  private final Clocks clocks;
  private final Mover mover;
  private final RuleRemover remover;
  private long looks;
  private int looksWaited;

  // In epoch milliseconds.
  private long shrinkDueAt;
  private long removalDueAt;

  /** {@code configured} are the keys that this instance's settings give a count of their own. */
  AutoResizer(
      ResizableTable table,
      AutoResize settings,
      Set<Key> configured,
      DecisionLog log,
      Clocks clocks) {
    this.table = table;
    this.shrinkAfterMillis = settings.shrinkAfter().toMillis();
    this.policy = new ResizePolicy(settings, configured);
    this.log = log;
    this.clocks = clocks;
    this.mover = new Mover(table, settings, log, clocks);
    this.remover = new RuleRemover(table, mover, log, clocks);
    this.shrinkDueAt = now();
    this.removalDueAt = now();
  }

  PeakHistory peaks() {
    return policy.peaks();
  }

  Mover mover() {
    return mover;
  }

  /** Takes a look at the writes of all instances, and starts a move if one is due. Blocks. */
  void look(KeyRates load) {
    // Asked first, so that the layout shows the end of a move that has ended.
    boolean busy = mover.isBusy();
    Layout layout = table.layout();
    policy.observe(load, layout, now());
    if (++looks % RecentHeat.LOOKS == 0) {
      mover.forgetRefusals();
    }
    ResizeState resize = layout.resize();
    if (busy) {
      return;
    } else if (resize != null && resize.automatic()) {
      mover.finish(layout);
      return;
    }
    // Keys that heat up one after another must not keep cool ones waiting for ever.
    boolean overdue = now() - Math.min(shrinkDueAt, removalDueAt) > shrinkAfterMillis;
    if ((overdue && tidy(layout)) || waitsForMoreKeys(layout)) {
      return;
    }
    if (!grow(layout) && looks > ResizePolicy.LOOKS_TO_GROW) {
      boolean unused = tidy(layout);
    }
  }

  /** Loads that come in bursts can be about to be due for ever, so the wait has a limit. */
  private boolean waitsForMoreKeys(Layout layout) {
    boolean waits =
        looksWaited < 2 * ResizePolicy.LOOKS_TO_WAIT
            && policy.isWorthWaiting(layout, table.currentPeriod().orElse(0));
    looksWaited = waits ? looksWaited + 1 : 0;
    return waits;
  }

  /** Says whether it has started a move. */
  private boolean grow(Layout layout) {
    List<Decision> hot = policy.hotKeys(layout, table.currentPeriod().orElse(0));
    hot.stream().filter(decision -> !ResizePolicy.grows(decision)).forEach(log::left);
    return mover.start(
        ways(Mover.Way.COPY, Mover.Way.NEXT_PERIOD),
        way ->
            growing(way == Mover.Way.COPY ? hot : policy.hotKeys(layout, Long.MAX_VALUE), layout),
        layout);
  }

  private List<Mover.Way> ways(Mover.Way preferred, Mover.Way other) {
    return table.currentPeriod().isPresent() ? List.of(preferred, other) : List.of(Mover.Way.COPY);
  }

  /** The hot keys that are to grow. Once the layout is full, only those that have a rule do. */
  private List<Decision> growing(List<Decision> hot, Layout layout) {
    List<Decision> due = hot.stream().filter(ResizePolicy::grows).toList();
    BucketMap ranges = layout.baseRanges();
    if (due.isEmpty()
        || (ranges.keys().size() + Mover.MAX_KEYS <= BucketMap.MAX_KEYS
            && ranges.storedBytes() <= MAX_RULE_BYTES)) {
      return due;
    }
    Predicate<Decision> hasRule = decision -> ranges.keys().containsKey(decision.key());
    log.left(due.stream().filter(hasRule.negate()).toList(), Decision.Reason.LAYOUT_FULL, "");
    return due.stream().filter(hasRule).toList();
  }

  /** Shrinks cool keys or removes rules, if it is time. Says whether it has changed the layout. */
  private boolean tidy(Layout layout) {
    if (now() >= shrinkDueAt) {
      shrinkDueAt = now() + shrinkAfterMillis / 2;
      if (mover.start(
          ways(Mover.Way.NEXT_PERIOD, Mover.Way.COPY),
          way -> policy.coolKeys(layout, way == Mover.Way.NEXT_PERIOD, now()),
          layout)) {
        return true;
      }
    }
    if (now() < removalDueAt) {
      return false;
    }
    boolean allowed = mover.obstacleIn(layout).isEmpty();
    if (allowed && remover.removeExpired(layout)) {
      return true;
    }
    removalDueAt = now() + shrinkAfterMillis;
    return allowed
        && remover.removeEmpty(
            policy.removableKeys(layout, table.currentPeriod().orElse(0), now()), layout);
  }

  private long now() {
    return clocks.micros() / 1000;
  }
}
