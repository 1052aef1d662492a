package io.saltpan.internal.layout;

import io.saltpan.internal.layout.ResizeState.Phase;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * An immutable snapshot of a table's stored definition: which periods and buckets hold its rows,
 * and whether it has a ranking.
 *
 * <p>A resize fills a fresh range of bucket numbers, so a read always uses exactly one range.
 * Instances learn of it at different moments, and the mover cannot read tombstones: a delete that
 * reached only the old range would be undone by an earlier put that reached both. Hence the
 * <em>fence</em>, a timestamp later than any that an unaware instance can acknowledge. Writes
 * stamped up to it never go to the new range, and later ones always do.
 *
 * @param revision identifies this state of the stored layout
 * @param nextBucket the lowest number that no range has had
 */
public record Layout(
    UUID revision,
    Format format,
    LayoutSettings terms,
    StoredBounds bounds,
    @Nullable StoredRanking ranking,
    BucketMap rules,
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

  public static Layout seed(LayoutSettings terms, StoredBounds bounds, BucketMap rules) {
    long next = rules.ranges().mapToLong(BucketRange::last).max().orElseThrow() + 1;
    return new Layout(UUID.randomUUID(), Format.CURRENT, terms, bounds, null, rules, next, null);
  }

  /** Whether no row is dated further ahead than the bounds say. */
  public boolean knowsLatestRow() {
    return bounds.complete() || !terms.adopted();
  }

  /** Whether the lower bound may be used, and no row is older than it. */
  public boolean knowsOldestRow() {
    return bounds.complete() && bounds.reliedOn() && !bounds.isUnbounded();
  }

  /** The rules that reads follow. */
  public BucketMap reading() {
    return resize != null && resize.phase().hasSwitched() ? resize.target() : rules;
  }

  /** The one range that has all of a key's rows in a period. */
  public BucketRange read(Key key, long period) {
    return reading().at(key, period);
  }

  /**
   * The ranges that a write must reach, each after the one before it. Times are in microseconds.
   *
   * <p>The new range comes first. A write that fails half way may then show up at the switch, as a
   * failed write always may, but it is not seen first and then lost.
   *
   * @param gcGrace how long the table keeps tombstones, after which a fence protects nothing
   */
  public List<BucketRange> write(Key key, long period, long stamp, long now, long gcGrace)
      throws FencedException {
    // The mover replays the marks that a ranking keeps of deletes, so those need no fence.
    boolean marked = ranking != null && ranking.marksDeletesAfter(stamp, now, gcGrace);
    BucketRange old = rules.at(key, period);
    if (!marked && stamp <= old.fence() && now - old.fence() < gcGrace) {
      throw tooEarly();
    }
    BucketRange next = destination(old, key, period, stamp, now);
    if (next.equals(old)) {
      return List.of(old);
    }
    Phase phase = requireResize().phase();
    boolean beforeCopy = phase == Phase.PROPOSED || phase == Phase.ANNOUNCED;
    if (beforeCopy && (marked || stamp <= next.fence())) {
      return List.of(old);
    }
    if (!marked && stamp <= next.fence()) {
      throw tooEarly();
    }
    return phase == Phase.RETIRING ? List.of(next) : List.of(next, old);
  }

  /** The range that a row in {@code old} is moving to, or {@code old} if it stays. */
  private BucketRange destination(BucketRange old, Key key, long period, long stamp, long now)
      throws FencedException {
    if (resize == null || resize.phase() == Phase.CANCELLED) {
      return old;
    }
    BucketRange next = resize.target().at(key, period);
    if (!next.equals(old) && stamp > now + terms.skewMicros()) {
      throw new FencedException("is in the future, which a resize under way does not allow");
    }
    return next;
  }

  private static FencedException tooEarly() {
    return new FencedException(
        "is from before a resize, so the write could bring back a deleted row");
  }

  /** This layout with a move proposed, whose ranges follow all that were ever used. */
  public Layout proposing(BucketCounts wanted, long fence) {
    Map<Integer, BucketRange> fresh = new HashMap<>();
    long[] next = {nextBucket};
    BucketMap target =
        rules.resized(
            wanted,
            count ->
                fresh.computeIfAbsent(
                    count,
                    unused -> {
                      next[0] += count;
                      return new BucketRange((int) (next[0] - count), count, fence);
                    }));
    ResizeState proposed =
        new ResizeState(Phase.PROPOSED, target, fence, (int) nextBucket, wanted.from());
    return withBuckets(rules, next[0], proposed);
  }

  /** The same move with a later fence, and so with other ranges: its own may have been spoilt. */
  public Layout proposingAgain(ResizeState late, long fence) {
    long first =
        late.target()
            .ranges()
            .filter(range -> range.first() >= late.firstBucket())
            .mapToLong(BucketRange::first)
            .min()
            .orElseThrow();
    long shift = nextBucket - first;
    BucketMap target =
        late.target()
            .map(
                range ->
                    range.first() < first
                        ? range
                        : new BucketRange((int) (range.first() + shift), range.count(), fence));
    ResizeState proposed =
        new ResizeState(Phase.PROPOSED, target, fence, late.firstBucket(), late.from());
    return withBuckets(rules, nextBucket + shift, proposed);
  }

  public Layout in(Phase phase) {
    return withBuckets(rules, nextBucket, requireResize().in(phase));
  }

  /** This layout once its move, retiring or cancelled, has been cleared up. */
  public Layout settled() {
    return withBuckets(reading(), nextBucket, null);
  }

  private Layout withBuckets(
      BucketMap otherRules, long otherNext, @Nullable ResizeState otherResize) {
    return new Layout(
        UUID.randomUUID(), format, terms, bounds, ranking, otherRules, otherNext, otherResize);
  }

  public Layout withTerms(LayoutSettings other) {
    return other.equals(terms) ? this : revised(format, other, bounds, ranking);
  }

  public Layout withFormat(Format other) {
    return other == format ? this : revised(other, terms, bounds, ranking);
  }

  public Layout withBounds(StoredBounds other) {
    return other.equals(bounds) ? this : revised(format, terms, other, ranking);
  }

  public Layout withRanking(@Nullable StoredRanking other) {
    return Objects.equals(other, ranking) ? this : revised(format, terms, bounds, other);
  }

  private Layout revised(
      Format inFormat,
      LayoutSettings withTerms,
      StoredBounds withBounds,
      @Nullable StoredRanking ranked) {
    return new Layout(
        UUID.randomUUID(), inFormat, withTerms, withBounds, ranked, rules, nextBucket, resize);
  }

  /** The same revision, with what format 1 keeps outside of its conditional columns. */
  public Layout deriving(StoredBounds fromNotes, @Nullable StoredRanking fromSchema) {
    return fromNotes.equals(bounds) && Objects.equals(fromSchema, ranking)
        ? this
        : new Layout(revision, format, terms, fromNotes, fromSchema, rules, nextBucket, resize);
  }

  public ResizeState requireResize() {
    if (resize == null) {
      throw new IllegalStateException("no move is under way");
    }
    return resize;
  }
}
