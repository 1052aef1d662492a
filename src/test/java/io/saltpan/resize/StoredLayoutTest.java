package io.saltpan.resize;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Instances.quick;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.bucketsIn;
import static io.saltpan.testing.Resizing.crashWhen;
import static io.saltpan.testing.Resizing.in;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Resizing.range;
import static io.saltpan.testing.Sessions.intercept;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.servererrors.ServerError;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.testing.Db;
import io.saltpan.testing.Resizing.Crash;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.Sessions;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoredLayoutTest {
  private static final String EVENTS =
      "(level text, period timestamp, bucket int, at timestamp, id int, PRIMARY KEY ((level, period, bucket), at, id))";
  private static final String LAYOUTS = Db.KEYSPACE + ".saltpan_layouts";
  private static final Instant NOON = Instant.parse("2026-03-10T12:00:00Z");

  record Event(String level, Instant at, int id) {}

  private final Saltpan pan = quick(SESSION).build();

  @AfterEach
  void close() {
    pan.close();
  }

  private TableBuilder<Event> events(String name, int count, Duration period) {
    return pan.table(name, Event.class)
        .buckets("bucket", count)
        .timeBuckets("period", "at", period)
        .earliest(NOON);
  }

  private BucketedTable<Item> open(String name, int count) {
    return pan.table(name, Item.class).buckets("bucket", count).open();
  }

  private static String where(String table) {
    return " WHERE table_name = '" + table.substring(table.indexOf('.') + 1) + "'";
  }

  private static List<Event> hundredEvents() {
    return IntStream.range(0, 100)
        .mapToObj(i -> new Event("E", NOON.plusSeconds(3600L * i), i))
        .toList();
  }

  @Test
  @Execution(CONCURRENT)
  void reopeningWithAnotherCountOrPeriodFindsAllRowsOrIsRefused() {
    String name = Db.table(EVENTS);
    events(name, 8, Duration.ofDays(1)).open().putAll(hundredEvents());

    assertThat(events(name, 4, Duration.ofDays(1)).open().query("E").first(100).items())
        .isEqualTo(hundredEvents());
    assertThatIllegalArgumentException()
        .isThrownBy(events(name, 8, Duration.ofHours(1))::open)
        .withMessageContainingAll(name, "period = PT24H", "PT1H");
    assertThatIllegalArgumentException()
        .isThrownBy(events(name, 8, Duration.ofDays(1)).spreadBy("id")::open)
        .withMessageContaining("spread-by");
    assertThat(events(name, 4, Duration.ofDays(1)).fixedLayout().open().query("E").count())
        .isEqualTo(100);
  }

  @Test
  @Execution(CONCURRENT)
  void rowsThatWereThereBeforeAreSampled() {
    String name = Db.table(EVENTS);
    events(name, 8, Duration.ofDays(1)).open().putAll(hundredEvents());
    SESSION.execute("DELETE FROM " + LAYOUTS + where(name) + " IF EXISTS");

    for (boolean fixed : List.of(true, false)) {
      for (TableBuilder<Event> wrong :
          List.of(
              events(name, 4, Duration.ofDays(1)),
              events(name, 16, Duration.ofDays(1)),
              events(name, 8, Duration.ofHours(1)),
              events(name, 8, Duration.ofDays(1)).spreadBy("id"))) {
        assertThatIllegalArgumentException()
            .isThrownBy((fixed ? wrong.fixedLayout() : wrong)::open)
            .withMessageContainingAll(name, "were not written this way");
      }
    }
    assertThat(events(name, 8, Duration.ofDays(1)).open().query("E").first(100).items())
        .isEqualTo(hundredEvents());
  }

  @Test
  @Execution(CONCURRENT)
  void instancesThatStartTogetherAgreeOnOneLayout() {
    String name = Cassandra.shared().createKeyspace("together") + ".items";
    SESSION.execute("CREATE TABLE " + name + " " + ITEMS);
    // Contention can cost a session its connection, which other tests must not notice.
    CqlSession session =
        Cassandra.shared()
            .sessionBuilder(
                options ->
                    options.withDuration(
                        DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20)))
            .build();
    List<CompletableFuture<BucketedTable<Item>>> starts = new ArrayList<>();
    List<Saltpan> instances =
        Stream.generate(() -> Saltpan.builder(session).build()).limit(12).toList();
    try (session) {
      for (int i = 0; i < 12; i++) {
        TableBuilder<Item> own = instances.get(i).table(name, Item.class).buckets("bucket", 1 + i);
        starts.add(CompletableFuture.supplyAsync(own::open, task -> new Thread(task).start()));
      }
      starts.forEach(CompletableFuture::join);
      for (int i = 0; i < 12; i++) {
        starts.get(i).join().put(items("hot", 12).get(i));
      }
    } finally {
      instances.forEach(Saltpan::close);
    }

    BucketedTable<Item> table = open(name, 1);
    items("hot", 12).forEach(item -> assertThat(table.get("hot", item.id())).contains(item));
  }

  @Test
  @Execution(CONCURRENT)
  void aTableThatIsCreatedAnewStartsFromItsConfiguration() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> stale = open(name, 2);
    stale.putAll(items("hot", 100));
    SESSION.execute("DROP TABLE " + name);
    SESSION.execute("CREATE TABLE " + name + " " + ITEMS);

    open(name, 8).putAll(items("hot", 100));

    assertThat(bucketsIn(name, "id >= 0")).isEqualTo(range(0, 8));
    assertThatThrownBy(() -> stale.get("hot", 1)).hasMessageContaining("Open it again");
  }

  @Test
  @Execution(CONCURRENT)
  void aRestoredTableKeepsTheLayoutOfItsRowsOrIsRefused() {
    String name = Db.table(ITEMS);
    open(name, 2).putAll(items("hot", 100));
    List<String> early = backUp(name);
    open(name, 2).resize(8).forKey("hot").run();
    List<String> late = backUp(name);

    SESSION.execute("DROP TABLE " + name);
    SESSION.execute("CREATE TABLE " + name + " " + ITEMS);
    restore(name, late);
    assertThat(open(name, 2).query("hot").stream()).isEqualTo(items("hot", 100));

    SESSION.execute("TRUNCATE " + name);
    restore(name, early);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> open(name, 2))
        .withMessageContaining("from the same backup");

    SESSION.execute("DELETE FROM " + LAYOUTS + where(name) + " IF EXISTS");
    assertThat(open(name, 2).query("hot").stream()).isEqualTo(items("hot", 100));
  }

  @Test
  @Execution(CONCURRENT)
  void aRestoreFromBeforeOneKeysResizeIsNoticedAmongManyKeys() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = open(name, 1);
    table.putAll(IntStream.range(0, 3000).mapToObj(i -> new Item("s" + i, i, "", 0)).toList());
    table.resize(4).forKey("hot").run();
    String old = "INSERT INTO " + name + " (shelf, bucket, id) VALUES ('hot', 0, ?)";

    SESSION.execute(old + " USING TIMESTAMP " + Long.MAX_VALUE / 2, 0);
    assertThat(open(name, 1).query("s1").count()).as("one stray row stops nobody").isOne();

    IntStream.range(1, 10)
        .forEach(id -> SESSION.execute(old + " USING TIMESTAMP " + Long.MAX_VALUE / 2, id));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> open(name, 1))
        .withMessageContaining("from the same backup");
  }

  @Test
  @Execution(CONCURRENT)
  void aTableRestoredUnderAMoveDoesNotInheritIt() {
    String name = Db.table(ITEMS);
    open(name, 2).putAll(items("hot", 100));
    List<String> backup = backUp(name);
    assertThatThrownBy(open(name, 2).resize(8).allKeys().onProgress(crashWhen(in("switched")))::run)
        .isInstanceOf(Crash.class);
    SESSION.execute("DROP TABLE " + name);
    SESSION.execute("CREATE TABLE " + name + " " + ITEMS);
    restore(name, backup);

    assertThat(open(name, 2).query("hot").stream()).isEqualTo(items("hot", 100));
    assertThat(open(name, 2).pendingResize()).isEmpty();
  }

  @Test
  @Execution(CONCURRENT)
  void readsLookAsFarAheadAsAnyInstanceWrites() {
    String name = Db.table(EVENTS);
    Event nextWeek =
        new Event("E", Instant.now().plus(Duration.ofDays(7)).truncatedTo(ChronoUnit.MILLIS), 1);
    events(name, 2, Duration.ofDays(1)).maxAhead(Duration.ofDays(30)).open().put(nextWeek);

    assertThat(events(name, 2, Duration.ofDays(1)).open().query("E").last(Duration.ZERO).stream())
        .containsExactly(nextWeek);
  }

  private static List<String> backUp(String table) {
    return SESSION.execute("SELECT JSON * FROM " + table).map(row -> row.getString(0)).all();
  }

  private static void restore(String table, List<String> rows) {
    rows.forEach(json -> SESSION.execute("INSERT INTO " + table + " JSON ?", json));
  }

  /** A row as this format's first release wrote it. It must open in every later one. */
  @Test
  @Execution(CONCURRENT)
  void formatOneOpens() {
    String name = Db.table(ITEMS);
    open(name, 1);
    SESSION.execute(
        """
        UPDATE %s SET format = 1, revision = 7c3f1f0e-52c4-4a3a-9d55-0d6c9a1b2c3d,
          bucketing = {'bucket-column': 'bucket', 'salt': 'murmur3', 'spread-by': '"id"'},
          table_id = %s, lease_ms = 500, skew_ms = 50, adopted = false, next_bucket = 9,
          rules = [(null, -9223372036854775808, 0, 2, -9223372036854775808),
                   ([0x686f74], -9223372036854775808, 2, 3, 1700000000000000)],
          target = [(null, -9223372036854775808, 0, 2, -9223372036854775808),
                    ([0x686f74], -9223372036854775808, 5, 4, 1710000000000000)],
          phase = 'switched', fence = 1710000000000000, first_bucket = 5,
          from_period = -9223372036854775808
        %s IF EXISTS
        """
            .formatted(
                LAYOUTS,
                SESSION
                    .execute(
                        "SELECT id FROM system_schema.tables"
                            + where(name)
                            + " AND keyspace_name = ?",
                        Db.KEYSPACE)
                    .one()
                    .getUuid(0),
                where(name)));

    BucketedTable<Item> table = open(name, 1);
    table.putAll(items("hot", 100));
    table.putAll(items("cold", 100));

    assertThat(bucketsIn(name, "shelf = 'hot'")).isEqualTo(range(2, 7));
    assertThat(bucketsIn(name, "shelf = 'cold'")).isEqualTo(range(0, 2));
    table.pendingResize().orElseThrow().run();
    assertThat(bucketsIn(name, "shelf = 'hot'")).isEqualTo(range(5, 4));
  }

  @Test
  @Execution(CONCURRENT)
  void aNewerFormatIsRefusedAndEndsTheLease() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = open(name, 2);
    SESSION.execute(
        "UPDATE " + LAYOUTS + " SET format = 3, revision = uuid()" + where(name) + " IF EXISTS");

    assertThatThrownBy(() -> open(name, 2)).hasMessageContainingAll(name, "format 3", "Upgrade");
    await()
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> table.get("hot", 1))
                    .hasMessageContainingAll("lease", "format 3"));
  }

  @Test
  @Execution(CONCURRENT)
  void withTenThousandRulesCallsMakeNoExtraRequest() {
    String name = Db.table(ITEMS);
    AtomicInteger requests = new AtomicInteger();
    CqlSession counted = intercept(SESSION, statement -> requests.incrementAndGet());
    try (Saltpan patient = Saltpan.builder(counted).layoutLease(Duration.ofHours(1)).build()) {
      TableBuilder<Item> builder = patient.table(name, Item.class).buckets("bucket", 1);
      for (int key = 0; key < 10_000; key++) {
        builder.bucketsFor(2 + key % 7, "s" + key);
      }
      builder.open();
    }
    try (Saltpan later = Saltpan.builder(counted).build()) {
      BucketedTable<Item> table = later.table(name, Item.class).buckets("bucket", 1).open();
      requests.set(0);

      table.put(new Item("s9999", 1, "one", 1));
      Page<Item> page = table.query("s9999").first(10);

      assertThat(page.items()).hasSize(1);
      assertThat(page.cost().roundTrips()).isEqualTo(1);
      assertThat(requests).hasValue(1 + page.cost().requests());
      assertThat(table.inspect("s9999").buckets()).hasSize(2 + 9999 % 7);
    }
  }

  @Test
  @Execution(CONCURRENT)
  void withoutTheRightToCreateTablesTheErrorGivesTheCql() {
    String name = Cassandra.shared().createKeyspace("no_rights") + ".items";
    SESSION.execute("CREATE TABLE " + name + " " + ITEMS);
    CqlSession limited =
        intercept(
            SESSION,
            statement -> {
              if (statement instanceof SimpleStatement simple
                  && simple.getQuery().startsWith("CREATE")) {
                throw new UnauthorizedException(
                    SESSION.getMetadata().getNodes().values().iterator().next(),
                    "no CREATE permission");
              }
            });
    try (Saltpan own = Saltpan.builder(limited).build()) {
      TableBuilder<Item> builder = own.table(name, Item.class).buckets("bucket", 2);
      String message = catchThrowable(builder::open).getMessage();
      assertThat(message).contains(name, "SELECT and MODIFY");

      SESSION.execute(message.substring(message.indexOf("CREATE TABLE")));

      builder.open().put(new Item("hot", 1, "one", 1));
      assertThat(builder.open().get("hot", 1)).isPresent();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anOpenWaitsForALayoutTableThatIsListedButCannotBeReadYet(boolean inSchema) {
    String name = Db.table(ITEMS);
    open(name, 2).putAll(items("hot", 10));
    AtomicBoolean refused = new AtomicBoolean();
    CqlSession early =
        Sessions.intercept(
            SESSION,
            statement -> {
              if (statement instanceof SimpleStatement simple
                  && simple.getQuery().contains("saltpan_layouts")
                  && !refused.getAndSet(true)) {
                throw inSchema
                    ? new ServerError(null, "java.lang.IllegalArgumentException: Unknown CF")
                    : new InvalidQueryException(null, "table saltpan_layouts does not exist");
              }
            });

    try (Saltpan late = Saltpan.builder(early).build()) {
      assertThat(late.table(name, Item.class).open().query("hot").count()).isEqualTo(10);
    }
    assertThat(refused).isTrue();
  }
}
