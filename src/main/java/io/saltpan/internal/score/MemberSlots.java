package io.saltpan.internal.score;

import io.saltpan.internal.counter.Slot;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Works out from a member's slots which of them count, and the score and timestamp that they give.
 *
 * @param generation the latest, which is the one whose sums win in the user's table. It is null if
 *     there are no slots.
 * @param live the slots that belong to it
 */
public record MemberSlots(
    List<ScoreSlot> all, @Nullable Generation generation, List<ScoreSlot> live) {
  static final MemberSlots NONE = new MemberSlots(List.of(), null, List.of());

  private static final Comparator<Generation> BY_AGE =
      Comparator.comparingLong(Generation::origin).thenComparingLong(Generation::born);

  public static MemberSlots of(List<ScoreSlot> all) {
    if (all.isEmpty()) {
      return NONE;
    }
    Generation latest = all.get(0).generation();
    for (ScoreSlot slot : all) {
      latest = BY_AGE.compare(slot.generation(), latest) > 0 ? slot.generation() : latest;
    }
    List<ScoreSlot> live = new ArrayList<>(all.size());
    for (ScoreSlot slot : all) {
      if (slot.generation().belongsTo(latest)) {
        live.add(slot);
        latest = latest.mergedWith(slot.generation());
      }
    }
    return new MemberSlots(all, latest, live);
  }

  BigInteger sum() {
    BigInteger sum = BigInteger.valueOf(generation == null ? 0 : generation.base());
    for (ScoreSlot slot : live) {
      sum = sum.add(BigInteger.valueOf(slot.total()));
    }
    return sum;
  }

  /**
   * Whether the generation has nothing to show yet. Its events may have turned out to be repeats,
   * which another consumer counted in an earlier one. Its sum would bring back a deleted member.
   */
  boolean isVacant() {
    return generation != null
        && !generation.shown()
        && live.stream().allMatch(slot -> slot.total() == 0 && slot.position() == Slot.NO_POSITION);
  }

  /**
   * The timestamp of the sum. It is odd, and grows with every write of adds that the sum includes.
   */
  long timestamp() {
    return generation == null ? Long.MIN_VALUE : generation.origin() + distanceFromOrigin();
  }

  long distanceFromOrigin() {
    long writes = 0;
    for (ScoreSlot slot : live) {
      writes += slot.writes();
    }
    return 2 * writes;
  }

  /** A birth for a generation in which none of these slots count. */
  long afterAllGenerations() {
    long after = 0;
    for (ScoreSlot slot : all) {
      after = Math.max(after, 1 + Math.max(slot.generation().born(), slot.generation().joined()));
    }
    return after;
  }

  /**
   * When the last of their generations ends. A new slot must outlast the ones that it makes void.
   */
  long lastExpiry() {
    long last = 0;
    for (ScoreSlot slot : all) {
      last = Math.max(last, slot.generation().expires());
    }
    return last;
  }

  /** A slot, whether it counts or not. */
  @Nullable ScoreSlot find(String name) {
    return findIn(all, name);
  }

  @Nullable ScoreSlot findLive(String name) {
    return findIn(live, name);
  }

  private static @Nullable ScoreSlot findIn(List<ScoreSlot> slots, String name) {
    for (ScoreSlot slot : slots) {
      if (slot.name().equals(name)) {
        return slot;
      }
    }
    return null;
  }
}
