package io.saltpan.internal.score;

import static java.util.Objects.requireNonNullElse;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
    for (EventRange range : summedEvents().values()) {
      sum = sum.add(BigInteger.valueOf(range.amount()));
    }
    return sum;
  }

  /**
   * The events that are in the sum, by source. Only writers' slots count: see {@link MemberEvents}.
   */
  Map<String, EventRange> summedEvents() {
    Map<String, EventRange> events = new HashMap<>(0);
    for (ScoreSlot slot : live) {
      if (!slot.isOfSource()) {
        slot.events()
            .forEach((source, range) -> events.merge(source, range, EventRange::joinedWith));
      }
    }
    return events;
  }

  /**
   * A source's events that belong to the generation, summed or not, or null if none does. From the
   * first of them on, all do, also those that a slow consumer stored for an earlier generation.
   */
  @Nullable EventRange liveEventsOf(String source) {
    EventRange range = joinedIn(live, source);
    return range == null ? null : range.joinedWith(endOf(source).emptyRange());
  }

  /** How far a source has come, in any generation. */
  EventRange.Point endOf(String source) {
    return requireNonNullElse(joinedIn(all, source), EventRange.NONE).last();
  }

  private static @Nullable EventRange joinedIn(List<ScoreSlot> slots, String source) {
    EventRange joined = null;
    for (ScoreSlot slot : slots) {
      EventRange range = slot.events().get(source);
      if (range != null) {
        joined = joined == null ? range : joined.joinedWith(range);
      }
    }
    return joined;
  }

  /**
   * Whether the generation has nothing to show yet. Its events may have turned out to be repeats,
   * which another consumer counted in an earlier one. Its sum would bring back a deleted member.
   */
  boolean isVacant() {
    return generation != null
        && !generation.shown()
        && live.stream().allMatch(slot -> slot.total() == 0 && slot.events().isEmpty());
  }

  /** The sources whose slots are all that a generation which is not yet shown has. */
  List<String> onlyUncopiedSources() {
    return generation != null
            && !generation.shown()
            && live.stream().allMatch(slot -> slot.total() == 0)
            && summedEvents().isEmpty()
        ? live.stream().filter(ScoreSlot::isOfSource).map(ScoreSlot::name).toList()
        : List.of();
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

  @Nullable ScoreSlot findLive(String name) {
    for (ScoreSlot slot : live) {
      if (slot.name().equals(name)) {
        return slot;
      }
    }
    return null;
  }
}
