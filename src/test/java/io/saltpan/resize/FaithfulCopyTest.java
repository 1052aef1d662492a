package io.saltpan.resize;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Instances.quick;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.bucketsIn;
import static io.saltpan.testing.Resizing.in;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Resizing.once;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Resize;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.testing.Db;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** What a resize keeps of each cell, and what it refuses because it could not. */
class FaithfulCopyTest {
  record Member(String club, int id) {}

  record Visit(String club, Instant at, int id) {}

  record Tagged(String club, int id, Set<String> tags, Map<String, Integer> scores) {}

  record Listed(String club, int id, List<String> names) {}

  private final Saltpan pan = quick(SESSION).build();

  @AfterEach
  void close() {
    pan.close();
  }

  private <T extends Record> BucketedTable<T> open(String name, Class<T> type) {
    return pan.table(name, type).buckets("bucket", 1).open();
  }

  private static String club(String more, String options) {
    return Db.table(
        "(club text, bucket int, id int, "
            + more
            + " PRIMARY KEY ((club, bucket), id)) "
            + options);
  }

  private static Row only(String selectors, String table, int id) {
    List<Row> rows =
        SESSION
            .execute("SELECT " + selectors + " FROM " + table + " WHERE id = ? ALLOW FILTERING", id)
            .all();
    assertThat(rows).hasSize(1);
    return rows.get(0);
  }

  @Test
  @Execution(CONCURRENT)
  void eachCellKeepsItsWriteTimeAndItsExpiry() {
    String name = Db.table(ITEMS + " WITH default_time_to_live = 9000");
    BucketedTable<Item> table = open(name, Item.class);
    CallOptions early =
        CallOptions.none().withTimestamp(Instant.ofEpochSecond(100)).withTtl(Duration.ZERO);
    table.with(early).put(new Item("hot", 1, "for ever", 1));
    table
        .with(CallOptions.none().withTtl(Duration.ofSeconds(500)).withNullsUnset(true))
        .put(new Item("hot", 1, null, 2));
    String cells =
        "name, WRITETIME(name), TTL(name), size, WRITETIME(size), TTL(size), toUnixTimestamp(now())";
    Row before = only(cells, name, 1);

    table.resize(4).allKeys().run();

    Row after = only(cells, name, 1);
    assertThat(after.getLong(1)).isEqualTo(100_000_000);
    assertThat(after.isNull(2)).isTrue();
    assertThat(after.getLong(4)).isEqualTo(before.getLong(4));
    assertThat(after.getLong(6) / 1000 + after.getInt(5))
        .isCloseTo(before.getLong(6) / 1000 + before.getInt(5), within(2L));
    assertThat(table.get("hot", 1)).contains(new Item("hot", 1, "for ever", 2));
  }

  @Test
  @Execution(CONCURRENT)
  void rowsWithoutCellsAreCopied() {
    String name = club("", "");
    BucketedTable<Member> table = open(name, Member.class);
    table.putAll(IntStream.range(0, 100).mapToObj(i -> new Member("c", i)).toList());

    table.resize(4).allKeys().run();
    table.delete("c", 7);

    assertThat(table.query("c").count()).isEqualTo(99);
    assertThat(bucketsIn(name, "id >= 0")).hasSize(4);
  }

  @Test
  @Execution(CONCURRENT)
  void rowsWithoutCellsGetTheirExpiryFromTheRetention() {
    String name =
        Db.table(
            "(club text, bucket int, at timestamp, id int, PRIMARY KEY ((club, bucket), at, id))");
    Script script = new Script(SESSION);
    try (Saltpan watched = quick(script.session()).build()) {
      BucketedTable<Visit> table =
          watched
              .table(name, Visit.class)
              .buckets("bucket", 1)
              .retention(Duration.ofHours(2))
              .open();
      table.put(new Visit("c", Instant.now().minusSeconds(3600), 1));
      AtomicInteger ttl = new AtomicInteger();
      script.reply(
          sent -> {
            if (sent.cql().startsWith("INSERT")) {
              ttl.set(sent.first().getInt("[ttl]"));
            }
            return sent.execute();
          });

      table.resize(2).allKeys().run();

      assertThat(ttl.get()).isBetween(3300, 3600);
      assertThat(table.query("c").count()).isEqualTo(1);
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aRowWhoseTtlCannotBeReadUndoesTheResize() {
    String byCall = club("", "");
    try (Saltpan writer = quick(SESSION).build()) {
      writer
          .table(byCall, Member.class)
          .buckets("bucket", 1)
          .open()
          .with(CallOptions.none().withTtl(Duration.ofHours(1)))
          .put(new Member("c", 1));
    }
    String byDefault = club("", "WITH default_time_to_live = 3600");
    open(byDefault, Member.class).put(new Member("c", 1));

    for (String name : List.of(byCall, byDefault)) {
      BucketedTable<Member> table = open(name, Member.class);
      assertThatThrownBy(table.resize(4).allKeys()::run)
          .hasMessageContainingAll(name, "may have a TTL", "undone");
      assertThat(table.pendingResize()).isEmpty();
      assertThat(bucketsIn(name, "id = 1")).containsExactly(0);
    }
  }

  @Test
  @Execution(CONCURRENT)
  void otherClientsRowsWithoutCellsMoveOnlyOnTheUsersWord() {
    String name = club("", "");
    SESSION.execute("INSERT INTO " + name + " (club, bucket, id) VALUES ('c', 0, 1)");
    BucketedTable<Member> table = open(name, Member.class);
    Resize resize = table.resize(4).allKeys().noOtherClients();

    assertThatThrownBy(resize::run).hasMessageContaining("assumeNoTtls()");
    resize.assumeNoTtls().run();

    assertThat(table.get("c", 1)).isPresent();
    assertThat(bucketsIn(name, "id = 1")).doesNotContain(0);
  }

  @Test
  @Execution(CONCURRENT)
  void aRetentionThatTheWriterLackedDoesNotExpireItsRows() {
    String name =
        Db.table(
            "(club text, bucket int, at timestamp, id int, PRIMARY KEY ((club, bucket), at, id))");
    open(name, Visit.class).put(new Visit("c", Instant.EPOCH, 1));
    BucketedTable<Visit> table =
        pan.table(name, Visit.class).buckets("bucket", 1).retention(Duration.ofDays(1)).open();

    table.resize(2).allKeys().run();
    assertThat(table.query("c").count()).isOne();

    table.put(new Visit("c", Instant.now(), 2));
    assertThatThrownBy(table.resize(3).allKeys()::run).hasMessageContaining("may have a TTL");
    assertThat(table.query("c").count()).isEqualTo(2);
  }

  @Test
  @Execution(CONCURRENT)
  void aWriteTimeInTheFutureUndoesTheResize() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = open(name, Item.class);
    table.putAll(items("hot", 500));
    BucketedTable<Item> ahead =
        table.with(CallOptions.none().withTimestamp(Instant.now().plusSeconds(3600)));
    // Saltpan would have noted its own write, and refused before it began.
    SESSION.execute(
        "UPDATE %s USING TIMESTAMP %d SET size = 499 WHERE shelf = 'hot' AND bucket = 0 AND id = 499"
            .formatted(name, 1000 * (System.currentTimeMillis() + 3_600_000)));
    Runnable writeAhead =
        () ->
            assertThatIllegalArgumentException()
                .isThrownBy(() -> ahead.delete("hot", 1))
                .withMessageContaining("in the future");

    assertThatThrownBy(table.resize(4).allKeys().onProgress(once(in("copying"), writeAhead))::run)
        .hasMessageContainingAll("timestamp in the future", "undone");

    assertThat(bucketsIn(name, "id >= 0")).containsExactly(0);
    assertThat(table.query("hot").stream()).isEqualTo(items("hot", 500));
  }

  @Test
  @Execution(CONCURRENT)
  void setsAndMapsKeepEachElementsWriteTimeWhereTheServerShowsIt() {
    String name = club("tags set<text>, scores map<text, int>,", "");
    BucketedTable<Tagged> table = open(name, Tagged.class);
    table.put(new Tagged("c", 1, Set.of("a", "c"), Map.of("x", 1)));
    table.put(new Tagged("c", 2, Set.of(), Map.of("y", 2, "z", 3)));
    SESSION.execute(
        "UPDATE "
            + name
            + " USING TTL 900 SET tags = tags + {'b'}, scores['w'] = 0 WHERE club = 'c' AND bucket = 0 AND id = 1");
    List<Tagged> rows = table.query("c").stream().toList();
    if (Cassandra.shared().version().startsWith("4.")) {
      assertThatIllegalArgumentException()
          .isThrownBy(table.resize(4).allKeys()::run)
          .withMessageContaining("write time");
      return;
    }
    String times = "WRITETIME(tags), WRITETIME(scores)";
    String before = only(times, name, 1).getFormattedContents();

    table.resize(4).allKeys().run();

    assertThat(table.query("c").stream()).isEqualTo(rows);
    assertThat(only(times, name, 1).getFormattedContents()).isEqualTo(before);
  }

  @Test
  @Execution(CONCURRENT)
  void whatCannotMoveIsRefusedBeforeAnythingChanges() {
    refused(open(club("names list<text>,", ""), Listed.class), 4, "the list names");
    refused(open(club("", "WITH gc_grace_seconds = 0"), Member.class), 4, "gc_grace_seconds");
    String tiny = Db.table("(club text, bucket tinyint, id int, PRIMARY KEY ((club, bucket), id))");
    refused(open(tiny, Member.class), 128, "numbers up to 127");
    refused(
        pan.table(club("", ""), Member.class).randomBuckets("bucket", 0, 3).open(),
        8,
        "random buckets");
    refused(
        pan.table(club("", ""), Member.class).buckets("bucket", 2).fixedLayout().open(),
        8,
        "fixedLayout()");
    BucketedTable<Member> table = open(club("", ""), Member.class);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> table.resize(1025))
        .withMessageContaining("1,024");
    assertThatIllegalArgumentException()
        .isThrownBy(table.resize(2)::run)
        .withMessageContaining("forKey");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> table.resize(2).from(Instant.EPOCH))
        .withMessageContaining("no periods");
  }

  private static void refused(BucketedTable<?> table, int count, String reason) {
    assertThatIllegalArgumentException()
        .isThrownBy(table.resize(count).allKeys()::run)
        .withMessageContaining(reason);
    assertThat(table.pendingResize()).isEmpty();
  }
}
