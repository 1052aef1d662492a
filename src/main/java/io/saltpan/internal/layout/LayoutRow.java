package io.saltpan.internal.layout;

import static java.util.Objects.requireNonNull;

import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.data.TupleValue;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.TupleType;
import io.saltpan.SaltpanException;
import io.saltpan.internal.schema.TableName;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A layout as a row of {@code saltpan_layouts}. It is a stored format: see docs/formats.md. */
final class LayoutRow {
  private static final int FORMAT = 1;

  static final String COLUMNS =
      """
      (
        table_name text PRIMARY KEY, format int, revision uuid,
        table_id uuid, bucketing frozen<map<text, text>>, lease_ms bigint, skew_ms bigint,
        adopted boolean, next_bucket bigint,
        rules frozen<list<tuple<list<blob>, bigint, int, int, bigint>>>,
        target frozen<list<tuple<list<blob>, bigint, int, int, bigint>>>,
        phase text, fence bigint, first_bucket int, from_period bigint,
        notes map<text, frozen<list<blob>>>
      )""";

  /** A key (null for all others), its first period, and the range's first, count and fence. */
  private static final TupleType RULE =
      DataTypes.tupleOf(
          DataTypes.frozenListOf(DataTypes.BLOB),
          DataTypes.BIGINT,
          DataTypes.INT,
          DataTypes.INT,
          DataTypes.BIGINT);

  private LayoutRow() {}

  /** The values of all columns but the table's name and the notes. */
  static Map<String, @Nullable Object> write(Layout layout) {
    Terms terms = layout.terms();
    Move move = layout.move();
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    row.put("format", FORMAT);
    row.put("revision", layout.revision());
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
    List<TupleValue> tuples = new ArrayList<>();
    write(null, rules.usual(), tuples);
    rules.keys().forEach((key, schedule) -> write(key.values(), schedule, tuples));
    return tuples;
  }

  private static void write(
      @Nullable List<ByteBuffer> key, Schedule schedule, List<TupleValue> tuples) {
    schedule
        .ranges()
        .forEach(
            (from, range) ->
                tuples.add(
                    RULE.newValue()
                        .setList(0, key, ByteBuffer.class)
                        .setLong(1, from)
                        .setInt(2, range.first())
                        .setInt(3, range.count())
                        .setLong(4, range.fence())));
  }

  static Layout read(TableName table, Row row) {
    int format = row.getInt("format");
    if (format != FORMAT) {
      throw new SaltpanException(
          "%s: its layout is stored in format %d, and this version of Saltpan reads only %d. Upgrade Saltpan."
              .formatted(table, format, FORMAT));
    }
    Terms terms =
        new Terms(
            requireNonNull(row.getUuid("table_id")),
            requireNonNull(row.getMap("bucketing", String.class, String.class)),
            Duration.ofMillis(row.getLong("lease_ms")),
            Duration.ofMillis(row.getLong("skew_ms")),
            row.getBoolean("adopted"));
    String phase = row.getString("phase");
    Move move =
        phase == null
            ? null
            : new Move(
                Move.Phase.valueOf(phase.toUpperCase(Locale.ROOT)),
                rules(row, "target"),
                row.getLong("fence"),
                row.getInt("first_bucket"),
                row.getLong("from_period"));
    return new Layout(
        requireNonNull(row.getUuid("revision")),
        terms,
        rules(row, "rules"),
        row.getLong("next_bucket"),
        move);
  }

  private static Rules rules(Row row, String column) {
    Map<Long, BucketRange> usual = new HashMap<>();
    Map<Key, Map<Long, BucketRange>> keys = new HashMap<>();
    for (TupleValue rule : requireNonNull(row.getList(column, TupleValue.class))) {
      Map<Long, BucketRange> ranges =
          rule.isNull(0)
              ? usual
              : keys.computeIfAbsent(
                  new Key(requireNonNull(rule.getList(0, ByteBuffer.class))),
                  unused -> new HashMap<>());
      ranges.put(rule.getLong(1), new BucketRange(rule.getInt(2), rule.getInt(3), rule.getLong(4)));
    }
    Map<Key, Schedule> schedules = new HashMap<>();
    keys.forEach((key, ranges) -> schedules.put(key, Schedule.of(ranges)));
    return new Rules(Schedule.of(usual), schedules);
  }
}
