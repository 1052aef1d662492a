package io.saltpan.write;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.bucketsIn;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Sessions.answering;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Writes take effect in the order in which they were made. */
class OrderTest {
  private final String table = Db.table(ITEMS);

  private final Instances instances = new Instances();

  @AfterEach
  void close() {
    instances.close();
  }

  private static TableBuilder<Item> itemsOf(Saltpan pan, String table) {
    return pan.table(table, Item.class).buckets("bucket", 4);
  }

  @Test
  @Execution(CONCURRENT)
  void aWindowThatWaitsForANoteKeepsItsPlace() {
    Script script = new Script(SESSION);
    CompletableFuture<Void> secondWindowSent = new CompletableFuture<>();
    script.reply(
        sent -> sent.execute().whenComplete((answer, error) -> secondWindowSent.complete(null)));
    CqlSession slowNotes =
        answering(
            script.session(),
            statement ->
                statement instanceof SimpleStatement simple
                        && simple.getPositionalValues().contains("hidden-ttl")
                    ? secondWindowSent.thenCompose(unused -> SESSION.executeAsync(simple))
                    : null);
    BucketedTable<Item> items =
        itemsOf(instances.start(slowNotes), table)
            .options(CallOptions.none().withTtl(Duration.ofDays(1)))
            .open();
    List<Item> rows = new ArrayList<>(items("hot", 4096));
    rows.set(0, new Item("hot", 0, "old", 0));
    rows.set(1, new Item("hot", 1, null, null));
    rows.add(new Item("hot", 0, "new", 0));

    items.putAll(rows);

    assertThat(items.get("hot", 0).orElseThrow().name()).isEqualTo("new");
  }

  @Test
  @Execution(CONCURRENT)
  void eachPutOfARowInOneBatchKeepsItsOwnTtl() {
    Saltpan pan = instances.start();
    BucketedTable<Item> items = itemsOf(pan, table).open();
    BucketedTable<Item> brief =
        items.with(CallOptions.none().withTtl(Duration.ofHours(1)).withNullsUnset(true));

    pan.batch()
        .put(items, new Item("hot", 1, "stays", 1))
        .put(brief, new Item("hot", 1, null, 2))
        .run();

    Row row = SESSION.execute("SELECT name, TTL(name), size, TTL(size) FROM " + table).one();
    assertThat(row.getString(0)).isEqualTo("stays");
    assertThat(row.isNull(1)).isTrue();
    assertThat(row.getInt(2)).isEqualTo(2);
    assertThat(row.getInt(3)).isBetween(1, 3600);
  }

  @Test
  @Execution(CONCURRENT)
  void aDeleteBeforeAPutInOneBatchAlsoClearsColumnsThatTheRecordLacks() {
    Saltpan pan = instances.start();
    BucketedTable<Item> items = itemsOf(pan, table).open();
    items.put(new Item("hot", 1, "old", 1));
    SESSION.execute("ALTER TABLE " + table + " ADD extra text");
    SESSION.execute(
        "UPDATE %s SET extra = 'old' WHERE shelf = 'hot' AND bucket = %d AND id = 1"
            .formatted(table, bucketsIn(table, "id = 1").iterator().next()));

    pan.batch().delete(items, "hot", 1).put(items, new Item("hot", 1, "new", 2)).run();

    Row row = SESSION.execute("SELECT name, extra FROM " + table).one();
    assertThat(row.getString(0)).isEqualTo("new");
    assertThat(row.getString(1)).isNull();
  }

  @Test
  @Execution(CONCURRENT)
  void aCachedPageHearsOfARankingsDeleteOfTheRowThatFollowsIt() {
    Saltpan pan = instances.start();
    Ranking<Item> ranking = itemsOf(pan, table).openRanking("size");
    BucketedTable<Item> cached = itemsOf(pan, table).cacheFor(Duration.ofHours(1)).open();
    ranking.putAll(items("hot", 3));
    assertThat(cached.query("hot").first(2).nextCursor()).isPresent();

    ranking.delete("hot", 2);

    assertThat(cached.query("hot").first(2).nextCursor()).isEmpty();
  }
}
