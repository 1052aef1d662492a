package io.saltpan.internal.counter;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Works out from a counter's rows which slots still count.
 *
 * <p>A reset voids the slots that started before it. So does expiry, at the earliest time that any
 * slot gives: writers that begin a counter together choose slightly different times, and it must
 * still end as a whole.
 *
 * @param voidBefore slots that started before this do not count
 * @param live those that do
 */
public record CounterState(List<Slot> rows, long voidBefore, List<Slot> live) {
  /**
   * What only all of a counter's rows together tell: which slots are void, and when the rest end.
   */
  record Times(long voidBefore, long expires) {}

  public static CounterState of(List<Slot> rows, long now) {
    long voidBefore = 0;
    List<Slot> live = new ArrayList<>(rows.size());
    for (Slot row : rows) {
      if (row.name().equals(Slot.RESET)) {
        voidBefore = row.started();
      } else {
        live.add(row);
      }
    }
    live.sort(Comparator.comparingLong(Slot::expires));
    while (true) {
      long cut = voidBefore;
      live.removeIf(slot -> slot.started() < cut);
      if (live.isEmpty() || live.get(0).expires() > now) {
        return new CounterState(rows, voidBefore, countedFromStarts(live, rows));
      }
      voidBefore = Math.max(voidBefore, live.remove(0).expires());
    }
  }

  /**
   * Replaces each live start row by its source's slot, with all adds since that start. The stored
   * slot may be void, if a slow write from before the reset has replaced it.
   */
  private static List<Slot> countedFromStarts(List<Slot> live, List<Slot> rows) {
    if (live.stream().allMatch(slot -> slot.startedSlot() == null)) {
      return live;
    }
    Map<String, Slot> stored = new HashMap<>();
    rows.forEach(row -> stored.put(row.name(), row));
    Map<String, Slot> counted = new LinkedHashMap<>();
    for (Slot row : live) {
      String name = row.startedSlot();
      if (name == null) {
        counted.putIfAbsent(row.name(), row);
      } else {
        counted.put(name, countedFrom(row, name, stored.get(name)));
      }
    }
    return counted.values().stream().sorted(Comparator.comparingLong(Slot::expires)).toList();
  }

  private static Slot countedFrom(Slot start, String name, @Nullable Slot last) {
    long total = 0;
    long position = start.position();
    if (last != null && last.position() > position) {
      total = last.runningTotal() - start.earlier();
      position = last.position();
    }
    return new Slot(name, start.started(), total, position, start.expires(), start.earlier());
  }

  /** The counter's value, or empty if that does not fit a {@code long}. */
  public OptionalLong sum() {
    BigInteger sum = BigInteger.ZERO;
    for (Slot slot : live) {
      sum = sum.add(BigInteger.valueOf(slot.total()));
    }
    return sum.bitLength() < Long.SIZE ? OptionalLong.of(sum.longValue()) : OptionalLong.empty();
  }

  /** A counter without live slots has ended already. */
  Times times() {
    return new Times(voidBefore, live.isEmpty() ? 0 : live.get(0).expires());
  }

  /** A slot's row, whether it counts or not. */
  @Nullable Slot row(String name) {
    return find(rows, name);
  }

  /** A row as it is stored, unless it is void. */
  @Nullable Slot liveRow(String name) {
    Slot row = row(name);
    return row != null && row.started() >= voidBefore ? row : null;
  }

  @Nullable Slot liveSlot(String name) {
    return find(live, name);
  }

  private static @Nullable Slot find(List<Slot> slots, String name) {
    for (Slot slot : slots) {
      if (slot.name().equals(name)) {
        return slot;
      }
    }
    return null;
  }

  /** The row that voids what started before a time. It has to last as long as any row does. */
  Slot resetRow(long before, long expires) {
    return new Slot(
        Slot.RESET,
        before,
        0,
        Slot.NO_POSITION,
        rows.stream().mapToLong(Slot::expires).reduce(expires, Math::max),
        0);
  }

  /** A time that is later than the start of every slot, whatever the writers' clocks say. */
  long afterAllStarts(long now) {
    return rows.stream().mapToLong(slot -> slot.started() + 1).reduce(now, Math::max);
  }
}
