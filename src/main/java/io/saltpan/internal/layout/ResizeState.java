package io.saltpan.internal.layout;

import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;

/**
 * The stored state of a resize that is under way.
 *
 * @param target the bucket ranges once it is done
 * @param fence the fence of the new ranges: see {@link Layout}
 * @param firstBucket the lowest bucket number that it took, which also identifies it
 * @param from the first period that it changes
 * @param automatic whether {@code autoResize} began it
 */
public record ResizeState(
    Phase phase, BucketMap target, long fence, int firstBucket, long from, boolean automatic) {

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
    return new ResizeState(other, target, fence, firstBucket, from, automatic);
  }

  /** Whether rows may be in its periods already. If not, it has no fence and restricts no write. */
  public boolean copies() {
    return fence != BucketRange.NOTHING_COPIED;
  }

  public boolean canBeCancelled() {
    return phase != Phase.CANCELLED && !phase.hasSwitched();
  }

  /** Whether it took a range's numbers. Any other range of its target has been in use before. */
  public boolean isFresh(BucketRange range) {
    return range.first() >= firstBucket;
  }

  /**
   * The lowest number of its fresh ranges. Those below it belong to proposals that came too late.
   */
  public OptionalLong firstFreshBucket() {
    return target.ranges().filter(this::isFresh).mapToLong(BucketRange::first).min();
  }

  /** The keys that lose their rule because no row lies under it. */
  public List<Key> returningKeys(BucketMap base) {
    return !copies() || !base.usual().equals(target.usual())
        ? List.of()
        : base.keys().keySet().stream().filter(key -> !target.keys().containsKey(key)).toList();
  }

  /** What to tell someone whose work has to wait for it. */
  public String adviceToEnd() {
    return automatic
        ? "Call pauseAutoResize(), and then run pendingResize()."
        : "Run or cancel pendingResize() first.";
  }

  /**
   * The phase that users are told. To them a change is only announced until it copies or switches.
   */
  public Phase shownPhase() {
    return phase == Phase.PROPOSED || (!copies() && canBeCancelled()) ? Phase.ANNOUNCED : phase;
  }
}
