package io.saltpan.definition;

import static io.saltpan.definition.Daily.daily;
import static io.saltpan.definition.Daily.log;
import static io.saltpan.definition.Daily.rowsIn;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.aRangeOf;
import static io.saltpan.testing.Resizing.bucketsIn;
import static io.saltpan.testing.Resizing.in;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Resizing.once;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.definition.Daily.Log;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing.Item;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** The schema changes under a running service. */
class AlterTest {
  /** The next version of {@link Item}. */
  record Extended(String shelf, int id, String name, Integer size, String extra) {}

  record Misspelt(String shelf, int id, String nmae, Integer size) {}

  private final String table = Db.table(ITEMS);

  private final Instances instances = new Instances();

  @AfterEach
  void close() {
    instances.close();
  }

  private <T extends Record> TableBuilder<T> another(Class<T> type) {
    return instances.start().table(table, type).buckets("bucket", 4);
  }

  private void alter(String change) {
    SESSION.execute("ALTER TABLE " + table + " " + change);
  }

  /** Alters the table behind the back of the shared session, whose driver hears of it later. */
  private CqlSession sessionThatHearsLate() {
    return instances.closing(
        Cassandra.shared()
            .sessionBuilder(
                options ->
                    options
                        .withBoolean(DefaultDriverOption.METADATA_SCHEMA_ENABLED, false)
                        .withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20)))
            .build());
  }

  private static CallOptions at(Instant timestamp) {
    return CallOptions.none().withTimestamp(timestamp);
  }

  @Test
  @Execution(CONCURRENT)
  void theColumnMayComeFirstAndTheCodeMayBeRolledBack() {
    BucketedTable<Item> running = another(Item.class).open();
    alter("ADD extra text");
    BucketedTable<Item> restarted = another(Item.class).open();
    BucketedTable<Extended> next = another(Extended.class).open();

    next.putAll(
        List.of(new Extended("hot", 1, "a", 1, "KEEP"), new Extended("hot", 2, "a", 2, "KEEP")));
    running.put(new Item("hot", 1, "b", null));
    restarted.put(new Item("hot", 2, null, 3));

    assertThat(next.query("hot").stream())
        .containsExactly(
            new Extended("hot", 1, "b", null, "KEEP"), new Extended("hot", 2, null, 3, "KEEP"));
  }

  @Test
  @Execution(CONCURRENT)
  void theCodeMayComeFirstAndUsesTheColumnAsSoonAsItIsThere() {
    BucketedTable<Extended> early =
        instances
            .start(sessionThatHearsLate())
            .table(table, Extended.class)
            .buckets("bucket", 4)
            .open();
    Extended without = new Extended("hot", 1, "a", 1, null);
    Extended with = new Extended("hot", 2, "a", 2, "KEEP");

    early.put(without);
    assertThat(early.query("hot").stream()).containsExactly(without);
    assertRefused(table, () -> early.put(with), "would be lost", "Add the column first");
    assertRefused(table, another(Misspelt.class)::open, "nmae", "matches no column");

    alter("ADD extra text");
    another(Extended.class).open().put(with);

    assertThat(early.query("hot").first(10).items()).containsExactly(without, with);
    early.put(new Extended("hot", 2, "a", 2, "OWN"));
    assertThat(early.get("hot", 2).orElseThrow().extra()).isEqualTo("OWN");
  }

  @Test
  @Execution(CONCURRENT)
  void aMappingByFunctionsFollowsColumnsThatAreAddedAndDropped() {
    BucketedTable<String> names =
        instances
            .start()
            .<String>table(
                table,
                row ->
                    row.getColumnDefinitions().contains("extra")
                        ? row.getString("extra")
                        : row.getString("name"),
                (name, row) -> {
                  var unused =
                      row.setString("shelf", "hot").setInt("id", 1).setString("name", name);
                })
            .buckets("bucket", 4)
            .open();
    names.put("name");

    alter("DROP size");
    assertThat(names.get("hot", 1)).contains("name");
    alter("ADD extra text");
    SESSION.execute(
        "UPDATE %s SET extra = 'extra' WHERE shelf = 'hot' AND bucket = %d AND id = 1"
            .formatted(table, bucketsIn(table, "id = 1").iterator().next()));
    assertThat(names.get("hot", 1)).contains("extra");
  }

  @Test
  @Execution(CONCURRENT)
  void aRankingsResizeKeepsAColumnThatTheLastWriterDidNotKnow() {
    Ranking<Item> old = another(Item.class).openRanking("size");
    alter("ADD extra text");
    Ranking<Extended> next = another(Extended.class).openRanking("size");
    next.putAll(
        List.of(new Extended("hot", 1, "a", 1, "KEEP"), new Extended("hot", 2, "a", 2, "KEEP")));
    Instant between = Instant.now();

    old.put(new Item("hot", 1, null, 10));
    old.with(CallOptions.none().withTtl(Duration.ofDays(1))).put(new Item("hot", 2, "b", 20));
    old.put(new Item("hot", 3, null, 30));
    next.resize(8).allKeys().run();
    next.with(at(between)).put(new Extended("hot", 3, "late", 3, "LATE"));

    assertThat(next.query("hot").first(10).items())
        .containsExactly(
            new Extended("hot", 3, null, 30, "LATE"),
            new Extended("hot", 2, "b", 20, "KEEP"),
            new Extended("hot", 1, null, 10, "KEEP"));
  }

  @Test
  @Execution(CONCURRENT)
  void whatAPartialPutClearedOrLetExpireStaysGoneThroughTwoResizes() {
    alter("ADD extra text");
    Ranking<Item> partial = another(Item.class).openRanking("size");
    Ranking<Extended> full = another(Extended.class).openRanking("size");
    Instant time = Instant.now().minusSeconds(10);
    partial.with(at(time)).put(new Item("hot", 1, null, 10));
    partial.with(at(time)).put(new Item("hot", 2, null, 20));
    partial.with(at(time).withTtl(Duration.ofSeconds(1))).put(new Item("hot", 3, "brief", 30));
    await().until(() -> partial.get("hot", 3).isEmpty());

    full.resize(8).allKeys().run();
    full.resize(2).allKeys().run();
    full.with(at(time.minusSeconds(1))).put(new Extended("hot", 1, "older", 1, "unset"));
    partial.with(at(time)).put(new Item("hot", 2, "same time", 20));
    partial.with(at(time.minusSeconds(1))).put(new Item("hot", 3, "older", 3));

    assertThat(full.query("hot").first(10).items())
        .containsExactly(
            new Extended("hot", 2, null, 20, null), new Extended("hot", 1, null, 10, "unset"));
    assertThat(full.get("hot", 3)).isEmpty();
  }

  @Test
  @Execution(CONCURRENT)
  void aDefaultTtlThatWasRemovedNoLongerEndsRows() {
    String daily = Db.table(Daily.COLUMNS + " AND default_time_to_live = 3");
    alter("WITH default_time_to_live = 3");
    Saltpan pan = instances.start(sessionThatHearsLate());
    Ranking<Item> ranking = pan.table(table, Item.class).buckets("bucket", 4).openRanking("size");
    BucketedTable<Log> retained = daily(pan, daily).retention(Duration.ofDays(30)).open();

    alter("WITH default_time_to_live = 0");
    SESSION.execute("ALTER TABLE " + daily + " WITH default_time_to_live = 0");
    ranking.put(new Item("hot", 1, "a", 1));
    retained.put(log(0));

    assertThat(SESSION.execute("SELECT TTL(size) FROM " + table).one().isNull(0)).isTrue();
    assertThat(SESSION.execute("SELECT TTL(saltpan_level) FROM " + table + "_ranking").all())
        .isNotEmpty()
        .allMatch(row -> row.isNull(0));
    assertThat(SESSION.execute("SELECT TTL(text) FROM " + daily).one().getInt(0))
        .isGreaterThan(86_400);
  }

  @Test
  @Execution(CONCURRENT)
  void anInstanceStopsAsSoonAsItsDriverKnowsThatTheTableWasCreatedAnew() {
    Saltpan patient = instances.closing(Saltpan.builder(SESSION).build());
    BucketedTable<Item> stale = patient.table(table, Item.class).buckets("bucket", 4).open();
    stale.put(new Item("hot", 1, "a", 1));

    SESSION.execute("DROP TABLE " + table);
    SESSION.execute("CREATE TABLE " + table + " " + ITEMS);

    assertThatThrownBy(() -> stale.put(new Item("hot", 2, "a", 2)))
        .hasMessageContaining("Open it again");
    assertThat(rowsIn(table)).isZero();
  }

  @Test
  @Execution(CONCURRENT)
  void truncatingOnlyTheSideTableFailsQueriesUntilARebuild() {
    Ranking<Item> ranking = another(Item.class).openRanking("size");
    ranking.putAll(items("hot", 50));

    SESSION.execute("TRUNCATE " + table + "_ranking");
    ranking.putAll(items("hot", 20));

    assertThatThrownBy(() -> ranking.query("hot").first(10)).hasMessageContaining("rebuild()");
    Ranking<Item> restarted = another(Item.class).openRanking("size");
    assertThatThrownBy(() -> restarted.query("hot").first(10)).hasMessageContaining("rebuild()");
    restarted.rebuild().run();
    assertThat(ranking.query("hot").first(1).items()).containsExactly(items("hot", 50).get(49));
  }

  @Test
  @Execution(CONCURRENT)
  void aLatePutDoesNotPassForTheEntryThatWasTruncated() {
    Ranking<Item> ranking = another(Item.class).openRanking("size");
    ranking.put(new Item("hot", 1, "leader", 100));

    SESSION.execute("TRUNCATE " + table + "_ranking");
    ranking.with(at(Instant.EPOCH)).put(new Item("hot", 1, "late", 1));

    assertThatThrownBy(() -> ranking.query("hot").first(1)).hasMessageContaining("rebuild()");
  }

  @Test
  @Execution(CONCURRENT)
  void aRankingWhoseRowsHaveNoScoreYetIsCompleteAfterARestart() {
    record Named(String shelf, int id, String name) {}
    another(Item.class).openRanking("size");
    another(Named.class).open().put(new Named("hot", 1, "a"));

    assertThat(another(Item.class).openRanking("size").query("hot").first(1).items()).isEmpty();
  }

  @Test
  @Execution(CONCURRENT)
  void truncatingBothTablesNeedsNoRebuild() {
    Ranking<Item> ranking = another(Item.class).openRanking("size");
    ranking.putAll(items("hot", 50));

    SESSION.execute("TRUNCATE " + table);
    SESSION.execute("TRUNCATE " + table + "_ranking");
    ranking.putAll(items("hot", 20));
    assertThat(ranking.query("hot").first(100).items()).hasSize(20);

    SESSION.execute("TRUNCATE " + table + "_ranking");
    SESSION.execute("TRUNCATE " + table);
    ranking.putAll(items("hot", 2000));
    assertThat(ranking.query("hot").first(100).items()).hasSize(100);
  }

  @Test
  @Execution(CONCURRENT)
  void aResizeGoesOnThroughColumnsThatAreAddedAndDropped() {
    BucketedTable<Item> running = another(Item.class).open();
    running.putAll(items("hot", 3000));
    Extended extended = new Extended("hot", 0, "item 0", 0, "KEEP");
    Runnable add =
        () -> {
          alter("ADD (extra text, unused int)");
          another(Extended.class).open().put(extended);
        };

    running
        .resize(8)
        .allKeys()
        .onProgress(
            once(in("announced"), add)
                .andThen(once(progress -> progress.rows() > 0, () -> alter("DROP unused")))
                .andThen(once(progress -> progress.rows() > 1000, () -> alter("ADD later int"))))
        .run();

    assertThat(running.query("hot").stream()).isEqualTo(items("hot", 3000));
    assertThat(another(Extended.class).open().get("hot", 0)).contains(extended);
    assertThat(bucketsIn(table, "id >= 0")).matches(aRangeOf(8, 4));
  }

  @Test
  @Execution(CONCURRENT)
  void aRankingWorksWithTheLongestGcGrace() {
    alter("WITH gc_grace_seconds = 630720000");
    Ranking<Item> ranking = another(Item.class).openRanking("size");

    ranking.putAll(List.of(new Item("hot", 1, null, 1), new Item("hot", 2, "b", 2)));
    ranking.delete("hot", 2);
    ranking.resize(2).allKeys().run();

    assertThat(ranking.query("hot").first(10).items()).containsExactly(new Item("hot", 1, null, 1));
  }

  @Test
  @Execution(CONCURRENT)
  void rowsWhoseOnlyValueWasDroppedAreNotCopiedWithoutTheirTtl() {
    BucketedTable<Item> items = another(Item.class).open();
    items.with(CallOptions.none().withTtl(Duration.ofDays(1))).put(new Item("hot", 1, "a", null));
    alter("DROP name");

    assertThatThrownBy(items.resize(2).allKeys()::run).hasMessageContaining("assumeNoTtls()");
  }
}
