package io.saltpan.bench;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.bench.Logs.Log;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/**
 * A kind of table with one hot key, and what it takes to read it with and without Saltpan.
 *
 * @param definition for the table with buckets, or for its unsalted twin
 * @param key the salted table's partition key, but for the bucket
 * @param selected the two clustering columns, both descending, and then the regular ones
 */
record HotRows<T extends Record>(
    Class<T> type,
    Function<Boolean, String> definition,
    Map<String, String> key,
    List<String> selected,
    UnaryOperator<TableBuilder<T>> periods,
    UnaryOperator<Query<T>> range,
    LongFunction<T> row,
    Function<Row, T> map) {

  /** A time at which every row of {@link #README} is within the last hour. */
  static final Clock CLOCK = Clock.fixed(Instant.parse("2026-01-01T00:50:00Z"), ZoneOffset.UTC);

  /** The README's table and query. The hand-written readers are told which day has the rows. */
  static final HotRows<Log> README =
      new HotRows<>(
          Log.class,
          salted ->
              salted
                  ? Logs.definition(true)
                      .replace("bucket int,", "day_bucket text, bucket int,")
                      .replace(", bucket)", ", day_bucket, bucket)")
                  : Logs.definition(false),
          Map.of("severity", Logs.KEY, "day_bucket", "2026-01-01"),
          List.of("event_time", "event_id", "user_id", "message"),
          table -> table.timeBuckets("day_bucket", "event_time", Duration.ofDays(1)),
          query -> query.last(Duration.ofHours(1)),
          Logs::line,
          row ->
              new Log(
                  Logs.KEY, row.getInstant(0), row.getUuid(1), row.getUuid(2), row.getString(3)));

  record Pair(String severity, long a, long b, String body) {}

  /** Two {@code bigint}s and 100 bytes: rows that are cheap to read by hand. */
  static final HotRows<Pair> BIGINTS =
      new HotRows<>(
          Pair.class,
          salted ->
              "(severity text, %s a bigint, b bigint, body text, PRIMARY KEY ((severity %s), a, b)) WITH CLUSTERING ORDER BY (a DESC, b DESC)"
                  .formatted(salted ? "bucket int," : "", salted ? ", bucket" : ""),
          Map.of("severity", Logs.KEY),
          List.of("a", "b", "body"),
          UnaryOperator.identity(),
          UnaryOperator.identity(),
          number -> new Pair(Logs.KEY, number / 3, number, "%0100d".formatted(number)),
          row -> new Pair(Logs.KEY, row.getLong(0), row.getLong(1), row.getString(2)));

  /**
   * Creates and fills a table, which is unsalted if it has no buckets. Every replica has every row.
   */
  String load(Servers servers, Saltpan pan, int buckets, int rows) {
    String name = servers.table(definition.apply(buckets > 0));
    CallOptions everywhere =
        CallOptions.none()
            .withConsistency(ConsistencyLevel.ALL)
            .withDeadline(Duration.ofMinutes(1));
    BucketedTable<T> table = open(pan, name, buckets).with(everywhere);
    // In small parts, since nodes that are still cold would time out under a full window.
    for (int from = 0; from < rows; from += 1000) {
      table.putAll(LongStream.range(from, Math.min(rows, from + 1000)).mapToObj(row).toList());
    }
    return name;
  }

  BucketedTable<T> open(Saltpan pan, String name, int buckets) {
    TableBuilder<T> table = pan.table(name, type);
    return (buckets == 0 ? table : periods.apply(table.buckets("bucket", buckets))).open();
  }

  Query<T> query(Saltpan pan, String name, int buckets) {
    return range.apply(open(pan, name, buckets).query(Logs.KEY));
  }
}
