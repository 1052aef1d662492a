package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import io.saltpan.BucketedTable;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.testing.MovableClock;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts of more rows than are worth fetching, against the twin's {@code count(*)}. */
class CountTest {
  private static final Instant NOON = Instant.parse("2026-03-10T12:00:00Z");

  record Cell(String sheet, int a, int b, int c) {}

  record Event(String kind, Instant at, int seq) {}

  private final Script script = new Script(SESSION);

  @AutoClose
  private final Saltpan pan =
      Saltpan.builder(script.session()).clock(new MovableClock(NOON)).build();

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {"a ASC, b ASC, c ASC; 2", "a DESC, b ASC, c DESC; 3", "a ASC, b DESC, c DESC; 1"})
  void anyRangeKeysAndCursorCountAsInTheTwin(String clustering, int buckets) {
    Twin<Cell> twin =
        Twin.create(
            Cell.class, "sheet text, a int, b int, c int", "sheet", "bucket int", clustering);
    BucketedTable<Cell> cells = twin.in(pan).buckets("bucket", buckets).open();
    // Most rows tie on a and many on b too, and both keys have the same clustering keys.
    List<Cell> rows =
        IntStream.range(0, 3000)
            .mapToObj(
                i ->
                    new Cell(
                        i % 2 == 0 ? "x" : "y", i < 2400 ? 5 : i % 11, i < 1600 ? 3 : i % 7, i / 2))
            .toList();
    cells.putAll(rows);
    twin.insert(rows);
    Random random = new Random(buckets);
    // A server may cut any page short, and short pages make many slices.
    AtomicLong serverCounts = new AtomicLong();
    script.reply(
        sent -> {
          if (sent.cql().contains("count(*)")) {
            serverCounts.incrementAndGet();
            return sent.execute();
          }
          int most = Math.min(sent.statement().getPageSize(), 300 / buckets);
          return SESSION.executeAsync(sent.statement().setPageSize(most)).toCompletableFuture();
        });

    for (int trial = 0; trial < 4; trial++) {
      int bound = random.nextInt(8);

      Query<Cell> both = cells.query("x").orKey("y");
      Query<Cell> range =
          List.of(
                  both,
                  both.gt("a", bound - 3).lte("a", 9),
                  both.eq("a", 5).gte("b", bound - 4),
                  both.eq("a", 5).eq("b", 3).lt("c", 700))
              .get(trial);
      String where =
          List.of(
                  "",
                  " AND a > %d AND a <= 9".formatted(bound - 3),
                  " AND a = 5 AND b >= " + (bound - 4),
                  " AND a = 5 AND b = 3 AND c < 700")
              .get(trial);
      Query<Cell> query = random.nextBoolean() ? range.reversed() : range;
      long expected = twin.select("sheet IN ('x', 'y')" + where).size();
      int skipped = 1 + random.nextInt((int) expected - 1);
      String cursor = query.first(skipped).nextCursor().orElseThrow();

      assertThat(query.count()).as(where).isEqualTo(expected);
      assertThat(serverCounts.getAndSet(0) > 0).as(where).isEqualTo(buckets > 1);
      assertThat(query.after(cursor).count()).as(where).isEqualTo(expected - skipped);
      assertThat(query.before(cursor).count()).as(where).isEqualTo(skipped);
      serverCounts.set(0);
    }
  }

  @Test
  void theServerCountsMostRowsAndNoRequestCountsMany() {
    BucketedTable<Cell> cells =
        pan.table(
                Twin.table(
                    "sheet text, bucket int, a int, b int, c int",
                    "sheet, bucket",
                    "a ASC, b ASC, c ASC"),
                Cell.class)
            .buckets("bucket", 4)
            .open();
    cells.putAll(IntStream.range(0, 50_000).mapToObj(i -> new Cell("x", 0, i / 10, i)).toList());
    AtomicLong fetched = new AtomicLong();
    List<Long> counted = new CopyOnWriteArrayList<>();
    script.reply(
        sent ->
            sent.execute()
                .thenCompose(
                    answer -> {
                      if (!sent.cql().contains("count(*)")) {
                        fetched.addAndGet(answer.remaining());
                        return completedFuture(answer);
                      }
                      counted.add(answer.one().getLong(0));
                      return sent.execute();
                    }));

    assertThat(cells.query("x").count()).isEqualTo(50_000);

    assertThat(fetched).hasValueLessThan(20_000);
    assertThat(counted).isNotEmpty().allSatisfy(rows -> assertThat(rows).isLessThan(6000));
  }

  @ParameterizedTest
  @ValueSource(strings = {"at DESC, seq ASC", "at ASC, seq ASC"})
  void fullAndSparsePeriodsAddUp(String clustering) {
    Twin<Event> twin =
        Twin.create(
            Event.class,
            "kind text, at timestamp, seq int",
            "kind",
            "day text, bucket int",
            clustering);
    BucketedTable<Event> events =
        twin.in(pan)
            .buckets("bucket", 4)
            .timeBuckets("day", "at", Duration.ofDays(1))
            .earliest(NOON.minus(Duration.ofDays(9)))
            .open();
    int[] rowsByDay = {900, 3, 0, 1200, 700, 0, 0, 1, 650};
    List<Event> rows = new ArrayList<>();
    for (int day = 0; day < rowsByDay.length; day++) {
      for (int i = 0; i < rowsByDay[day]; i++) {
        rows.add(new Event("x", NOON.minus(Duration.ofDays(day)).minusSeconds(i / 4), i));
      }
    }
    events.putAll(rows);
    twin.insert(rows);
    Instant from = NOON.minus(Duration.ofDays(4)).minusSeconds(150);
    // With short pages no fetch covers a full period, and so the server counts each.
    script.reply(
        sent ->
            SESSION
                .executeAsync(
                    sent.statement().setPageSize(Math.min(sent.statement().getPageSize(), 100)))
                .toCompletableFuture());

    assertThat(events.query("x").count()).isEqualTo(rows.size());
    assertThat(events.query("x").reversed().count()).isEqualTo(rows.size());
    assertThat(events.query("x").gt("at", from).count())
        .isEqualTo(twin.select("kind = 'x' AND at > ?", from).size());
  }

  @Test
  void bucketsThatMayFillUnevenlyAreNotCountedByOneAnother() {
    BucketedTable<Cell> cells =
        pan.table(
                Twin.table(
                    "sheet text, bucket int, a int, b int, c int",
                    "sheet, bucket",
                    "a ASC, b ASC, c ASC"),
                Cell.class)
            .buckets("bucket", 4)
            .spreadBy("a")
            .open();
    cells.putAll(IntStream.range(0, 1000).mapToObj(i -> new Cell("x", 0, 0, i)).toList());
    List<String> statements = new CopyOnWriteArrayList<>();
    script.reply(
        sent -> {
          statements.add(sent.cql());
          return sent.execute();
        });

    assertThat(cells.query("x").count()).isEqualTo(1000);
    assertThat(statements).noneMatch(cql -> cql.contains("count(*)"));
  }

  private BucketedTable<Event> openDaily(String table, int days) {
    return pan.table(table, Event.class)
        .buckets("bucket", 4)
        .timeBuckets("day", "at", Duration.ofDays(1))
        .earliest(NOON.minus(Duration.ofDays(days)))
        .open();
  }

  private static String dailyTable() {
    return Twin.table(
        "kind text, day text, bucket int, at timestamp, seq int",
        "kind, day, bucket",
        "at DESC, seq ASC");
  }

  @Test
  void rowsThatAnotherClientPutInTheWrongPeriodCountOnce() {
    String table = dailyTable();
    Query<Event> query = openDaily(table, 3).query("x");
    PreparedStatement insert =
        SESSION.prepare(
            "INSERT INTO %s (kind, day, bucket, at, seq) VALUES ('x', '2026-03-09', ?, ?, ?)"
                .formatted(table));
    Twin.executeInOrder(
        IntStream.range(0, 1500).mapToObj(i -> insert.bind(i % 4, NOON, i)).toList());
    AtomicLong requests = new AtomicLong();
    script.reply(
        sent ->
            requests.incrementAndGet() > 200
                ? failedFuture(new IllegalStateException("the count goes round in circles"))
                : sent.execute());

    assertThat(query.count()).isEqualTo(query.stream().count()).isEqualTo(1500);
  }

  @Test
  void periodsThatOneFetchCoversCostNoMoreThanAStream() {
    BucketedTable<Event> events = openDaily(dailyTable(), 20);
    events.putAll(
        IntStream.range(0, 20 * 400)
            .mapToObj(i -> new Event("x", NOON.minus(Duration.ofDays(i % 20)).minusSeconds(i), i))
            .toList());
    script.takeRequests();
    assertThat(events.query("x").stream().count()).isEqualTo(8000);
    int ofStream = script.takeRequests();

    assertThat(events.query("x").count()).isEqualTo(8000);

    assertThat(script.takeRequests()).isLessThan(ofStream * 5 / 4);
  }

  @Test
  void manyKeysWithFewRowsEachAreNotCountedOneAfterAnother() {
    BucketedTable<Event> events = openDaily(dailyTable(), 1);
    events.putAll(
        IntStream.range(0, 40 * 100)
            .mapToObj(i -> new Event("k" + i % 40, NOON.minusSeconds(i), i))
            .toList());
    Query<Event> query = events.query("k0");
    for (int key = 1; key < 40; key++) {
      query = query.orKey("k" + key);
    }
    List<String> statements = new CopyOnWriteArrayList<>();
    script.reply(
        sent -> {
          statements.add(sent.cql());
          return sent.execute();
        });

    assertThat(query.count()).isEqualTo(4000);
    assertThat(statements.stream().filter(cql -> cql.contains("count(*)")).count()).isZero();
  }
}
