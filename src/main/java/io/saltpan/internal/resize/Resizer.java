package io.saltpan.internal.resize;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.DriverException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.LayoutStore;
import io.saltpan.internal.job.CopyRefusedException;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.layout.BucketCounts;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.layout.ResizeState.Phase;
import io.saltpan.internal.request.ErrorKind;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Takes a resize through its phases.
 *
 * <p>Each phase is entered by compare-and-set, and left no sooner than one lease after this mover
 * saw it on every replica; by then no instance acts on the phase before. So movers need no lock.
 * One that was paused repeats work that is harmless: copies keep their write times, and the ranges
 * that it drops are never used again.
 *
 * <p>Cancelling is a compare-and-set alone, so it takes effect while replicas are down. Only the
 * removal of the copies waits for them.
 */
public final class Resizer implements JobSteps {
  private static final Duration MAX_POLL = Duration.ofSeconds(1);
  private static final Duration MIN_GRACE = Duration.ofMillis(500);

  /** The work on a table's rows. */
  public interface Rows {
    /** The highest number that the bucket column can hold. */
    long maxBucket();

    /** Refuses to start a move that could not be faithful. */
    void check(Layout layout);

    /**
     * Copies the rows that move into their new ranges. A {@link CopyRefusedException} undoes the
     * move.
     */
    JobSteps copy(Layout layout);

    /** Deletes the ranges that a retiring or cancelled move leaves unused. */
    JobSteps drop(Layout layout);
  }

  /**
   * What the caller wants.
   *
   * @param counts the counts to move to, or null for the move in {@code pending}
   */
  public record Goal(@Nullable BucketCounts counts, @Nullable Layout pending, boolean cancel) {}

  /** When the present phase was first known to be on every replica. */
  private record Confirmed(long nanos, long micros) {}

  private final TableName table;
  private final LayoutStore store;
  private final Clocks clocks;
  private final Rows rows;
  private final Goal goal;

  private @Nullable Layout known;
  private boolean doubtful = true;
  private long polledAt;
  private @Nullable Confirmed confirmed;
  private @Nullable JobSteps work;

  /** The last layout seen that had the caller's move. */
  private @Nullable Layout followed;

  /** A proposal of this mover's whose reply was lost. */
  private @Nullable Layout maybeProposed;

  private @Nullable SaltpanException refusal;
  private int proposals;
  private long copied;
  private Phase phase = Phase.ANNOUNCED;

  public Resizer(TableName table, LayoutStore store, Clocks clocks, Rows rows, Goal goal) {
    this.table = table;
    this.store = store;
    this.clocks = clocks;
    this.rows = rows;
    this.goal = goal;
    this.followed = goal.pending();
  }

  @Override
  public Optional<Duration> step() {
    Layout layout = known;
    if (layout == null || doubtful || clocks.nanos() - polledAt >= poll(layout).toNanos()) {
      // Learns of other movers' changes, and of how an attempt whose reply was lost ended.
      layout = store.latest();
      learn(layout);
    }
    ResizeState resize = layout.resize();
    if (followed == null && maybeProposed != null && wasStored(maybeProposed, layout)) {
      followed = maybeProposed;
    }
    if (followed != null) {
      if (resize == null || resize.firstBucket() != followed.requireResize().firstBucket()) {
        return conclude(layout, followed);
      }
      followed = layout;
    } else if (resize == null || resize.phase() != Phase.CANCELLED || goal.cancel()) {
      return begin(layout);
    }
    // A move that was cancelled is cleared out of a new one's way.
    return advance(layout, layout.requireResize());
  }

  /** A change of the bounds alone leaves the wait and the work of a phase as they are. */
  private void learn(Layout layout) {
    if (known == null
        || !Objects.equals(known.resize(), layout.resize())
        || !Objects.equals(known.ranking(), layout.ranking())) {
      confirmed = null;
      work = null;
    }
    known = layout;
    doubtful = false;
    polledAt = clocks.nanos();
  }

  private boolean replace(Layout expected, Layout next) {
    doubtful = true;
    boolean replaced = store.replace(expected, next);
    if (replaced) {
      learn(next);
      if (followed != null && next.resize() != null) {
        followed = next;
      }
    }
    return replaced;
  }

  private Optional<Duration> enter(Layout expected, Layout next) {
    boolean unused = replace(expected, next);
    return JobSteps.goOnIf(true);
  }

  /**
   * Its numbers were taken, and not by a move to other counts. It may have been cancelled since.
   */
  private boolean wasStored(Layout proposal, Layout layout) {
    ResizeState own = proposal.requireResize();
    ResizeState resize = layout.resize();
    return layout.nextBucket() > own.firstBucket()
        && (resize == null
            || resize.firstBucket() != own.firstBucket()
            || resize.target().has(requireNonNull(goal.counts())));
  }

  private Optional<Duration> begin(Layout layout) {
    ResizeState resize = layout.resize();
    BucketCounts counts = requireNonNull(goal.counts());
    boolean has = layout.rules().has(counts);
    if (resize != null && !has && resize.target().has(counts)) {
      followed = layout;
      return JobSteps.goOnIf(true);
    }
    if (has && (resize == null || resize.target().has(counts))) {
      if (goal.cancel()) {
        throw tooLateToCancel();
      }
      return Optional.empty();
    }
    if (goal.cancel() && (resize == null || resize.phase() == Phase.CANCELLED)) {
      return Optional.empty();
    }
    if (resize != null) {
      throw new SaltpanException(
          table + ": another resize is under way. Run or cancel pendingResize() first.");
    }
    rows.check(layout);
    Layout proposal = layout.proposing(counts, nextFence(layout.terms()));
    Optional<String> excess = excess(proposal);
    if (excess.isPresent()) {
      throw table.refuse(excess.get());
    }
    // Followed from here on, or a cancel that came at once would be answered by a new proposal.
    Layout earlier = maybeProposed;
    maybeProposed = proposal;
    if (replace(layout, proposal)) {
      followed = proposal;
    }
    maybeProposed = earlier;
    return JobSteps.goOnIf(true);
  }

  private Optional<String> excess(Layout proposal) {
    if (proposal.nextBucket() - 1 > rows.maxBucket()) {
      return Optional.of(
          "the bucket column holds numbers up to %d, and the resize needs fresh ones up to %d. Copy the rows to a table with a wider column."
              .formatted(rows.maxBucket(), proposal.nextBucket() - 1));
    }
    return proposal.requireResize().target().keys().size() <= BucketMap.MAX_KEYS
        ? Optional.empty()
        : Optional.of(
            "at most %,d keys can have a count of their own.".formatted(BucketMap.MAX_KEYS));
  }

  /** Leaves time for the proposal to spread, and twice as much after each that came too late. */
  private long nextFence(LayoutSettings terms) {
    Duration grace =
        max(terms.lease().dividedBy(4), MIN_GRACE).multipliedBy(1L << Math.min(proposals++, 6));
    return clocks.micros() + grace.toNanos() / 1000 + unawareMicros(terms);
  }

  /** For how long after a change is confirmed an instance can stamp writes without knowing it. */
  private static long unawareMicros(LayoutSettings terms) {
    return terms.outlastingLease().toNanos() / 1000 + terms.skewMicros();
  }

  private Optional<Duration> advance(Layout layout, ResizeState resize) {
    phase = resize.phase() == Phase.PROPOSED ? Phase.ANNOUNCED : resize.phase();
    if (goal.cancel() && resize.phase().hasSwitched()) {
      throw tooLateToCancel();
    }
    boolean givesUp = goal.cancel() || refusal != null;
    if (givesUp && resize.phase() != Phase.CANCELLED && !resize.phase().hasSwitched()) {
      return enter(layout, layout.in(Phase.CANCELLED));
    }
    try {
      return confirmed == null ? confirm(resize) : advance(layout, resize, confirmed);
    } catch (DriverException | SaltpanException e) {
      throw ErrorKind.mayPass(e) ? e : stopped(resize, e);
    }
  }

  private Optional<Duration> confirm(ResizeState resize) {
    if (resize.equals(store.confirm().resize())) {
      confirmed = new Confirmed(clocks.nanos(), clocks.micros());
    } else {
      doubtful = true;
    }
    return JobSteps.goOnIf(true);
  }

  private Optional<Duration> advance(Layout layout, ResizeState resize, Confirmed since) {
    if (resize.phase() == Phase.PROPOSED) {
      return announce(layout, resize, since);
    }
    Duration left =
        resize.phase() == Phase.ANNOUNCED
            ? Duration.of(
                resize.fence() + layout.terms().skewMicros() + 1000 - clocks.micros(),
                ChronoUnit.MICROS)
            : layout.terms().outlastingLease().minusNanos(clocks.nanos() - since.nanos());
    if (left.compareTo(Duration.ZERO) > 0) {
      return Optional.of(Collections.min(List.of(left, poll(layout))));
    }
    return switch (resize.phase()) {
      case PROPOSED, ANNOUNCED -> enter(layout, layout.in(Phase.COPYING));
      case COPYING -> perform(layout, rows::copy, layout.in(Phase.SWITCHED));
      case SWITCHED -> enter(layout, layout.in(Phase.RETIRING));
      case RETIRING, CANCELLED -> perform(layout, rows::drop, layout.settled());
    };
  }

  /** A fence is sound only if the proposal was everywhere in time, which a stall can prevent. */
  private Optional<Duration> announce(Layout layout, ResizeState resize, Confirmed since) {
    if (since.micros() + unawareMicros(layout.terms()) <= resize.fence()) {
      return enter(layout, layout.in(Phase.ANNOUNCED));
    }
    Layout again = layout.proposingAgain(resize, nextFence(layout.terms()));
    refusal = excess(again).map(problem -> new CopyRefusedException(table, problem)).orElse(null);
    return refusal == null ? enter(layout, again) : JobSteps.goOnIf(true);
  }

  private Optional<Duration> perform(Layout layout, Function<Layout, JobSteps> start, Layout next) {
    try {
      if (work == null) {
        // Under format 1 the bounds are in notes, which only a read of all replicas has in full.
        Layout everywhere = store.confirm();
        doubtful = !Objects.equals(everywhere.resize(), layout.resize());
        work = doubtful ? null : start.apply(everywhere);
        return JobSteps.goOnIf(true);
      }
      Optional<Duration> pause = work.step();
      copied = Math.max(copied, work.rows());
      return pause.isPresent() ? pause : enter(layout, next);
    } catch (CopyRefusedException e) {
      if (layout.requireResize().phase() != Phase.COPYING) {
        throw e;
      }
      refusal = e;
      return JobSteps.goOnIf(true);
    }
  }

  /** Reports on a move that is no longer in the layout. {@code last} is how it was last seen. */
  private Optional<Duration> conclude(Layout layout, Layout last) {
    ResizeState resize = last.requireResize();
    // Ranges are never used twice, so the rules from before a switch cannot come back.
    boolean cancelled = resize.phase() == Phase.CANCELLED || layout.rules().equals(last.rules());
    if (goal.cancel() && !cancelled) {
      throw tooLateToCancel();
    }
    if (goal.cancel()
        || resize.phase().hasSwitched()
        || (!cancelled && layout.rules().counts().equals(resize.target().counts()))) {
      return Optional.empty();
    }
    throw new SaltpanException(
        refusal == null
            ? table + ": the resize was cancelled, or followed by another."
            : refusal.getMessage() + " The resize was undone.");
  }

  private SaltpanException stopped(ResizeState resize, RuntimeException cause) {
    String state;
    if (resize.phase() == Phase.CANCELLED) {
      state =
          "%sThe resize is cancelled, but its copies are not removed yet. Once this is mended, call pendingResize().cancel()."
              .formatted(refusal == null ? "" : refusal.getMessage() + " ");
    } else if (resize.phase().hasSwitched()) {
      state =
          "Reads have switched. Once this is mended, finish the resize with pendingResize().run().";
    } else {
      state = "Once this is mended, go on with pendingResize().run(), or else cancel that.";
    }
    String problem =
        cause instanceof SaltpanException
            ? cause.getMessage()
            : table + ": the resize was stopped by " + cause.getClass().getSimpleName() + ".";
    return new SaltpanException(
        problem + " " + state, cause instanceof SaltpanException ? cause.getCause() : cause, false);
  }

  private SaltpanException tooLateToCancel() {
    return new SaltpanException(
        table + ": reads have switched, so the resize cannot be cancelled. Resize back instead.");
  }

  /** Short enough that a mover stops copying before a cancelled range is dropped. */
  private static Duration poll(Layout layout) {
    return Collections.min(List.of(layout.terms().lease().dividedBy(2), MAX_POLL));
  }

  private static Duration max(Duration a, Duration b) {
    return a.compareTo(b) > 0 ? a : b;
  }

  @Override
  public String phase() {
    return phase.label();
  }

  @Override
  public long rows() {
    return copied;
  }
}
