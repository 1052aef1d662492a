package io.saltpan.inspect;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.crashWhen;
import static io.saltpan.testing.Resizing.in;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.saltpan.BucketedTable;
import io.saltpan.Ranking;
import io.saltpan.Resize;
import io.saltpan.RowLocation;
import io.saltpan.Saltpan;
import io.saltpan.TableLayout;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.MovableClock;
import io.saltpan.testing.Resizing.Crash;
import io.saltpan.testing.Resizing.Item;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** What {@code layout()} and {@code locate} say, against what the server holds. */
class LayoutTest {
  record Log(String severity, Instant at, int id) {}

  private final MovableClock clock = MovableClock.atNoon();
  @AutoClose private final Saltpan pan = Instances.quick(SESSION).clock(clock).build();

  @Test
  @Execution(CONCURRENT)
  void itShowsCountsByKeyAndPeriodAndAMoveUnderWay() {
    String name =
        Db.table(
            "(bucket int, severity text, day text, at timestamp, id int, PRIMARY KEY ((bucket, severity, day), at, id))");
    BucketedTable<Log> logs =
        pan.table(name, Log.class)
            .buckets("bucket", 2)
            .bucketsFor(3, "line\nbreak")
            .timeBuckets("day", "at", Duration.ofDays(1))
            .retention(Duration.ofDays(7))
            .periodIndex()
            .open();
    Instant now = clock.instant();
    Instant today = now.truncatedTo(ChronoUnit.DAYS);
    logs.put(new Log("ERROR", now, 42));
    Resize resize = logs.resize(8).forKey("ERROR");
    assertThatThrownBy(resize.onProgress(crashWhen(in("copying")))::run).isInstanceOf(Crash.class);

    TableLayout moving = logs.layout();
    assertThat(logs.pendingResize().orElseThrow())
        .hasToString("a resize of " + name + ", in the phase copying");
    assertLocated(name, logs.locate("ERROR", now, 42));
    resize.run();

    TableLayout layout = logs.layout();
    RowLocation location = logs.locate("ERROR", now, 42);

    assertLocated(name, location);
    assertThat(moving.counts()).hasSize(2);
    assertThat(moving.move().orElseThrow().target()).isEqualTo(layout.counts().subList(1, 3));
    assertThat(layout.move()).isEmpty();
    assertThat(layout.sideTables()).containsExactly(name + "_period_index");
    assertThat(layout.counts().get(2))
        .isEqualTo(
            new TableLayout.KeyBuckets(
                Optional.of(List.of("ERROR")), Optional.of(today), 8, 3, false));
    assertThat(layout.toString().replaceAll("  +", "  ").lines())
        .contains(
            "  oldest-rows  a retention of PT168H",
            "  (all others)  the start  2  0 to 1",
            "  ERROR  " + today + "  8  3 to 10",
            "  line\\nbreak  the start  3  0 to 2");
    assertThat(moving.toString()).contains("A resize is in the phase copying");
  }

  @Test
  void aCheckpointIsNotShownAsTheSizeOfACopyThatHasEnded() {
    assertThat(reportIn("copying")).contains("copying, with 1,200 rows at its last checkpoint.");
    assertThat(reportIn("switched")).contains("in the phase switched. It leads to:");
  }

  private static String reportIn(String phase) {
    TableLayout.Move move = new TableLayout.Move(phase, false, 1200, List.of());
    return new TableLayout("ks.t", 2, Map.of(), List.of(), List.of(), Optional.of(move)).toString();
  }

  private static void assertLocated(String table, RowLocation location) {
    assertThat(location.partitionKey().keySet()).containsExactly("bucket", "severity", "day");
    assertThat(
            SESSION
                .execute(
                    "SELECT id FROM " + table + " WHERE bucket = ? AND severity = ? AND day = ?",
                    location.partitionKey().values().toArray())
                .map(row -> row.getInt(0)))
        .containsExactly(42);
    assertThat(location.replicas()).hasSize(1);
  }

  @Test
  @Execution(CONCURRENT)
  void aRankingListsItsSideTablesAndARandomBucketCannotBeLocated() {
    String ranked = Db.table(ITEMS);
    String random = Db.table(ITEMS);
    Ranking<Item> sizes = pan.table(ranked, Item.class).buckets("bucket", 2).openRanking("size");
    sizes.add(1, "a", 1);

    assertThat(sizes.layout().sideTables())
        .containsExactly(ranked + "_ranking", ranked + "_ranking_adds");
    assertThat(sizes.layout().settings()).containsEntry("ranking", "size, highest first");
    assertRefused(
        random,
        () -> pan.table(random, Item.class).randomBuckets("bucket", 0, 3).open().locate("a", 1),
        "random buckets");
  }
}
