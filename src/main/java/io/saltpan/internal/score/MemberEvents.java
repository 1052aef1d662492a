package io.saltpan.internal.score;

import static java.util.Objects.requireNonNull;

import io.saltpan.internal.counter.Add;
import io.saltpan.internal.counter.AddCombiner;
import io.saltpan.internal.counter.Slot;
import io.saltpan.internal.counter.SlotId;
import io.saltpan.internal.schema.KeyStructure;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Counts those of a {@link MemberAdds}' adds that have a source.
 *
 * <p>All consumers of a source write one slot, with the position as its timestamp. That slot
 * decides which events are repeats, and in which generation the others begin to count. It cannot
 * hold them for the sum, since a slow write from before a put or delete replaces it if its position
 * is later. So a consumer copies their {@link EventRange} into its own slot before it sums them,
 * and sums are made from the copies. A source's first events in a generation are copied only once
 * they have been read back from its slot: they may turn out to be repeats.
 */
final class MemberEvents {
  private final List<Add> adds;

  /** The ranges that end with these adds, for the sources' slots. */
  private final Map<SlotId, EventRange> advanced = new HashMap<>(0);

  /** The ranges for the own slot, by the names of their sources' slots. */
  private final Map<String, EventRange> copies = new HashMap<>(0);

  private boolean stored;
  private boolean readBack;

  /** {@code adds} are all of the member's, and may be filled in later. */
  MemberEvents(List<Add> adds) {
    this.adds = adds;
  }

  private Stream<Add> events() {
    return adds.stream().filter(add -> add.position() != Slot.NO_POSITION);
  }

  private List<String> sources() {
    return events().map(add -> nameOf(add.slot())).distinct().toList();
  }

  private static String nameOf(SlotId slot) {
    return Slot.ofSource(requireNonNull(slot.source()));
  }

  boolean isEmpty() {
    return events().findAny().isEmpty();
  }

  /** Whether one of the events was counted between two reads of the slots. */
  boolean missedRepeats(MemberSlots earlier, MemberSlots later) {
    return events().anyMatch(add -> !isRepeat(add, earlier) && isRepeat(add, later));
  }

  private static boolean isRepeat(Add add, MemberSlots slots) {
    return slots.endOf(nameOf(add.slot())).position() >= add.position();
  }

  /** Keeps the copies of the own slot's last version. */
  void continueFrom(ScoreSlot own) {
    copies.putAll(own.events());
  }

  /**
   * Copies the ranges that these adds' sources have in the slots' generation. Returns the amount of
   * those events that no writer had copied yet, and that the slots' sum therefore lacks.
   */
  BigInteger copyAll(MemberSlots slots) {
    BigInteger added = BigInteger.ZERO;
    Map<String, EventRange> summed = slots.summedEvents();
    for (String source : sources()) {
      EventRange range = slots.liveEventsOf(source);
      if (range != null) {
        copies.put(source, range);
        long before = summed.getOrDefault(source, EventRange.NONE).amount();
        added = added.add(BigInteger.valueOf(range.amount())).subtract(BigInteger.valueOf(before));
      }
    }
    return added;
  }

  /** The range that an event would extend. */
  EventRange before(Add event, MemberSlots slots) {
    String source = nameOf(event.slot());
    EventRange range = advanced.getOrDefault(event.slot(), copies.get(source));
    return range != null ? range : slots.endOf(source).emptyRange();
  }

  void count(Add event, EventRange before) {
    EventRange range = before.plus(event);
    advanced.put(event.slot(), range);
    copies.replace(nameOf(event.slot()), range);
  }

  /** Whether any event was counted, and not taken for a repeat. */
  boolean anyCounted() {
    return !advanced.isEmpty();
  }

  /** Whether counted events have yet to be read back from their source's slot, and then copied. */
  boolean needsFirstRead() {
    return !readBack
        && advanced.keySet().stream().anyMatch(slot -> !copies.containsKey(nameOf(slot)));
  }

  void noteFirstRead() {
    readBack = true;
  }

  Map<String, EventRange> copies() {
    return Map.copyOf(copies);
  }

  /**
   * Copies what the own slot lacks of slots that were read after it was written, and says whether
   * there was anything. A later position of this generation is left to the consumer that stored it.
   * Other sources' events are copied only if the generation's first sum would be empty without
   * them.
   *
   * @param own whether these adds' sources take part
   */
  boolean copyMissing(MemberSlots slots, boolean own) {
    boolean any = false;
    for (String source :
        KeyStructure.concat(own ? sources() : List.of(), slots.onlyUncopiedSources())) {
      EventRange range = slots.liveEventsOf(source);
      EventRange copy = copies.get(source);
      if (range != null
          && (copy == null
              || (slots.findLive(source) == null
                  && range.last().position() > copy.last().position()))) {
        copies.put(source, range);
        any = true;
      }
    }
    return any;
  }

  /** Whether one of these sources has events in the slots' generation. */
  boolean reachInto(MemberSlots slots) {
    return sources().stream().anyMatch(source -> slots.liveEventsOf(source) != null);
  }

  /**
   * Forgets the events that another consumer has copied or gone past, so that {@link #move} leaves
   * them in their generation. That consumer may have acknowledged them before the generation ended.
   */
  void leaveTakenUp(MemberSlots slots, String writer) {
    advanced
        .entrySet()
        .removeIf(each -> wasTakenUp(nameOf(each.getKey()), each.getValue(), slots, writer));
  }

  /**
   * Takes the counted events to another generation. They are copied at once, since the source's new
   * slot has the timestamp of its old one, and may lose the tie.
   */
  void move() {
    copies.clear();
    advanced.forEach((slot, range) -> copies.put(nameOf(slot), range));
    stored = false;
  }

  private static boolean wasTakenUp(
      String source, EventRange range, MemberSlots slots, String writer) {
    return slots.endOf(source).position() > range.last().position()
        || slots.all().stream()
            .filter(
                slot ->
                    !slot.isOfSource() && !slot.name().equals(writer) && slot.generation().shown())
            .map(slot -> slot.events().getOrDefault(source, EventRange.NONE))
            .anyMatch(copy -> copy.last().position() > range.after().position());
  }

  /** Leaves the counted events in the generation that they were stored for. */
  void leaveBehind() {
    advanced.clear();
  }

  /** The sources' slots that have yet to be written. */
  List<ScoreSlot> unstoredSlots(Generation generation) {
    return stored
        ? List.of()
        : advanced.entrySet().stream()
            .map(each -> ScoreSlot.ofSource(nameOf(each.getKey()), generation, each.getValue()))
            .toList();
  }

  void slotsStored(AddCombiner combiner) {
    advanced.forEach((slot, range) -> combiner.noteStored(slot, range.last().position()));
    stored = true;
  }
}
