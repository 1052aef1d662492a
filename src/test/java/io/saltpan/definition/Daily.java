package io.saltpan.definition;

import static io.saltpan.testing.Db.SESSION;

import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.IntStream;

/** A table like the README's, for tests in which instances disagree about it. */
final class Daily {
  static final String COLUMNS =
      "(level text, day text, bucket int, at timestamp, id int, text text, PRIMARY KEY ((level, day, bucket), at, id))"
          + " WITH CLUSTERING ORDER BY (at DESC, id ASC)";

  @SuppressWarnings("TimeInStaticInitializer") // Rows need only be dated about now.
  static final Instant NOW = Instant.now().truncatedTo(ChronoUnit.SECONDS);

  record Log(String level, Instant at, int id, String text) {}

  private Daily() {}

  static TableBuilder<Log> daily(Saltpan pan, String table) {
    return pan.table(table, Log.class)
        .buckets("bucket", 4)
        .timeBuckets("day", "at", Duration.ofDays(1));
  }

  static Instant daysAgo(int days) {
    return NOW.minus(Duration.ofDays(days));
  }

  static Log log(int daysAgo) {
    return new Log("E", daysAgo(daysAgo), daysAgo, "text");
  }

  /** One row a day, newest first. */
  static List<Log> logs(int fromDaysAgo, int toDaysAgo) {
    return IntStream.range(fromDaysAgo, toDaysAgo).mapToObj(Daily::log).toList();
  }

  static long rowsIn(String table) {
    return SESSION.execute("SELECT count(*) FROM " + table).one().getLong(0);
  }
}
