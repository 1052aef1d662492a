package io.saltpan.internal.autoresize;

import io.saltpan.AutoResize;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.period.Timeline;
import io.saltpan.internal.table.Table;

/**
 * Keeps a key's buckets so few that its reads stay within {@code max-empty-partitions}.
 *
 * <p>A read searches every bucket of the periods up to {@code maxAhead}, which are usually empty.
 * So are the periods between a key's last write and the change that shrinks it.
 */
record BucketLimit(Table table, int maxEmptyPartitions) {
  /** The settings, with a lower maximum if the table needs one. */
  AutoResize applyTo(AutoResize settings) {
    Layout layout = table.layout();
    Timeline timeline = table.timeline();
    if (!timeline.hasPeriods()) {
      return settings;
    }
    long now = timeline.currentPeriod();
    long ahead = table.bounds().lastPeriod(layout) - now;
    long cool = timeline.periodAt(timeline.now() + 2 * settings.shrinkAfter().toMillis()) - now;
    if (table.bounds().needsIndex(new Timeline.PeriodRange(now, now + ahead + cool), layout)) {
      // Reads skip the empty periods.
      return settings;
    }
    // Half of the limit is left for the key's other periods.
    long most = Long.highestOneBit(maxEmptyPartitions / 2 / (ahead + cool + 1));
    return most < settings.maxBuckets()
        ? settings.withMaxBuckets((int) Math.max(2, most))
        : settings;
  }
}
