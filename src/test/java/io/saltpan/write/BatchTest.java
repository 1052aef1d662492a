package io.saltpan.write;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.Statement;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.Batch;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Saltpan;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BatchTest {
  record Bag(
      String owner,
      int id,
      String text,
      List<Integer> items,
      Set<Integer> tags,
      Map<Integer, Integer> counts) {}

  private static final CallOptions NONE = CallOptions.none();
  private static final Twin<Note> TWIN = Note.createTables();
  private static final Script SCRIPT = new Script(SESSION);
  @AutoClose private static final Saltpan PAN = Saltpan.builder(SCRIPT.session()).build();
  private static final BucketedTable<Note> NOTES = TWIN.in(PAN).buckets("bucket", 8).open();
  private static final BucketedTable<Note> COPIES = PAN.table(TWIN.plain(), Note.class).open();
  private static final String BAGS_NAME =
      Twin.table(
          "owner text, bucket int, id int, text text, items list<int>, tags set<int>, counts map<int, int>",
          "owner, bucket",
          "id ASC");
  private static final BucketedTable<Bag> BAGS =
      PAN.table(BAGS_NAME, Bag.class).buckets("bucket", 8).open();

  private final String owner = freshKey();
  private final Note note = new Note(owner, 1, "title", "body");

  @AfterEach
  void heal() {
    SCRIPT.heal();
  }

  @Test
  void changesAcrossTablesAndKeysAreOneLoggedBatch() {
    NOTES.put(note);
    Note moved = new Note(owner + "2", 1, "title", null);
    Queue<Statement<?>> sent = new ConcurrentLinkedQueue<>();
    SCRIPT.reply(
        request -> {
          sent.add(request.statement());
          return request.execute();
        });

    PAN.batch()
        .delete(NOTES, owner, 1)
        .put(NOTES, moved)
        .put(COPIES, moved)
        .runAsync()
        .toCompletableFuture()
        .join();

    assertThat(sent)
        .singleElement()
        .isInstanceOfSatisfying(
            BatchStatement.class,
            batch -> assertThat(batch.getBatchType()).isEqualTo(BatchType.LOGGED));
    assertThat(NOTES.query(owner).orKey(moved.owner()).stream()).containsExactly(moved);
    assertThat(TWIN.select("owner = ?", moved.owner())).containsExactly(moved);
  }

  @Test
  void oneRefusedChangeStopsThemAll() {
    Batch batch = PAN.batch().put(NOTES, note).put(COPIES, new Note(null, 1, "", ""));
    SCRIPT.takeRequests();

    assertRefused(TWIN.plain(), batch::run, "owner is null");
    assertRefused(
        TWIN.salted(), () -> batch.delete(NOTES, owner), "the primary key is (owner, id)");
    PAN.batch().run();
    assertThat(SCRIPT.takeRequests()).isZero();
  }

  @Test
  void ofTwoChangesToOneRowTheLaterWins() {
    BucketedTable<Note> sparse = NOTES.with(NONE.withNullsUnset(true));
    NOTES.put(new Note(owner, 4, "old", "old"));

    PAN.batch()
        .delete(NOTES, owner, 1)
        .put(NOTES, note)
        .put(NOTES, new Note(owner, 2, "z", "z"))
        .put(NOTES, new Note(owner, 2, "a", null))
        .put(NOTES, new Note(owner, 3, "z", "z"))
        .delete(NOTES, owner, 3)
        .delete(NOTES, owner, 4)
        .put(sparse, new Note(owner, 4, "a", null))
        .put(NOTES, new Note(owner, 5, "z", "z"))
        .put(sparse, new Note(owner, 5, "a", null))
        .run();

    assertThat(NOTES.query(owner).stream())
        .containsExactly(
            note,
            new Note(owner, 2, "a", null),
            new Note(owner, 4, "a", null),
            new Note(owner, 5, "a", "z"));
  }

  @Test
  void eachPutKeepsItsTablesTtl() {
    PAN.batch().put(NOTES, note).put(COPIES.with(NONE.withTtl(Duration.ofHours(1))), note).run();

    String cql = "SELECT ttl(title) FROM %s WHERE owner = ?";
    assertThat(SESSION.execute(cql.formatted(TWIN.plain()), owner).one().getInt(0))
        .isBetween(3500, 3600);
    assertThat(
            SESSION
                .execute(cql.formatted(TWIN.salted()) + " ALLOW FILTERING", owner)
                .one()
                .isNull(0))
        .isTrue();
  }

  @Test
  void tablesThatDisagreeOnASharedOptionNeedAChoice() {
    CallOptions quorum = NONE.withConsistency(ConsistencyLevel.QUORUM);
    Batch batch = PAN.batch().put(NOTES, note).put(COPIES.with(quorum), note);

    assertThatThrownBy(batch::run)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll(TWIN.salted(), TWIN.plain(), "consistency level", "Batch.with");
    batch.with(quorum).run();
    assertThat(NOTES.get(owner, 1)).contains(note);
  }

  @Test
  void aTableOfAnotherInstanceIsRefused() {
    try (Saltpan other = Saltpan.builder(SESSION).build()) {
      assertThatThrownBy(() -> other.batch().put(NOTES, note))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("its own Saltpan");
    }
  }

  @Test
  void itHoldsAHundredChanges() {
    Batch full = batchOf(100, id -> new Bag(owner, id, "text", null, null, null));

    assertRefused(BAGS_NAME, () -> full.delete(BAGS, owner, 0), "at most 100 changes", "Split it");
    full.run();
    assertThat(BAGS.query(owner).count()).isEqualTo(100);
  }

  /** It runs twice at one timestamp, since a repeated list weighs the most. */
  @ParameterizedTest
  @CsvSource({"text, 2", "text, 100", "list, 4", "set, 4", "map, 4", "set, 100"})
  void theServerAcceptsTheLargestBatchThatIsNotRefused(String kind, int rows) {
    CallOptions stamped = NONE.withTimestamp(Instant.parse("2020-01-01T00:00:00Z"));
    int accepted = 0;
    int refused = 30_000;
    while (refused - accepted > 1) {
      int size = (accepted + refused) / 2;
      String key = freshKey();
      Batch batch = batchOf(rows, id -> bag(key, id, kind, size)).with(stamped);
      SCRIPT.takeRequests();
      try {
        batch.run();
        batch.run();
        accepted = size;
      } catch (IllegalArgumentException e) {
        assertThat(e).hasMessageContainingAll(BAGS_NAME, "the limit is 40,960", "Split it");
        assertThat(SCRIPT.takeRequests()).isZero();
        refused = size;
      }
    }
    assertThat(accepted).isPositive();
    assertThat(refused).isLessThan(30_000);
  }

  @Test
  void theServerRefusesABatchNotFarAboveTheLimit() {
    var insert =
        SESSION.prepare("INSERT INTO " + TWIN.plain() + " (owner, id, body) VALUES (?, 1, ?)");
    String half = "x".repeat(26 * 1024);

    assertThatThrownBy(
            () ->
                SESSION.execute(
                    BatchStatement.newInstance(
                        BatchType.LOGGED, insert.bind("a", half), insert.bind("b", half))))
        .isInstanceOf(InvalidQueryException.class)
        .hasMessageContaining("Batch too large");
  }

  private static Bag bag(String owner, int id, String kind, int size) {
    List<Integer> numbers =
        kind.equals("text") ? List.of() : IntStream.range(0, size).boxed().toList();
    return switch (kind) {
      case "text" -> new Bag(owner, id, "x".repeat(size), null, null, null);
      case "list" -> new Bag(owner, id, null, numbers, null, null);
      case "set" -> new Bag(owner, id, null, null, new HashSet<>(numbers), null);
      default ->
          new Bag(
              owner,
              id,
              null,
              null,
              null,
              numbers.stream().collect(Collectors.toMap(i -> i, i -> i)));
    };
  }

  private static Batch batchOf(int rows, IntFunction<Bag> bag) {
    Batch batch = PAN.batch();
    for (int id = 0; id < rows; id++) {
      batch = batch.put(BAGS, bag.apply(id));
    }
    return batch;
  }
}
