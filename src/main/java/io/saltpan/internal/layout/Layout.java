package io.saltpan.internal.layout;

import io.saltpan.SaltpanException;
import io.saltpan.internal.layout.ResizeState.Phase;
import io.saltpan.internal.schema.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;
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
    @Nullable ResizeState resize) {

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
        UUID.randomUUID(), 0, Format.CURRENT, settings, bounds, null, null, ranges, next, null);
  }

  /** The bucket ranges that reads use. */
  public BucketMap reading() {
    return resize != null && resize.phase().hasSwitched() ? resize.target() : baseRanges;
  }

  /** The one range that has all of a key's rows in a period. */
  public BucketRange read(Key key, long period) {
    return reading().at(key, period);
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
    Phase phase = requireResize().phase();
    boolean beforeCopy = phase == Phase.PROPOSED || phase == Phase.ANNOUNCED;
    if (beforeCopy && (marked || timestamp <= next.fence())) {
      return List.of(old);
    }
    if (!marked && timestamp <= next.fence()) {
      throw tooEarly();
    }
    return phase == Phase.RETIRING ? List.of(next) : List.of(next, old);
  }

  /**
   * The timestamp up to which {@link #write} refuses a write as too early, or else the least long.
   */
  public long refusedUpTo(Key key, long period, long now, long gcGrace) {
    BucketRange old = baseRanges.at(key, period);
    long fence = now - old.fence() < gcGrace ? old.fence() : Long.MIN_VALUE;
    if (resize != null
        && (resize.phase() == Phase.COPYING || resize.phase().hasSwitched())
        && !resize.target().at(key, period).equals(old)) {
      fence = resize.fence();
    }
    return ranking == null || !ranking.marksDeletesAfter(fence, now, gcGrace)
        ? fence
        : ranking.marksDeletesAfter(ranking.unmarkedUntil(), now, gcGrace)
            ? Long.MIN_VALUE
            : ranking.unmarkedUntil();
  }

  /** The range that a row in {@code old} is being copied to, or {@code old} if it stays. */
  private BucketRange destination(BucketRange old, Key key, long period, long timestamp, long now)
      throws FencedException {
    if (resize == null || resize.phase() == Phase.CANCELLED) {
      return old;
    }
    BucketRange next = resize.target().at(key, period);
    if (!next.equals(old) && timestamp > now + settings.skewMicros()) {
      throw new FencedException("is in the future, which a resize under way does not allow");
    }
    return next;
  }

  private static FencedException tooEarly() {
    return new FencedException(
        "is from before a resize, so the write could bring back a deleted row");
  }

  /** This layout with a resize proposed, whose ranges follow all that were ever used. */
  public Layout proposing(BucketCounts wanted, long fence) {
    Map<Integer, BucketRange> fresh = new HashMap<>();
    long[] next = {nextBucket};
    Function<Integer, BucketRange> allocate =
        count -> {
          next[0] += count;
          return new BucketRange((int) (next[0] - count), count, fence);
        };
    BucketMap target = baseRanges.resized(wanted, count -> fresh.computeIfAbsent(count, allocate));
    ResizeState proposed =
        new ResizeState(Phase.PROPOSED, target, fence, (int) nextBucket, wanted.from());
    return withBuckets(baseRanges, next[0], proposed);
  }

  /**
   * The same resize with a later fence, for when instances may have learnt of the first too late.
   * It gets fresh ranges, since the first ones may hold some writes and lack others.
   */
  public Layout proposingAgain(ResizeState late, long fence) {
    long first =
        late.target()
            .ranges()
            .filter(range -> range.first() >= late.firstBucket())
            .mapToLong(BucketRange::first)
            .min()
            .orElseThrow();
    long shift = nextBucket - first;
    UnaryOperator<BucketRange> shifted =
        range -> new BucketRange((int) (range.first() + shift), range.count(), fence);
    BucketMap target =
        late.target().map(range -> range.first() < first ? range : shifted.apply(range));
    ResizeState proposed =
        new ResizeState(Phase.PROPOSED, target, fence, late.firstBucket(), late.from());
    return withBuckets(baseRanges, nextBucket + shift, proposed);
  }

  public Layout in(Phase phase) {
    return withBuckets(baseRanges, nextBucket, requireResize().in(phase));
  }

  /** This layout once its resize, retiring or cancelled, has deleted the unused ranges. */
  public Layout settled() {
    return withBuckets(reading(), nextBucket, null);
  }

  private Layout withBuckets(BucketMap ranges, long nextBucket, @Nullable ResizeState resize) {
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
        resize);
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
        resize);
  }

  private long nextSequence(Format next) {
    return next == Format.FIRST ? 0 : sequence + 1;
  }

  /** The same revision with another sequence number. */
  public Layout numbered(long other) {
    return new Layout(
        revision, other, format, settings, bounds, ranking, index, baseRanges, nextBucket, resize);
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
            resize);
  }

  /** Stops a scan of all partitions, past which a resize could move rows. */
  public void requireNoResize(TableName table) {
    if (resize != null) {
      throw new SaltpanException(
          table + ": a resize is under way. Run or cancel pendingResize() first.");
    }
  }

  public ResizeState requireResize() {
    if (resize == null) {
      throw new IllegalStateException("no resize is under way");
    }
    return resize;
  }
}
