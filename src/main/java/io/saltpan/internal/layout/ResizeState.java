package io.saltpan.internal.layout;

import java.util.Locale;

/**
 * The stored state of a resize that is under way.
 *
 * @param target the bucket ranges once it is done
 * @param fence the fence of the new ranges: see {@link Layout}
 * @param firstBucket the lowest bucket number that it took, which also identifies it
 * @param from the first period that it changes
 */
public record ResizeState(Phase phase, BucketMap target, long fence, int firstBucket, long from) {

  /** Leases keep instances within two neighbouring phases, and any such two are compatible. */
  public enum Phase {
    /** As announced, but it is not yet known that every instance will hear of it in time. */
    PROPOSED,
    /** Reads use the old range. Writes with a timestamp after the fence reach the new one too. */
    ANNOUNCED,
    /** Every write reaches both ranges, and the resize copies. */
    COPYING,
    /** Reads use the new range, and writes still reach both. */
    SWITCHED,
    /** Only the new range is used, and the resize deletes the old. */
    RETIRING,
    /** Only the old range is used, and the resize deletes the new. */
    CANCELLED;

    public boolean hasSwitched() {
      return this == SWITCHED || this == RETIRING;
    }

    public static Phase labelled(String label) {
      return valueOf(label.toUpperCase(Locale.ROOT));
    }

    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  ResizeState in(Phase other) {
    return new ResizeState(other, target, fence, firstBucket, from);
  }
}
