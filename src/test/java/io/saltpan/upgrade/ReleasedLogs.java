package io.saltpan.upgrade;

import static io.saltpan.upgrade.ReleasedData.KEYSPACE;
import static io.saltpan.upgrade.ReleasedData.NOW;

import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** The ordinary tables that the release wrote. All hold {@link #ERRORS} and {@link #INFOS}. */
enum ReleasedLogs {
  /** Four buckets, days and {@code earliest}. */
  DAILY,
  /** Four buckets, days and a retention of 30 days. */
  RETAINED,
  /** As DAILY, then all resized to three buckets, then ERROR to six from the last day on. */
  RESIZED,
  /** As DAILY, but it had its rows before its layout was stored. */
  ADOPTED,
  /** As DAILY, with {@code fixedLayout()}. */
  FIXED_LAYOUT,
  OWN_FUNCTION,
  RANDOM_BUCKETS,
  PERIODS_ONLY,
  /** Neither a salt nor periods. */
  PLAIN,
  /** As DAILY, with a resize of everything to six buckets stopped in this phase. */
  ANNOUNCED,
  /** Likewise, with some rows copied and a checkpoint. */
  COPYING,
  /** A second table like COPYING, so that one can be finished and the other cancelled. */
  COPYING_TOO,
  SWITCHED;

  record Log(String severity, Instant at, int id, String message) {}

  static final Instant EARLIEST = Instant.parse("2025-03-01T00:00:00Z");

  /** Newest first, over four days. */
  static final List<Log> ERRORS = IntStream.range(0, 18).mapToObj(i -> log("ERROR", i)).toList();

  /** Each has the clustering key of one of the errors. */
  static final List<Log> INFOS = IntStream.range(0, 6).mapToObj(i -> log("INFO", 3 * i)).toList();

  static Log log(String severity, int id) {
    return new Log(severity, NOW.minus(Duration.ofHours(4L * id)), id, "line " + id);
  }

  String table() {
    return name().toLowerCase(Locale.ROOT);
  }

  String qualifiedName() {
    return KEYSPACE + "." + table();
  }

  /** The description that the release opened the table with. */
  TableBuilder<Log> describe(Saltpan pan) {
    TableBuilder<Log> table = pan.table(qualifiedName(), Log.class);
    return switch (this) {
      case DAILY, RESIZED, ADOPTED, ANNOUNCED, COPYING, COPYING_TOO, SWITCHED ->
          byDay(table).buckets("bucket", 4).earliest(EARLIEST);
      case RETAINED -> byDay(table).buckets("bucket", 4).retention(Duration.ofDays(30));
      case FIXED_LAYOUT -> byDay(table).buckets("bucket", 4).earliest(EARLIEST).fixedLayout();
      case OWN_FUNCTION ->
          table.buckets("bucket", 1, 5, "id mod 5", values -> 1 + (int) values.get(1) % 5);
      case RANDOM_BUCKETS -> table.randomBuckets("bucket", 0, 3);
      case PERIODS_ONLY -> byDay(table).earliest(EARLIEST);
      case PLAIN -> table;
    };
  }

  private static TableBuilder<Log> byDay(TableBuilder<Log> table) {
    return table.timeBuckets("day", "at", Duration.ofDays(1));
  }
}
