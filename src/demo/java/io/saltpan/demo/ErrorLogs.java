package io.saltpan.demo;

import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Query;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * All ERROR logs of the last hour, a page at a time. The day bounds a partition's size, and 16
 * buckets share today's writes.
 */
final class ErrorLogs {
  record Log(String severity, Instant eventTime, UUID eventId, UUID userId, String message) {}

  static final String UNSALTED =
      """
      (severity text, event_time timestamp, event_id uuid, user_id uuid, message text,
       PRIMARY KEY (severity, event_time, event_id))
      WITH CLUSTERING ORDER BY (event_time DESC, event_id DESC)
      """;

  final BucketedTable<Log> logs;
  final UnsaltedTable<Log> twin;
  private final Stage stage;

  ErrorLogs(Stage stage) {
    this.stage = stage;
    stage.screen.heading("All ERROR logs of the last hour");
    stage.create(
        """
        CREATE TABLE severity_logs (
          severity text, day_bucket text, bucket int,
          event_time timestamp, event_id uuid, user_id uuid, message text,
          PRIMARY KEY ((severity, day_bucket, bucket), event_time, event_id)
        ) WITH CLUSTERING ORDER BY (event_time DESC, event_id DESC)
        """);
    logs =
        stage
            .pan
            .table("severity_logs", Log.class)
            .buckets("bucket", 16)
            .timeBuckets("day_bucket", "event_time", Duration.ofDays(1))
            .open();
    twin = new UnsaltedTable<>(stage.session, "severity_logs", Log.class, UNSALTED);
  }

  void write() {
    List<Log> threeHours =
        Sample.of(5_000, () -> sample(Sample.severity(), Sample.timeInLast(Duration.ofHours(3))));
    stage.screen.writing(
        threeHours,
        rows -> {
          logs.putAll(rows);
          twin.putAll(rows);
        });
    stage.screen.block(logs.inspect("ERROR"));
  }

  void read() {
    Instant hourAgo = Sample.now().minus(Duration.ofHours(1));
    Query<Log> errors = logs.query("ERROR").gte("event_time", hourAgo);

    Page<Log> page = errors.first(100);
    stage.screen.say("The first page:");
    stage.screen.page(page, ErrorLogs::line);

    // A cursor is a URL-safe string, and works on any instance of a service.
    List<Log> all = new ArrayList<>(page.items());
    while (page.nextCursor().isPresent()) {
      page = errors.after(page.nextCursor().get()).first(100);
      all.addAll(page.items());
    }
    stage.compare("All pages", all, twin.select("severity = 'ERROR' AND event_time >= ?", hourAgo));
  }

  static Log sample(String severity, Instant time) {
    return new Log(severity, time, Sample.id(), Sample.id(), Sample.message());
  }

  static String line(Log log) {
    return "%-24s  %-5s  %s".formatted(log.eventTime(), log.severity(), log.message());
  }
}
