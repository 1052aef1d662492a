package io.saltpan.docs;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.ScanPage;
import io.saltpan.SearchLimitException;
import io.saltpan.testing.Paging;
import io.saltpan.testing.Twin;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The examples of docs/reading.md. */
class ReadingTest {
  record Log(String severity, Instant eventTime, int seq, String message) {}

  private static final Instant NOW = Instant.parse("2026-06-15T00:20:00Z");
  private static final String TABLE =
      Twin.table(
          "severity text, day text, bucket int, event_time timestamp, seq int, message text",
          "severity, day, bucket",
          "event_time DESC, seq DESC");

  /** Two a second for 75 minutes, newest first. One in each four is fatal. */
  private static final List<Log> ALL =
      IntStream.range(0, 9000)
          .mapToObj(
              i ->
                  new Log(
                      i % 4 == 0 ? "FATAL" : "ERROR",
                      NOW.minusSeconds(i / 2),
                      1 - i % 2,
                      "line " + i))
          .toList();

  private static final List<Log> ERRORS_OF_THE_HOUR =
      ALL.subList(0, 7202).stream().filter(log -> log.severity().equals("ERROR")).toList();

  @AutoClose
  private static final Saltpan pan =
      Saltpan.builder(SESSION).clock(Clock.fixed(NOW, ZoneOffset.UTC)).build();

  private static final BucketedTable<Log> logs =
      pan.table(TABLE, Log.class)
          .buckets("bucket", 16)
          .timeBuckets("day", "event_time", Duration.ofDays(1))
          .open();

  @BeforeAll
  static void fill() {
    logs.putAll(ALL);
  }

  @Test
  void pages() {
    Query<Log> errors = logs.query("ERROR").last(Duration.ofHours(1));

    Page<Log> page = errors.first(100);
    Page<Log> next = errors.after(page.nextCursor().orElseThrow()).first(100);
    Page<Log> back = errors.before(next.previousCursor().orElseThrow()).first(100);

    assertThat(page.items()).isEqualTo(back.items()).isEqualTo(ERRORS_OF_THE_HOUR.subList(0, 100));
    assertThat(next.items()).isEqualTo(ERRORS_OF_THE_HOUR.subList(100, 200));
  }

  @Test
  void polling() {
    Query<Log> errors = logs.query("ERROR").last(Duration.ofHours(1));

    Page<Log> newest = errors.first(50);
    Page<Log> fresh = errors.before(newest.startCursor().orElseThrow()).first(50);

    assertThat(fresh.items()).isEmpty();
    assertThat(fresh.startCursor()).isEqualTo(newest.startCursor());
  }

  @Test
  void goingOnFromTheSearchLimit() {
    try (Saltpan impatient =
        Saltpan.builder(SESSION)
            .clock(Clock.fixed(NOW, ZoneOffset.UTC))
            .maxEmptyPartitions(16)
            .build()) {
      Query<Log> errors =
          impatient
              .table(TABLE, Log.class)
              .open()
              .query("ERROR")
              .last(Duration.ofDays(4))
              .reversed();
      assertThatThrownBy(() -> errors.first(100)).isInstanceOf(SearchLimitException.class);

      List<Log> found = new ArrayList<>();
      Query<Log> rest = errors;
      while (true) {
        try {
          found.addAll(rest.first(100 - found.size()).items());
          break;
        } catch (SearchLimitException e) {
          found.addAll(e.rows(Log.class));
          rest = errors.after(e.cursor());
        }
      }

      assertThat(found)
          .isEqualTo(logs.query("ERROR").last(Duration.ofDays(1)).reversed().first(100).items());
    }
  }

  @Test
  void selecting() {
    Instant from = NOW.minusSeconds(3);
    Instant to = NOW.minusSeconds(1);

    Optional<Log> one = logs.get("ERROR", to, 0);
    Query<Log> range = logs.query("ERROR").gte("event_time", from).lt("event_time", to);
    Query<Log> within = logs.query("ERROR").eq("event_time", to).gt("seq", 0);
    Query<Log> oldestFirst = range.orKey("FATAL").reversed();

    assertThat(one).contains(ALL.get(3));
    assertThat(range.stream()).isEqualTo(ALL.subList(5, 8));
    assertThat(within.stream()).containsExactly(ALL.get(2));
    assertThat(oldestFirst.stream()).isEqualTo(Paging.reversed(ALL.subList(4, 8)));
  }

  @Test
  void streamsAndCounts() {
    Query<Log> errors = logs.query("ERROR").last(Duration.ofHours(1));
    List<Log> export = new ArrayList<>();

    try (Stream<Log> rows = errors.stream()) {
      rows.forEach(export::add);
    }
    long count = errors.count();

    assertThat(export).isEqualTo(ERRORS_OF_THE_HOUR).hasSize((int) count);
  }

  @Test
  void wholeTables() {
    List<Log> export = new ArrayList<>();
    try (Stream<Log> rows = logs.scan().stream()) {
      rows.forEach(export::add);
    }
    assertThat(export).hasSameSizeAs(ALL);
    assertThat(Set.copyOf(export)).isEqualTo(Set.copyOf(ALL));
  }

  @Test
  void splits() {
    List<Log> export = new ArrayList<>();
    for (String split : logs.scan().splits(8)) {
      Optional<String> rest = Optional.of(split);
      while (rest.isPresent()) {
        ScanPage<Log> page = logs.scan().split(rest.get()).first(10_000);
        export.addAll(page.items());
        rest = page.rest();
      }
    }
    assertThat(export).hasSameSizeAs(ALL);
    assertThat(Set.copyOf(export)).isEqualTo(Set.copyOf(ALL));
  }

  @Test
  void someColumns() {
    record Line(String message) {}

    BucketedTable<Line> lines =
        pan.table(TABLE, Line.class)
            .buckets("bucket", 16)
            .timeBuckets("day", "event_time", Duration.ofDays(1))
            .open();

    assertThat(lines.get("FATAL", NOW, 1)).contains(new Line("line 0"));
  }
}
