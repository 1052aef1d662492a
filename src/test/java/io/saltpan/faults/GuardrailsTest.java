package io.saltpan.faults;

import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.METADATA_SCHEMA_REQUEST_PAGE_SIZE;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.REQUEST_LOG_WARNINGS;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.REQUEST_PAGE_SIZE;
import static io.saltpan.testing.Instances.quick;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.retry.RetryConfig;
import io.github.resilience4j.retry.RetryRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Inspection;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Ranking;
import io.saltpan.RequestFailedException;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.testing.Paging;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** An ordinary role on a node whose guardrails are tighter than Saltpan's usual requests. */
class GuardrailsTest {
  private static final String KEY = "a secret key";
  private static final String WIDE = "w".repeat(100_000);
  private static final AtomicInteger TABLES = new AtomicInteger();

  private static SecuredNode node;
  private static CqlSession session;
  private static String keyspace;

  record Item(String shelf, int id, String body, Integer score) {}

  private final CircuitBreakerRegistry breakers = CircuitBreakerRegistry.ofDefaults();
  private final Saltpan pan = newPan();
  private final String table = createTable();

  @BeforeAll
  static void startNode() {
    node =
        SecuredNode.start(
            Map.ofEntries(
                Map.entry("in_select_cartesian_product_fail_threshold", "25"),
                Map.entry("partition_keys_in_select_fail_threshold", "4"),
                Map.entry("page_size_fail_threshold", "1000"),
                Map.entry("allow_filtering_enabled", "false"),
                Map.entry("read_thresholds_enabled", "true"),
                Map.entry("coordinator_read_size_fail_threshold", "2MiB"),
                Map.entry("local_read_size_fail_threshold", "3MiB"),
                Map.entry("write_consistency_levels_disallowed", "[ANY]"),
                Map.entry("write_request_timeout", "10s"),
                // Without these caches, each statement of a batch costs several reads.
                Map.entry("permissions_validity", "1h"),
                Map.entry("roles_validity", "1h")));
    keyspace = node.createKeyspace();
    session =
        node.connect(
            node.createRole("ALL PERMISSIONS ON KEYSPACE " + keyspace),
            options ->
                options
                    .withInt(REQUEST_PAGE_SIZE, 500)
                    .withInt(METADATA_SCHEMA_REQUEST_PAGE_SIZE, 500)
                    .withBoolean(REQUEST_LOG_WARNINGS, false));
  }

  @AfterAll
  static void stopNode() {
    try {
      session.close();
    } finally {
      node.close();
    }
  }

  @AfterEach
  void close() {
    pan.close();
  }

  /** With one attempt, so that nothing here can work by being retried. */
  private Saltpan newPan() {
    return quick(session)
        .retries(RetryRegistry.of(RetryConfig.custom().maxAttempts(1).build()))
        .circuitBreakers(breakers)
        .build();
  }

  private static String createTable() {
    String name = keyspace + ".t" + TABLES.incrementAndGet();
    session.execute(
        "CREATE TABLE %s (shelf text, bucket int, id int, body text, score int, PRIMARY KEY ((shelf, bucket), id))"
            .formatted(name));
    return name;
  }

  private BucketedTable<Item> open(Saltpan instance, int buckets) {
    return instance.table(table, Item.class).buckets("bucket", buckets).open();
  }

  private Ranking<Item> openRanking(Saltpan instance) {
    return instance.table(table, Item.class).buckets("bucket", 8).openRanking("score");
  }

  private static List<Item> items(String shelf, int count, String body) {
    return IntStream.range(0, count)
        .mapToObj(i -> new Item(shelf, i, body, i * 7919 % 1009))
        .toList();
  }

  private static List<Item> bestFirst(List<Item> items) {
    return items.stream()
        .sorted(Comparator.comparing(Item::score).reversed().thenComparing(Item::id))
        .toList();
  }

  /** Compares without printing wide rows. */
  private static void assertSame(List<Item> actual, List<Item> expected) {
    assertThat(actual.stream().map(Item::id)).isEqualTo(expected.stream().map(Item::id).toList());
    assertThat(actual.equals(expected)).as("the rows' values are equal").isTrue();
  }

  @Test
  void groupsOfBucketsShrinkAndLaterReadsAreNotRefusedAgain() {
    BucketedTable<Item> items = open(pan, 16);
    List<Item> rows = items(KEY, 200, "narrow");
    items.putAll(rows);

    Page<Item> learning = items.query(KEY).first(20);
    Page<Item> later = items.query(KEY).first(20);

    assertThat(learning.items()).isEqualTo(later.items()).isEqualTo(rows.subList(0, 20));
    assertThat(learning.cost().retries()).isZero();
    assertThat(later.cost().requests()).isLessThan(learning.cost().requests()).isLessThan(16);
    assertThat(items.get(KEY, 7)).contains(rows.get(7));
    Paging.assertReadsBothWays(items.query(KEY), 33, rows);
    assertThat(breakers.getAllCircuitBreakers())
        .isNotEmpty()
        .allMatch(breaker -> breaker.getMetrics().getNumberOfFailedCalls() == 0);
  }

  @Test
  void listsOfEmptyPeriodsShrink() {
    record Event(String shelf, Instant at) {}
    Instant now = Instant.now();
    String name = keyspace + ".t" + TABLES.incrementAndGet();
    session.execute(
        "CREATE TABLE %s (shelf text, day date, at timestamp, PRIMARY KEY ((shelf, day), at))"
            .formatted(name));
    BucketedTable<Event> events =
        pan.table(name, Event.class)
            .timeBuckets("day", "at", Duration.ofDays(1))
            .earliest(now.minus(Duration.ofDays(400)))
            .oneRowPerInstant()
            .open();
    Event event = new Event(KEY, Instant.ofEpochSecond(now.getEpochSecond()));
    events.put(event);

    assertThat(events.query(KEY).first(5).items()).containsExactly(event);
    Page<Event> later = events.query(KEY).first(5);

    assertThat(later.items()).containsExactly(event);
    assertThat(later.cost().requests()).isBetween(100, 150);
  }

  @Test
  void longReadsUseShorterPages() {
    List<Item> rows = items(KEY, 6000, "narrow");
    open(pan, 2).putAll(rows);

    // Each instance has to find the limit for itself.
    try (Saltpan a = newPan();
        Saltpan b = newPan();
        Saltpan c = newPan()) {
      assertSame(open(a, 2).query(KEY).first(5000).items(), rows.subList(0, 5000));
      assertSame(open(b, 2).query(KEY).stream().toList(), rows);
      assertThat(open(c, 2).query(KEY).count()).isEqualTo(6000);
    }
    assertThat(open(pan, 2).inspect(KEY).rows()).isEqualTo(6000);
  }

  @Test
  void wideRowsAreReadInPagesThatFitEvenFromGroupsOfBuckets() {
    BucketedTable<Item> items = open(pan, 4);
    List<Item> rows = items(KEY, 160, WIDE);
    rows.forEach(items::put);

    assertSame(items.query(KEY).first(100).items(), rows.subList(0, 100));
    try (Saltpan other = newPan()) {
      Query<Item> query = open(other, 4).query(KEY);
      assertThat(query.count()).isEqualTo(160);
      assertSame(query.stream().toList(), rows);
      assertSame(query.reversed().first(160).items(), Paging.reversed(rows));
    }
  }

  @Test
  void inspectCountsWideStrayRowsOverSeveralPages() {
    BucketedTable<Item> items = open(pan, 2);
    items.put(new Item(KEY, -1, "in its place", 0));
    for (int id = 0; id < 40; id++) {
      session.execute(
          "INSERT INTO " + table + " (shelf, bucket, id, body) VALUES (?, 5, ?, ?)", KEY, id, WIDE);
    }

    Inspection inspection = items.inspect(KEY);

    assertThat(inspection.misplaced()).isEqualTo(40);
    assertThat(inspection.complete()).isTrue();
  }

  @Test
  void aRowThatFitsNoPageFailsWithTheGuardrailsNameAndSparesOtherKeys() {
    BucketedTable<Item> items = open(pan, 1);
    items.putAll(items(KEY, 1, "narrow"));
    items.put(new Item(KEY, 1, WIDE.repeat(40), 0));
    List<Item> others = items("other", 900, "narrow");
    items.putAll(others);

    assertThatThrownBy(() -> items.query(KEY).first(10))
        .isInstanceOf(RequestFailedException.class)
        .hasMessageContainingAll(table, "local_read_size", "after 1 attempt")
        .hasMessageNotContaining(KEY);

    Page<Item> page = items.query("other").first(900);
    assertSame(page.items(), others);
    assertThat(page.cost().requests()).isLessThan(50);
  }

  @Test
  void aRefusedWriteNamesItsGuardrail() {
    BucketedTable<Item> items =
        pan.table(table, Item.class)
            .randomBuckets("bucket", 0, 1)
            .open()
            .with(CallOptions.none().withConsistency(ConsistencyLevel.ANY));
    List<Item> rows = items(KEY, 3, "narrow");

    assertThatThrownBy(() -> items.put(rows.get(0)))
        .hasMessageContainingAll(table, "guardrail write_consistency_levels");
    assertThatThrownBy(() -> items.putAll(rows))
        .hasMessageContainingAll(table, "guardrail write_consistency_levels");
  }

  @Test
  void aRankingIsWrittenAndReadWithShorterLists() {
    Ranking<Item> ranking = openRanking(pan);
    List<Item> rows = new ArrayList<>(items(KEY, 1200, "narrow"));
    ranking.putAll(rows);
    // Members that creep get entries above their scores, which a page below a cursor must look up.
    for (int id = 0; id < 3; id++) {
      int member = id;
      List<Item> steps =
          IntStream.range(0, 100)
              .mapToObj(i -> new Item(KEY, member, "", 5000 + i - member))
              .toList();
      Instant now = Instant.now();
      ranking.putAll(steps, step -> now.plusNanos(1000L * step.score()));
      rows.set(id, steps.get(99));
    }
    rows.set(3, new Item(KEY, 3, "put alone", 4000));
    ranking.put(rows.get(3));
    List<Item> ranked = bestFirst(rows);

    try (Saltpan a = newPan();
        Saltpan b = newPan()) {
      assertSame(openRanking(a).query(KEY).first(1100).items(), ranked.subList(0, 1100));
      String cursor = ranking.query(KEY).first(1).nextCursor().orElseThrow();
      assertSame(openRanking(b).query(KEY).after(cursor).first(5).items(), ranked.subList(1, 6));
    }
    try (Saltpan a = newPan();
        Saltpan b = newPan()) {
      assertThat(openRanking(a).query(KEY).count()).isEqualTo(1200);
      assertThat(openRanking(a).rankOf(KEY, 3)).hasValue(4);
      assertSame(
          openRanking(b).around(300, KEY, ranked.get(400).id()).items(), ranked.subList(100, 701));
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aRankingIsRebuiltAndResized() {
    List<Item> rows = items(KEY, 1500, "narrow");
    open(pan, 8).putAll(rows);
    Ranking<Item> ranking = openRanking(pan);

    ranking.rebuild().run();
    ranking.resize(3).allKeys().run();

    assertSame(ranking.query(KEY).first(2000).items(), bestFirst(rows));
  }

  @Test
  @Execution(CONCURRENT)
  void theResizerCopiesLongAndWidePartitions() {
    BucketedTable<Item> items = open(pan, 1);
    List<Item> many = items(KEY, 4000, "narrow");
    List<Item> wide = items("wide", 60, WIDE);
    items.putAll(many);
    wide.forEach(items::put);

    items.resize(3).allKeys().run();

    assertThat(items.inspect(KEY).buckets()).hasSize(3);
    assertSame(items.query(KEY).stream().toList(), many);
    assertSame(items.query("wide").stream().toList(), wide);
  }

  @Test
  @Execution(CONCURRENT)
  void aTableWithPeriodsIsResizedWithoutFiltering() {
    record Event(String level, Instant at) {}
    String name = table + "_events";
    session.execute(
        "CREATE TABLE %s (level text, day date, bucket int, at timestamp, PRIMARY KEY ((level, day, bucket), at))"
            .formatted(name));
    BucketedTable<Event> events =
        pan.table(name, Event.class)
            .buckets("bucket", 2)
            .timeBuckets("day", "at", Duration.ofDays(1))
            .oneRowPerInstant()
            .open();
    Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    List<Event> rows =
        IntStream.range(0, 20).mapToObj(i -> new Event(KEY, now.plusMillis(i))).toList();
    events.putAll(rows);

    events.resize(5).allKeys().run();

    assertThat(events.query(KEY).gte("at", now).first(30).items()).isEqualTo(rows);
  }
}
