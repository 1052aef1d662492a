package io.saltpan.internal.layout;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.data.TupleValue;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.TupleType;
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

/** Format 1 of a stored layout, which a table keeps until it is upgraded: see docs/formats.md. */
final class FirstFormat {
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

  private FirstFormat() {}

  static Map<String, @Nullable Object> write(Layout layout) {
    Terms terms = layout.terms();
    Move move = layout.move();
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    row.put("table_id", terms.tableId());
    row.put("bucketing", terms.bucketing());
    row.put("lease_ms", terms.lease().toMillis());
    row.put("skew_ms", terms.skew().toMillis());
    row.put("adopted", terms.adopted());
    row.put("next_bucket", layout.nextBucket());
    row.put("rules", write(layout.rules()));
    row.put("target", move == null ? null : write(move.target()));
    row.put("phase", move == null ? null : move.phase().label());
    row.put("fence", move == null ? null : move.fence());
    row.put("first_bucket", move == null ? null : move.firstBucket());
    row.put("from_period", move == null ? null : move.from());
    return row;
  }

  private static List<TupleValue> write(Rules rules) {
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

  /**
   * The layout without its bounds and ranking, which this format does not keep in these columns.
   */
  static Layout read(UUID revision, Map<String, String> bucketing, Row row) {
    Terms terms =
        new Terms(
            requireNonNull(row.getUuid("table_id")),
            bucketing,
            Duration.ofMillis(row.getLong("lease_ms")),
            Duration.ofMillis(row.getLong("skew_ms")),
            row.getBoolean("adopted"));
    String phase = row.getString("phase");
    Move move =
        phase == null
            ? null
            : new Move(
                Move.Phase.labelled(phase),
                rules(row, "target"),
                row.getLong("fence"),
                row.getInt("first_bucket"),
                row.getLong("from_period"));
    return new Layout(
        revision,
        Layout.Format.FIRST,
        terms,
        StoredBounds.NONE,
        null,
        rules(row, "rules"),
        row.getLong("next_bucket"),
        move);
  }

  private static Rules rules(Row row, String column) {
    List<Rules.Rule> rules = new ArrayList<>();
    for (TupleValue rule : requireNonNull(row.getList(column, TupleValue.class))) {
      Key key = rule.isNull(0) ? null : new Key(requireNonNull(rule.getList(0, ByteBuffer.class)));
      BucketRange range = new BucketRange(rule.getInt(2), rule.getInt(3), rule.getLong(4));
      rules.add(new Rules.Rule(key, rule.getLong(1), range));
    }
    return Rules.of(rules);
  }

  /**
   * The bounds that follow from the names of a table's notes. Under this format each instance noted
   * its {@code maxAhead} and its retention as it opened the table, but not its earliest time. So
   * the lower bound is complete only if every one of them had a retention.
   */
  static StoredBounds bounds(Terms terms, Set<String> notes) {
    if (!terms.hasPeriods()) {
      return StoredBounds.NONE;
    }
    long ahead = Note.numbers(notes, Note.MAX_AHEAD).max().orElse(0);
    LongSummaryStatistics retentions = Note.numbers(notes, Note.RETENTION).summaryStatistics();
    if (retentions.getCount() > 0 && retentions.getMin() > 0) {
      RowBounds bounds = RowBounds.expiring(RowBounds.ANY_AGE, retentions.getMax(), ahead);
      return new StoredBounds(bounds, bounds, RowBounds.ANY_AGE, true, !terms.adopted(), 0);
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
