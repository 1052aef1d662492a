package io.saltpan.demo;

import io.saltpan.BucketedTable;
import io.saltpan.Job;
import io.saltpan.demo.ErrorLogs.Log;
import java.time.Duration;
import java.util.List;

/** ERROR turns out to be hot, and goes from 1 bucket to 16 while it is being written. */
final class LiveResize {
  private static final int ROWS = 5_000;
  private static final List<String> PHASES =
      List.of("announced", "copying", "switched", "retiring", "done");

  private LiveResize() {}

  static void run(Stage stage) {
    stage.screen.heading("ERROR goes from 1 bucket to 16, under live writes");
    stage.create(
        """
        CREATE TABLE live_logs (
          severity text, day_bucket text, bucket int,
          event_time timestamp, event_id uuid, user_id uuid, message text,
          PRIMARY KEY ((severity, day_bucket, bucket), event_time, event_id)
        ) WITH CLUSTERING ORDER BY (event_time DESC, event_id DESC)
        """);
    BucketedTable<Log> logs =
        stage
            .pan
            .table("live_logs", Log.class)
            .buckets("bucket", 1)
            .timeBuckets("day_bucket", "event_time", Duration.ofDays(1))
            .open();
    UnsaltedTable<Log> twin =
        new UnsaltedTable<>(stage.session, "live_logs", Log.class, ErrorLogs.UNSALTED);

    stage.screen.writing(
        Sample.of(ROWS, () -> ErrorLogs.sample("ERROR", Sample.timeInLast(Duration.ofHours(1)))),
        rows -> {
          logs.putAll(rows);
          twin.putAll(rows);
        });
    stage.screen.block(logs.inspect("ERROR"));

    Runnable writeOne =
        () -> {
          Log log = ErrorLogs.sample("ERROR", Sample.now());
          logs.put(log);
          twin.put(log);
        };
    try (Traffic writes = new Traffic(writeOne);
        ProgressBar bar = new ProgressBar()) {
      logs.resize(16)
          .forKey("ERROR")
          .allPeriods()
          .rowsPerSecond(2_500)
          .onProgress(progress -> show(bar, progress, writes.count()))
          .run();
    }

    // Bucket numbers are never reused, so the new ones start at 1.
    stage.screen.block(logs.inspect("ERROR"));
    stage.compare(
        "The old rows and the live writes",
        logs.query("ERROR").last(Duration.ofDays(1)).stream().toList(),
        twin.select("severity = 'ERROR'"));
  }

  /** Each phase is a quarter of the bar. */
  private static void show(ProgressBar bar, Job.Progress progress, long liveWrites) {
    double copied =
        progress.phase().equals("copying") ? Math.min(1, (double) progress.rows() / ROWS) : 0;
    bar.show(
        (PHASES.indexOf(progress.phase()) + copied) / (PHASES.size() - 1),
        progress.phase(),
        "%,d copied, %,d written".formatted(progress.rows(), liveWrites));
  }
}
