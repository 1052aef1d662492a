package io.saltpan.internal.counter;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the adds from sources that failed and have not been sent again. If a later position
 * were stored meanwhile, the failed one would pass for a repeat when it came, and never be counted.
 *
 * <p>An add may be sent again on another instance, which this one learns only from the slot. So
 * failures that were settled long ago pile up here. To make room, the oldest are reduced to a range
 * of positions for their source, which then holds back its adds to all slots until it is sent
 * again. A failure is ignored once the slot that would show it settled may have expired.
 */
final class FailedPositions {
  private static final int MAX_POSITIONS = 100_000;
  private static final int MAX_SOURCES = 10_000;

  /** Some of a source's positions from {@code lowest} to {@code highest} have failed. */
  private record FailedRange(long lowest, long highest, long failedAt) {
    FailedRange joinedWith(FailedRange other) {
      return new FailedRange(
          Math.min(lowest, other.lowest),
          Math.max(highest, other.highest),
          Math.max(failedAt, other.failedAt));
    }
  }

  /**
   * One position's last failure.
   *
   * @param amount that of a write which may yet arrive, if there is one
   */
  private record Failure(long at, OptionalLong amount) {}

  private final LongSupplier nanos;

  /** For each slot, its failures by position. The slot that failed last comes last. */
  private final Map<SlotId, NavigableMap<Long, Failure>> failed = new LinkedHashMap<>();

  private final Map<String, FailedRange> ranges = new HashMap<>();
  private int size;

  /** The failures of the sources for which there was no room either. It holds back all sources. */
  private @Nullable FailedRange ofUnknownSources;

  FailedPositions(LongSupplier nanos) {
    this.nanos = nanos;
  }

  /** Keeps the {@link #amountUnderWay} of an earlier failure. */
  synchronized void add(SlotId slot, long position) {
    add(slot, position, amountUnderWay(slot, position));
  }

  synchronized void add(SlotId slot, long position, OptionalLong amountUnderWay) {
    if (position == Slot.NO_POSITION) {
      return;
    }
    NavigableMap<Long, Failure> positions =
        requireNonNullElseGet(failed.remove(slot), TreeMap::new);
    failed.put(slot, positions);
    size += positions.put(position, new Failure(nanos.getAsLong(), amountUnderWay)) == null ? 1 : 0;
    if (size > MAX_POSITIONS) {
      reduceOldestSlot();
    }
  }

  /** The amount with which a failed write of this position may yet arrive. */
  synchronized OptionalLong amountUnderWay(SlotId slot, long position) {
    NavigableMap<Long, Failure> positions = failed.get(slot);
    Failure failure = positions == null ? null : positions.get(position);
    return failure != null && isRecent(failure.at()) ? failure.amount() : OptionalLong.empty();
  }

  private void reduceOldestSlot() {
    SlotId slot = failed.keySet().iterator().next();
    NavigableMap<Long, Failure> positions = requireNonNull(failed.remove(slot));
    size -= positions.size();
    FailedRange range =
        new FailedRange(
            positions.firstKey(),
            positions.lastKey(),
            positions.values().stream().mapToLong(Failure::at).max().orElseThrow());
    String source = requireNonNull(slot.source());
    FailedRange earlier = ranges.remove(source);
    if (ranges.size() < MAX_SOURCES) {
      ranges.put(source, withRecent(range, earlier));
    } else {
      ofUnknownSources = withRecent(range, ofUnknownSources);
    }
  }

  private FailedRange withRecent(FailedRange range, @Nullable FailedRange earlier) {
    return earlier != null && isRecent(earlier.failedAt()) ? range.joinedWith(earlier) : range;
  }

  private boolean isRecent(long failedAt) {
    return nanos.getAsLong() - failedAt < TableSlotStore.POSITION_KEPT.toNanos();
  }

  /** Takes note that a source sends a position, and so goes on in order from there. */
  synchronized void noteSent(String source, long position) {
    FailedRange range = ranges.get(source);
    if (range != null && (position <= range.lowest() || !isRecent(range.failedAt()))) {
      ranges.remove(source);
    }
  }

  /**
   * Why a position cannot be stored in a slot that has counted up to {@code reached}, if it cannot.
   */
  synchronized Optional<String> problem(SlotId slot, long reached, long position) {
    NavigableMap<Long, Failure> positions = failed.get(slot);
    if (positions != null
        && positions.subMap(reached, false, position, false).values().stream()
            .anyMatch(failure -> isRecent(failure.at()))) {
      return Optional.of(
          "an earlier add from this source to this counter or member has failed. Send the source's events again from there, in order.");
    }
    FailedRange range = ranges.get(slot.source());
    if (range != null && wouldSkip(range, reached, position)) {
      return Optional.of(
          "too many adds have failed to remember each. Send this source's events again from position %d, in order."
              .formatted(range.lowest()));
    }
    return ofUnknownSources != null && wouldSkip(ofUnknownSources, reached, position)
        ? Optional.of(
            "adds from over %,d sources have failed, which is too many to remember. Restart this instance, and send each source's events again from its first failure."
                .formatted(MAX_SOURCES))
        : Optional.empty();
  }

  private boolean wouldSkip(FailedRange range, long reached, long position) {
    return reached < range.highest() && position > range.lowest() && isRecent(range.failedAt());
  }

  /** Forgets the positions that a slot is known to have counted. */
  synchronized void forgetUpTo(SlotId slot, long position) {
    NavigableMap<Long, Failure> positions = failed.get(slot);
    if (positions != null) {
      Map<Long, Failure> counted = positions.headMap(position, true);
      size -= counted.size();
      counted.clear();
      if (positions.isEmpty()) {
        failed.remove(slot);
      }
    }
  }
}
