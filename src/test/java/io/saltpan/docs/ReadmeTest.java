package io.saltpan.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.Cassandra;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The README's example, on the README's table. */
class ReadmeTest {
  record Log(String severity, Instant eventTime, UUID eventId, UUID userId, String message) {}

  @Test
  void theExampleRuns() throws IOException {
    String readme = Files.readString(Path.of("README.md"));
    String keyspace = Cassandra.shared().createKeyspace("readme");
    Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    List<Log> lines =
        IntStream.range(0, 150)
            .mapToObj(i -> new Log("ERROR", now.minusSeconds(i), new UUID(0, i), null, "line " + i))
            .toList();

    try (CqlSession session =
        Cassandra.shared()
            .sessionBuilder(
                options ->
                    options.withDuration(
                        DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20)))
            .withKeyspace(keyspace)
            .build()) {
      int start = readme.indexOf("CREATE TABLE");
      session.execute(readme.substring(start, readme.indexOf("```", start)));
      example(session, lines);
    }
  }

  private static void example(CqlSession session, List<Log> lines) {
    Saltpan pan = Saltpan.builder(session).build(); // keep one, and close it at shutdown
    BucketedTable<Log> logs =
        pan.table("severity_logs", Log.class)
            .buckets("bucket", 16)
            .timeBuckets("day_bucket", "event_time", Duration.ofDays(1))
            .open();

    logs.putAll(lines);

    Query<Log> errors = logs.query("ERROR").last(Duration.ofHours(1));
    Page<Log> newest = errors.first(100);
    Page<Log> older = errors.after(newest.nextCursor().orElseThrow()).first(100);

    pan.close();
    assertThat(newest.items()).isEqualTo(lines.subList(0, 100));
    assertThat(older.items()).isEqualTo(lines.subList(100, 150));
    assertThat(older.nextCursor()).isEmpty();
  }
}
