package io.saltpan.internal.layout;

import java.util.Locale;

/**
 * A resize that is under way.
 *
 * @param target the rules that hold once it is done
 * @param fence that of the ranges it fills
 * @param firstBucket the lowest number that it took, which also identifies it
 * @param from the first period that it changes
 */
public record ResizeState(Phase phase, BucketMap target, long fence, int firstBucket, long from) {

  /** Instances hold at most two neighbouring phases at once, and any two of those agree. */
  public enum Phase {
    /** As announced, but it is not yet known that every instance will hear of it in time. */
    PROPOSED,
    /** Reads use the old range. Writes reach the new one too, if stamped after the fence. */
    ANNOUNCED,
    /** Every write reaches both ranges, and the mover copies. */
    COPYING,
    /** Reads use the new range, and writes still reach both. */
    SWITCHED,
    /** Only the new range is used, and the mover deletes the old. */
    RETIRING,
    /** Only the old range is used, and the mover deletes the new. */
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
