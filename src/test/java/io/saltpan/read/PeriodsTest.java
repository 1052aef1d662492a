package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Paging.assertReads;
import static io.saltpan.testing.Paging.assertReadsBothWays;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Seeds.pick;
import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.uuid.Uuids;
import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Script;
import io.saltpan.testing.Seeds;
import io.saltpan.testing.Twin;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads and deletes on tables that are split by time. */
class PeriodsTest {
  record Log(String severity, Instant ts, int id) {}

  record Tick(String k, UUID id) {}

  private static final Instant NOW = Instant.parse("2026-06-15T12:00:00Z");
  private static final Instant MIDNIGHT = NOW.truncatedTo(ChronoUnit.DAYS);
  private static final Clock CLOCK = Clock.fixed(NOW, ZoneOffset.UTC);
  private static final Duration DAY = Duration.ofDays(1);
  private static final Twin<Log> TWIN =
      Twin.create(
          Log.class,
          "severity text, ts timestamp, id int",
          "severity",
          "day text, bucket int",
          "ts DESC, id ASC");
  private static final Script SCRIPT = new Script(SESSION);

  @AutoClose
  private static final Saltpan PAN = Saltpan.builder(SCRIPT.session()).clock(CLOCK).build();

  private static final BucketedTable<Log> LOGS = daily(PAN).open();

  private final String key = freshKey();

  private static TableBuilder<Log> daily(Saltpan pan) {
    return TWIN.in(pan).buckets("bucket", 5).timeBuckets("day", "ts", DAY);
  }

  @AfterEach
  void heal() {
    SCRIPT.heal();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4, 5})
  void randomRangesGiveTheTwinsRows(int trial) {
    Seeds.run(
        trial,
        random -> {
          // On and beside midnights, with many ties, and with some days empty.
          List<Instant> times =
              Stream.generate(
                      () ->
                          daysAgo(random.nextInt(12))
                              .plusMillis(pick(random, List.of(-1, 0, 1, 3_600_000))))
                  .limit(14)
                  .toList();
          List<String> keys = List.of(key + "a", key + "b").subList(0, 1 + trial % 2);
          put(
              Stream.generate(
                      () -> new Log(pick(random, keys), pick(random, times), random.nextInt(9)))
                  .limit(70)
                  .toList());
          for (int i = 0; i < 3; i++) {
            checkRange(random, keys, times);
          }
        });
  }

  private void checkRange(Random random, List<String> keys, List<Instant> times) {
    List<Instant> ends = Stream.of(pick(random, times), pick(random, times)).sorted().toList();
    Instant from = random.nextInt(3) == 0 ? daysAgo(14) : ends.get(0);
    Instant to = random.nextInt(3) == 0 ? NOW.plus(DAY.multipliedBy(9999)) : ends.get(1);
    boolean fromIn = random.nextBoolean();
    boolean toIn = random.nextBoolean();
    Query<Log> query = LOGS.query(keys.get(0)).orKey(keys.get(keys.size() - 1));
    query = fromIn ? query.gte("ts", from) : query.gt("ts", from);
    query = toIn ? query.lte("ts", to) : query.lt("ts", to);
    String where =
        "severity = ? AND ts >%s ? AND ts <%s ?".formatted(fromIn ? "=" : "", toIn ? "=" : "");
    List<Log> expected =
        keys.stream()
            .flatMap(one -> TWIN.select(where, one, from, to).stream())
            .sorted(Comparator.comparing(Log::ts).reversed().thenComparing(Log::id))
            .toList();

    assertReadsBothWays(query, 1 + expected.size() / (1 + random.nextInt(6)), expected);
  }

  @Test
  void oneRowInEachOfFiveBucketsGivesFiveBothWays() {
    put(IntStream.range(0, 40).mapToObj(id -> new Log(key, NOW, id)).toList());
    for (int bucket = 0; bucket < 5; bucket++) {
      String cql =
          "SELECT id FROM "
              + TWIN.salted()
              + " WHERE severity = ? AND day = '2026-06-15' AND bucket = ?";
      put(List.of(new Log(key + "five", NOW, SESSION.execute(cql, key, bucket).one().getInt(0))));
    }

    assertThat(twinRows(key + "five")).hasSize(5);
    assertReadsBothWays(LOGS.query(key + "five").last(DAY), 5, twinRows(key + "five"));
  }

  @Test
  void aSlowConsumerGetsAllRowsOfBothDays() {
    put(
        IntStream.range(0, 10)
            .mapToObj(i -> new Log(key, daysAgo(i % 2).plusSeconds(i), i))
            .toList());
    Query<Log> query = LOGS.query(key).last(DAY.multipliedBy(2));
    assertReadsBothWays(query, 2, twinRows(key));
    Queue<CompletableFuture<?>> replies = new ConcurrentLinkedQueue<>();
    SCRIPT.reply(
        sent -> {
          CompletableFuture<AsyncResultSet> reply = sent.execute();
          replies.add(reply);
          return reply;
        });

    List<Log> read = new ArrayList<>();
    query.stream()
        .forEach(
            log -> {
              replies.forEach(CompletableFuture::join);
              read.add(log);
            });

    assertThat(read).hasSize(10).isEqualTo(twinRows(key));
  }

  @Test
  void aRowFourHundredDaysOldIsFoundInFewRoundTrips() {
    Log old = new Log(key, daysAgo(400), 1);
    LOGS.put(old);

    Page<Log> page = LOGS.query(key).last(DAY.multipliedBy(730)).first(10);

    assertThat(page.items()).containsExactly(old);
    assertThat(page.nextCursor()).isEmpty();
    assertThat(page.cost().requests()).isLessThan(80);
    assertThat(page.cost().roundTrips()).isLessThanOrEqualTo(16);
  }

  @Test
  void theNewestHundredOfADenseYearTouchOnePeriod() {
    LOGS.putAll(
        IntStream.range(0, 365 * 8).mapToObj(i -> new Log(key, daysAgo(i / 8), i)).toList());
    List<Log> today =
        IntStream.range(0, 300).mapToObj(i -> new Log(key, NOW.minusSeconds(i), i)).toList();
    LOGS.putAll(today);
    Set<String> days = watchDays();

    assertThat(LOGS.query(key).last(DAY.multipliedBy(365)).first(100).items())
        .isEqualTo(today.subList(0, 100));
    assertThat(days).containsExactly("2026-06-15");
  }

  @Test
  void aRangeThatEndsAtMidnightDoesNotTouchTheNextDay() {
    Set<String> days = watchDays();

    assertThat(LOGS.query(key).gte("ts", daysAgo(1)).lt("ts", MIDNIGHT).count()).isZero();
    assertThat(days).containsExactly("2026-06-14");
  }

  @Test
  void anAbsurdRangeAnswersOrNamesTheLimit() {
    List<Log> rows = IntStream.range(0, 3).mapToObj(i -> new Log(key, NOW, i)).toList();
    try (Saltpan pan =
        Saltpan.builder(SCRIPT.session())
            .clock(CLOCK)
            .bucketsPerRequest(1)
            .maxEmptyPartitions(200)
            .build()) {
      BucketedTable<Log> logs = daily(pan).open();
      logs.putAll(rows);
      Query<Log> all =
          logs.query(key)
              .gte("ts", Instant.ofEpochMilli(Long.MIN_VALUE))
              .lte("ts", Instant.ofEpochMilli(Long.MAX_VALUE));

      assertThat(all.first(2).items()).isEqualTo(rows.subList(0, 2));
      List<ThrowingCallable> endless =
          List.of(
              () -> all.first(4),
              () -> all.reversed().first(1),
              all::count,
              () -> all.stream().forEach(row -> {}));
      for (ThrowingCallable read : endless) {
        SCRIPT.takeRequests();
        assertThatThrownBy(read)
            .isInstanceOf(SaltpanException.class)
            .hasMessageContainingAll(
                TWIN.salted(), "as far as ", "the limit is 200", "maxEmptyPartitions");
        assertThat(SCRIPT.takeRequests()).isBetween(200, 215);
      }
      assertThatThrownBy(() -> logs.query("none").gte("ts", Instant.EPOCH).first(1))
          .hasMessageContaining("200 empty partitions as far as " + daysAgo(39));

      SCRIPT.takeRequests();
      assertRefused(
          TWIN.salted(), all::deleteAll, "more than 100,000 partitions", "narrower ranges");
      assertThat(SCRIPT.takeRequests()).isZero();
    }
  }

  @Test
  void aDayCanBeWrittenDeletedAndWrittenAgain() {
    Log yesterday = new Log(key, MIDNIGHT.minusMillis(1), 0);
    LOGS.putAll(List.of(yesterday, new Log(key, MIDNIGHT, 1), new Log(key, NOW, 2)));

    LOGS.query(key).gte("ts", MIDNIGHT).lt("ts", MIDNIGHT.plus(DAY)).deleteAll();
    LOGS.put(new Log(key, NOW, 2));

    assertThat(LOGS.query(key).last(DAY).stream()).containsExactly(new Log(key, NOW, 2), yesterday);
  }

  @Test
  void aReadWithNoLowerBoundNeedsEarliestOrRetention() {
    put(List.of(new Log(key, daysAgo(3), 1), new Log(key, NOW, 2)));
    SCRIPT.takeRequests();

    assertRefused(
        TWIN.salted(),
        () -> LOGS.query(key).first(1),
        "no lower bound on ts",
        "earliest",
        "retention");
    assertRefused(
        TWIN.salted(), () -> LOGS.query(key).lt("ts", NOW).deleteAll(), "no lower bound on ts");
    assertThat(SCRIPT.takeRequests()).isZero();
    assertThat(LOGS.query(key).eq("ts", NOW).count()).isOne();
  }

  @Test
  void earliestBoundsReadsAndRefusesOlderRows() {
    String name =
        Twin.table(
            "severity text, day date, ts timestamp, id int", "severity, day", "ts DESC, id ASC");
    BucketedTable<Log> logs =
        PAN.table(name, Log.class).timeBuckets("day", "ts", DAY).earliest(daysAgo(3)).open();
    List<Log> rows = List.of(new Log(key, NOW, 2), new Log(key, daysAgo(3), 1));
    logs.putAll(rows);

    assertReadsBothWays(logs.query(key), 1, rows);
    assertThat(logs.query(key).gte("ts", Instant.EPOCH).first(9).cost().requests()).isEqualTo(4);
    assertRefused(
        name,
        () -> logs.put(new Log(key, daysAgo(3).minusMillis(1), 0)),
        "ts is before",
        "lower earliest");
    logs.query(key).deleteAll();
    assertThat(logs.query(key).count()).isZero();
  }

  @Test
  void aRowMayBeDatedAheadOnlyAsFarAsReadsLook() {
    Instant evening = MIDNIGHT.minusSeconds(60);
    try (Saltpan pan =
        Saltpan.builder(SESSION).clock(Clock.fixed(evening, ZoneOffset.UTC)).build()) {
      BucketedTable<Log> logs = daily(pan).open();
      Log ahead = new Log(key, evening.plusSeconds(600), 1);
      logs.put(ahead);

      assertThat(logs.query(key).last(Duration.ZERO).stream()).containsExactly(ahead);
      assertRefused(
          TWIN.salted(),
          () -> logs.put(new Log(key, ahead.ts().plusMillis(1), 2)),
          "ts is more than PT10M ahead",
          "maxAhead");
    }
  }

  @Test
  void anInstantBoundsATimeuuidByWholeMilliseconds() {
    Twin<Tick> twin =
        Twin.create(Tick.class, "k text, id timeuuid", "k", "hour timestamp, bucket int", "id ASC");
    BucketedTable<Tick> ticks =
        twin.in(PAN).buckets("bucket", 2).timeBuckets("hour", "id", Duration.ofHours(1)).open();
    Instant hour = NOW.minusSeconds(3600);
    List<Tick> rows =
        LongStream.rangeClosed(hour.toEpochMilli() - 1, hour.toEpochMilli() + 1)
            .boxed()
            .flatMap(millis -> Stream.of(Uuids.startOf(millis), Uuids.endOf(millis)))
            .map(id -> new Tick(key, id))
            .toList();
    ticks.putAll(rows);
    twin.insert(rows);
    Query<Tick> recent = ticks.query(key).last(Duration.ofHours(3));

    assertReadsBothWays(recent, 1, twin.select("k = ?", key));
    assertReads(
        recent.gte("id", hour), 3, twin.select("k = ? AND id >= minTimeuuid(?)", key, hour));
    assertReads(recent.gt("id", hour), 3, twin.select("k = ? AND id > maxTimeuuid(?)", key, hour));
    assertReads(recent.lt("id", hour), 3, twin.select("k = ? AND id < minTimeuuid(?)", key, hour));
    assertReads(
        recent.lte("id", hour), 3, twin.select("k = ? AND id <= maxTimeuuid(?)", key, hour));
    assertReads(recent.gt("id", Instant.MIN).lte("id", Instant.MAX), 9, rows);
    assertReads(recent.gt("id", rows.get(2).id()), 9, rows.subList(3, 6));
    assertRefused(
        twin.salted(),
        () -> recent.gt("id", new UUID(0x4000, 0)),
        "id is not a valid timeuuid",
        "version");
  }

  private static Set<String> watchDays() {
    Set<String> days = ConcurrentHashMap.newKeySet();
    SCRIPT.reply(
        sent -> {
          days.add(sent.first().getString("day"));
          return sent.execute();
        });
    return days;
  }

  private static Instant daysAgo(int days) {
    return MIDNIGHT.minus(DAY.multipliedBy(days));
  }

  private static void put(List<Log> rows) {
    LOGS.putAll(rows);
    TWIN.insert(rows);
  }

  private static List<Log> twinRows(String severity) {
    return TWIN.select("severity = ?", severity);
  }
}
