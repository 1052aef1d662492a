package io.saltpan.definition;

import static io.saltpan.definition.Daily.daysAgo;
import static io.saltpan.definition.Daily.log;
import static io.saltpan.definition.Daily.logs;
import static io.saltpan.definition.Daily.rowsIn;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Instances.quick;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Sessions.answering;
import static io.saltpan.testing.Sessions.intercept;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Periods;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.definition.Daily.Log;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Paging;
import io.saltpan.testing.Resizing.Item;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Every handle follows a table's one stored definition. */
class StoredDefinitionTest {
  record WithBucket(String shelf, int bucket, int id, String name) {}

  private final Instances instances = new Instances();

  @AfterEach
  void close() {
    instances.close();
  }

  private TableBuilder<Item> another(String table) {
    return instances.start().table(table, Item.class).buckets("bucket", 4);
  }

  @Test
  @Execution(CONCURRENT)
  void aHandleThatIsToldNothingFollowsTheStoredSaltAndPeriods() {
    String table = Db.table(Daily.COLUMNS);
    BucketedTable<Log> told =
        instances
            .start()
            .table(table, Log.class)
            .buckets("bucket", 8)
            .spreadBy("id")
            .timeBuckets(
                "day", "at", Periods.months().in(ZoneId.of("Asia/Tokyo")).formatted("yyyyMM"))
            .earliest(daysAgo(100))
            .open();
    told.putAll(logs(0, 50));

    BucketedTable<Log> untold = instances.start().table(table, Log.class).open();
    untold.putAll(logs(50, 100));

    assertThat(untold.query("E").stream()).isEqualTo(logs(0, 100));
    logs(0, 100).forEach(log -> assertThat(told.get("E", log.at(), log.id())).contains(log));
    assertRefused(table, untold.resizeAsConfigured()::run, "without a count");
  }

  @Test
  @Execution(CONCURRENT)
  void aHandleThatWouldChooseItsOwnBucketsIsRefused() {
    String table = Db.table(ITEMS);
    String byFunction = Db.table(ITEMS);
    another(table).open();
    instances
        .start()
        .table(byFunction, Item.class)
        .buckets("bucket", 0, 1, "odd", v -> (int) v.get(0) & 1)
        .open();

    assertRefused(
        table, instances.start().table(table, WithBucket.class)::open, "Saltpan computes");
    assertRefused(
        byFunction,
        instances.start().table(byFunction, WithBucket.class)::open,
        "Declare it as it was");
  }

  @Test
  @Execution(CONCURRENT)
  void aTableInUseWithoutBucketsIsNotGivenAnyUntilItsRowIsDeleted() {
    String table = Db.table(ITEMS);
    instances.start().table(table, WithBucket.class).open();

    String message = catchThrowable(another(table)::open).getMessage();
    SESSION.execute(message.substring(message.indexOf("DELETE FROM")));

    BucketedTable<Item> bucketed = another(table).open();
    bucketed.putAll(items("hot", 20));
    assertThat(bucketed.query("hot").count()).isEqualTo(20);
  }

  @Test
  @Execution(CONCURRENT)
  void aFixedHandleFollowsAResizeByAnother() {
    String table = Db.table(ITEMS);
    BucketedTable<Item> fixed = another(table).fixedLayout().open();
    BucketedTable<Item> other = another(table).open();
    fixed.putAll(items("hot", 50));

    other.resize(8).allKeys().run();
    fixed.putAll(items("hot", 100).subList(50, 100));

    assertThat(fixed.query("hot").stream()).isEqualTo(items("hot", 100));
    assertThat(other.query("hot").stream()).isEqualTo(items("hot", 100));
  }

  @Test
  @Execution(CONCURRENT)
  void everyWayOfWritingKeepsARankingUpToDate() {
    String table = Db.table(ITEMS);
    String source = Db.table("(shelf text, id int, name text, size int, PRIMARY KEY (shelf, id))");
    SESSION.execute(
        "INSERT INTO " + source + " (shelf, id, name, size) VALUES ('hot', 103, 'copied', 103)");
    Saltpan pan = instances.start();
    BucketedTable<Item> plain = pan.table(table, Item.class).buckets("bucket", 4).open();
    Ranking<Item> ranking = another(table).openRanking("size");
    ranking.putAll(items("hot", 10));

    plain.put(new Item("hot", 100, "put", 100));
    plain.putAll(List.of(new Item("hot", 101, "all", 101)));
    pan.batch().put(plain, new Item("hot", 102, "batch", 102)).delete(plain, "hot", 9).run();
    plain.copyFrom(source).run();
    plain.put(new Item("hot", 8, "no score", null));
    plain.query("hot").lt("id", 6).deleteAll();

    assertThat(ranking.query("hot").first(100).items())
        .extracting(Item::id)
        .containsExactly(103, 102, 101, 100, 7, 6);
    plain.resize(3).allKeys().run();
    assertThat(ranking.query("hot").first(100).items())
        .extracting(Item::id)
        .containsExactly(103, 102, 101, 100, 7, 6);
    plain.query("hot").deleteAll();
    assertThat(rowsIn(table + "_ranking")).as("what is left of the key").isZero();
  }

  @Test
  @Execution(CONCURRENT)
  void aRangeDeleteOnARankedTableIsNotUndoneByALatePutAfterAResize() {
    String table = Db.table(ITEMS);
    Ranking<Item> ranking = another(table).openRanking("size");
    Instant early = Instant.now();
    another(table).open().query("hot").lt("id", 6).deleteAll();
    ranking.resize(3).allKeys().run();

    assertRefused(
        table,
        () ->
            ranking
                .with(CallOptions.none().withTimestamp(early))
                .put(new Item("hot", 1, "late", 1)),
        "before a resize");
  }

  @Test
  @Execution(CONCURRENT)
  void aRankingThatIsOpenedJustBeforeAResizeIsProposedMovesWithIt() {
    String table = Db.table(ITEMS);
    AtomicReference<Runnable> beforeChange = new AtomicReference<>();
    AtomicReference<Ranking<Item>> ranking = new AtomicReference<>();
    CqlSession hooked =
        intercept(
            SESSION,
            statement -> {
              if (statement instanceof SimpleStatement simple
                  && simple.getQuery().contains("IF revision")
                  && simple.getPositionalValues().toString().contains("proposed")) {
                Optional.ofNullable(beforeChange.getAndSet(null)).ifPresent(Runnable::run);
              }
            });
    BucketedTable<Item> plain =
        instances.start(hooked).table(table, Item.class).buckets("bucket", 4).open();
    beforeChange.set(
        () -> {
          ranking.set(another(table).openRanking("size"));
          ranking.get().putAll(items("hot", 20));
        });

    plain.resize(8).allKeys().run();

    assertThat(ranking.get().query("hot").first(100).items())
        .isEqualTo(Paging.reversed(items("hot", 20)));
  }

  @Test
  @Execution(CONCURRENT)
  void droppingTheSideTableRemovesTheRankingAndAddingItAgainNeedsARebuild() {
    String table = Db.table(ITEMS);
    Ranking<Item> old = another(table).openRanking("size");
    BucketedTable<Item> plain = another(table).open();
    plain.putAll(items("hot", 5));

    SESSION.execute("DROP TABLE " + table + "_ranking");
    plain.putAll(items("hot", 10));

    assertThatThrownBy(() -> old.query("hot").first(1))
        .hasMessageContaining("side table was dropped");
    Ranking<Item> again = another(table).openRanking("size");
    assertThatThrownBy(() -> again.query("hot").first(1)).hasMessageContaining("rebuild()");
    again.rebuild().run();
    assertThat(again.query("hot").first(100).items()).isEqualTo(Paging.reversed(items("hot", 10)));
  }

  @Test
  @Execution(CONCURRENT)
  void anOpenFailsIfReadingTheLayoutTakesLongerThanItsLease() {
    String table = Db.table(ITEMS);
    another(table).open();
    CqlSession slow =
        answering(
            SESSION,
            statement ->
                statement instanceof SimpleStatement simple
                        && simple.getQuery().startsWith("SELECT revision")
                    ? SESSION
                        .executeAsync(simple)
                        .thenApplyAsync(
                            answer -> answer,
                            CompletableFuture.delayedExecutor(600, TimeUnit.MILLISECONDS))
                    : null);
    TableBuilder<Item> builder =
        instances.start(slow).table(table, Item.class).buckets("bucket", 4);

    assertThat(CompletableFuture.supplyAsync(builder::open, task -> new Thread(task).start()))
        .failsWithin(Duration.ofSeconds(40))
        .withThrowableThat()
        .withMessageContaining("longer than its lease");
  }

  @Test
  @Execution(CONCURRENT)
  void nothingIsKeptOfATableThatWasDropped() {
    String table = Db.table(ITEMS);
    MeterRegistry meters = new SimpleMeterRegistry();
    CircuitBreakerRegistry breakers = CircuitBreakerRegistry.ofDefaults();
    Map<String, Integer> renewals = new ConcurrentHashMap<>();
    CqlSession counted =
        intercept(
            SESSION,
            statement -> {
              if (statement instanceof SimpleStatement simple
                  && simple.getQuery().startsWith("SELECT revision")) {
                renewals.merge(
                    Db.KEYSPACE + "." + simple.getPositionalValues().get(0), 1, Integer::sum);
              }
            });
    Saltpan pan =
        instances.closing(quick(counted).metrics(meters).circuitBreakers(breakers).build());
    pan.table(table, Item.class)
        .buckets("bucket", 4)
        .openRanking("size")
        .put(new Item("hot", 1, "", 1));

    SESSION.execute("DROP TABLE " + table);

    await().atMost(Duration.ofSeconds(30)).until(() -> breakers.getAllCircuitBreakers().isEmpty());
    // Another table's renewals measure the time in which this one would have had its own.
    String other = Db.table(ITEMS);
    pan.table(other, Item.class).buckets("bucket", 4).open();
    int before = renewals.get(table);
    await().until(() -> renewals.get(other) > 10);
    assertThat(renewals.get(table)).isLessThanOrEqualTo(before + 1);
    assertThat(meters.getMeters()).noneMatch(meter -> table.equals(meter.getId().getTag("table")));
  }
}
