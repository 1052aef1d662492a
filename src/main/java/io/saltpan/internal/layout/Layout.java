package io.saltpan.internal.layout;

import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.ResizeState.Phase;
import io.saltpan.internal.schema.TableName;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An immutable snapshot of a table's stored definition: which periods and buckets hold its rows,
 * and whether it has a ranking or a period index.
 *
 * <p>A resize fills a fresh range of bucket numbers, so a read always uses exactly one range.
 * Instances learn of it at different moments, and the resize cannot read tombstones: a delete that
 * reached only the old range would be undone by an earlier put that reached both. Hence the
 * <em>fence</em>, a timestamp later than any that an unaware instance can acknowledge. Writes with
 * a timestamp up to the fence never go to the new range, and later ones always do.
 *
 * @param revision identifies this state of the stored layout
 * @param sequence grows with every revision in format 2, and is zero in format 1
 * @param baseRanges the bucket ranges, leaving aside any resize that is under way
 * @param nextBucket the lowest number that no range has had
 */
public record Layout(
    UUID revision,
    long sequence,
    Format format,
    LayoutSettings settings,
    StoredBounds bounds,
    @Nullable StoredRanking ranking,
    @Nullable StoredIndex index,
    BucketMap baseRanges,
    long nextBucket,
    @Nullable ResizeState resize,
    AutoResizeState automatic,
    RemovedRules removed) {

  /** How the layout is stored, which decides who else may be using the table. */
  public enum Format {
    /** Format 1. Its bounds and ranking are worked out from notes and the schema. */
    FIRST,
    /** Format 2, but instances that know only format 1 may still hold a lease. */
    UPGRADING,
    /** Format 2. */
    CURRENT
  }

  /** Why a write's timestamp cannot be used. */
  public static final class FencedException extends Exception {
    private FencedException(String message) {
      super(message, null, false, false);
    }
  }

  public static Layout seed(LayoutSettings settings, StoredBounds bounds, BucketMap ranges) {
    long next = ranges.ranges().mapToLong(BucketRange::last).max().orElseThrow() + 1;
    return new Layout(
        UUID.randomUUID(),
        0,
        Format.CURRENT,
        settings,
        bounds,
        null,
        null,
        ranges,
        next,
        null,
        AutoResizeState.NONE,
        RemovedRules.NONE);
  }

  /** The bucket ranges that reads use. */
  public BucketMap reading() {
    return resize != null && resize.phase().hasSwitched() ? resize.target() : baseRanges;
  }

  /** The one range that has all of a key's rows in a period. */
  public BucketRange read(Key key, long period) {
    return reading().at(key, period);
  }

  /** Whether a key has a rule that {@code autoResize} did not give it. */
  public boolean isSetByHand(Key key) {
    return baseRanges.keys().containsKey(key) && !automatic.changedAt().containsKey(key);
  }

  /**
   * Whether a resize has, or is about to have, a key's rows of a period in two ranges that are in
   * use.
   */
  public boolean isMoving(Key key, long period) {
    return resize != null
        && resize.phase() != Phase.RETIRING
        && resize.phase() != Phase.CANCELLED
        && !resize.target().at(key, period).equals(baseRanges.at(key, period));
  }

  /**
   * The ranges that a write must reach, in order. Times are in microseconds.
   *
   * <p>During a resize the new range comes first. A write that fails half way may then appear when
   * reads switch, as a failed write always may, but is never visible first and then lost.
   *
   * @param gcGrace how long the table keeps tombstones, after which a fence protects nothing
   */
  public List<BucketRange> write(Key key, long period, long timestamp, long now, long gcGrace)
      throws FencedException {
    // A ranked table marks its deletes in the side table. A resize replays those: no fence needed.
    boolean marked = ranking != null && ranking.marksDeletesAfter(timestamp, now, gcGrace);
    BucketRange old = baseRanges.at(key, period);
    if (!marked && timestamp <= old.fence() && now - old.fence() < gcGrace) {
      throw tooEarly();
    }
    BucketRange next = destination(old, key, period, timestamp, now);
    if (next.equals(old)) {
      return List.of(old);
    }
    ResizeState move = requireResize();
    Phase phase = move.phase();
    if (move.copies()) {
      boolean fenced = timestamp <= move.fence();
      // Marks cannot be replayed below the tombstones of a range that has been in use.
      boolean replayed = marked && move.isFresh(next);
      if ((phase == Phase.PROPOSED || phase == Phase.ANNOUNCED) && (replayed || fenced)) {
        return List.of(old);
      }
      if (fenced && !replayed) {
        throw tooEarly();
      }
    }
    return phase == Phase.RETIRING ? List.of(next) : List.of(next, old);
  }

  /**
   * Refuses a put that the tombstones of an earlier resize could hide: see {@link RemovedRules}.
   */
  public void checkPut(Key key, long period, long timestamp) throws FencedException {
    if (removed.refuses(key, period, timestamp)) {
      throw new FencedException(
          "is from before a key's rule was removed, so the row could be lost");
    }
  }

  /** The timestamp up to which a put is refused as too early, or else the least long. */
  public long refusedUpTo(Key key, long period, long now, long gcGrace) {
    BucketRange old = baseRanges.at(key, period);
    long fence = now - old.fence() < gcGrace ? old.fence() : Long.MIN_VALUE;
    long evenIfMarked = removed.fenceOf(key, period);
    if (resize != null
        && resize.copies()
        && (resize.phase() == Phase.COPYING || resize.phase().hasSwitched())
        && !resize.target().at(key, period).equals(old)) {
      fence = resize.fence();
      evenIfMarked = resize.isFresh(resize.target().at(key, period)) ? evenIfMarked : fence;
    }
    if (ranking != null && ranking.marksDeletesAfter(fence, now, gcGrace)) {
      fence =
          ranking.marksDeletesAfter(ranking.unmarkedUntil(), now, gcGrace)
              ? Long.MIN_VALUE
              : ranking.unmarkedUntil();
    }
    return Math.max(fence, evenIfMarked);
  }

  /** The range that a row in {@code old} is being copied to, or {@code old} if it stays. */
  private BucketRange destination(BucketRange old, Key key, long period, long timestamp, long now)
      throws FencedException {
    if (resize == null || resize.phase() == Phase.CANCELLED) {
      return old;
    }
    BucketRange next = resize.target().at(key, period);
    if (resize.copies() && !next.equals(old) && timestamp > now + settings.skewMicros()) {
      throw new FencedException("is in the future, which a resize under way does not allow");
    }
    return next;
  }

  private static FencedException tooEarly() {
    return new FencedException(
        "is from before a resize, so the write could bring back a deleted row");
  }

  /**
   * The same resize with a later fence, for when instances may have learnt of the first too late.
   * It gets fresh ranges, since the first ones may hold some writes and lack others.
   */
  public Layout proposingAgain(ResizeState late, long fence) {
    long first = late.firstFreshBucket().orElse(nextBucket);
    long shift = nextBucket - first;
    UnaryOperator<BucketRange> shifted =
        range -> new BucketRange((int) (range.first() + shift), range.count(), fence);
    BucketMap target =
        late.target().map(range -> range.first() < first ? range : shifted.apply(range));
    ResizeState proposed =
        new ResizeState(
            Phase.PROPOSED, target, fence, late.firstBucket(), late.from(), late.automatic());
    return withResize(proposed, nextBucket + shift);
  }

  public Layout in(Phase phase) {
    return withResize(requireResize().in(phase), nextBucket);
  }

  Layout withResize(ResizeState other, long otherNextBucket) {
    return withBuckets(baseRanges, otherNextBucket, other, automatic, removed);
  }

  /** This layout once its resize, retiring or cancelled, has deleted the unused ranges. */
  public Layout settled() {
    ResizeState done = requireResize();
    return withRanges(
        reading(), done.phase().hasSwitched() ? removed.after(done, baseRanges) : removed);
  }

  /**
   * This layout without the rules for periods whose rows have all expired, or the same object if
   * there are none. It needs no wait, since an instance that lags finds those periods just as
   * empty. Whoever opens them again does so in a later revision, and waits until all instances have
   * that.
   *
   * @param now in microseconds
   */
  public Layout withoutPeriodsBefore(long period, long now) {
    if (resize != null || format != Format.CURRENT) {
      return this;
    }
    BucketMap left = baseRanges.withoutPeriodsBefore(period);
    RemovedRules fences = removed.closingBefore(period, now + 3 * settings.skewMicros());
    return left.equals(baseRanges) && fences.list().size() >= removed.list().size()
        ? this
        : withRanges(left, fences);
  }

  private Layout withRanges(BucketMap ranges, RemovedRules fences) {
    return withBuckets(
        ranges, nextBucket, null, automatic.keeping(ranges.keys()::containsKey), fences);
  }

  public Layout withAutomatic(AutoResizeState other) {
    return other.equals(automatic)
        ? this
        : withBuckets(baseRanges, nextBucket, resize, other, removed);
  }

  private Layout withBuckets(
      BucketMap ranges,
      long nextBucket,
      @Nullable ResizeState resize,
      AutoResizeState automatic,
      RemovedRules removed) {
    return new Layout(
        UUID.randomUUID(),
        nextSequence(format),
        format,
        settings,
        bounds,
        ranking,
        index,
        ranges,
        nextBucket,
        resize,
        automatic,
        removed);
  }

  public Layout withSettings(LayoutSettings other) {
    return other.equals(settings) ? this : revised(format, other, bounds, ranking, index);
  }

  public Layout withFormat(Format other) {
    return other == format ? this : revised(other, settings, bounds, ranking, index);
  }

  public Layout withBounds(StoredBounds other) {
    return other.equals(bounds) ? this : revised(format, settings, other, ranking, index);
  }

  public Layout withRanking(@Nullable StoredRanking other) {
    return Objects.equals(other, ranking) ? this : revised(format, settings, bounds, other, index);
  }

  public Layout withIndex(@Nullable StoredIndex other) {
    return Objects.equals(other, index) ? this : revised(format, settings, bounds, ranking, other);
  }

  private Layout revised(
      Format format,
      LayoutSettings settings,
      StoredBounds bounds,
      @Nullable StoredRanking ranking,
      @Nullable StoredIndex index) {
    return new Layout(
        UUID.randomUUID(),
        nextSequence(format),
        format,
        settings,
        bounds,
        ranking,
        index,
        baseRanges,
        nextBucket,
        resize,
        automatic,
        removed);
  }

  private long nextSequence(Format next) {
    return next == Format.FIRST ? 0 : sequence + 1;
  }

  /** The same revision with another sequence number. */
  public Layout numbered(long other) {
    return new Layout(
        revision,
        other,
        format,
        settings,
        bounds,
        ranking,
        index,
        baseRanges,
        nextBucket,
        resize,
        automatic,
        removed);
  }

  public boolean isOlderThan(Layout other) {
    return sequence < other.sequence;
  }

  /** The same revision, with the bounds and ranking that format 1 derives from notes and schema. */
  public Layout deriving(StoredBounds notedBounds, @Nullable StoredRanking fromSchema) {
    return notedBounds.equals(bounds) && Objects.equals(fromSchema, ranking)
        ? this
        : new Layout(
            revision,
            sequence,
            format,
            settings,
            notedBounds,
            fromSchema,
            index,
            baseRanges,
            nextBucket,
            resize,
            automatic,
            removed);
  }

  /** Stops a scan of all partitions, past which a resize could move rows. */
  public void requireNoResize(TableName table) {
    if (resize != null) {
      throw new SaltpanException(table + ": a resize is under way. " + resize.adviceToEnd());
    }
  }

  public ResizeState requireResize() {
    if (resize == null) {
      throw new IllegalStateException("no resize is under way");
    }
    return resize;
  }
}
