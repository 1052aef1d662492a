package io.saltpan.resize;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Instances.quick;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.items;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.servererrors.ReadFailureException;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.Resize;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.testing.Db;
import io.saltpan.testing.Resizing;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Jobs on tables with more tombstones than the 100,000 that the server lets a request pass. */
class ExpiredDataTest {
  private static final Duration DAY = Duration.ofDays(1);
  private static final CallOptions SHORT_LIVED = CallOptions.none().withTtl(Duration.ofSeconds(1));
  private static final String EVENTS =
      "(level text, day date, bucket int, at timestamp, text text, size int,"
          + " PRIMARY KEY ((level, day, bucket), at)) WITH CLUSTERING ORDER BY (at DESC)";

  /** Each expired cell is a tombstone, so 60,000 expired rows with two cells are too many. */
  private static final int TOO_MANY = 60_000;

  record Event(String level, Instant at, String text, int size) {}

  private final Instant today = Instant.now().truncatedTo(ChronoUnit.DAYS);
  private final Script script = new Script(SESSION);
  private final Saltpan pan = quick(script.session()).build();
  private final AtomicInteger failures = new AtomicInteger();

  ExpiredDataTest() {
    script.reply(
        sent ->
            sent.execute()
                .whenComplete(
                    (answer, error) ->
                        failures.addAndGet(error instanceof ReadFailureException ? 1 : 0)));
  }

  @AfterEach
  void close() {
    pan.close();
  }

  private List<Event> events(int daysAgo, int count) {
    Instant start = today.minus(DAY.multipliedBy(daysAgo));
    return IntStream.range(0, count)
        .mapToObj(i -> new Event("E", start.plusSeconds(count - i), "event", i))
        .toList();
  }

  private BucketedTable<Event> daily(int buckets) {
    return pan.table(Db.table(EVENTS), Event.class)
        .buckets("bucket", buckets)
        .timeBuckets("day", "at", DAY)
        .oneRowPerInstant()
        .open();
  }

  /** Waits until all that was written with the short TTL so far has expired. */
  private void awaitExpiry() {
    BucketedTable<Item> clock = pan.table(Db.table(ITEMS), Item.class).buckets("bucket", 1).open();
    clock.with(SHORT_LIVED).putAll(items("last", 1));
    await().until(() -> clock.get("last", 0).isEmpty());
  }

  @Test
  @Execution(CONCURRENT)
  @Tag("soak")
  void expiredDaysWhoseTombstonesAddUpDoNotStopAResize() {
    BucketedTable<Event> table = daily(16);
    for (int day = 1; day <= 3; day++) {
      table.with(SHORT_LIVED).putAll(events(day, TOO_MANY / 3));
    }
    table.putAll(events(4, 500));
    awaitExpiry();

    table.resize(32).allKeys().allPeriods().run();

    assertThat(table.query("E").gte("at", today.minus(DAY.multipliedBy(5))).stream())
        .isEqualTo(events(4, 500));
    assertThat(failures.get()).as("one for the copy, and one for the clean-up").isBetween(1, 2);
  }

  @Test
  @Execution(CONCURRENT)
  @Tag("soak")
  void oneExpiredPartitionIsPassedWithFewFailedRequests() {
    BucketedTable<Event> table = daily(1);
    table.with(SHORT_LIVED).putAll(events(1, TOO_MANY));
    table.putAll(events(2, 500));
    awaitExpiry();

    table.resize(4).allKeys().allPeriods().run();

    assertThat(table.query("E").gte("at", today.minus(DAY.multipliedBy(5))).stream())
        .isEqualTo(events(2, 500));
    assertThat(failures.get()).as("for the copy and the clean-up together").isBetween(1, 24);
  }

  @Test
  @Execution(CONCURRENT)
  void rowsOnBothSidesOfAnExpiredRunAreCopiedOnce() {
    String old = Db.table("(shelf text, id int, name text, size int, PRIMARY KEY (shelf, id))");
    BucketedTable<Item> source = pan.table(old, Item.class).open();
    List<Item> all = items("hot", 200_600);
    source.with(SHORT_LIVED).putAll(all.subList(300, 200_300));
    List<Item> live = all.stream().filter(item -> item.id() < 300 || item.id() >= 200_300).toList();
    source.putAll(live);
    BucketedTable<Item> table = pan.table(Db.table(ITEMS), Item.class).buckets("bucket", 4).open();
    awaitExpiry();
    AtomicInteger copied = new AtomicInteger();

    table.copyFrom(old).onProgress(progress -> copied.set((int) progress.rows())).run();

    assertThat(table.query("hot").stream()).isEqualTo(live);
    assertThat(copied).hasValue(live.size());
    assertThat(failures.get()).isBetween(1, 8);
  }

  @Test
  @Execution(CONCURRENT)
  @Tag("soak")
  void aRankingIsRebuiltAndResizedBehindAnExpiredHead() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> plain = pan.table(name, Item.class).buckets("bucket", 1).open();
    List<Item> all = items("hot", TOO_MANY + 3);
    plain.with(SHORT_LIVED).putAll(all.subList(0, TOO_MANY));
    plain.putAll(all.subList(TOO_MANY, TOO_MANY + 3));
    Ranking<Item> ranking = pan.table(name, Item.class).buckets("bucket", 1).openRanking("size");
    // Each of these leaves three expired cells among the side table's states.
    ranking.with(SHORT_LIVED).putAll(all.subList(0, 35_000));
    awaitExpiry();

    ranking.rebuild().run();
    Instant beforeTheDelete = Instant.now().minusMillis(1);
    ranking.delete("hot", TOO_MANY + 2);
    ranking.resize(3).allKeys().run();

    ranking.with(CallOptions.none().withTimestamp(beforeTheDelete)).put(all.get(TOO_MANY + 2));

    assertThat(ranking.query("hot").first(5).items())
        .containsExactly(all.get(TOO_MANY + 1), all.get(TOO_MANY));
  }

  @Test
  @Execution(CONCURRENT)
  @Tag("soak")
  void aRowThatNoRequestCanPassUndoesTheResize() {
    String name =
        Db.table(
            "(shelf text, bucket int, id int, name text, size int, tags set<int>,"
                + " PRIMARY KEY ((shelf, bucket), id))");
    BucketedTable<Item> table = pan.table(name, Item.class).buckets("bucket", 1).open();
    for (int first = 0; first <= 100_000; first += 5000) {
      SESSION.execute(
          "UPDATE " + name + " SET tags = tags - ? WHERE shelf = 'hot' AND bucket = 0 AND id = 0",
          Resizing.range(first, 5000));
    }

    for (Resize resize : List.of(table.resize(4).forKey("hot"), table.resize(4).allKeys())) {
      assertThatThrownBy(resize::run)
          .isInstanceOf(SaltpanException.class)
          .hasMessageContainingAll(name, "tombstones", "a single row", "undone");
      assertThat(table.pendingResize()).isEmpty();
    }
  }
}
