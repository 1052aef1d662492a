package io.saltpan.internal.layout;

import io.saltpan.internal.schema.KeyStructure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;

/**
 * The part of a layout that is fixed when the table is first opened.
 *
 * @param bucketing the columns, salt and periods, as text by name
 * @param skew how far any two instances' clocks may differ
 * @param adopted whether the table had rows before Saltpan first opened it
 */
public record LayoutSettings(
    UUID tableId, Map<String, String> bucketing, Duration lease, Duration skew, boolean adopted) {

  /** The stored settings that decide where a row is. Instances must agree on them. */
  static final List<String> PLACING_SETTINGS =
      List.of(
          "bucket-column",
          "period",
          "period-column",
          "period-origin",
          "period-sample",
          "salt",
          "spread-by",
          "time-zone");

  /** The placing settings, and those from which an instance rebuilds periods it was not given. */
  public static final List<String> STORED_SETTINGS =
      KeyStructure.concat(PLACING_SETTINGS, List.of("period-format", "time-column", "time-format"));

  public boolean hasPeriods() {
    return bucketing.containsKey("period-column");
  }

  public LayoutSettings withAdopted(boolean other) {
    return new LayoutSettings(tableId, bucketing, lease, skew, other);
  }

  public LayoutSettings withBucketing(Map<String, String> other) {
    return new LayoutSettings(tableId, other, lease, skew, adopted);
  }

  /** The first setting by which this and {@code other} would place a row differently. */
  public Optional<String> difference(LayoutSettings other) {
    return PLACING_SETTINGS.stream()
        .filter(setting -> !Objects.equals(bucketing.get(setting), other.bucketing.get(setting)))
        .findFirst()
        .or(() -> Optional.of("time-format").filter(setting -> bothHaveAndDiffer(setting, other)));
  }

  /** A setting that one of them lacks may be a user's function there, which cannot be compared. */
  private boolean bothHaveAndDiffer(String setting, LayoutSettings other) {
    String own = bucketing.get(setting);
    return own != null && !own.equals(other.bucketing.getOrDefault(setting, own));
  }

  public boolean describeSameTable(LayoutSettings other) {
    return tableId.equals(other.tableId) && difference(other).isEmpty();
  }

  public long skewMicros() {
    return skew.toNanos() / 1000;
  }

  /** How long to wait for all current leases to lapse, with 2% added for clock drift. */
  public Duration outlastingLease() {
    return lease.plus(lease.dividedBy(50));
  }
}
