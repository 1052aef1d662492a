package io.saltpan.internal.autoresize;

import com.datastax.oss.driver.api.core.DriverException;
import io.saltpan.AutoResize;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.layout.BucketCounts;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.RangesByPeriod;
import io.saltpan.internal.layout.ResizeRequest;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.resize.Resizer;
import io.saltpan.internal.schema.ServerRefusal;
import java.time.Duration;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Turns decisions into one move at a time, in a way that the table allows. It reports each
 * decision, whether that is carried out or held back. For one thread at a time.
 */
final class Mover {
  /** Bounds a move, and the time that it keeps other hot keys waiting. */
  static final int MAX_KEYS = 1000;

  /** How a move treats the rows that are there. */
  enum Way {
    COPY,
    /** It starts with a period that has none. */
    NEXT_PERIOD,
    /** It removes the rules of keys that have none. */
    REMOVAL
  }

  /** A way is not tried again until some time after it has failed, in epoch milliseconds. */
  private record FailedMove(String message, long until) {}

  private record Running(Way way, CompletableFuture<Void> ended) {}

  private final ResizableTable table;
  private final AutoResize settings;
  private final DecisionLog log;
  private final Clocks clocks;

  /** Asking takes several requests, and a key that is refused stays due on every look. */
  private final Map<Way, Optional<String>> refusals = new EnumMap<>(Way.class);

  private final Map<Way, FailedMove> failures = new EnumMap<>(Way.class);
  private volatile @Nullable Running running;
  private boolean refused;
  private long finishAgainAt;

  Mover(ResizableTable table, AutoResize settings, DecisionLog log, Clocks clocks) {
    this.table = table;
    this.settings = settings;
    this.log = log;
    this.clocks = clocks;
  }

  /** Whether its last move is still under way. If that has failed, this takes note of it. */
  boolean isBusy() {
    Running last = running;
    if (last == null || !last.ended().isDone()) {
      return last != null;
    }
    running = null;
    Futures.onEnd(
        last.ended(),
        (unused, error) -> {
          if (error != null) {
            failed(last.way(), error);
          }
        });
    return false;
  }

  private void failed(Way way, Throwable error) {
    // What made a copy fail is likely to stay, and each attempt doubles some writes for minutes.
    Duration wait = way == Way.COPY ? settings.shrinkAfter() : table.layout().settings().lease();
    failures.put(
        way,
        new FailedMove(
            String.valueOf(error.getMessage()), clocks.micros() / 1000 + wait.toMillis()));
    refused |= error.getCause() instanceof DriverException cause && ServerRefusal.isDenial(cause);
  }

  /** Whether it was refused something that an instance with another role or settings may not be. */
  boolean wasRefused() {
    return refused;
  }

  void forgetRefusals() {
    refusals.clear();
  }

  /** Stops driving its move, which stays in the layout. Any thread may call this. */
  void stop() {
    Optional.ofNullable(running).ifPresent(last -> last.ended().cancel(false));
  }

  /** Why no move may begin now, if none may. */
  Optional<Decision.Reason> obstacleIn(Layout layout) {
    if (settings.reportsOnly()) {
      return Optional.of(Decision.Reason.REPORT_ONLY);
    } else if (layout.automatic().paused()) {
      return Optional.of(Decision.Reason.PAUSED);
    } else if (layout.resize() != null) {
      return Optional.of(Decision.Reason.OTHER_RESIZE);
    }
    // A move would stall, and meanwhile send writes twice, some of them to the missing node.
    return table.hasNodeDown() ? Optional.of(Decision.Reason.NODE_DOWN) : Optional.empty();
  }

  /**
   * Starts a move in the first way that is allowed, and says whether it did. Blocks.
   *
   * @param ways in order of preference
   * @param dueBy the changes that are due, if they are made in some way
   */
  boolean start(List<Way> ways, Function<Way, List<Decision>> dueBy, Layout layout) {
    List<Decision> due = dueBy.apply(ways.get(0));
    if (due.isEmpty()) {
      return false;
    }
    Optional<Decision.Reason> obstacle = obstacleIn(layout);
    if (obstacle.isPresent()) {
      log.left(due, obstacle.get(), "");
      return false;
    }
    Set<String> reasons = new LinkedHashSet<>();
    for (Way way : ways) {
      Optional<String> failure = failureOf(way);
      Optional<String> refusal =
          failure.or(
              () ->
                  refusals.computeIfAbsent(
                      way, unused -> table.refusalOf(request(due, way), layout)));
      if (refusal.isEmpty()) {
        return start(way == ways.get(0) ? due : dueBy.apply(way), way, layout);
      }
      reasons.add(refusal.get());
    }
    log.left(due, Decision.Reason.REFUSED, String.join(" ", reasons));
    refused |= ways.stream().allMatch(way -> failureOf(way).isEmpty());
    return false;
  }

  private Optional<String> failureOf(Way way) {
    return Optional.ofNullable(failures.get(way))
        .filter(failed -> failed.until() > clocks.micros() / 1000)
        .map(FailedMove::message);
  }

  private boolean start(List<Decision> due, Way way, Layout layout) {
    List<Decision> chosen =
        due.stream()
            .sorted(Comparator.comparingDouble(Decision::rate).reversed())
            .limit(MAX_KEYS)
            .toList();
    if (!chosen.isEmpty()) {
      run(
          new Resizer.Goal(request(chosen, way), null, false, layout.revision()),
          way,
          () -> log.changed(chosen, way == Way.NEXT_PERIOD));
    }
    return !chosen.isEmpty();
  }

  private ResizeRequest request(List<Decision> decisions, Way way) {
    Map<Key, Integer> counts =
        decisions.stream().collect(Collectors.toMap(Decision::key, Decision::to));
    return new ResizeRequest(
        new BucketCounts(
            counts, OptionalInt.empty(), table.currentPeriod().orElse(RangesByPeriod.ALWAYS)),
        ResizeRequest.Requester.AUTOMATIC,
        way != Way.NEXT_PERIOD,
        way == Way.REMOVAL ? counts.keySet() : Set.of());
  }

  /** Goes on with the automatic move in a layout, which another instance may have begun. */
  void finish(Layout layout) {
    ResizeState resize = layout.requireResize();
    Way way =
        !resize.copies()
            ? Way.NEXT_PERIOD
            : resize.firstFreshBucket().isPresent() ? Way.COPY : Way.REMOVAL;
    if (!settings.reportsOnly() && clocks.micros() >= finishAgainAt) {
      // If it cannot be finished, trying on every look would only fill the log.
      finishAgainAt =
          clocks.micros() + TimeUnit.MILLISECONDS.toMicros(layout.settings().lease().toMillis());
      run(new Resizer.Goal(null, layout, false, null), way, () -> {});
    }
  }

  private void run(Resizer.Goal goal, Way way, Runnable onBegun) {
    running = new Running(way, table.move(goal, onBegun));
  }
}
