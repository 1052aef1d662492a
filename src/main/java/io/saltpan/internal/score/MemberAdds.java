package io.saltpan.internal.score;

import static java.util.Objects.requireNonNull;

import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.WriterLease;
import io.saltpan.internal.write.LateWrites;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * One member's part in a {@link ScoreUpdate}: it decides what is written for the member at each
 * step, and does no I/O.
 *
 * <p>The usual add, to a member that has a score, needs only {@link #begin} and {@link
 * #afterSlots}. The rest is for a member without one. Its generation may turn out to be one that
 * had already ended, and the adds then <em>move</em> to the next. Or a tombstone may hide its sum,
 * which is then written again with a later timestamp. {@link #afterSum} decides both.
 */
final class MemberAdds {
  /**
   * A tombstone that Saltpan has no record of can hide a sum. The sum is then written again, each
   * time as of a later moment: this many microseconds before the update began.
   */
  private static final long[] RETRY_AGES = {60_000_000, 1_000_000, 0};

  /**
   * After those, it is tried this often as of the last read. The tombstone may be later than these
   * adds and yet earlier than other writers', which would be lost if the generation were given up.
   */
  private static final int PRESENT_RETRIES = 3;

  final MemberId member;
  final List<Add> adds = new ArrayList<>(1);
  final MemberEvents events = new MemberEvents(adds);
  private final ScoreRules rules;
  private final long began;

  /** This instance's slot, as it is to be written. */
  private @Nullable ScoreSlot own;

  /**
   * Whether the own slot has changed, or a failed write may have its number: see {@link
   * #outnumber}.
   */
  private boolean needsNextNumber;

  /** The versions of slots that a quorum had before the next read: those last read or written. */
  private final Set<ScoreSlot> known = new HashSet<>();

  /** The timestamp that the slots gave when they were first read after the own one was written. */
  private long summedFrom;

  private ScoreStore.@Nullable SumWrite sum;

  /** Whether the member had no score to go on from. */
  private boolean fromNothing;

  private boolean waits;

  /** Whether any add without a source is counted. Even one of zero makes a member. */
  private boolean hasOwnAdds;

  /** Whether no slot said that the generation's score is visible, so that it is read back. */
  private boolean unconfirmed;

  /** The TTL of a generation that these adds have to begin after all, in seconds. */
  private int ttl;

  /** The latest expiry of the member's generations, which the slots must outlast. */
  private long neededUntil;

  /** How often a hidden sum has been tried again. */
  private int retries;

  MemberAdds(MemberId member, ScoreRules rules, long began) {
    this.member = member;
    this.rules = rules;
    this.began = began;
  }

  /**
   * Whether events would be counted in a new generation. The slots may have been read before the
   * score, and so miss that another consumer counted them before the put or delete.
   */
  boolean mayMissRepeats(MemberView view) {
    return view.standing(began) == null
        && (view.slots().generation() != null || view.score().timestamp() != Long.MIN_VALUE)
        && !events.isEmpty();
  }

  /**
   * Whether the adds are left for another update, since this one only finishes the generation that
   * another writer has begun. That may turn out to have ended, and consumers of one source share a
   * slot, so they could not agree on which events to move.
   */
  boolean waits() {
    return waits;
  }

  /**
   * Works out the slots with the adds in them, and says whether there is anything to write. A
   * repeat changes no total, but its first delivery may have ended before the sum was written.
   */
  boolean begin(MemberView view, WriterLease.Turn turn, ToIntFunction<Add> ttlOf) {
    String writer = turn.slot();
    Generation standing = view.standing(began);
    MemberSlots slots = view.slots();
    BigInteger score = standing == null ? view.base() : slots.sum();
    if (standing == null && !rules.fits(score)) {
      adds.forEach(rules::refuseOverflow);
      return false;
    }
    Generation generation = standing;
    long distance = standing == null ? 0 : slots.distanceFromOrigin();
    // A generation that is vacant, or whose sum does not fit, would never be shown.
    waits =
        standing != null
            && !standing.shown()
            && !events.isEmpty()
            && !slots.isVacant()
            && rules.fits(score);
    ScoreSlot before = standing == null ? null : slots.findLive(writer);
    long total = 0;
    if (before != null) {
      total = before.total();
      events.continueFrom(before);
    }
    if (standing != null && !waits) {
      score = score.add(events.copyAll(slots));
    }
    for (Add add : waits ? List.<Add>of() : adds) {
      EventRange range = add.slot().source() == null ? null : events.before(add, slots);
      if (range != null && !rules.combiner().counts(add, range.last().position())) {
        continue;
      }
      BigInteger amount = BigInteger.valueOf(add.amount());
      BigInteger part = amount.add(BigInteger.valueOf(range == null ? total : range.amount()));
      if (!rules.fits(score.add(amount)) || part.bitLength() >= Long.SIZE) {
        rules.refuseOverflow(add);
        continue;
      }
      score = score.add(amount);
      generation = generation == null ? view.next(began, ttlOf.applyAsInt(add)) : generation;
      if (range == null) {
        total += add.amount();
        hasOwnAdds = true;
      } else {
        events.count(add, range);
      }
    }
    if (generation == null && !events.isEmpty() && view.hasEndedUnshown(began)) {
      // The repeats count before its end, and must not come back with it.
      generation = view.next(began, ttlOf.applyAsInt(adds.get(0)));
    }
    if (generation == null || (!anyCounted() && !rules.fits(score))) {
      return false;
    }
    Generation current = writable(generation, distance, view.score());
    long writes = (before == null ? 0 : before.writes()) + 1;
    own = new ScoreSlot(writer, current, writes, total, rules.streak(turn), events.copies());
    needsNextNumber = before == null || before.streak() != own.streak();
    known.addAll(slots.all());
    fromNothing = !current.shown();
    unconfirmed = fromNothing || (standing != null && !requireNonNull(slots.generation()).shown());
    ttl = ttlOf.applyAsInt(adds.get(0));
    neededUntil = Math.max(current.expires(), slots.lastExpiry());
    return true;
  }

  private boolean anyCounted() {
    return hasOwnAdds || events.anyCounted();
  }

  /**
   * The generation, with its origin raised so that it has sums that a resize accepts, and that are
   * at most nine hours old: the server cannot purge a partition's tombstones while it gets writes
   * that are older than they are. They stay older than those of any generation that begins
   * meanwhile.
   */
  private Generation writable(Generation generation, long distance, StoredScore score) {
    long timestamp = generation.origin() + distance;
    long least =
        timestamp < began - 3 * MemberView.START_AGE ? began - 2 * MemberView.START_AGE : timestamp;
    return generation.startingAt(Math.max(least, score.refusedUpTo() + 1) - distance);
  }

  /** Adds the writes of the slots that have changed. A source's position is its timestamp. */
  void addSlotWrites(long timestamp, List<ScoreStore.SlotWrite> writes) {
    writes.add(new ScoreStore.SlotWrite(member, own(), timestamp, neededUntil));
    known.add(own());
    for (ScoreSlot slot : events.unstoredSlots(own().generation())) {
      long position = requireNonNull(slot.events().get(slot.name())).last().position();
      writes.add(new ScoreStore.SlotWrite(member, slot, position, neededUntil));
      known.add(slot);
    }
  }

  /**
   * Says whether the own slot, which was just stored, is to be written once more under the next
   * number.
   *
   * <p>A failed write, also one of the id's last holder, may have arrived and been summed just
   * before this one replaced it. It has the same number at most, so that sum would tie with the
   * right one and could hide it. No such write is left if the slot was from the present streak.
   */
  boolean outnumber() {
    if (!needsNextNumber) {
      return false;
    }
    needsNextNumber = false;
    own = own().withWrites(own().writes() + 1);
    return true;
  }

  void slotsStored() {
    summedFrom = Long.MAX_VALUE;
    events.slotsStored(rules.combiner());
  }

  /** Takes the slots as read between the own one's first write and {@link #outnumber}. */
  void copyEvents(MemberSlots slots) {
    known.addAll(slots.all());
    events.noteFirstRead();
    if (slots.findLive(own().name()) != null && events.copyMissing(slots, true)) {
      own = own().withEvents(events.copies());
      needsNextNumber = true;
    }
  }

  /** What follows for a member from what was just read. */
  enum Next {
    /** The adds have succeeded, unless they were refused. */
    DONE,
    /** Write the own slot, which has changed, and go on as after its first write. */
    WRITE_SLOT,
    /** Read the slots again, and the score. */
    READ_AGAIN,
    /** Write the {@link #sum}. */
    WRITE_SUM,
    /** Read the score, as after writing the sum. */
    READ_BACK,
    /** Write the own slot, which now says that the generation is shown. */
    FINISH
  }

  /**
   * Takes the slots as they were read after the own one was written.
   *
   * @param score as read beside them, if they were read again
   */
  Next afterSlots(MemberSlots slots, @Nullable StoredScore score, long now) {
    boolean steady = known.containsAll(slots.live());
    known.clear();
    known.addAll(slots.all());
    events.leaveTakenUp(slots, own().name());
    Generation generation = slots.generation();
    if (generation == null || generation.hasExpired(now)) {
      return fromNothing ? Next.READ_BACK : Next.DONE;
    } else if (slots.findLive(own().name()) == null) {
      return mayHaveBeenDeleted(generation)
          ? Next.READ_BACK
          : afterBeingReplacedBy(generation, slots, now);
    } else if (events.copyMissing(slots, !waits)) {
      own = own().withEvents(events.copies()).withWrites(own().writes() + 1);
      return Next.WRITE_SLOT;
    } else if (!hasOwnAdds && slots.isVacant()) {
      return Next.DONE;
    } else if (!rules.fits(slots.sum())) {
      adds.forEach(rules::failOverflow);
      return Next.DONE;
    } else if (generation.origin() > own().generation().origin()) {
      // The write that has the later origin may fail and be replaced, and no sum may be left above
      // the timestamp that the slots give.
      own = own().in(generation);
      return Next.WRITE_SLOT;
    }
    summedFrom = Math.min(summedFrom, slots.timestamp());
    if (steady) {
      return write(slots.sum(), slots.timestamp(), generation);
    }
    // Others may never leave the slots alone, but then their sums soon include these adds. That sum
    // is written again, since its own writer may not have reached the side table yet.
    return score != null
            && score.value() != null
            && score.isSumBetween(summedFrom, slots.timestamp())
        ? write(score.value(), score.timestamp(), generation)
        : Next.READ_AGAIN;
  }

  private Next write(BigInteger value, long timestamp, Generation generation) {
    sum = new ScoreStore.SumWrite(member, value.longValue(), timestamp, generation.expires());
    return Next.WRITE_SUM;
  }

  ScoreStore.SumWrite sum() {
    return requireNonNull(sum);
  }

  /**
   * Takes a view from after the sum was written, or after a resize refused it.
   *
   * @param rankedAt from {@link ScoreStore#readRankedAt}
   * @param readAt a time before the view was read
   */
  Next afterSum(MemberView view, long rankedAt, boolean written, long readAt, long now) {
    events.leaveTakenUp(view.slots(), own().name());
    Generation generation = view.standing(began);
    if (generation == null) {
      Generation next = writable(view.next(began, ttl), 0, view.score());
      if (mayMoveTo(next, now)) {
        return moveTo(next);
      }
      return fromNothing ? finish(own().generation()) : Next.DONE;
    } else if (view.slots().findLive(own().name()) == null) {
      return afterBeingReplacedBy(generation, view.slots(), now);
    }
    long distance = view.slots().distanceFromOrigin();
    if (!written) {
      own = own().in(writable(generation, distance, view.score()));
      return Next.WRITE_SLOT;
    }
    if (!generation.shown() && generation.origin() > own().generation().origin()) {
      // Another writer has raised it, and that sum may yet appear.
      own = own().in(generation);
      return Next.WRITE_SLOT;
    }
    boolean hidden = !generation.shown() || view.isHiddenInSideTable(rankedAt);
    int most = RETRY_AGES.length + (generation.shown() ? 0 : PRESENT_RETRIES);
    // A put with an earlier timestamp is in the view, or is so slow that it checks itself.
    long latest = readAt - LateWrites.TOO_QUICK_TO_BE_OVERTAKEN;
    // A generation that has expired would take the place of the next one if it were raised.
    while (hidden && !generation.hasExpired(now) && retries < most) {
      long moment = retries < RETRY_AGES.length ? began - RETRY_AGES[retries] : latest;
      if (moment > latest) {
        // Too early. The same sum is written and read back, and time passes.
        return Next.WRITE_SLOT;
      }
      retries++;
      Generation later = generation.startingAt(moment - distance);
      if (later.origin() > own().generation().origin()) {
        own = own().in(later);
        return Next.WRITE_SLOT;
      }
    }
    // If the sum is hidden still, the delete is dated in the future.
    return finish(generation);
  }

  /**
   * Notes in the own slot that the generation was shown. One that has ended needs the note too, or
   * it would pass for a new one once the score is gone.
   */
  private Next finish(Generation generation) {
    own = own().in(generation.asShown());
    return Next.FINISH;
  }

  /**
   * Whether the adds' generation may have ended before they began, so that they belong in the next.
   * If not, they count as made before its end. So they do if it has expired since, or events that
   * it counted would come back in the next.
   */
  private boolean mayMoveTo(Generation next, long now) {
    return fromNothing
        && anyCounted()
        && !own().generation().hasExpired(now)
        && next.joined() != Generation.BY_PUT
        && next.born() < began;
  }

  /**
   * Whether a generation goes on from a put that these adds should have seen, and yet they found no
   * score. A slow writer may have read that put before a delete, and the adds then belong after
   * both.
   */
  private boolean mayHaveBeenDeleted(Generation other) {
    return fromNothing && other.joined() == Generation.BY_PUT && other.born() < began;
  }

  /** Another writer has begun a later generation, in which the own slot does not count. */
  private Next afterBeingReplacedBy(Generation next, MemberSlots slots, long now) {
    if (mayMoveTo(next, now)) {
      return moveTo(next);
    } else if (next.shown() && !events.reachInto(slots)) {
      return Next.DONE;
    }
    // The adds count as made before it, but the table may still have a score without them, or their
    // source has carried them into it. So its sum is written before they return, from an empty
    // slot.
    own = new ScoreSlot(own().name(), next, 1, 0, own().streak(), Map.of());
    events.leaveBehind();
    hasOwnAdds = false;
    fromNothing = false;
    unconfirmed = true;
    return moveTo(next);
  }

  private Next moveTo(Generation next) {
    events.move();
    own = own().in(next).withWrites(1).withEvents(events.copies());
    needsNextNumber = true;
    neededUntil = Math.max(neededUntil, next.expires());
    return Next.WRITE_SLOT;
  }

  boolean needsReadBack() {
    return unconfirmed;
  }

  private ScoreSlot own() {
    return requireNonNull(own);
  }
}
