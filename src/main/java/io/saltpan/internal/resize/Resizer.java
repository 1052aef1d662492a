package io.saltpan.internal.resize;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.DriverException;
import io.saltpan.SaltpanException;
import io.saltpan.internal.catalog.Clocks;
import io.saltpan.internal.catalog.LayoutStore;
import io.saltpan.internal.job.CopyRefusedException;
import io.saltpan.internal.job.JobSteps;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.RemovedRules;
import io.saltpan.internal.layout.ResizeRequest;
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
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Changes the number of buckets of a table that is in use, by taking a resize through its phases.
 *
 * <p>A resize copies rows to a fresh range of bucket numbers. It is proposed in the stored layout
 * with a <em>fence</em>, a timestamp by which every instance will know of it. Writes with a later
 * timestamp go to both ranges. Once the fence has passed, the rows are copied with their
 * timestamps, reads switch to the new range, and the old one is deleted. See {@link Phase}.
 *
 * <p>Instances use a layout only while their lease on it lasts. Each phase is entered by
 * compare-and-set, and is left only after it was seen on every replica and all leases on the phase
 * before have ended (PROPOSED and ANNOUNCED share one such wait, until the fence). So resizers need
 * no lock. One that was paused repeats only harmless work: copies keep their timestamps, and so do
 * the tombstones of a range that it deletes.
 *
 * <p>A change from a period that no row can be in yet takes the same phases, with no fence and
 * nothing to copy. It holds only if every instance knows of it before that period can be written,
 * and is cancelled otherwise. It ends before then, unless it is held up, so no row is written
 * twice.
 *
 * <p>A key under whose rule no row lies returns to the usual range in the same phases too. In place
 * of the copy, the resize checks that the key is still empty: see {@link RemovedRules}.
 *
 * <p>Cancelling needs only the compare-and-set, so it takes effect while replicas are down. Only
 * the removal of the copies waits for them.
 */
public final class Resizer implements JobSteps {
  private static final Duration MAX_POLL = Duration.ofSeconds(1);
  private static final Duration MIN_GRACE = Duration.ofMillis(500);

  /**
   * A change that copies nothing leaves this many times what it needs, for another to take over.
   */
  private static final int LEAD_FACTOR = 3;

  /** The work on a table's rows. */
  public interface Rows {
    /** The highest number that the bucket column can hold. */
    long maxBucket();

    /** The first period in which no instance can write within some time from now. */
    long firstEmptyPeriod(Layout layout, Duration within);

    /** Refuses a proposal that would change or lose data. */
    void check(Layout proposal);

    /** Copies rows to their new ranges. A {@link CopyRefusedException} undoes the resize. */
    JobSteps copy(Layout layout);

    /** Deletes the ranges that a retiring or cancelled resize leaves unused. */
    JobSteps drop(Layout layout);
  }

  /**
   * What the caller wants.
   *
   * @param request the change, or null for the resize in {@code pending}
   * @param basis the only revision of the layout to which the change may be made, or null for any
   */
  public record Goal(
      @Nullable ResizeRequest request,
      @Nullable Layout pending,
      boolean cancel,
      @Nullable UUID basis) {}

  /** When the present phase was first known to be on every replica. */
  private record Confirmed(long nanos, long micros) {}

  private final TableName table;
  private final LayoutStore store;
  private final Clocks clocks;
  private final Rows rows;
  private final Goal goal;

  private @Nullable Layout known;
  private boolean mustReread = true;
  private long polledAt;
  private @Nullable Confirmed confirmed;
  private @Nullable JobSteps work;

  /** The last layout seen that had the caller's resize. */
  private @Nullable Layout followed;

  /** A proposal that was sent, and may have been stored although its reply was lost. */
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
    if (layout == null
        || mustReread
        || clocks.nanos() - polledAt >= pollInterval(layout).toNanos()) {
      // Picks up other resizers' changes, and the outcome of a write whose reply was lost.
      layout = store.latest();
      adopt(layout);
    }
    ResizeState resize = layout.resize();
    if (followed == null
        && maybeProposed != null
        && layout.nextBucket() > maybeProposed.requireResize().firstBucket()) {
      // Decided only once, since a rival that has ended can no longer be told from the proposal.
      followed = isRival(resize, maybeProposed.requireResize()) ? null : maybeProposed;
      maybeProposed = null;
    }
    if (followed != null) {
      if (resize == null || resize.firstBucket() != followed.requireResize().firstBucket()) {
        return conclude(layout, followed);
      }
      followed = layout;
    } else if (resize == null || resize.phase() != Phase.CANCELLED || goal.cancel()) {
      return begin(layout);
    }
    // This also finishes someone else's cancelled resize, which must end before a new one begins.
    return advance(layout, layout.requireResize());
  }

  /** Adopts a layout. The phase's wait and work restart only if its resize or ranking differs. */
  private void adopt(Layout layout) {
    if (known == null
        || !Objects.equals(known.resize(), layout.resize())
        || !Objects.equals(known.ranking(), layout.ranking())) {
      confirmed = null;
      work = null;
    }
    if (followed == null && known != null && known.nextBucket() != layout.nextBucket()) {
      // It concerned an automatic resize that was in the way, and must not cancel the next one.
      refusal = null;
    }
    known = layout;
    mustReread = false;
    polledAt = clocks.nanos();
  }

  private boolean replace(Layout expected, Layout next) {
    mustReread = true;
    boolean replaced = store.replace(expected, next);
    if (replaced) {
      adopt(next);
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

  /** Whether a resize to other counts has taken a proposal's bucket numbers. */
  private static boolean isRival(@Nullable ResizeState resize, ResizeState proposed) {
    return resize != null
        && resize.firstBucket() == proposed.firstBucket()
        && !resize.target().counts().equals(proposed.target().counts());
  }

  private Optional<Duration> begin(Layout layout) {
    ResizeState resize = layout.resize();
    if (goal.basis() != null && !goal.basis().equals(layout.revision())) {
      return Optional.empty();
    }
    ResizeRequest request = requestUnder(layout);
    boolean has = request.isMetBy(layout.baseRanges(), layout);
    // A key may have been emptied since an earlier run of this resize began.
    ResizeRequest counts = request.keepingRules();
    ResizeRequest unmet = counts.isMetBy(layout.baseRanges(), layout) ? request : counts;
    if (resize != null && !has && unmet.isMetBy(resize.target(), layout)) {
      followed = layout;
      return JobSteps.goOnIf(true);
    }
    if (has && (resize == null || request.isMetBy(resize.target(), layout))) {
      if (goal.cancel()) {
        throw tooLateToCancel();
      }
      return Optional.empty();
    }
    if (goal.cancel() && (resize == null || resize.phase() == Phase.CANCELLED)) {
      return Optional.empty();
    }
    if (resize != null && resize.automatic() && !goal.cancel()) {
      // No person knows of it, so the caller should not have to deal with it.
      return advance(layout, resize);
    } else if (resize != null) {
      throw new SaltpanException(
          table + ": another resize is under way. Run or cancel pendingResize() first.");
    }
    refusal = null;
    // The checks take time, which a fence that was chosen before them would lack.
    rows.check(request.proposeIn(layout, clocks.micros(), clocks.micros()));
    Layout proposal =
        request.proposeIn(
            layout, nextFence(layout, !request.emptyKeys().isEmpty()), clocks.micros());
    Optional<String> exceededLimit = exceededLimit(proposal);
    if (exceededLimit.isPresent()) {
      throw table.refuse(exceededLimit.get());
    }
    // Remembered before it is sent. Otherwise, if the reply were lost and the resize cancelled at
    // once, the next step would propose it again.
    Layout earlier = maybeProposed;
    maybeProposed = proposal;
    if (replace(layout, proposal)) {
      followed = proposal;
    }
    maybeProposed = earlier;
    return JobSteps.goOnIf(true);
  }

  /** The caller's request. One that copies nothing gets its first period only now. */
  private ResizeRequest requestUnder(Layout layout) {
    ResizeRequest request = requireNonNull(goal.request());
    ResizeState resize = layout.resize();
    if (request.copies()) {
      return request;
    }
    return request.from(
        resize != null && !resize.copies()
            ? resize.from()
            : rows.firstEmptyPeriod(
                layout, timeToEnd(layout.settings()).multipliedBy(LEAD_FACTOR)));
  }

  /**
   * The time that a change which copies nothing needs from its proposal until writes are single.
   */
  private static Duration timeToEnd(LayoutSettings settings) {
    return settings.outlastingLease().multipliedBy(2).plus(settings.skew()).plus(MIN_GRACE);
  }

  private Optional<String> exceededLimit(Layout proposal) {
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

  /** Allows time for a proposal to reach all replicas, and doubles it after each late proposal. */
  private long nextFence(Layout layout, boolean reusesRanges) {
    LayoutSettings settings = layout.settings();
    Duration base = Collections.max(List.of(settings.lease().dividedBy(4), MIN_GRACE));
    Duration grace = base.multipliedBy(1L << Math.min(proposals++, 6));
    // The tombstones of the last resize are dated ahead, and must not hide a write after the fence.
    long pastTombstones = reusesRanges ? 2 * settings.skewMicros() : 0;
    return clocks.micros() + grace.toNanos() / 1000 + unawareMicros(settings) + pastTombstones;
  }

  /** How long after a change is confirmed an instance unaware of it can still take timestamps. */
  private static long unawareMicros(LayoutSettings settings) {
    return settings.outlastingLease().toNanos() / 1000 + settings.skewMicros();
  }

  private Optional<Duration> advance(Layout layout, ResizeState resize) {
    phase = resize.shownPhase();
    if (!resize.copies()
        && resize.canBeCancelled()
        && rows.firstEmptyPeriod(layout, timeToEnd(layout.settings())) > resize.from()) {
      refusal =
          new CopyRefusedException(
              table, "the change was held up until its first period was about to begin.");
    }
    if (goal.cancel() && resize.phase().hasSwitched()) {
      throw tooLateToCancel();
    }
    boolean givesUp = goal.cancel() || refusal != null;
    if (givesUp && resize.canBeCancelled()) {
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
      mustReread = true;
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
                resize.fence() + layout.settings().skewMicros() + 1000 - clocks.micros(),
                ChronoUnit.MICROS)
            : layout.settings().outlastingLease().minusNanos(clocks.nanos() - since.nanos());
    if (left.compareTo(Duration.ZERO) > 0) {
      return Optional.of(Collections.min(List.of(left, pollInterval(layout))));
    }
    return switch (resize.phase()) {
      case PROPOSED, ANNOUNCED -> enter(layout, layout.in(Phase.COPYING));
      case COPYING -> perform(layout, rows::copy, layout.in(Phase.SWITCHED));
      case SWITCHED -> enter(layout, layout.in(Phase.RETIRING));
      case RETIRING, CANCELLED -> perform(layout, rows::drop, layout.settled());
    };
  }

  /** Announces a proposal that reached all replicas in time for its fence, or proposes anew. */
  private Optional<Duration> announce(Layout layout, ResizeState resize, Confirmed since) {
    // A change that copies nothing has just been found to be in time for its first period.
    if (!resize.copies() || since.micros() + unawareMicros(layout.settings()) <= resize.fence()) {
      return enter(layout, layout.in(Phase.ANNOUNCED));
    }
    Layout again =
        layout.proposingAgain(
            resize, nextFence(layout, !resize.returningKeys(layout.baseRanges()).isEmpty()));
    refusal =
        exceededLimit(again).map(problem -> new CopyRefusedException(table, problem)).orElse(null);
    return refusal == null ? enter(layout, again) : JobSteps.goOnIf(true);
  }

  private Optional<Duration> perform(Layout layout, Function<Layout, JobSteps> start, Layout next) {
    try {
      if (work == null) {
        // Under format 1 the bounds are in notes, which only a read of all replicas has in full.
        Layout everywhere = store.confirm();
        JobSteps prepared =
            Objects.equals(everywhere.resize(), layout.resize()) ? start.apply(everywhere) : null;
        // The work has chosen timestamps and periods by the clock. They are safe only if the phase
        // had not ended by then, which it may have if this process was paused.
        mustReread = prepared == null || !Objects.equals(store.latest().resize(), layout.resize());
        work = mustReread ? null : prepared;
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

  /** Reports on a resize that has left the layout. {@code last} is the last layout that had it. */
  private Optional<Duration> conclude(Layout layout, Layout last) {
    ResizeState resize = last.requireResize();
    // The rules from before a switch come back only if a later resize has undone all of it.
    boolean cancelled =
        resize.phase() == Phase.CANCELLED || layout.baseRanges().equals(last.baseRanges());
    if (goal.cancel() && !cancelled) {
      throw tooLateToCancel();
    }
    if (goal.cancel()
        || resize.phase().hasSwitched()
        || (!cancelled && layout.baseRanges().counts().equals(resize.target().counts()))) {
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

  /** Rereading the layout this often stops a copy before its cancelled range is deleted. */
  private static Duration pollInterval(Layout layout) {
    return Collections.min(List.of(layout.settings().lease().dividedBy(2), MAX_POLL));
  }

  /** Whether the caller's resize is, or has been, in the stored layout. */
  public boolean hasBegun() {
    return followed != null;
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
