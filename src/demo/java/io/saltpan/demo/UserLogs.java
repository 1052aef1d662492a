package io.saltpan.demo;

import io.saltpan.BucketedTable;
import io.saltpan.Page;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Quiet keys: many users, each with a few log lines over three years. They need no salt, and the
 * period index lets a read skip the days on which a user wrote nothing.
 */
final class UserLogs {
  record Log(
      UUID userId,
      Instant eventTime,
      UUID eventId,
      String severity,
      String message,
      InetAddress ipAddress) {}

  final UUID user = Sample.id();
  final BucketedTable<Log> logs;
  final UnsaltedTable<Log> twin;
  private final Stage stage;

  UserLogs(Stage stage) {
    this.stage = stage;
    stage.screen.heading("A quiet user's logs of three years");
    stage.create(
        """
        CREATE TABLE user_logs (
          user_id uuid, day_bucket text, event_time timestamp, event_id uuid,
          severity text, message text, ip_address inet,
          PRIMARY KEY ((user_id, day_bucket), event_time, event_id)
        ) WITH CLUSTERING ORDER BY (event_time DESC, event_id DESC)
        """);

    // The record has no day_bucket: Saltpan works that out, and callers never see it.
    logs =
        stage
            .pan
            .table("user_logs", Log.class)
            .timeBuckets("day_bucket", "event_time", Duration.ofDays(1))
            .periodIndex()
            .open();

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
    List<Log> threeYears =
        Stream.concat(Stream.of(user), Sample.of(299, Sample::id).stream())
            .flatMap(each -> Sample.of(10, () -> sample(each)).stream())
            .toList();
    stage.screen.writing(
        threeYears,
        rows -> {
          logs.putAll(rows);
          twin.putAll(rows);
        });
  }

  void read() {
    stage.screen.say("One user's newest 20, with no lower bound, from among 1,095 days:");
    Page<Log> newest = logs.query(user).first(20);
    stage.screen.page(newest, UserLogs::line);
    stage.compare("The whole history", newest.items(), twin.select("user_id = ?", user));
  }

  private static Log sample(UUID user) {
    Instant time = Sample.timeInLast(Duration.ofDays(3 * 365));
    return new Log(user, time, Sample.id(), Sample.severity(), Sample.message(), Sample.address());
  }

  static String line(Log log) {
    return "%-24s  %-5s  %-10s  %s"
        .formatted(
            log.eventTime(), log.severity(), log.ipAddress().getHostAddress(), log.message());
  }
}
