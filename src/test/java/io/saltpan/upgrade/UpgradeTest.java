package io.saltpan.upgrade;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Sessions.intercept;
import static io.saltpan.upgrade.ReleasedLogs.ERRORS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.Ranking;
import io.saltpan.Resize;
import io.saltpan.RowMovingException;
import io.saltpan.Saltpan;
import io.saltpan.Update;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.cli.Cli;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing;
import io.saltpan.testing.ScanProgress;
import io.saltpan.upgrade.ReleasedLogs.Log;
import io.saltpan.upgrade.ReleasedRanking.Product;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Tables in format 1: what is known of them, and what raises their format. */
class UpgradeTest {
  private final Instances instances = new Instances();

  @AfterEach
  void close() {
    instances.close();
    ReleasedData.drop();
  }

  private Saltpan another() {
    return instances.closing(ReleasedData.builder(SESSION).build());
  }

  private static int formatOf(String table) {
    String cql =
        "SELECT format FROM " + ReleasedData.KEYSPACE + ".saltpan_layouts WHERE table_name = ?";
    return SESSION.execute(cql, table).one().getInt(0);
  }

  /** As an instance of the first version does when it opens the table. */
  private static void note(String table, String name) {
    String cql =
        "UPDATE "
            + ReleasedData.KEYSPACE
            + ".saltpan_layouts SET notes[?] = [] WHERE table_name = ?";
    SESSION.execute(cql, name, table);
  }

  @Test
  void openingWritingAndResizingKeepTheFormatAndUpgradingKeepsTheRows() {
    ReleasedData.restore(List.of("resized"));
    ReleasedLogs stored = ReleasedLogs.RESIZED;
    BucketedTable<Log> other = stored.describe(another()).maxAhead(Duration.ofDays(3650)).open();
    BucketedTable<Log> logs = stored.describe(another()).open();
    logs.putAll(ERRORS);
    List<Log> all = Stream.of("ERROR", "INFO").flatMap(key -> logs.query(key).stream()).toList();
    ScanProgress<Log> scan = new ScanProgress<Log>(logs.scan().splits(2)).advance(logs.scan(), 2);
    logs.resize(2).forKey("INFO").run();
    assertThat(scan.advance(logs.scan(), 2).withStreamedRest(logs.scan()))
        .containsExactlyInAnyOrderElementsOf(all);
    assertThat(formatOf("resized")).isOne();
    assertRefused(
        stored.qualifiedName(),
        another().table(stored.qualifiedName(), Log.class)::open,
        "Declare it as it was");

    logs.upgrade();

    assertThat(formatOf("resized")).isEqualTo(2);
    assertThat(another().table(stored.qualifiedName(), Log.class).open().query("ERROR").stream())
        .isEqualTo(ERRORS);
    assertThat(other.get("ERROR", ERRORS.get(3).at(), 3)).contains(ERRORS.get(3));
    assertThat(scan.finishInPages(logs.scan(), 5)).containsExactlyInAnyOrderElementsOf(all);
  }

  @Test
  void theCommandLineUpgradesATableOnceItIsToldWhatDatesTheRows() {
    ReleasedData.restore(List.of("daily"));
    String name = ReleasedLogs.DAILY.qualifiedName();
    Cli cli = Cli.on(SESSION);
    cli.run("upgrade", name, "--yes").failed(2, "Give --time-column");
    assertThat(cli.run("upgrade", name, "--time-column=at").exitCode()).isEqualTo(4);
    assertThat(formatOf("daily")).isOne();

    Cli.Result upgraded = cli.run("upgrade", name, "--time-column=at", "--yes");

    assertThat(upgraded.ok()).contains("it is now in format 2");
    assertThat(upgraded.err()).contains("cannot be undone", "upgrading [", "100%");
    assertThat(formatOf("daily")).isEqualTo(2);
    assertThat(ReleasedLogs.DAILY.describe(another()).open().query("ERROR").stream())
        .isEqualTo(ERRORS);
    assertThat(cli.run("upgrade", name).ok()).contains("already in format 2");
  }

  @Test
  void inFormatOneNothingChangesByItselfOrWithoutACopy() {
    ReleasedData.restore(List.of("retained"));
    ReleasedLogs stored = ReleasedLogs.RETAINED;
    SimpleMeterRegistry meters = new SimpleMeterRegistry();
    Saltpan pan = instances.closing(ReleasedData.builder(SESSION).metrics(meters).build());
    BucketedTable<Log> logs = stored.describe(pan).autoResize(1, 8).open();
    AtomicInteger ids = new AtomicInteger();
    Consumer<String> writeUntil =
        reason ->
            await()
                .atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(20))
                .until(
                    () -> {
                      logs.put(new Log("WARN", ReleasedData.NOW, ids.incrementAndGet(), "hot"));
                      return meters
                              .find("saltpan.autoresize.decisions")
                              .tag("reason", reason)
                              .counter()
                          != null;
                    });

    assertRefused(
        stored.qualifiedName(), logs.resize(8).forKey("WARN").fromNextPeriod()::run, "upgrade()");
    writeUntil.accept("refused");
    assertThat(formatOf("retained")).isOne();

    logs.upgrade();
    writeUntil.accept("hot");

    logs.pendingResize().ifPresent(Resize::run);
    assertThat(logs.inspect("WARN").buckets()).hasSize(8);
    assertThat(logs.query("WARN").count()).isEqualTo(ids.get());
    assertThat(logs.query("ERROR").stream()).isEqualTo(ERRORS);
  }

  @Test
  @Tag("soak")
  void inFormatOneAnAddToASetIsRefusedWhileItsRowMoves() {
    Assumptions.assumeTrue(SecuredNode.supportsMasks(), "Cassandra 4.1 cannot copy sets");
    ReleasedData.restore(List.of("resized"));
    SESSION.execute("ALTER TABLE " + ReleasedLogs.RESIZED.qualifiedName() + " ADD tags set<text>");
    BucketedTable<Log> logs = ReleasedLogs.RESIZED.describe(another()).open();
    Update add = logs.update("INFO", ReleasedData.NOW, 1).add("tags", Set.of("a"));
    List<Throwable> whileMoving = new ArrayList<>();

    logs.resize(2)
        .forKey("INFO")
        .onProgress(
            Resizing.once(Resizing.in("copying"), () -> whileMoving.add(catchThrowable(add::run))))
        .run();
    add.run();

    assertThat(whileMoving).singleElement().isInstanceOf(RowMovingException.class);
  }

  @Test
  void anOpenEndedDeleteIsRefusedUntilTheBoundsAreFitted() {
    ReleasedData.restore(List.of("daily"));
    BucketedTable<Log> logs =
        ReleasedLogs.DAILY.describe(another()).earliest(ReleasedData.NOW).open();
    assertRefused(
        ReleasedLogs.DAILY.qualifiedName(), logs.query("ERROR")::deleteAll, "fitBounds()");
    assertThat(logs.query("ERROR").gte("at", ReleasedLogs.EARLIEST).stream()).isEqualTo(ERRORS);

    logs.fitBounds().run();

    assertThat(logs.query("ERROR").stream()).isEqualTo(ERRORS);
    logs.query("ERROR").deleteAll();
    assertThat(logs.query("ERROR").gte("at", ReleasedLogs.EARLIEST).count()).isZero();
  }

  @Test
  void indexingPeriodsRaisesTheFormatEvenIfItsFirstRunWasCutShort() {
    ReleasedData.restore(List.of("periods_only"));
    CqlSession stopping =
        intercept(
            SESSION,
            statement -> {
              if (statement instanceof SimpleStatement simple
                  && simple.getQuery().contains("saltpan_layouts")
                  && ConsistencyLevel.ALL.equals(simple.getConsistencyLevel())
                  && formatOf("periods_only") != 1) {
                throw new InvalidQueryException(null, "the process has died");
              }
            });
    Saltpan stopped = instances.closing(ReleasedData.builder(stopping).build());
    assertThatThrownBy(ReleasedLogs.PERIODS_ONLY.describe(stopped).open().indexPeriods()::run)
        .hasStackTraceContaining("the process has died");
    BucketedTable<Log> logs = ReleasedLogs.PERIODS_ONLY.describe(another()).open();

    logs.indexPeriods().run();

    assertThat(logs.query("ERROR").stream()).isEqualTo(ERRORS);
    logs.query("ERROR").deleteAll();
    assertThat(logs.query("ERROR").gte("at", ReleasedLogs.EARLIEST).count()).isZero();
    assertThat(
            SESSION
                .execute("SELECT JSON * FROM " + ReleasedData.KEYSPACE + ".saltpan_layouts")
                .one()
                .getString(0))
        .contains("\"upgrading\": \"false\"");
  }

  @Test
  void aWriteOutsideTheBoundsRaisesTheFormatAndIsSeen() {
    ReleasedData.restore(List.of("daily"));
    BucketedTable<Log> running = ReleasedLogs.DAILY.describe(another()).open();
    BucketedTable<Log> earlier =
        ReleasedLogs.DAILY
            .describe(another())
            .earliest(Instant.parse("2025-01-01T00:00:00Z"))
            .open();
    Log old = ReleasedLogs.log("ERROR", 200);
    assertThat(formatOf("daily")).isOne();

    earlier.put(old);

    assertThat(formatOf("daily")).isEqualTo(2);
    assertThat(running.query("ERROR").reversed().first(1).items()).containsExactly(old);
  }

  @Test
  void aWideningThatCannotBeConfirmedLeavesTheFormatAsItWas() {
    ReleasedData.restore(List.of("retained"));
    CqlSession withoutAll =
        intercept(
            SESSION,
            statement -> {
              if (statement instanceof SimpleStatement simple
                  && ConsistencyLevel.ALL.equals(simple.getConsistencyLevel())) {
                throw new InvalidQueryException(null, "Guardrail read_consistency_levels violated");
              }
            });
    Saltpan pan = instances.closing(ReleasedData.builder(withoutAll).build());
    BucketedTable<Log> longer =
        ReleasedLogs.RETAINED.describe(pan).retention(Duration.ofDays(60)).open();

    assertThatThrownBy(() -> longer.put(ERRORS.get(0)))
        .hasMessageContaining("read_consistency_levels");

    assertThat(formatOf("retained")).isOne();
  }

  @Test
  void theLongestRetentionThatWasNotedBoundsReadsUnlessSomeInstanceHadNone() {
    ReleasedData.restore(List.of("retained"));
    BucketedTable<Log> brief =
        ReleasedLogs.RETAINED.describe(another()).retention(Duration.ofHours(1)).open();
    assertThat(brief.query("ERROR").stream()).isEqualTo(ERRORS);

    note("retained", "retention:0");

    BucketedTable<Log> restarted = ReleasedLogs.RETAINED.describe(another()).open();
    assertRefused(
        ReleasedLogs.RETAINED.qualifiedName(), restarted.query("ERROR")::count, "fitBounds()");
  }

  @Test
  void aTableHandleKeepsARankingOfFormatOneUpToDate() {
    ReleasedData.restore(List.of("ranking"));
    Ranking<Product> ranking = ReleasedRanking.RANKING.open(another());
    Product best = ReleasedRanking.product(50, 9000);

    another().table(ReleasedRanking.RANKING.qualifiedName(), Product.class).open().put(best);

    assertThat(ranking.query(ReleasedRanking.CATEGORY).first(1).items()).containsExactly(best);
    assertThat(formatOf("ranking")).isOne();
    ranking.upgrade();
    assertThat(ranking.query(ReleasedRanking.CATEGORY).first(100).items())
        .hasSize(ReleasedRanking.PRODUCTS.size() + 1);
  }

  @Test
  @Tag("soak")
  void aMarkOfFormatOneDoesNotDeleteAColumnThatItsWriterDidNotKnow() {
    record Extended(String category, int id, Integer sales, String name, String extra) {}
    ReleasedData.restore(List.of("ranking"));
    String table = ReleasedRanking.RANKING.qualifiedName();
    SESSION.execute("ALTER TABLE " + table + " ADD extra text");
    int bucket = Resizing.bucketsIn(table, "id = 5").iterator().next();
    SESSION.execute(
        "UPDATE "
            + table
            + " USING TIMESTAMP 1 SET extra = 'KEEP' WHERE category = 'tools' AND bucket = ? AND id = 5",
        bucket);
    Ranking<Extended> ranking = another().table(table, Extended.class).openRanking("sales");

    ranking.resize(5).allKeys().run();

    assertThat(ranking.get("tools", 5)).contains(new Extended("tools", 5, 1042, null, "KEEP"));
  }
}
