package io.saltpan.docs;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Instances.quick;
import static io.saltpan.testing.Resizing.aRangeOf;
import static io.saltpan.testing.Resizing.bucketsIn;
import static io.saltpan.testing.Resizing.crashWhen;
import static io.saltpan.testing.Resizing.in;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.saltpan.BucketedTable;
import io.saltpan.HotKey;
import io.saltpan.Inspection;
import io.saltpan.Job;
import io.saltpan.Resize;
import io.saltpan.Saltpan;
import io.saltpan.testing.Db;
import io.saltpan.testing.Resizing;
import io.saltpan.testing.Resizing.Crash;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The examples of docs/resizing.md and docs/sizing.md. */
class ResizingTest {
  record Log(String severity, int seq, String message) {}

  @AutoClose private final Saltpan pan = quick(SESSION).build();

  private final String table =
      Db.table(
          "(severity text, bucket int, seq int, message text, PRIMARY KEY ((severity, bucket), seq))");
  private final BucketedTable<Log> logs = pan.table(table, Log.class).buckets("bucket", 2).open();
  private final List<Log> lines =
      IntStream.range(0, 500).mapToObj(i -> new Log("ERROR", i, "line")).toList();
  private final List<Job.Progress> reports = new ArrayList<>();

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void resizes() {
    logs.putAll(lines);

    logs.resize(16).forKey("ERROR").onProgress(reports::add).run();
    logs.resize(4).allKeys().allPeriods().rowsPerSecond(20_000).run();
    logs.resizeAsConfigured().run();
    logs.pendingResize().ifPresent(Resize::run);

    assertThat(reports).endsWith(new Job.Progress("done", 500, false));
    assertThat(logs.query("ERROR").stream()).isEqualTo(lines);
    assertThat(logs.inspect("ERROR").buckets())
        .hasSize(2)
        .allMatch(bucket -> bucket.number() >= 22);
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void finishingAResizeThatWasInterrupted() {
    logs.putAll(lines);
    assertThatThrownBy(logs.resize(4).allKeys().onProgress(crashWhen(in("copying")))::run)
        .isInstanceOf(Crash.class);
    assertThat(logs.pendingResize()).isPresent();

    logs.pendingResize().ifPresent(Resize::run);

    assertThat(logs.pendingResize()).isEmpty();
    assertThat(bucketsIn(table, "severity = 'ERROR'")).matches(aRangeOf(4, 2));
    assertThat(logs.query("ERROR").stream()).isEqualTo(lines);
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void fromTheNextPeriod() {
    record Dated(String severity, Instant at, int seq) {}
    String name =
        Db.table(
            "(severity text, day text, bucket int, at timestamp, seq int, PRIMARY KEY ((severity, day, bucket), at, seq))");
    BucketedTable<Dated> logs =
        pan.table(name, Dated.class)
            .buckets("bucket", 1)
            .timeBuckets("day", "at", Duration.ofDays(1))
            .open();

    logs.resize(64).forKey("ERROR").forKey("WARN").fromNextPeriod().run();

    assertThat(List.of("ERROR", "WARN")).allMatch(key -> Resizing.definitionNames(name, key));
    assertThat(Resizing.definitionOf(name)).containsEntry("next-bucket", "65");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void erasingAUser() {
    String name = Db.table(Resizing.ITEMS);
    String address = "ann@example.org";
    var inbox =
        pan.table(name, Resizing.Item.class).buckets("bucket", 1).bucketsFor(8, address).open();
    inbox.putAll(Resizing.items(address, 20));

    inbox.query(address).deleteAll();
    inbox.resize(1).forKey(address).allPeriods().run(); // 1 is the count of all other keys

    assertThat(Resizing.definitionNames(name, address)).isFalse();
  }

  @Test
  void aCopy() {
    String oldTable =
        Db.table("(severity text, seq int, message text, PRIMARY KEY (severity, seq))");
    pan.table(oldTable, Log.class).open().putAll(lines);

    logs.copyFrom(oldTable).onProgress(reports::add).run();

    assertThat(logs.query("ERROR").stream()).isEqualTo(lines);
  }

  @Test
  void anInspection() {
    logs.putAll(lines);

    Inspection inspection = logs.inspect("ERROR");
    System.out.println(inspection);

    List<HotKey> hottest = logs.hotKeys();

    assertThat(inspection.rows()).isEqualTo(500);
    assertThat(hottest).extracting(HotKey::key).containsExactly(List.of("ERROR"));
    assertThat(hottest.get(0).share()).isEqualTo(1);
  }
}
