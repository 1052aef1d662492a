package io.saltpan.internal.layout;

import io.saltpan.internal.layout.Move.Phase;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * An immutable snapshot of which buckets hold a table's rows.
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
    UUID revision, Terms terms, Rules rules, long nextBucket, @Nullable Move move) {

  /** Why a write's timestamp cannot be used. */
  public static final class Fenced extends Exception {
    private Fenced(String message) {
      super(message, null, false, false);
    }
  }

  public static Layout seed(Terms terms, Rules rules) {
    long next = rules.ranges().mapToLong(BucketRange::last).max().orElseThrow() + 1;
    return new Layout(UUID.randomUUID(), terms, rules, next, null);
  }

  /** The rules that reads follow. */
  public Rules reading() {
    return move != null && move.phase().hasSwitched() ? move.target() : rules;
  }

  /** The one range that has all of a key's rows in a period. */
  public BucketRange read(Key key, long period) {
    return reading().at(key, period);
  }

  /**
   * The ranges that a write must reach, each after the one before it. Times are in microseconds.
   *
   * @param gcGrace how long the table keeps tombstones, after which a fence protects nothing
   */
  public List<BucketRange> write(Key key, long period, long stamp, long now, long gcGrace)
      throws Fenced {
    BucketRange old = rules.at(key, period);
    if (stamp <= old.fence() && now - old.fence() < gcGrace) {
      throw tooEarly();
    }
    BucketRange next = destination(old, key, period, stamp, now);
    if (next.equals(old)) {
      return List.of(old);
    }
    Phase phase = requireMove().phase();
    if (stamp > next.fence()) {
      return phase == Phase.RETIRING ? List.of(next) : List.of(old, next);
    }
    if (phase == Phase.PROPOSED || phase == Phase.ANNOUNCED) {
      return List.of(old);
    }
    throw tooEarly();
  }

  /** As {@link #write}, for a table whose deletes leave marks that the mover replays. */
  public List<BucketRange> writeUnfenced(Key key, long period, long stamp, long now) throws Fenced {
    BucketRange old = rules.at(key, period);
    BucketRange next = destination(old, key, period, stamp, now);
    if (next.equals(old)) {
      return List.of(old);
    }
    Phase phase = requireMove().phase();
    return switch (phase) {
      case COPYING, SWITCHED -> List.of(old, next);
      case RETIRING -> List.of(next);
      default -> List.of(old);
    };
  }

  /** The range that a row in {@code old} is moving to, or {@code old} if it stays. */
  private BucketRange destination(BucketRange old, Key key, long period, long stamp, long now)
      throws Fenced {
    if (move == null || move.phase() == Phase.CANCELLED) {
      return old;
    }
    BucketRange next = move.target().at(key, period);
    if (!next.equals(old) && stamp > now + terms.skewMicros()) {
      throw new Fenced("is in the future, which a resize under way does not allow");
    }
    return next;
  }

  private static Fenced tooEarly() {
    return new Fenced("is from before a resize, so the write could bring back a deleted row");
  }

  /** This layout with a move proposed, whose ranges follow all that were ever used. */
  public Layout proposing(Counts wanted, long fence) {
    Map<Integer, BucketRange> fresh = new HashMap<>();
    long[] next = {nextBucket};
    Rules target =
        rules.resized(
            wanted,
            count ->
                fresh.computeIfAbsent(
                    count,
                    unused -> {
                      next[0] += count;
                      return new BucketRange((int) (next[0] - count), count, fence);
                    }));
    Move proposed = new Move(Phase.PROPOSED, target, fence, (int) nextBucket, wanted.from());
    return new Layout(UUID.randomUUID(), terms, rules, next[0], proposed);
  }

  /** The same move with a later fence, and so with other ranges: its own may have been spoilt. */
  public Layout proposingAgain(Move late, long fence) {
    long first =
        late.target()
            .ranges()
            .filter(range -> range.first() >= late.firstBucket())
            .mapToLong(BucketRange::first)
            .min()
            .orElseThrow();
    long shift = nextBucket - first;
    Rules target =
        late.target()
            .map(
                range ->
                    range.first() < first
                        ? range
                        : new BucketRange((int) (range.first() + shift), range.count(), fence));
    Move proposed = new Move(Phase.PROPOSED, target, fence, late.firstBucket(), late.from());
    return new Layout(UUID.randomUUID(), terms, rules, nextBucket + shift, proposed);
  }

  Layout withTerms(Terms other) {
    return new Layout(UUID.randomUUID(), other, rules, nextBucket, move);
  }

  public Layout in(Phase phase) {
    return new Layout(UUID.randomUUID(), terms, rules, nextBucket, requireMove().in(phase));
  }

  /** This layout once its move, retiring or cancelled, has been cleared up. */
  public Layout settled() {
    return new Layout(UUID.randomUUID(), terms, reading(), nextBucket, null);
  }

  public Move requireMove() {
    if (move == null) {
      throw new IllegalStateException("no move is under way");
    }
    return move;
  }
}
