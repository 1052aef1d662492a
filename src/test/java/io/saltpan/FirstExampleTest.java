package io.saltpan;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.testing.Db;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The path that a new user takes first. */
class FirstExampleTest {
  record Log(String severity, Instant eventTime, UUID eventId, UUID userId, String message) {}

  @Test
  void aHotKeyIsSpreadAndReadBackInOrder() {
    String name =
        Db.table(
            """
            (severity text, day_bucket text, bucket int,
             event_time timestamp, event_id uuid, user_id uuid, message text,
             PRIMARY KEY ((severity, day_bucket, bucket), event_time, event_id))
            WITH CLUSTERING ORDER BY (event_time DESC, event_id DESC)
            """);
    Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    List<Log> newestFirst =
        IntStream.range(0, 1000)
            .mapToObj(
                i -> new Log("ERROR", now.minusSeconds(10L * i), new UUID(0, i), null, "line " + i))
            .toList();

    try (Saltpan pan = Saltpan.builder(SESSION).build()) {
      BucketedTable<Log> logs =
          pan.table(name, Log.class)
              .buckets("bucket", 16)
              .timeBuckets("day_bucket", "event_time", Duration.ofDays(1))
              .open();
      logs.put(newestFirst.get(0));
      logs.putAll(newestFirst.subList(1, 1000));

      Query<Log> errors = logs.query("ERROR").gte("event_time", now.minus(Duration.ofHours(1)));
      Page<Log> page = errors.first(100);
      Page<Log> second = errors.after(page.nextCursor().orElseThrow()).first(100);

      assertThat(page.items()).isEqualTo(newestFirst.subList(0, 100));
      assertThat(second.items()).isEqualTo(newestFirst.subList(100, 200));
      assertThat(errors.before(second.previousCursor().orElseThrow()).first(100).items())
          .isEqualTo(page.items());
      assertThat(errors.count()).isEqualTo(361);
      assertThat(errors.stream()).isEqualTo(newestFirst.subList(0, 361));
      assertThat(SESSION.execute("SELECT bucket FROM " + name).map(row -> row.getInt(0)))
          .hasSameElementsAs(IntStream.range(0, 16).boxed().toList());

      logs.delete("ERROR", now, new UUID(0, 0));
      assertThat(logs.get("ERROR", now, new UUID(0, 0))).isEmpty();
      assertThat(errors.firstAsync(1).toCompletableFuture().join().items())
          .containsExactly(newestFirst.get(1));
    }
  }
}
