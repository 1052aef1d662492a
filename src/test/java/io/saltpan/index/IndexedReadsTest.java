package io.saltpan.index;

import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.BoundStatement;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.type.ListType;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Inspection;
import io.saltpan.Page;
import io.saltpan.Periods;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.SearchLimitException;
import io.saltpan.index.Inbox.Message;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.MovableClock;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What reads and puts cost with a period index, and that reads still equal the twin's. */
class IndexedReadsTest {
  private static final Inbox INBOX = new Inbox();
  private static final Inbox.Instance APP = INBOX.indexed();

  private final BucketedTable<Message> table = APP.table();
  private final String user = freshKey();

  @AfterAll
  static void close() {
    INBOX.close();
  }

  @Test
  void aKeyIsPolledWithoutALowerBoundFromBeforeItsFirstRow() {
    String cursor = table.query(user).first(5).startCursor().orElseThrow();
    INBOX.put(table, user, IntStream.of(900, 400, 3));

    Page<Message> older = table.query(user).before(cursor).first(2);
    Page<Message> newer = table.query(user).before(older.startCursor().orElseThrow()).first(2);

    assertThat(older.items()).isEqualTo(INBOX.expected(user).subList(1, 3));
    assertThat(newer.items()).isEqualTo(INBOX.expected(user).subList(0, 1));
  }

  @Test
  void aReadGoesOnFromTheSearchLimitPastListedPeriodsWhoseRowsAreGone() {
    INBOX.put(table, user, IntStream.of(100, 200, 300, 400, 500));
    Instant cut = INBOX.daysAgo(user, 450).at();
    table.query(user).gt("at", cut).deleteAll();
    INBOX.twin.delete("user = ? AND at > ?", user, cut);
    try (Saltpan pan =
        Saltpan.builder(Db.SESSION)
            .clock(Clock.fixed(INBOX.now, ZoneOffset.UTC))
            .maxEmptyPartitions(12)
            .build()) {
      Query<Message> query = INBOX.twin.in(pan).open().query(user);

      SearchLimitException limit =
          catchThrowableOfType(SearchLimitException.class, () -> query.first(5));

      assertThat(limit).hasMessageNotContaining("indexPeriods");
      assertThat(query.after(limit.cursor()).first(5).items()).isEqualTo(INBOX.expected(user));
    }
  }

  @ParameterizedTest
  @CsvSource({"109, 0", "109, 5", "1090, 5", "1, 700"})
  void aQuietKeyReadsOnlyTheIndexTodayAndItsWrittenPeriods(int daysApart, int newest) {
    INBOX.put(table, user, IntStream.range(0, 10).map(i -> newest + i * daysApart));
    List<Script.Sent> sent = APP.watch();

    Page<Message> page = table.query(user).first(20);

    assertThat(page.items()).hasSize(10).isEqualTo(INBOX.expected(user));
    assertThat(page.nextCursor()).isEmpty();
    assertThat(page.cost().roundTrips()).isEqualTo(2);
    assertThat(sent).filteredOn(Inbox::isForIndex).hasSize(1);
    assertThat(page.cost().requests()).isLessThanOrEqualTo(12);
    Set<String> allowed = new HashSet<>(Set.of(dayOf(INBOX.now)));
    page.items().forEach(message -> allowed.add(dayOf(message.at())));
    assertThat(
            sent.stream().filter(each -> !Inbox.isForIndex(each)).flatMap(IndexedReadsTest::daysOf))
        .hasSameElementsAs(allowed);
  }

  private static String dayOf(Instant time) {
    return LocalDate.ofInstant(time, ZoneOffset.UTC).toString();
  }

  private static Stream<String> daysOf(Script.Sent sent) {
    BoundStatement select = sent.first();
    return select.getType(1) instanceof ListType
        ? select.getList(1, String.class).stream()
        : Stream.of(select.getString(1));
  }

  @Test
  void aKeyThatWasNeverWrittenTakesOneRoundTripInEitherDirection() {
    INBOX.put(table, freshKey(), IntStream.of(0, 4000));

    for (Query<Message> query : List.of(table.query(user), table.query(user).reversed())) {
      Page<Message> page = query.first(20);
      assertThat(page.items()).isEmpty();
      assertThat(page.cost().roundTrips()).isEqualTo(1);
    }
  }

  @Test
  void theNewestOfALongSparseHistoryTakeTwoRoundTrips() {
    INBOX.put(table, user, IntStream.range(1, 300).map(i -> i * 37));

    Page<Message> page = table.query(user).first(20);

    assertThat(page.items()).isEqualTo(INBOX.expected(user).subList(0, 20));
    assertThat(page.cost().roundTrips()).isEqualTo(2);
  }

  @Test
  void aKeyThatIsFullEveryDayOpensOneListedPeriod() {
    table.putAll(
        IntStream.range(0, 40 * 30)
            .mapToObj(id -> new Message(user, INBOX.daysAgo(user, 1 + id % 40).at(), id, ""))
            .toList());

    assertThat(table.query(user).first(10).cost().requests())
        .as("today, the index and yesterday")
        .isLessThanOrEqualTo(4);
  }

  @Test
  void aHotKeyStoresOneEntryAndItsReadsSpareTheIndex() {
    List<Script.Sent> sent = APP.watch();
    IntStream.range(0, 150).forEach(id -> table.put(new Message(user, INBOX.now, id, "")));
    assertThat(sent).hasSize(151).filteredOn(Inbox::isForIndex).hasSize(1);

    sent.clear();
    assertThat(table.query(user).last(Duration.ofHours(1)).first(100).items()).hasSize(100);
    assertThat(sent).noneMatch(Inbox::isForIndex);

    for (int i = 0; i < 5; i++) {
      assertThat(table.query(user).first(100).items()).hasSize(100);
    }
    assertThat(sent)
        .as("only the first read with no bound")
        .filteredOn(Inbox::isForIndex)
        .hasSize(1);
  }

  @Test
  void aKeyThatWasHotIsStillReadInFull() {
    INBOX.put(table, user, IntStream.of(300, 900));
    List<Message> today =
        IntStream.range(0, 30).mapToObj(id -> new Message(user, INBOX.now, id, "")).toList();
    table.putAll(today);
    INBOX.twin.insert(today);
    assertThat(table.query(user).first(3).items()).hasSize(3);

    assertThat(table.query(user).first(100).items()).isEqualTo(INBOX.expected(user));
  }

  @Test
  void seededQueriesOfSeveralKeysEqualTheTwin() {
    Random random = new Random(13);
    List<String> users = Stream.generate(Twin::freshKey).limit(3).sorted().toList();
    for (int i = 0; i < users.size(); i++) {
      INBOX.put(table, users.get(i), random.ints(3 + 70 * i, 0, 400).distinct());
    }
    for (int round = 0; round < 25; round++) {
      List<String> keys = users.subList(round % 3, 3 - (round % 5 == 0 && round % 3 < 2 ? 1 : 0));
      Instant from =
          round % 2 == 0 ? Instant.EPOCH : INBOX.daysAgo(user, 100 + random.nextInt(300)).at();
      Instant to = INBOX.daysAgo(user, random.nextInt(3) * random.nextInt(50)).at();
      List<Message> expected = new ArrayList<>();
      Query<Message> query = table.query(keys.get(0)).lte("at", to);
      query = round % 4 == 0 ? query : query.gte("at", from);
      for (String key : keys) {
        query = query.orKey(key);
        expected.addAll(INBOX.twin.select("user = ? AND at >= ? AND at <= ?", key, from, to));
      }
      expected.sort(Comparator.comparing(Message::at).reversed().thenComparing(Message::user));
      if (random.nextBoolean()) {
        query = query.reversed();
        Collections.reverse(expected);
      }

      assertThat(Inbox.paged(query, 5 + random.nextInt(60)))
          .as("round " + round)
          .isEqualTo(expected);
      assertThat(query.stream()).containsExactlyElementsOf(expected);
      assertThat(query.count()).isEqualTo(expected.size());
      int size = expected.size() / 2;
      if (size > 0) {
        String middle = query.first(size).nextCursor().orElseThrow();
        assertThat(query.before(middle).first(size + 1).items())
            .isEqualTo(expected.subList(0, size));
      }
    }
  }

  @Test
  void theBackfillRefusesARowWhoseLabelALaterPeriodHasToo() {
    try (Inbox own = new Inbox()) {
      BucketedTable<Message> months =
          own.twin
              .in(APP.pan())
              .buckets("bucket", 1)
              .timeBuckets("day", "at", Periods.months().formatted("yyMM"))
              .periodIndex()
              .open();
      months.put(new Message("ann", Instant.parse("2015-01-05T00:00:00Z"), 2, ""));
      assertThat(months.query("ann").count()).isEqualTo(1);
      Db.SESSION.execute(
          "INSERT INTO "
              + own.twin.salted()
              + " (user, day, bucket, at, id) VALUES ('ann', '1502', 0, '1915-02-05', 1)");

      assertThatIllegalArgumentException()
          .isThrownBy(months.indexPeriods()::run)
          .withMessageContaining("repeat");
    }
  }

  @Test
  void countsFullPeriodsThatAreYearsApart() {
    table.putAll(
        IntStream.range(0, 3000)
            .mapToObj(id -> new Message(user, INBOX.daysAgo(user, 700 * (id % 3)).at(), id, ""))
            .toList());

    assertThat(table.query(user).count()).isEqualTo(3000);
    assertThat(table.query(user).reversed().count()).isEqualTo(3000);
  }

  @Test
  void aQueueByDueTimeHoldsRowsYearsAhead() {
    try (Inbox queue = new Inbox()) {
      BucketedTable<Message> jobs =
          queue.open(all -> all.periodIndex().maxAhead(Duration.ofDays(3650))).table();
      queue.put(jobs, user, IntStream.of(3, -1, -400, -3000));

      Page<Message> latest = jobs.query(user).first(10);
      Page<Message> due = jobs.query(user).reversed().first(2);

      assertThat(latest.items()).isEqualTo(queue.expected(user));
      assertThat(latest.cost().requests()).isLessThanOrEqualTo(5);
      assertThat(due.items()).extracting(Message::id).containsExactly(3, -1);
      assertThat(due.cost().roundTrips()).isEqualTo(2);
    }
  }

  @Test
  void oldestFirstFindsTodaysRowsAfterYearsOfEmptyHours() {
    Twin<Message> hours =
        Twin.create(
            Message.class,
            "user text, at timestamp, id int, text text",
            "user",
            "hour text",
            "at ASC, id ASC");
    BucketedTable<Message> events =
        hours
            .in(APP.pan())
            .timeBuckets("hour", "at", Duration.ofHours(1))
            .earliest(Instant.parse("2015-01-01T00:00:00Z"))
            .periodIndex()
            .open();
    events.put(INBOX.daysAgo(user, 0));

    Page<Message> page = events.query(user).first(10);

    assertThat(page.items()).containsExactly(INBOX.daysAgo(user, 0));
    assertThat(page.cost().requests()).isEqualTo(2);
  }

  @Test
  void entriesOutliveTheirRowsAndHoldNoKey() {
    try (Inbox own = new Inbox()) {
      BucketedTable<Message> kept = own.indexed().table();
      kept.with(CallOptions.none().withTtl(Duration.ofDays(10)))
          .put(own.daysAgo("ann@example.org", 50));
      kept.with(
              CallOptions.none()
                  .withTtl(Duration.ofSeconds(5))
                  .withTimestamp(own.now.minusSeconds(99_999)))
          .put(own.daysAgo("ann@example.org", 50));
      kept.with(CallOptions.none().withTtl(Duration.ofSeconds(6)))
          .put(own.daysAgo("ann@example.org", 50));
      kept.put(own.daysAgo("ann@example.org", 50));

      List<Row> entries =
          Db.SESSION.execute("SELECT * FROM " + own.indexTable).all().stream()
              .filter(row -> row.getByteBuffer("key_hash").hasRemaining())
              .toList();

      assertThat(entries)
          .extracting(row -> row.getLong("period"))
          .containsOnly(LocalDate.ofInstant(own.now, ZoneOffset.UTC).toEpochDay() - 50);
      assertThat(entries)
          .extracting(row -> row.getLong("until"))
          .containsExactly(
              Long.MAX_VALUE,
              own.now.plus(Duration.ofHours(252)).toEpochMilli(),
              own.now.plus(Duration.ofHours(12)).toEpochMilli());
      assertThat(entries)
          .extracting(row -> HexFormat.of().formatHex(row.getByteBuffer("key_hash").array()))
          .containsOnly("3c1f4f3ad6d602895e2dd9f3d79116fe");
    }
  }

  @Test
  void anEntryIsWrittenAtThePutsLevelWithATtlBeyondTheRetention() {
    try (Inbox own = new Inbox()) {
      Inbox.Instance app = own.open(all -> all.periodIndex().retention(Duration.ofDays(30)));
      List<Script.Sent> sent = app.watch();

      app.table().put(own.daysAgo(user, 10));
      app.table()
          .with(CallOptions.none().withConsistency(ConsistencyLevel.ALL))
          .put(own.daysAgo(user, 10));

      List<Script.Sent> entries = sent.stream().filter(Inbox::isForIndex).toList();
      assertThat(entries)
          .extracting(each -> each.statement().getConsistencyLevel())
          .containsExactly(null, ConsistencyLevel.ALL);
      assertThat(entries.get(0).first().getInt(5)).isEqualTo(20 * 86_400 + 12 * 3600 + 600);
    }
  }

  @Test
  void aPeriodThatIsWrittenForLongWithATtlKeepsFewEntries() {
    MovableClock clock = new MovableClock(INBOX.now);
    try (Saltpan pan = Instances.quick(Db.SESSION).clock(clock).build()) {
      BucketedTable<Message> expiring =
          INBOX
              .twin
              .in(pan)
              .buckets("bucket", 4)
              .timeBuckets("day", "at", Inbox.DAY)
              .open()
              .with(CallOptions.none().withTtl(Duration.ofDays(300)));
      for (int day = 0; day < 48; day++) {
        expiring.put(INBOX.daysAgo(user, 0));
        clock.advance(Inbox.DAY);
      }
    }

    List<Instant> ends =
        Db.SESSION
            .execute("SELECT until FROM " + INBOX.indexTable + " WHERE period > 0 ALLOW FILTERING")
            .all()
            .stream()
            .map(row -> Instant.ofEpochMilli(row.getLong(0)))
            .filter(until -> until.toEpochMilli() != Long.MAX_VALUE)
            .toList();
    assertThat(ends).hasSizeBetween(3, 4);
    assertThat(Collections.max(ends)).isAfter(INBOX.now.plus(Duration.ofDays(347)));
  }

  @Test
  void inspectRecommendsTheIndexOnlyWhereItWouldHelp() {
    try (Inbox plain = new Inbox()) {
      BucketedTable<Message> walked =
          plain.open(all -> all.earliest(plain.daysAgo(user, 99).at())).table();
      plain.put(walked, user, IntStream.of(1, 60));
      plain.put(walked, "daily", IntStream.range(0, 99));
      INBOX.put(table, user, IntStream.of(1, 600));

      assertThat(walked.inspect(user).toString())
          .contains("Only 2 of the 100 periods", "indexPeriods()");
      assertThat(walked.inspect("daily").toString()).doesNotContain("indexPeriods()");
      Inspection indexed = table.inspect(user);
      assertThat(indexed.toString()).doesNotContain("indexPeriods()");
      assertThat(indexed.buckets().stream().mapToLong(Inspection.Bucket::rows).sum()).isEqualTo(2);
    }
  }
}
