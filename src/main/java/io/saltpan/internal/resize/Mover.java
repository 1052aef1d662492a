package io.saltpan.internal.resize;

import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.Clocks;
import io.saltpan.internal.layout.Counts;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutStore;
import io.saltpan.internal.layout.Move;
import io.saltpan.internal.layout.Move.Phase;
import io.saltpan.internal.layout.Rules;
import io.saltpan.internal.layout.Terms;
import io.saltpan.internal.schema.TableName;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes a resize through its phases.
 *
 * <p>Each phase is entered by compare-and-set, and left no sooner than one lease after this mover
 * saw it reach every data centre; by then no instance acts on the phase before. So movers need no
 * lock. One that was paused repeats work that is harmless: copies keep their write times, and the
 * ranges that it drops are never used again.
 */
public final class Mover implements Steps {

  private static final Duration MAX_POLL = Duration.ofSeconds(1);
  private static final Duration MIN_GRACE = Duration.ofMillis(500);

  /** The work on a table's rows. */
  public interface Rows {

    /** The highest number that the bucket column can hold. */
    long maxBucket();

    /** Copies the rows that move into their new ranges. */
    Steps copy(Layout layout);

    /** Deletes the ranges that a retiring or cancelled move leaves unused. */
    Steps drop(Layout layout);
  }

  /**
   * What the caller wants.
   *
   * @param counts the counts to move to, or null for whatever move is under way
   */
  public record Goal(@Nullable Counts counts, boolean cancel) {}

  /** A revision, and when it was first known to be everywhere. */
  private record Published(Layout layout, long nanos, long micros) {}

  private final TableName table;
  private final LayoutStore store;
  private final Clocks clocks;
  private final Rows rows;
  private final Goal goal;

  private @Nullable Published published;
  private @Nullable Move followed;
  private @Nullable Steps work;
  private @Nullable SaltpanException refusal;
  private boolean doubtful = true;
  private long polledAt;
  private int proposals;
  private long copied;
  private Phase phase = Phase.ANNOUNCED;

  public Mover(TableName table, LayoutStore store, Clocks clocks, Rows rows, Goal goal) {
    this.table = table;
    this.store = store;
    this.clocks = clocks;
    this.rows = rows;
    this.goal = goal;
  }

  @Override
  public Optional<Duration> step() {
    Published now = published;
    if (now == null || doubtful || clocks.nanos() - polledAt >= poll(now.layout()).toNanos()) {
      // Learns of other movers' changes, and of how an attempt whose reply was lost ended.
      Layout latest = store.latest();
      if (now == null || !latest.revision().equals(now.layout().revision())) {
        return publish(latest, latest);
      }
      doubtful = false;
      polledAt = clocks.nanos();
    }
    Layout layout = now.layout();
    Move move = layout.move();
    if (followed != null && (move == null || move.firstBucket() != followed.firstBucket())) {
      return conclude(layout, followed);
    }
    if (followed == null && (move == null || move.phase() != Phase.CANCELLED || joins(layout))) {
      return begin(layout);
    }
    return advance(now, layout.requireMove());
  }

  private Optional<Duration> publish(Layout expected, Layout next) {
    doubtful = true;
    if (store.publish(expected, next)) {
      published = new Published(next, clocks.nanos(), clocks.micros());
      polledAt = clocks.nanos();
      doubtful = false;
      work = null;
    }
    return Steps.goOnIf(true);
  }

  /** Whether the move under way is the caller's. A cancelled one is only in a new resize's way. */
  private boolean joins(Layout layout) {
    Move move = layout.requireMove();
    Counts counts = goal.counts();
    return counts == null
        || ((goal.cancel() || move.phase() != Phase.CANCELLED)
            && move.target().has(counts)
            && !layout.rules().has(counts));
  }

  private Optional<Duration> begin(Layout layout) {
    Move move = layout.move();
    Counts counts = goal.counts();
    if (move != null && joins(layout)) {
      followed = move;
      return Steps.goOnIf(true);
    }
    if (counts == null
        || (layout.rules().has(counts) && (move == null || move.target().has(counts)))) {
      if (goal.cancel() && counts != null) {
        throw tooLateToCancel();
      }
      return Optional.empty();
    }
    if (goal.cancel()) {
      return Optional.empty();
    }
    if (move != null) {
      throw new SaltpanException(
          table + ": another resize is under way. Run or cancel pendingResize() first.");
    }
    Layout proposal = layout.proposing(counts, nextFence(layout.terms()));
    Optional<String> excess = excess(proposal);
    if (excess.isPresent()) {
      throw table.refuse(excess.get());
    }
    return publish(layout, proposal);
  }

  private Optional<String> excess(Layout proposal) {
    if (proposal.nextBucket() - 1 > rows.maxBucket()) {
      return Optional.of(
          "the bucket column holds numbers up to %d, and the resize needs fresh ones up to %d. Copy the rows to a table with a wider column."
              .formatted(rows.maxBucket(), proposal.nextBucket() - 1));
    }
    return proposal.requireMove().target().keys().size() <= Rules.MAX_KEYS
        ? Optional.empty()
        : Optional.of("at most %,d keys can have a count of their own.".formatted(Rules.MAX_KEYS));
  }

  /** Leaves time for the proposal to spread, and twice as much after each that came too late. */
  private long nextFence(Terms terms) {
    Duration grace =
        max(terms.lease().dividedBy(4), MIN_GRACE).multipliedBy(1L << Math.min(proposals++, 6));
    return clocks.micros() + grace.toNanos() / 1000 + unawareMicros(terms);
  }

  /** For how long after a change is published an instance can stamp writes without knowing it. */
  private static long unawareMicros(Terms terms) {
    return terms.outlastingLease().toNanos() / 1000 + terms.skewMicros();
  }

  private Optional<Duration> advance(Published now, Move move) {
    Layout layout = now.layout();
    phase = move.phase() == Phase.PROPOSED ? Phase.ANNOUNCED : move.phase();
    if (goal.cancel() && move.phase().hasSwitched()) {
      throw tooLateToCancel();
    }
    boolean givesUp = goal.cancel() || refusal != null;
    if (givesUp && move.phase() != Phase.CANCELLED && !move.phase().hasSwitched()) {
      return publish(layout, layout.in(Phase.CANCELLED));
    }
    return switch (move.phase()) {
      case PROPOSED -> confirm(now, move);
      case ANNOUNCED -> {
        long early = move.fence() + layout.terms().skewMicros() - clocks.micros();
        yield early >= 0
            ? pause(Duration.of(early + 1000, ChronoUnit.MICROS), layout)
            : publish(layout, layout.in(Phase.COPYING));
      }
      case COPYING -> afterLease(now, () -> perform(layout, rows::copy, layout.in(Phase.SWITCHED)));
      case SWITCHED -> afterLease(now, () -> publish(layout, layout.in(Phase.RETIRING)));
      case RETIRING, CANCELLED ->
          afterLease(now, () -> perform(layout, rows::drop, layout.settled()));
    };
  }

  /** A fence is sound only if the proposal was everywhere in time, which a stall can prevent. */
  private Optional<Duration> confirm(Published now, Move move) {
    Layout layout = now.layout();
    if (now.micros() + unawareMicros(layout.terms()) <= move.fence()) {
      return publish(layout, layout.in(Phase.ANNOUNCED));
    }
    Layout again = layout.proposingAgain(move, nextFence(layout.terms()));
    refusal = excess(again).map(problem -> new Refusal(table, problem)).orElse(null);
    return refusal == null ? publish(layout, again) : Steps.goOnIf(true);
  }

  private Optional<Duration> afterLease(Published now, Supplier<Optional<Duration>> then) {
    Duration left = now.layout().terms().outlastingLease().minusNanos(clocks.nanos() - now.nanos());
    return left.isNegative() || left.isZero() ? then.get() : pause(left, now.layout());
  }

  private Optional<Duration> perform(Layout layout, Function<Layout, Steps> start, Layout next) {
    try {
      work = work == null ? start.apply(layout) : work;
      Optional<Duration> pause = work.step();
      copied = Math.max(copied, work.rows());
      return pause.isPresent() ? pause : publish(layout, next);
    } catch (Refusal e) {
      refusal = e;
      return Steps.goOnIf(true);
    }
  }

  private Optional<Duration> conclude(Layout layout, Move move) {
    boolean arrived = layout.rules().counts().equals(move.target().counts());
    if (arrived && goal.cancel()) {
      throw tooLateToCancel();
    } else if (arrived || goal.cancel()) {
      return Optional.empty();
    }
    throw new SaltpanException(
        refusal == null
            ? table + ": the resize was cancelled, or followed by another."
            : refusal.getMessage() + " The resize was undone.");
  }

  private SaltpanException tooLateToCancel() {
    return new SaltpanException(
        table + ": reads have switched, so the resize cannot be cancelled. Resize back instead.");
  }

  private static Optional<Duration> pause(Duration wanted, Layout layout) {
    Duration poll = poll(layout);
    return Optional.of(wanted.compareTo(poll) < 0 ? wanted : poll);
  }

  /** Short enough that a mover stops copying before a cancelled range is dropped. */
  private static Duration poll(Layout layout) {
    Duration half = layout.terms().lease().dividedBy(2);
    return half.compareTo(MAX_POLL) < 0 ? half : MAX_POLL;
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
