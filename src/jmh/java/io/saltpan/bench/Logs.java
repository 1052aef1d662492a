package io.saltpan.bench;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.cassandra.Cassandra;
import java.time.Duration;
import java.time.Instant;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.awaitility.Awaitility;

/** Log lines of about 100 bytes under one hot key, and tables for them. */
final class Logs {
  static final String KEY = "ERROR";
  static final String COLUMNS = "severity, event_time, event_id, user_id, message";

  private static final String TEXT = "Connection reset by the upstream while sending request ";
  private static final long START = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();
  private static final AtomicInteger TABLES = new AtomicInteger();

  record Log(String severity, Instant eventTime, UUID eventId, UUID userId, String message) {

    /** From a row of {@link #COLUMNS}. */
    static Log of(Row row) {
      return new Log(
          row.getString(0), row.getInstant(1), row.getUuid(2), row.getUuid(3), row.getString(4));
    }
  }

  private static final class Keyspace {
    static final String NAME = Cassandra.shared().createKeyspace("bench");
  }

  private Logs() {}

  static CqlSession session() {
    return Cassandra.shared().session();
  }

  /** Creates a table from what follows its name in CQL. */
  static String table(String definition) {
    String name = Keyspace.NAME + ".t" + TABLES.incrementAndGet();
    session().execute("CREATE TABLE " + name + " " + definition);
    return name;
  }

  static String definition(boolean bucketed) {
    return """
        (severity text, %s event_time timestamp, event_id uuid, user_id uuid, message text,
         PRIMARY KEY ((severity %s), event_time, event_id))
        WITH CLUSTERING ORDER BY (event_time DESC, event_id DESC)
        """
        .formatted(bucketed ? "bucket int," : "", bucketed ? ", bucket" : "");
  }

  static Log line(long number) {
    SplittableRandom random = new SplittableRandom(number);
    return new Log(
        KEY,
        Instant.ofEpochMilli(START + number),
        uuid(random),
        uuid(random),
        TEXT + number % 10_000);
  }

  /** Made as they are read, so that any number fits in memory. */
  static Iterable<Log> lines(long from, long count) {
    return () -> LongStream.range(from, from + count).mapToObj(Logs::line).iterator();
  }

  private static UUID uuid(SplittableRandom random) {
    return new UUID((random.nextLong() & ~0xF000L) | 0x4000L, random.nextLong());
  }

  /** Waits for flushes and compactions, which would take a core from whatever is measured first. */
  static void awaitQuiet() {
    Awaitility.await()
        .atMost(Duration.ofMinutes(5))
        .during(Duration.ofSeconds(2))
        .until(() -> session().execute("SELECT * FROM system_views.sstable_tasks").one() == null);
  }
}
