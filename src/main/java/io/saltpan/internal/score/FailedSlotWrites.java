package io.saltpan.internal.score;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Counts how often in a row the write of a member's own slot has failed.
 *
 * <p>A failed write may still arrive, and be summed by another writer just before the next one
 * replaces it. If both had the same number of writes, that sum would tie with the right one and
 * could hide it. So the next write skips a number for each failure.
 */
final class FailedSlotWrites {
  /** A member that is forgotten risks only a tie, which the settler mends. */
  private static final int MAX_MEMBERS = 10_000;

  private final Map<MemberId, Integer> failures = new LinkedHashMap<>();

  synchronized int of(MemberId member) {
    return failures.getOrDefault(member, 0);
  }

  synchronized void note(MemberId member, boolean stored) {
    if (stored) {
      failures.remove(member);
    } else {
      failures.merge(member, 1, Integer::sum);
    }
    if (failures.size() > MAX_MEMBERS) {
      failures.remove(failures.keySet().iterator().next());
    }
  }
}
