package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Paging.assertReadsBothWays;
import static io.saltpan.testing.Paging.reversed;
import static io.saltpan.testing.Seeds.pick;
import static io.saltpan.testing.Twin.freshKey;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.RequestThrottlingException;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.servererrors.ReadFailureException;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.RequestFailedException;
import io.saltpan.Saltpan;
import io.saltpan.SearchLimitException;
import io.saltpan.testing.Script;
import io.saltpan.testing.Seeds;
import io.saltpan.testing.Twin;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What it costs to search long stretches of empty periods. */
class EmptyPeriodsTest {
  record Message(String inbox, Instant at, int id) {}

  private static final Instant NOW = Instant.parse("2026-06-15T12:00:00Z");
  private static final Duration DAY = Duration.ofDays(1);
  private static final Script SCRIPT = new Script(SESSION);

  @AutoClose
  private static final Saltpan PAN =
      Saltpan.builder(SCRIPT.session()).clock(Clock.fixed(NOW, ZoneOffset.UTC)).build();

  private static final Twin<Message> TWIN = twin("day date, bucket int", "at DESC, id ASC");

  /** Three years of days. The key "sixteen" has that many buckets, and all others have one. */
  private static final BucketedTable<Message> INBOXES =
      TWIN.in(PAN)
          .buckets("bucket", 1)
          .bucketsFor(16, "sixteen")
          .timeBuckets("day", "at", DAY)
          .earliest(daysAgo(1100))
          .open();

  private final String key = freshKey();

  @AfterEach
  void heal() {
    SCRIPT.heal();
  }

  @Test
  void aFullPageIsReturnedWithACursorWhereOnlyALongSearchCouldTellWhatFollows() {
    Twin<Message> twin = twin("day date, bucket int", "at DESC, id ASC");
    BucketedTable<Message> table =
        twin.in(PAN)
            .buckets("bucket", 64)
            .timeBuckets("day", "at", DAY)
            .retention(Duration.ofDays(365))
            .open();
    List<Message> rows = IntStream.range(0, 10).mapToObj(i -> new Message(key, NOW, i)).toList();
    table.putAll(rows);
    twin.insert(rows);

    Page<Message> page = table.query(key).first(10);

    assertThat(page.items()).isEqualTo(twin.select("inbox = ?", key));
    assertThat(page.cost().requests()).isLessThan(60);
    Page<Message> next =
        table.query(key).last(DAY.multipliedBy(2)).after(page.nextCursor().orElseThrow()).first(10);
    assertThat(next.items()).isEmpty();
    assertThat(next.nextCursor()).isEmpty();
  }

  @Test
  void aFullPageIsReturnedWithACursorWhereThePeriodsBeyondItFail() {
    put(List.of(new Message(key, NOW, 0)));
    replyForDay(1, EmptyPeriodsTest::tooManyTombstones);

    assertFullPageHasCursor(INBOXES.query(key));
    assertThatThrownBy(() -> INBOXES.query(key).first(2))
        .isInstanceOf(RequestFailedException.class);
  }

  @Test
  void aFullPageIsReturnedWithACursorWhereTheDriverIsTooBusyToLookBeyondIt() {
    put(List.of(new Message(key, NOW, 0)));
    replyForDay(1, () -> failedFuture(new RequestThrottlingException("full")));

    assertFullPageHasCursor(INBOXES.query(key));
  }

  @Test
  void aFullPageIsReturnedWithACursorWhereThePeriodsBeyondItGetNoAnswer() {
    put(List.of(new Message(key, NOW, 0)));
    replyForDay(1, CompletableFuture::new);

    assertFullPageHasCursor(
        INBOXES.with(CallOptions.none().withDeadline(Duration.ofSeconds(6))).query(key));
  }

  private Page<Message> assertFullPageHasCursor(Query<Message> query) {
    Page<Message> page = query.first(1);
    assertThat(page.items()).isEqualTo(TWIN.select("inbox = ?", key));
    assertThat(page.nextCursor()).isPresent();
    return page;
  }

  @Test
  void elevenYearsOfEmptyHoursAreCrossedByGoingOnFromEachLimit() {
    Twin<Message> twin = twin("hour bigint", "at ASC, id ASC");
    BucketedTable<Message> table =
        twin.in(PAN)
            .timeBuckets("hour", "at", Duration.ofHours(1))
            .earliest(Instant.parse("2015-01-01T00:00:00Z"))
            .open();
    List<Message> rows = IntStream.range(0, 5).mapToObj(i -> new Message(key, NOW, i)).toList();
    table.putAll(rows);
    twin.insert(rows);
    SCRIPT.takeRequests();

    Query<Message> query = table.query(key);
    Page<Message> page = null;
    int limits = 0;
    while (page == null && limits <= 5) {
      try {
        page = query.first(10);
      } catch (SearchLimitException limit) {
        limits++;
        query = query.after(limit.cursor());
      }
    }

    assertThat(limits).as("limits of 20,000 in 100,404 hours").isEqualTo(5);
    assertThat(page.items()).isEqualTo(twin.select("inbox = ?", key));
    assertThat(SCRIPT.takeRequests()).isLessThan(1200);
  }

  @ParameterizedTest
  @CsvSource({"one, 45", "sixteen, 300"})
  void tenRowsInThreeYearsTakeFewRequestsInEitherDirection(String inbox, int maxRequests) {
    List<Message> expected = putTenRows(inbox);

    Page<Message> newest = INBOXES.query(inbox).first(20);
    Page<Message> oldest = INBOXES.query(inbox).reversed().first(20);

    assertThat(newest.items()).isEqualTo(expected);
    assertThat(oldest.items()).isEqualTo(reversed(expected));
    assertThat(List.of(newest, oldest))
        .allSatisfy(
            page -> {
              assertThat(page.nextCursor()).isEmpty();
              assertThat(page.cost().requests()).isLessThanOrEqualTo(maxRequests);
              assertThat(page.cost().roundTrips()).isLessThanOrEqualTo(16);
            });
  }

  @Test
  void busyAndQuietStretchesOfSeveralKeysGiveTheTwinsRows() {
    List<String> keys = List.of(key + "a", key + "b");
    Seeds.run(
        0,
        random -> {
          // Bursts of a few days each, with ties between the keys.
          put(
              IntStream.range(0, 150)
                  .mapToObj(
                      i ->
                          new Message(
                              pick(random, keys),
                              daysAgo(i % 4 * 30 + random.nextInt(5)),
                              random.nextInt(20)))
                  .toList());
        });
    List<Message> expected =
        keys.stream()
            .flatMap(one -> TWIN.select("inbox = ? AND at > ?", one, daysAgo(93)).stream())
            .sorted(Comparator.comparing(Message::at).reversed().thenComparing(Message::id))
            .toList();

    assertReadsBothWays(
        INBOXES.query(keys.get(0)).orKey(keys.get(1)).gt("at", daysAgo(93)), 40, expected);
  }

  @Test
  void aSerialReadAsksOnePartitionAtATime() {
    put(List.of(new Message(key, daysAgo(25), 0)));
    CallOptions serial = CallOptions.none().withConsistency(ConsistencyLevel.LOCAL_SERIAL);
    AtomicInteger lists = new AtomicInteger();
    SCRIPT.reply(
        sent -> {
          lists.addAndGet(sent.cql().contains(" IN ") ? 1 : 0);
          return sent.execute();
        });

    Page<Message> page = INBOXES.with(serial).query(key).gte("at", daysAgo(29)).first(5);

    assertThat(page.items()).isEqualTo(TWIN.select("inbox = ?", key));
    assertThat(lists).hasValue(0);
  }

  @Test
  void periodsAreReadSinglyOnceAProbeHasFailed() {
    put(List.of(new Message(key, daysAgo(10), 0), new Message(key, daysAgo(50), 0)));
    AtomicInteger failures = new AtomicInteger();
    SCRIPT.reply(
        sent -> {
          if (!sent.cql().contains("\"day\" IN")) {
            return sent.execute();
          }
          failures.incrementAndGet();
          return tooManyTombstones();
        });

    Page<Message> page = INBOXES.query(key).gte("at", daysAgo(60)).first(5);

    assertThat(page.items()).isEqualTo(TWIN.select("inbox = ?", key));
    assertThat(failures).hasValue(1);
  }

  @Test
  void aPeriodThatFailsAProbeIsNotReadIfThePageIsFullWellBeforeIt() {
    put(List.of(new Message(key, daysAgo(10), 0)));
    replyForDay(20, EmptyPeriodsTest::tooManyTombstones);

    assertFullPageHasCursor(INBOXES.query(key));
  }

  @Test
  void aFullPageSearchesFewOfThePeriodsThatAFailedProbeLeft() {
    // The last round trip of probes covers the days from 342 to 1,100.
    put(List.of(new Message(key, daysAgo(345), 0)));
    replyForDay(1100, EmptyPeriodsTest::tooManyTombstones);

    Page<Message> page = assertFullPageHasCursor(INBOXES.query(key));

    assertThat(page.cost().requests()).as("with 755 days left").isLessThan(400);
  }

  /** Replaces the reply to each request that reads this day, alone or among others. */
  private static void replyForDay(int daysAgo, Supplier<CompletableFuture<AsyncResultSet>> reply) {
    LocalDate day = LocalDate.ofInstant(daysAgo(daysAgo), ZoneOffset.UTC);
    SCRIPT.reply(
        sent -> {
          Object days = sent.first().getObject(1);
          boolean readsDay = days instanceof List<?> list ? list.contains(day) : day.equals(days);
          return readsDay ? reply.get() : sent.execute();
        });
  }

  private static CompletableFuture<AsyncResultSet> tooManyTombstones() {
    return failedFuture(
        new ReadFailureException(null, ConsistencyLevel.ONE, 0, 1, 1, false, Map.of()));
  }

  /** Spreads them over the three years, and returns the twin's rows. */
  private static List<Message> putTenRows(String inbox) {
    put(IntStream.range(0, 10).mapToObj(i -> new Message(inbox, daysAgo(i * 120), i)).toList());
    return TWIN.select("inbox = ?", inbox);
  }

  private static void put(List<Message> rows) {
    INBOXES.putAll(rows);
    TWIN.insert(rows);
  }

  private static Twin<Message> twin(String hidden, String clustering) {
    return Twin.create(
        Message.class, "inbox text, at timestamp, id int", "inbox", hidden, clustering);
  }

  private static Instant daysAgo(int days) {
    return NOW.minus(DAY.multipliedBy(days));
  }
}
