package io.saltpan.internal.score;

import static java.util.Objects.requireNonNull;

import io.saltpan.internal.concurrent.Futures;
import io.saltpan.internal.counter.Slot;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Compares a member's score with its slots, to tell whether their generation still stands.
 *
 * <p>Puts and deletes know nothing of slots, so they show only in the score: as a timestamp that no
 * sum has had, or as a score that has gone. The score and the slots are read at the same time, and
 * reach other data centres separately, so a sum can also look like that. Where it could, the side
 * that may be behind is read again from all data centres.
 *
 * @param confirmed the side that was read from all data centres after the other, if any
 */
record MemberView(StoredScore score, MemberSlots slots, MemberView.@Nullable Part confirmed) {
  /**
   * How old the timestamps of a new generation are, unless its put or delete is later. A put that
   * is on its way must beat them, even if it is delivered as a hint, and the server keeps hints for
   * this long.
   */
  static final long START_AGE = TimeUnit.HOURS.toMicros(3);

  /** Room for the sums of an ended generation that are still on their way: two for each writer. */
  static final long MARGIN = 256;

  /** One of the two things that are read. */
  enum Part {
    SCORE,
    SLOTS
  }

  /**
   * The part that has to be read from all data centres before the generation can be called ended,
   * if any.
   *
   * @param summed whether the reader has just written the sum
   */
  private @Nullable Part doubt(long now, boolean summed) {
    Part behind = score.value() == null ? behindIfMissing(now, summed) : behindIfPut();
    return behind == confirmed ? null : behind;
  }

  /** A score that is missing for no recorded reason was deleted, or has not arrived here yet. */
  private @Nullable Part behindIfMissing(long now, boolean summed) {
    Generation generation = slots.generation();
    if (generation == null || wasDeleted() || generation.hasExpired(now)) {
      return null;
    } else if (generation.shown()) {
      return Part.SCORE;
    }
    return summed ? Part.SLOTS : null;
  }

  private @Nullable Part behindIfPut() {
    if (!wasPut()) {
      return null;
    } else if (mayBeASum()) {
      // It may be the sum of slots that have not arrived here yet.
      return Part.SLOTS;
    }
    // A sum with a later timestamp may have replaced this put elsewhere.
    return score.timestamp() < slots.timestamp() ? Part.SCORE : null;
  }

  /** Sums have odd timestamps, and Saltpan's puts even ones. Other clients' puts have either. */
  private boolean mayBeASum() {
    return (score.timestamp() & 1) == 1;
  }

  /** Whether the score is neither one of the generation's sums nor the put that it began with. */
  private boolean wasPut() {
    Generation generation = slots.generation();
    return score.value() != null
        && (generation == null
            || score.timestamp() > (mayBeASum() ? slots.timestamp() : generation.born()));
  }

  private boolean wasDeleted() {
    return score.value() == null && score.timestamp() >= slots.timestamp();
  }

  /**
   * Whether the side table lacks the sum, or has something later than any sum. It can keep a
   * tombstone or a score from before the adds that the user's table has lost, to a short {@code
   * gc_grace_seconds} or a {@code TRUNCATE}.
   */
  boolean isHiddenInSideTable(long rankedAt) {
    return rankedAt == Long.MIN_VALUE || rankedAt > slots.timestamp() + MARGIN;
  }

  /** The slots' generation, or null if it has ended. There must be no {@link #doubt}. */
  @Nullable Generation standing(long now) {
    Generation generation = slots.generation();
    if (generation == null || generation.hasExpired(now) || wasPut() || wasDeleted()) {
      return null;
    } else if (score.value() == null) {
      return generation.shown() ? null : generation;
    }
    // An older score belongs to the generation before, and was read just before that ended.
    return score.timestamp() > generation.joined() ? generation.asShown() : generation;
  }

  /**
   * Whether a put or a delete has ended a generation that no slot calls shown. Once neither can be
   * read any more, that would pass for one that has just begun.
   */
  boolean hasEndedUnshown(long now) {
    Generation generation = slots.generation();
    return generation != null
        && !generation.shown()
        && !generation.hasExpired(now)
        && standing(now) == null;
  }

  /** The score that a new generation starts from. */
  BigInteger base() {
    return score.value() != null && wasPut() ? score.value() : BigInteger.ZERO;
  }

  /**
   * The generation that follows one that has ended. Its {@link #base} must fit a long.
   *
   * @param ttl the seconds that a member lives which begins now, or zero for ever
   */
  Generation next(long now, int ttl) {
    long leastOrigin = Math.max(slots.timestamp() + MARGIN, now - START_AGE);
    if (wasPut()) {
      return new Generation(
          score.timestamp(),
          Generation.BY_PUT,
          base().longValue(),
          score.expires(),
          Math.max(score.timestamp(), leastOrigin) | 1,
          true);
    }
    long deletedAt = score.value() == null ? score.timestamp() : Long.MIN_VALUE;
    long born = Math.max(deletedAt, slots.afterAllGenerations());
    long origin = Math.max(born, leastOrigin) | 1;
    // The server counts a TTL from the start of the second.
    long expires = ttl == 0 ? Slot.NEVER : 1000 * (now / 1_000_000 + ttl);
    return new Generation(born, origin, 0, expires, origin, false);
  }

  /**
   * Whether nothing is left to write: the slots no longer count, or the score is their sum and a
   * writer has seen it.
   */
  boolean isSettled(long now) {
    Generation standing = standing(now);
    return standing == null
        || (!standing.shown() && slots.isVacant())
        || (requireNonNull(slots.generation()).shown()
            && score.timestamp() == slots.timestamp()
            && slots.sum().equals(score.value()));
  }

  /** Reads the views of some members, in the same order, with no doubt left. */
  static CompletableFuture<List<MemberView>> read(
      List<MemberId> members, ScoreStore store, long now) {
    return read(members, store, now, false);
  }

  private static CompletableFuture<List<MemberView>> read(
      List<MemberId> members, ScoreStore store, long now, boolean summed) {
    return store
        .readScores(members, false)
        .thenCombine(store.readSlots(members, false), MemberView::pair)
        .thenCompose(
            views ->
                Futures.repeat(
                        () -> confirm(members, views, store, view -> view.doubt(now, summed)))
                    .thenApply(unused -> views));
  }

  private static List<MemberView> pair(List<StoredScore> scores, List<MemberSlots> slots) {
    List<MemberView> views = new ArrayList<>(scores.size());
    for (int i = 0; i < scores.size(); i++) {
      views.add(new MemberView(scores.get(i), slots.get(i), null));
    }
    return views;
  }

  /**
   * As {@link #read}, after the members' sums were written. If a tombstone hides one, another data
   * centre may know that the generation was shown before that.
   */
  static CompletableFuture<List<MemberView>> readBack(
      List<MemberId> members, ScoreStore store, long now) {
    return read(members, store, now, true);
  }

  /** Replaces the views that are in doubt, and says whether there were any. */
  private static CompletableFuture<Boolean> confirm(
      List<MemberId> members,
      List<MemberView> views,
      ScoreStore store,
      Function<MemberView, @Nullable Part> doubt) {
    List<Integer> ofScore = doubting(views, Part.SCORE, doubt);
    List<Integer> ofSlots = doubting(views, Part.SLOTS, doubt);
    if (ofScore.isEmpty() && ofSlots.isEmpty()) {
      return CompletableFuture.completedFuture(false);
    }
    return store
        .readScores(ofScore.stream().map(members::get).toList(), true)
        .thenCombine(
            store.readSlots(ofSlots.stream().map(members::get).toList(), true),
            (scores, slots) -> {
              for (int i = 0; i < scores.size(); i++) {
                int at = ofScore.get(i);
                views.set(at, new MemberView(scores.get(i), views.get(at).slots(), Part.SCORE));
              }
              for (int i = 0; i < slots.size(); i++) {
                int at = ofSlots.get(i);
                views.set(at, new MemberView(views.get(at).score(), slots.get(i), Part.SLOTS));
              }
              return true;
            });
  }

  private static List<Integer> doubting(
      List<MemberView> views, Part part, Function<MemberView, @Nullable Part> doubt) {
    return IntStream.range(0, views.size())
        .filter(i -> doubt.apply(views.get(i)) == part)
        .boxed()
        .toList();
  }
}
