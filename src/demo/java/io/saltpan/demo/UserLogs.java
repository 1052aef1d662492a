package io.saltpan.demo;

import io.saltpan.BucketedTable;
import io.saltpan.Query;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;

/** One very busy user's logs of the last 24 hours, newest first, from 8 buckets. */
final class UserLogs {
  record Log(
      UUID userId,
      Instant eventTime,
      UUID eventId,
      String severity,
      String message,
      InetAddress ipAddress) {}

  final UUID busyUser = Sample.id();
  final BucketedTable<Log> logs;
  final UnsaltedTable<Log> twin;
  private final Stage stage;

  UserLogs(Stage stage) {
    this.stage = stage;
    stage.screen.heading("A user's logs of the last 24 hours");
    stage.create(
        """
        CREATE TABLE user_logs (
          user_id uuid, bucket int, event_time timestamp, event_id uuid,
          severity text, message text, ip_address inet,
          PRIMARY KEY ((user_id, bucket), event_time, event_id)
        ) WITH CLUSTERING ORDER BY (event_time DESC, event_id DESC)
        """);

    // The record has no bucket: Saltpan works that out, and callers never see it.
    logs = stage.pan.table("user_logs", Log.class).buckets("bucket", 8).open();

    twin =
        new UnsaltedTable<>(
            stage.session,
            "user_logs",
            Log.class,
            """
            (user_id uuid, event_time timestamp, event_id uuid,
             severity text, message text, ip_address inet,
             PRIMARY KEY (user_id, event_time, event_id))
            WITH CLUSTERING ORDER BY (event_time DESC, event_id DESC)
            """);
  }

  void write() {
    List<Log> twoDays = Sample.of(10_000, this::sample);
    stage.screen.writing(
        twoDays,
        rows -> {
          logs.putAll(rows);
          twin.putAll(rows);
        });
    stage.screen.block(logs.inspect(busyUser));
  }

  void read() {
    Instant dayAgo = Sample.now().minus(Duration.ofHours(24));
    Query<Log> lastDay = logs.query(busyUser).gte("event_time", dayAgo);

    stage.screen.say("The newest 100:");
    stage.screen.page(lastDay.first(100), UserLogs::line);
    stage.compare(
        "The last 24 hours",
        lastDay.stream().toList(),
        twin.select("user_id = ? AND event_time >= ?", busyUser, dayAgo));
  }

  private Log sample() {
    Instant time = Sample.timeInLast(Duration.ofDays(2));
    return new Log(
        busyUser, time, Sample.id(), Sample.severity(), Sample.message(), Sample.address());
  }

  static String line(Log log) {
    return "%-24s  %-5s  %-10s  %s"
        .formatted(
            log.eventTime(), log.severity(), log.ipAddress().getHostAddress(), log.message());
  }
}
