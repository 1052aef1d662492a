package io.saltpan.internal.catalog;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.data.TupleValue;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.TupleType;
import io.saltpan.internal.layout.AutoResizeState;
import io.saltpan.internal.layout.BucketMap;
import io.saltpan.internal.layout.BucketRange;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Layout;
import io.saltpan.internal.layout.LayoutSettings;
import io.saltpan.internal.layout.RemovedRules;
import io.saltpan.internal.layout.ResizeState;
import io.saltpan.internal.layout.StoredBounds;
import io.saltpan.internal.period.RowBounds;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Reads and writes a layout in format 1, which a table keeps until upgraded: docs/formats.md. */
final class LayoutFormat1 {
  /** The columns that only this format uses. */
  static final List<String> COLUMNS =
      List.of(
          "table_id",
          "lease_ms",
          "skew_ms",
          "adopted",
          "next_bucket",
          "rules",
          "target",
          "phase",
          "fence",
          "first_bucket",
          "from_period");

  /** A key (null for all others), its first period, and the range's first, count and fence. */
  private static final TupleType RULE =
      DataTypes.tupleOf(
          DataTypes.frozenListOf(DataTypes.BLOB),
          DataTypes.BIGINT,
          DataTypes.INT,
          DataTypes.INT,
          DataTypes.BIGINT);

  private LayoutFormat1() {}

  static Map<String, @Nullable Object> write(Layout layout) {
    LayoutSettings settings = layout.settings();
    ResizeState resize = layout.resize();
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    row.put("table_id", settings.tableId());
    row.put("bucketing", settings.bucketing());
    row.put("lease_ms", settings.lease().toMillis());
    row.put("skew_ms", settings.skew().toMillis());
    row.put("adopted", settings.adopted());
    row.put("next_bucket", layout.nextBucket());
    row.put("rules", write(layout.baseRanges()));
    row.put("target", resize == null ? null : write(resize.target()));
    row.put("phase", resize == null ? null : resize.phase().label());
    row.put("fence", resize == null ? null : resize.fence());
    row.put("first_bucket", resize == null ? null : resize.firstBucket());
    row.put("from_period", resize == null ? null : resize.from());
    return row;
  }

  private static List<TupleValue> write(BucketMap rules) {
    return rules.list().stream()
        .map(
            rule ->
                RULE.newValue()
                    .setList(0, rule.key() == null ? null : rule.key().values(), ByteBuffer.class)
                    .setLong(1, rule.fromPeriod())
                    .setInt(2, rule.range().first())
                    .setInt(3, rule.range().count())
                    .setLong(4, rule.range().fence()))
        .toList();
  }

  /** The layout without its bounds and ranking, which this format keeps elsewhere. */
  static Layout read(UUID revision, Map<String, String> bucketing, Row row) {
    LayoutSettings settings =
        new LayoutSettings(
            requireNonNull(row.getUuid("table_id")),
            bucketing,
            Duration.ofMillis(row.getLong("lease_ms")),
            Duration.ofMillis(row.getLong("skew_ms")),
            row.getBoolean("adopted"));
    String phase = row.getString("phase");
    ResizeState resize =
        phase == null
            ? null
            : new ResizeState(
                ResizeState.Phase.labelled(phase),
                rules(row, "target"),
                row.getLong("fence"),
                row.getInt("first_bucket"),
                row.getLong("from_period"),
                false);
    return new Layout(
        revision,
        0,
        Layout.Format.FIRST,
        settings,
        StoredBounds.NONE,
        null,
        null,
        rules(row, "rules"),
        row.getLong("next_bucket"),
        resize,
        AutoResizeState.NONE,
        RemovedRules.NONE);
  }

  private static BucketMap rules(Row row, String column) {
    List<BucketMap.Rule> rules = new ArrayList<>();
    for (TupleValue rule : requireNonNull(row.getList(column, TupleValue.class))) {
      Key key = rule.isNull(0) ? null : new Key(requireNonNull(rule.getList(0, ByteBuffer.class)));
      BucketRange range = new BucketRange(rule.getInt(2), rule.getInt(3), rule.getLong(4));
      rules.add(new BucketMap.Rule(key, rule.getLong(1), range));
    }
    return BucketMap.of(rules);
  }

  /**
   * The bounds that follow from the names of a table's notes. Under this format each instance noted
   * its {@code maxAhead} and its retention as it opened the table, but not its earliest time. So
   * the lower bound is complete only if every one of them had a retention.
   */
  static StoredBounds bounds(LayoutSettings settings, Set<String> notes) {
    if (!settings.hasPeriods()) {
      return StoredBounds.NONE;
    }
    long ahead = Note.numbers(notes, Note.MAX_AHEAD).max().orElse(0);
    LongSummaryStatistics retentions = Note.numbers(notes, Note.RETENTION).summaryStatistics();
    if (retentions.getCount() > 0 && retentions.getMin() > 0) {
      RowBounds bounds = RowBounds.expiring(RowBounds.ANY_AGE, retentions.getMax(), ahead);
      return new StoredBounds(bounds, bounds, RowBounds.ANY_AGE, true, !settings.adopted(), 0);
    }
    // Two instances may each have noted an earliest time, and one may have missed the other's.
    LongSummaryStatistics earliest = Note.numbers(notes, Note.EARLIEST).summaryStatistics();
    boolean noted = earliest.getCount() > 0;
    return new StoredBounds(
        RowBounds.kept(noted ? earliest.getMin() : RowBounds.ANY_AGE, ahead),
        RowBounds.kept(noted ? earliest.getMax() : RowBounds.ANY_AGE, ahead),
        RowBounds.ANY_AGE,
        noted,
        false,
        0);
  }
}
