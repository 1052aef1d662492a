package io.saltpan.internal.layout;

import java.time.Duration;
import java.util.Map;
import java.util.UUID;

/**
 * The part of a layout that no resize changes.
 *
 * @param bucketing the columns, salt and periods, which every instance must agree on
 * @param skew how far any two instances' clocks may differ
 * @param adopted whether the table had rows before Saltpan first opened it
 */
public record Terms(
    UUID tableId, Map<String, String> bucketing, Duration lease, Duration skew, boolean adopted) {

  Terms withAdopted(boolean other) {
    return new Terms(tableId, bucketing, lease, skew, other);
  }

  public long skewMicros() {
    return skew.toNanos() / 1000;
  }

  /** How long until every lease that was taken has lapsed, though clocks run at different rates. */
  public Duration outlastingLease() {
    return lease.plus(lease.dividedBy(50));
  }
}
