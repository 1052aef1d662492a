package io.saltpan.internal.counter;

import static java.util.Objects.requireNonNullElseGet;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * Remembers the adds from sources that failed and have not been sent again. If a later position
 * were stored meanwhile, the failed one would pass for a repeat when it came, and never be counted.
 */
final class FailedPositions {
  private static final int MAX_POSITIONS = 100_000;
  private static final int MAX_PER_SLOT = 20_000;

  private final Cache<SlotId, NavigableSet<Long>> failed =
      Caffeine.newBuilder()
          .maximumWeight(MAX_POSITIONS)
          .weigher((SlotId slot, NavigableSet<Long> positions) -> positions.size())
          .executor(Runnable::run)
          .build();

  synchronized void add(Add add) {
    if (add.position() != Slot.NO_POSITION) {
      NavigableSet<Long> positions =
          requireNonNullElseGet(failed.getIfPresent(add.slot()), TreeSet::new);
      positions.add(add.position());
      if (positions.size() > MAX_PER_SLOT) {
        positions.pollLast();
      }
      failed.put(add.slot(), positions);
    }
  }

  /**
   * Whether an add would pass over a failed one, in a slot that has counted up to {@code reached}.
   */
  synchronized boolean wouldSkip(Add add, long reached) {
    NavigableSet<Long> positions = failed.getIfPresent(add.slot());
    Long next = positions == null ? null : positions.higher(reached);
    return next != null && next < add.position();
  }

  /** Forgets the positions that a slot is known to have counted. */
  synchronized void forgetUpTo(SlotId slot, long position) {
    NavigableSet<Long> positions = failed.getIfPresent(slot);
    if (positions != null) {
      positions.headSet(position, true).clear();
      failed.asMap().compute(slot, (same, unused) -> positions.isEmpty() ? null : positions);
    }
  }
}
