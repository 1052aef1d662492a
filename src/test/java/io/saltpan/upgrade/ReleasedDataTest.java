package io.saltpan.upgrade;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.upgrade.ReleasedData.NOW;
import static io.saltpan.upgrade.ReleasedData.cursor;
import static io.saltpan.upgrade.ReleasedLogs.ERRORS;
import static io.saltpan.upgrade.ReleasedLogs.INFOS;
import static io.saltpan.upgrade.ReleasedRanking.CATEGORY;
import static io.saltpan.upgrade.ReleasedRanking.CREPT;
import static io.saltpan.upgrade.ReleasedRanking.DELETED;
import static io.saltpan.upgrade.ReleasedRanking.PRODUCTS;
import static io.saltpan.upgrade.ReleasedRanking.WITH_NULL;
import static io.saltpan.upgrade.ReleasedRanking.product;
import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Query;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.upgrade.ReleasedLogs.Log;
import io.saltpan.upgrade.ReleasedRanking.Product;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * What the first release stored opens whole, and can be written and resized. Each table belongs to
 * one test, so the tests can overlap.
 */
class ReleasedDataTest {
  private static final Comparator<Log> NEWEST_FIRST =
      comparing(Log::at).thenComparing(Log::id).reversed();

  private final Saltpan pan = ReleasedData.builder(SESSION).build();

  @BeforeAll
  static void restoreEveryTable() {
    ReleasedData.restore(
        Stream.concat(
                Stream.of(ReleasedLogs.values()).map(ReleasedLogs::table),
                Stream.of(ReleasedRanking.values()).map(ReleasedRanking::table))
            .toList());
  }

  @AfterEach
  void closeTheInstance() {
    pan.close();
  }

  @AfterAll
  static void dropTheTables() {
    ReleasedData.drop();
  }

  @ParameterizedTest
  @EnumSource(names = {"FIXED_LAYOUT", "RANDOM_BUCKETS", "PERIODS_ONLY", "PLAIN"})
  @Execution(CONCURRENT)
  void aTableOpensWholeAndCanBeWritten(ReleasedLogs table) {
    OpenLogs logs = new OpenLogs(table);

    logs.write();

    logs.assertWhole();
  }

  @ParameterizedTest
  @EnumSource(names = {"DAILY", "RETAINED", "RESIZED", "ADOPTED", "OWN_FUNCTION"})
  @Execution(CONCURRENT)
  void aTableOpensWholeAndCanBeWrittenAndResized(ReleasedLogs table) {
    OpenLogs logs = new OpenLogs(table);
    assertThat(logs.handle.pendingResize()).isEmpty();

    logs.write();
    logs.assertWhole();
    logs.handle.resize(7).allKeys().allPeriods().noOtherClients().run();

    logs.assertWhole();
    assertThat(logs.bucketsToday()).isEqualTo(7);
  }

  @ParameterizedTest
  @EnumSource(names = {"ANNOUNCED", "COPYING", "SWITCHED"})
  @Execution(CONCURRENT)
  void aHalfFinishedResizeCanBeFinished(ReleasedLogs table) {
    OpenLogs logs = new OpenLogs(table);

    logs.write();
    logs.assertWhole();
    logs.handle.pendingResize().orElseThrow().run();

    logs.assertWhole();
    assertThat(logs.handle.pendingResize()).isEmpty();
    assertThat(logs.bucketsToday()).isEqualTo(6);
  }

  @Test
  @Execution(CONCURRENT)
  void aHalfFinishedResizeCanBeCancelled() {
    OpenLogs logs = new OpenLogs(ReleasedLogs.COPYING_TOO);
    assertThat(logs.handle.layout().move().orElseThrow().rowsCopied()).isPositive();

    logs.write();
    logs.handle.pendingResize().orElseThrow().cancel();

    logs.assertWhole();
    assertThat(logs.handle.pendingResize()).isEmpty();
    assertThat(logs.bucketsToday()).isEqualTo(4);
  }

  @Test
  @Execution(CONCURRENT)
  void aRankingWithAFixedLayoutOpensWholeAndCanBeWritten() {
    OpenRanking ranking = new OpenRanking(ReleasedRanking.RANKING_FIXED_LAYOUT);

    ranking.write();

    ranking.assertWhole();
  }

  @ParameterizedTest
  @EnumSource(names = {"RANKING", "RANKING_LOWEST_FIRST"})
  @Execution(CONCURRENT)
  void aRankingOpensWholeAndCanBeWrittenAndResized(ReleasedRanking table) {
    OpenRanking ranking = new OpenRanking(table);

    ranking.write();
    ranking.assertWhole();
    ranking.handle.resize(7).allKeys().run();
    ranking.putWhatTheReleaseRemoved();

    ranking.assertWhole();
    assertThat(ranking.handle.inspect(CATEGORY).buckets()).hasSize(7);
  }

  @ParameterizedTest
  @EnumSource(names = {"RANKING_ANNOUNCED", "RANKING_COPYING", "RANKING_SWITCHED"})
  @Execution(CONCURRENT)
  void aRankingsHalfFinishedResizeCanBeFinished(ReleasedRanking table) {
    OpenRanking ranking = new OpenRanking(table);

    ranking.write();
    ranking.assertWhole();
    ranking.handle.pendingResize().orElseThrow().run();

    ranking.assertWhole();
    assertThat(ranking.handle.pendingResize()).isEmpty();
    assertThat(ranking.handle.inspect(CATEGORY).buckets()).hasSize(5);
  }

  /** A table that was whole when it was opened, and the rows that it should now hold. */
  private final class OpenLogs {
    final BucketedTable<Log> handle;
    private final ReleasedLogs table;
    private final List<Log> errors = new ArrayList<>(ERRORS);

    OpenLogs(ReleasedLogs table) {
      this.table = table;
      this.handle = table.describe(pan).open();
      assertWhole();
    }

    /** Changes only the middle of the rows, so that each cursor keeps five rows before it. */
    void write() {
      Log deleted = errors.remove(7);
      handle.delete("ERROR", deleted.at(), deleted.id());

      Log old = errors.get(8);
      errors.set(8, new Log("ERROR", old.at(), old.id(), "changed"));
      if (table == ReleasedLogs.RANDOM_BUCKETS) {
        // With random buckets, a second put may store a second row.
        handle.delete("ERROR", old.at(), old.id());
      }
      handle.put(errors.get(8));

      Log added = new Log("ERROR", old.at().minusSeconds(1), 100, "added");
      errors.add(9, added);
      handle.put(added);
    }

    void assertWhole() {
      Query<Log> query = handle.query("ERROR");
      assertPages("forward", query, errors);
      assertPages(
          "reversed", query.reversed(), errors.stream().sorted(NEWEST_FIRST.reversed()).toList());
      assertPages(
          "two-keys",
          query.orKey("INFO"),
          Stream.concat(errors.stream(), INFOS.stream()).sorted(NEWEST_FIRST).toList());
      assertThat(query.count()).isEqualTo(errors.size());
      // A query reads every bucket, so only a get shows that a row is looked for in its own.
      for (Log log : errors) {
        assertThat(handle.get("ERROR", log.at(), log.id())).contains(log);
      }
    }

    private void assertPages(String kind, Query<Log> query, List<Log> rows) {
      String cursors = table.table() + "." + kind;
      assertThat(query.stream()).containsExactlyElementsOf(rows);
      assertThat(query.after(cursor(cursors + ".next")).first(100).items())
          .isEqualTo(rows.subList(5, rows.size()));
      assertThat(query.before(cursor(cursors + ".previous")).first(100).items())
          .isEqualTo(rows.subList(0, 5));
    }

    int bucketsToday() {
      return handle.query("ERROR").eq("at", NOW).inspect(100, rows -> {}).buckets().size();
    }
  }

  /** A ranking that was whole when it was opened, and the members that it should now hold. */
  private final class OpenRanking {
    final Ranking<Product> handle;
    private final ReleasedRanking table;
    private final List<Product> members = new ArrayList<>(PRODUCTS);

    OpenRanking(ReleasedRanking table) {
      this.table = table;
      this.handle = table.open(pan);
      assertWhole();
    }

    /** Leaves the three members at each end alone, so that the cursor keeps three before it. */
    void write() {
      Product crept = CREPT.get(1);
      Product fallen = product(crept.id(), 300);
      members.set(members.indexOf(crept), fallen);
      handle.put(fallen);

      members.add(product(100, 600));
      handle.put(product(100, 600));

      members.removeIf(member -> member.id() == 7);
      handle.delete(CATEGORY, 7);
    }

    /**
     * Puts that arrive late must lose to the release's delete and to its null. The restored data
     * has no tombstones, so they lose only if a resize has replayed the marks in the side table.
     */
    void putWhatTheReleaseRemoved() {
      Ranking<Product> late =
          handle.with(CallOptions.none().withTimestamp(NOW.minus(Duration.ofHours(1))));
      late.put(DELETED);
      late.put(product(WITH_NULL.id(), 1));
    }

    void assertWhole() {
      List<Product> ranked = table.bestFirst(members);
      Ranking.Standings<Product> standings = handle.query(CATEGORY);
      assertThat(standings.first(100).items()).isEqualTo(ranked);
      assertThat(standings.first(2).items()).isEqualTo(ranked.subList(0, 2));
      assertThat(standings.after(cursor(table.table() + ".next")).first(100).items())
          .isEqualTo(ranked.subList(3, ranked.size()));
      Ranking.Standings<Product> above = standings.before(cursor(table.table() + ".next"));
      assertThat(above.first(2).items()).isEqualTo(ranked.subList(1, 3));
      assertThat(above.count()).isEqualTo(3);
      for (Product member : members) {
        assertThat(handle.get(CATEGORY, member.id())).contains(member);
      }
      assertThat(handle.get(CATEGORY, DELETED.id())).isEmpty();
    }
  }
}
