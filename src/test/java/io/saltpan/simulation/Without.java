package io.saltpan.simulation;

import io.saltpan.internal.catalog.Lease;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.RemovedRules;
import io.saltpan.internal.layout.ResizeState;
import java.util.function.BooleanSupplier;

/** A safeguard to take out, to show that the oracle notices. */
enum Without {
  NOTHING(null),
  LEASE_CHECK(Requests.Mix.ANY),
  FENCE(Requests.Mix.ANY),
  /** The read of the layout from all replicas, after each change. */
  CONFIRMATION(Requests.Mix.ANY),
  /** The last replica of that read: a quorum of each data centre confirms. */
  CONFIRMATION_BY_ALL(Requests.Mix.ANY),
  /** The check that keeps an instance from going back to an older revision. */
  SEQUENCE(Requests.Mix.ANY),
  /** The wait between widening where reads look and writing there. */
  WIDENING_WAIT(Requests.Mix.ANY),
  /** The resizer's read of rows from all replicas. */
  ALL_REPLICAS(Requests.Mix.ANY),
  /** The allowance for rows that are dated ahead, in choosing a period that has none. */
  EMPTY_PERIOD(Requests.Mix.NEXT_PERIOD),
  /** The refusal of a change that copies nothing after a delete in a period that is to come. */
  DELETES_AHEAD(Requests.Mix.PUTS_AFTER_DELETE),
  /** The check, after the fence, that a key which loses its rule is still empty. */
  EMPTINESS_CHECK(Requests.Mix.RETURNS),
  /** The deleting of what the usual range holds of such a key from before the fence. */
  CLEARING(Requests.Mix.RETURNS),
  /** The choice of the tombstones' timestamp before a drop begins, and not as each is sent. */
  FIXED_TIMESTAMP(Requests.Mix.PUTS_AFTER_RETURN),
  /** The refusal of puts from before a key lost its rule. */
  REMOVED_RULES(Requests.Mix.PUTS_AFTER_RETURN),
  /** The cancelling of an automatic resize by a write with its own timestamp. */
  GIVING_WAY(Requests.Mix.AUTOMATIC);

  /** The requests that put it to the test, or null for all. */
  final Requests.Mix mix;

  Without(Requests.Mix mix) {
    this.mix = mix;
  }

  /** Without the check, whatever a renewal finds passes for the newest revision. */
  Layout disguise(Layout found, Layout known) {
    return this == SEQUENCE && found.isOlderThan(known) ? found.numbered(known.sequence()) : found;
  }

  Lease weaken(Lease lease) {
    Layout layout = lease.layout();
    return switch (this) {
      case LEASE_CHECK -> new Weakened(layout, () -> true);
      case FENCE ->
          new Weakened(
              with(
                  layout,
                  unfenced(layout.baseRanges()),
                  unfenced(layout.resize()),
                  layout.removed()),
              lease::isValid);
      case REMOVED_RULES ->
          new Weakened(
              with(layout, layout.baseRanges(), layout.resize(), RemovedRules.NONE),
              lease::isValid);
      default -> lease;
    };
  }

  private record Weakened(Layout layout, BooleanSupplier validity) implements Lease {
    @Override
    public boolean isValid() {
      return validity.getAsBoolean();
    }
  }

  private static Layout with(
      Layout layout, BucketMap ranges, ResizeState resize, RemovedRules removed) {
    return new Layout(
        layout.revision(),
        layout.sequence(),
        layout.format(),
        layout.settings(),
        layout.bounds(),
        null,
        null,
        ranges,
        layout.nextBucket(),
        resize,
        layout.automatic(),
        removed);
  }

  private static ResizeState unfenced(ResizeState resize) {
    return resize == null
        ? null
        : new ResizeState(
            resize.phase(),
            unfenced(resize.target()),
            resize.copies() ? BucketRange.NO_FENCE : resize.fence(),
            resize.firstBucket(),
            resize.from(),
            resize.automatic());
  }

  private static BucketMap unfenced(BucketMap rules) {
    return rules.map(range -> new BucketRange(range.first(), range.count()));
  }
}
