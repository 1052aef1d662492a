package io.saltpan.definition;

import static io.saltpan.definition.Daily.daily;
import static io.saltpan.definition.Daily.daysAgo;
import static io.saltpan.definition.Daily.log;
import static io.saltpan.definition.Daily.logs;
import static io.saltpan.definition.Daily.rowsIn;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Instances.quick;
import static io.saltpan.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Resize;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.definition.Daily.Log;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** No instance's settings decide which rows exist. */
class BoundsTest {
  private static final Duration YEAR = Duration.ofDays(365);
  private static final Duration MONTH = Duration.ofDays(30);

  private final String table = Db.table(Daily.COLUMNS);

  private final Instances instances = new Instances();

  @AfterEach
  void close() {
    instances.close();
  }

  private TableBuilder<Log> another() {
    return daily(instances.start(), table);
  }

  @Test
  @Execution(CONCURRENT)
  void aShorterRetentionHidesNoRowThatIsAlive() {
    another().retention(YEAR).open().putAll(logs(0, 100));
    BucketedTable<Log> shorter = another().retention(MONTH).open();

    assertThat(shorter.query("E").stream()).isEqualTo(logs(0, 100));
    assertThat(shorter.inspect("E").rows()).isEqualTo(100);
    shorter.query("E").gte("at", daysAgo(400)).lt("at", daysAgo(49)).deleteAll();
    assertThat(rowsIn(table)).isEqualTo(50);
    shorter.query("E").deleteAll();
    assertThat(rowsIn(table)).isZero();
  }

  @Test
  @Execution(CONCURRENT)
  void rowsOfAnInstanceWithAnEarlierStartAreSeenAtOnceAndAfterARestart() {
    BucketedTable<Log> running = another().earliest(daysAgo(1)).open();
    running.put(log(0));

    another().earliest(daysAgo(60)).open().putAll(logs(2, 52));

    assertThat(running.query("E").count()).isEqualTo(51);
    assertThat(running.query("E").gte("at", daysAgo(90)).count()).isEqualTo(51);
    assertThat(another().earliest(daysAgo(1)).open().query("E").count()).isEqualTo(51);
  }

  @Test
  @Execution(CONCURRENT)
  void aRowFurtherAheadIsReadAndDeletedByARunningInstance() {
    BucketedTable<Log> running = another().open();
    another().maxAhead(Duration.ofDays(7)).open().put(log(-3));
    Query<Log> week = running.query("E").gte("at", daysAgo(1)).lt("at", daysAgo(-7));

    assertThat(week.first(10).items()).containsExactly(log(-3));
    assertThat(running.query("E").last(Duration.ZERO).count()).isOne();
    week.deleteAll();
    assertThat(rowsIn(table)).isZero();
  }

  @Test
  @Execution(CONCURRENT)
  void anInstanceThatOnlyOpensTheTableCostsTheOthersNothing() {
    BucketedTable<Log> service = another().open();
    service.putAll(IntStream.range(0, 100).mapToObj(i -> new Log("E", Daily.NOW, i, "")).toList());

    another().maxAhead(Duration.ofDays(3650)).earliest(Instant.EPOCH).open();

    Query<Log> recent = another().open().query("E").last(Duration.ofHours(1));
    // A handle's first read also finds out how wide the rows are.
    recent.first(1);
    Page<Log> page = recent.first(10);
    assertThat(page.items()).hasSize(10);
    // Near midnight, the ten minutes ahead and the hour behind each reach into another day.
    assertThat(page.cost().requests()).isLessThanOrEqualTo(3);
  }

  @Test
  @Execution(CONCURRENT)
  void aLowerBoundThatIsDeclaredLaterCoversTheRowsFromBefore() {
    BucketedTable<Log> undeclared = another().open();
    undeclared.putAll(logs(0, 100));

    BucketedTable<Log> later = another().retention(MONTH).open();

    assertThat(later.query("E").count()).isEqualTo(100);
    undeclared.put(log(300));
    assertThat(later.query("E").reversed().first(1).items()).containsExactly(log(300));
  }

  @Test
  @Execution(CONCURRENT)
  void rowsWrittenWithoutTheRetentionAreStillReadOnceItHasPassed() {
    another().retention(MONTH).open();
    another().open().put(log(10));

    Saltpan nextYear =
        instances.closing(quick(SESSION).clock(Clock.offset(Clock.systemUTC(), YEAR)).build());

    assertThat(daily(nextYear, table).retention(MONTH).open().query("E").stream())
        .containsExactly(log(10));
  }

  @Test
  @Execution(CONCURRENT)
  void anInstanceThatLeavesOutTheEarliestTimeFollowsTheStoredOne() {
    another().earliest(daysAgo(20)).open();
    BucketedTable<Log> silent = another().open();

    assertRefused(table, () -> silent.putAll(logs(19, 23)), "lower earliest", "index 2");

    assertThat(silent.query("E").stream()).isEqualTo(logs(19, 21));
  }

  @Test
  @Execution(CONCURRENT)
  void theWaitForWiderBoundsIsOutsideTheDeadlineAndKeepsTheOrderOfWrites() {
    Saltpan slow =
        instances.closing(Saltpan.builder(SESSION).layoutLease(Duration.ofSeconds(4)).build());
    daily(slow, table).earliest(daysAgo(1)).open();
    BucketedTable<Log> wider =
        daily(slow, table)
            .earliest(daysAgo(90))
            .options(CallOptions.none().withDeadline(Duration.ofSeconds(3)))
            .open();

    CompletableFuture<Void> put = wider.putAsync(log(50)).toCompletableFuture();
    CompletableFuture<Void> kept = wider.putAsync(log(80)).toCompletableFuture();
    wider.delete("E", daysAgo(50), 50);
    put.join();
    kept.join();

    assertThat(wider.query("E").stream()).containsExactly(log(80));
  }

  private void insertByCql(int daysAgo) {
    loadByCql(List.of(log(daysAgo)));
  }

  @Test
  @Execution(CONCURRENT)
  void rowsOfOtherClientsAreCoveredIfSampledAndAGivenBoundCountsInFull() {
    insertByCql(40);
    BucketedTable<Log> adopted = another().retention(MONTH).open();
    insertByCql(200);
    insertByCql(-20);

    assertThat(adopted.query("E").stream()).containsExactly(log(40));
    assertThat(adopted.query("E").gte("at", daysAgo(300)).lt("at", daysAgo(-30)).stream())
        .containsExactly(log(-20), log(40), log(200));
    assertRefused(table, adopted.query("E")::deleteAll, "could leave rows behind", "fitBounds()");

    another().retention(MONTH).open().fitBounds().run();

    BucketedTable<Log> restarted = another().retention(MONTH).open();
    assertThat(restarted.query("E").stream()).containsExactly(log(-20), log(40), log(200));
    restarted.query("E").deleteAll();
    assertThat(rowsIn(table)).isZero();
  }

  @Test
  @Execution(CONCURRENT)
  void fittingCoversARowOfAnotherClientThatOutlivesTheRetention() {
    BucketedTable<Log> logs = another().retention(MONTH).open();
    logs.put(log(1));
    insertByCql(40);

    logs.fitBounds().run();

    assertThat(logs.query("E").stream()).containsExactly(log(1), log(40));
  }

  @Test
  @Execution(CONCURRENT)
  void aTableThatIsCreatedAnewAndLoadedDoesNotInheritTrustedBounds() {
    another().earliest(daysAgo(3)).open();
    SESSION.execute("DROP TABLE " + table);
    SESSION.execute("CREATE TABLE " + table + " " + Daily.COLUMNS);
    insertByCql(10);

    BucketedTable<Log> logs = another().earliest(daysAgo(3)).open();

    assertThat(logs.query("E").stream()).containsExactly(log(10));
    assertRefused(table, logs.query("E")::deleteAll, "fitBounds()");
  }

  @Test
  @Execution(CONCURRENT)
  void fittingNarrowsBoundsThatAStrayWriteMadeTooWide() {
    Saltpan pan = instances.closing(quick(SESSION).maxEmptyPartitions(200).build());
    BucketedTable<Log> service = daily(pan, table).earliest(daysAgo(10)).open();
    service.putAll(logs(0, 5));
    BucketedTable<Log> script = another().maxAhead(Duration.ofDays(7000)).open();
    script.put(log(-3));
    assertThatThrownBy(() -> service.query("E").first(1)).hasMessageContaining("empty partitions");

    service.fitBounds().run();

    assertThat(service.query("E").first(2).items()).containsExactly(log(-3), log(0));
  }

  @Test
  @Execution(CONCURRENT)
  void aRetentionThatEndsAfterTheServersLastTtlIsRefusedAtOpen() {
    assertRefused(table, another().retention(Duration.ofDays(19 * 365))::open, "January 2038");
  }

  @Test
  @Execution(CONCURRENT)
  void aResizeKeepsARowWithoutValuesThatOutlivesTheRetention() {
    BucketedTable<Log> logs = another().retention(Duration.ofDays(30)).open();
    logs.put(log(1));
    loadByCql(List.of(new Log("E", daysAgo(40), 40, null)));
    logs.fitBounds().run();
    Resize resize = logs.resize(8).allKeys().allPeriods();

    assertThatThrownBy(resize::run).hasMessageContaining("assumeNoTtls()");
    resize.assumeNoTtls().run();

    assertThat(logs.query("E").count()).isEqualTo(2);
  }

  @Test
  @Execution(CONCURRENT)
  void aReloadedTableIsSearchedAsFarAheadAsAQuerySays() {
    another().earliest(daysAgo(3)).open();
    SESSION.execute("DROP TABLE " + table);
    SESSION.execute("CREATE TABLE " + table + " " + Daily.COLUMNS);
    loadByCql(List.of(log(1)));
    BucketedTable<Log> logs = another().earliest(daysAgo(3)).open();
    // Loaded late, as a row that the open's sample has missed.
    loadByCql(List.of(log(-20)));

    assertThat(logs.query("E").gte("at", daysAgo(3)).lte("at", daysAgo(-30)).count()).isEqualTo(2);
  }

  private void loadByCql(List<Log> rows) {
    String source = Db.table(Daily.COLUMNS);
    daily(instances.start(), source).maxAhead(Duration.ofDays(365)).open().putAll(rows);
    SESSION
        .execute("SELECT JSON * FROM " + source)
        .forEach(row -> SESSION.execute("INSERT INTO " + table + " JSON ?", row.getString(0)));
  }
}
