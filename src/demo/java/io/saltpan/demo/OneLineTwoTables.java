package io.saltpan.demo;

import java.time.Instant;
import java.util.UUID;

/** Each query has its own table, and a logged batch writes a log line to both or to neither. */
final class OneLineTwoTables {
  private OneLineTwoTables() {}

  static void run(Stage stage, UserLogs byUser, ErrorLogs bySeverity) {
    stage.screen.heading("One log line, by user and by severity, in a logged batch");
    UUID user = byUser.user;
    UUID id = Sample.id();
    Instant now = Sample.now();
    var forUser = new UserLogs.Log(user, now, id, "ERROR", "card declined", Sample.address());
    var forSeverity = new ErrorLogs.Log("ERROR", now, id, user, "card declined");

    stage.pan.batch().put(byUser.logs, forUser).put(bySeverity.logs, forSeverity).run();

    byUser.twin.put(forUser);
    bySeverity.twin.put(forSeverity);

    var ofUser = byUser.logs.query(user).gte("event_time", now).first(10).items();
    var ofSeverity = bySeverity.logs.query("ERROR").gte("event_time", now).first(10).items();
    ofUser.forEach(log -> stage.screen.say("In user_logs:      %s", UserLogs.line(log)));
    ofSeverity.forEach(log -> stage.screen.say("In severity_logs:  %s", ErrorLogs.line(log)));
    stage.screen.gap();
    stage.compare(
        "By user", ofUser, byUser.twin.select("user_id = ? AND event_time >= ?", user, now));
    stage.compare(
        "By severity",
        ofSeverity,
        bySeverity.twin.select("severity = 'ERROR' AND event_time >= ?", now));
  }
}
