package io.saltpan.internal.counter;

import static java.util.Objects.requireNonNullElseGet;

import io.saltpan.internal.schema.TableName;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Remembers the adds from sources that failed and have not been sent again. If a later position
 * were stored meanwhile, the failed one would pass for a repeat when it came, and never be counted.
 *
 * <p>An add may be sent again on another instance, which this one learns only from the slot. So
 * failures that were settled long ago pile up here, and the oldest make room for new ones. A
 * failure is also ignored once the slot that would show it settled may have expired.
 */
final class FailedPositions {
  private static final Logger LOG = LoggerFactory.getLogger(FailedPositions.class);
  private static final int MAX_POSITIONS = 100_000;
  private static final int MAX_PER_SLOT = 20_000;

  private final TableName table;
  private final LongSupplier nanos;

  /** For each slot, its positions and when they failed. The slot that failed last comes last. */
  private final Map<SlotId, NavigableMap<Long, Long>> failed = new LinkedHashMap<>();

  private int size;
  private boolean warned;

  FailedPositions(TableName table, LongSupplier nanos) {
    this.table = table;
    this.nanos = nanos;
  }

  synchronized void add(SlotId slot, long position) {
    if (position == Slot.NO_POSITION) {
      return;
    }
    NavigableMap<Long, Long> positions = requireNonNullElseGet(failed.remove(slot), TreeMap::new);
    failed.put(slot, positions);
    size += positions.put(position, nanos.getAsLong()) == null ? 1 : 0;
    if (positions.size() > MAX_PER_SLOT) {
      // Events are sent again in order, so the lowest positions are the ones that matter.
      positions.pollLastEntry();
      size--;
    }
    if (size > MAX_POSITIONS) {
      forgetOldestSlot();
    }
  }

  private void forgetOldestSlot() {
    Iterator<NavigableMap<Long, Long>> oldestFirst = failed.values().iterator();
    size -= oldestFirst.next().size();
    oldestFirst.remove();
    if (!warned) {
      warned = true;
      LOG.warn(
          "{}: more than {} adds from sources have failed and were not sent again here, so the oldest are forgotten. Stop a source at its first failure, or its events may be lost.",
          table,
          MAX_POSITIONS);
    }
  }

  /**
   * Whether a position would pass over a failed one, in a slot that has counted up to {@code
   * reached}.
   */
  synchronized boolean wouldSkip(SlotId slot, long reached, long position) {
    NavigableMap<Long, Long> positions = failed.get(slot);
    if (positions == null) {
      return false;
    }
    long now = nanos.getAsLong();
    for (long failedAt : positions.subMap(reached, false, position, false).values()) {
      if (now - failedAt < TableSlotStore.POSITION_KEPT.toNanos()) {
        return true;
      }
    }
    return false;
  }

  /** Forgets the positions that a slot is known to have counted. */
  synchronized void forgetUpTo(SlotId slot, long position) {
    NavigableMap<Long, Long> positions = failed.get(slot);
    if (positions != null) {
      Map<Long, Long> counted = positions.headMap(position, true);
      size -= counted.size();
      counted.clear();
      if (positions.isEmpty()) {
        failed.remove(slot);
      }
    }
  }
}
