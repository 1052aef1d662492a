package io.saltpan.write;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.data.UdtValue;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.Update;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.faults.Errors;
import io.saltpan.faults.Rig;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing;
import io.saltpan.testing.Script;
import io.saltpan.testing.Seeds;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Changing some columns of a row. */
@Timeout(120)
class UpdatesTest {
  record Post(String room, int id, String text, Set<String> tags, Map<String, Integer> votes) {}

  private static final String COLUMNS =
      "room text, id int, text text, tags set<text>, votes map<text, int>";
  private static final Twin<Post> TWIN = create();

  private final Instances instances = new Instances();
  private final Script script = new Script(SESSION);
  private final Saltpan pan = instances.start(script.session());
  private final BucketedTable<Post> posts = TWIN.in(pan).buckets("bucket", 4).open();
  private final String room = freshKey();

  private static Twin<Post> create() {
    return Twin.create(Post.class, COLUMNS, "room", "bucket int", "id ASC");
  }

  @AfterEach
  void close() {
    instances.close();
  }

  private Post post(int id) {
    return new Post(room, id, "hello", Set.of("new"), Map.of("ann", 1));
  }

  @Test
  void concurrentAddsAreAllKeptThoughRepliesAreLost() {
    posts.put(post(1));
    AtomicInteger requests = new AtomicInteger();
    script.reply(sent -> requests.incrementAndGet() == 1 ? Errors.lose(sent) : sent.execute());

    IntStream.range(0, 100)
        .mapToObj(i -> posts.update(room, 1).add("tags", List.of("t" + i)).runAsync())
        .toList()
        .forEach(Rig::resultOf);

    Post stored = posts.get(room, 1).orElseThrow();
    assertThat(stored.tags()).hasSize(101);
    assertThat(stored.text()).isEqualTo("hello");
  }

  @Test
  void seededChangesOfSeveralInstancesThroughAResizeEqualTheTwin() {
    Assumptions.assumeTrue(SecuredNode.supportsMasks(), "Cassandra 4.1 cannot copy sets");
    Twin<Post> twin = create();
    List<Saltpan> pans = List.of(instances.start(), instances.start());
    List<BucketedTable<Post>> tables =
        pans.stream().map(each -> twin.in(each).buckets("bucket", 2).open()).toList();
    Random random = new Random(Seeds.FIRST);
    Runnable changes =
        () -> {
          for (int i = 0; i < 12; i++) {
            int instance = random.nextInt(2);
            change(pans.get(instance), tables.get(instance), twin, random);
          }
          assertThat(tables.get(random.nextInt(2)).query(room).first(99).items())
              .isEqualTo(twin.select("room = ?", room));
        };
    changes.run();

    tables.get(0).resize(5).allKeys().onProgress(progress -> changes.run()).run();

    changes.run();
  }

  private void change(Saltpan owner, BucketedTable<Post> table, Twin<Post> twin, Random random) {
    int id = random.nextInt(20);
    String word = "w" + random.nextInt(4);
    Update row = table.update(room, id);
    int kind = random.nextInt(9);
    if (kind == 0) {
      table.put(post(id));
      twin.insert(List.of(post(id)));
      return;
    } else if (kind == 1) {
      table.delete(room, id);
      twin.delete("room = ? AND id = ?", room, id);
      return;
    }
    Map.Entry<Update, String> both =
        switch (kind) {
          case 2 -> Map.entry(row.set("text", word), "text = 'W'");
          case 3 ->
              Map.entry(
                  row.set("text", null).set("tags", Set.of(word)), "text = null, tags = {'W'}");
          case 4, 5 -> Map.entry(row.add("tags", Set.of(word)), "tags = tags + {'W'}");
          case 6 ->
              Map.entry(
                  row.remove("tags", Set.of(word)).add("tags", Set.of("w0")),
                  "tags = tags - {'W'}, tags = tags + {'w0'}");
          case 7 ->
              Map.entry(row.add("votes", Map.of(word, id)), "votes = votes + {'W': " + id + "}");
          default ->
              Map.entry(row.remove("votes", List.of(word, "ann")), "votes = votes - {'W', 'ann'}");
        };
    if (random.nextInt(5) == 0) {
      owner.batch().update(both.getKey()).run();
    } else {
      both.getKey().run();
    }
    SESSION.execute(
        "BEGIN BATCH INSERT INTO %1$s (room, id) VALUES (?, ?); UPDATE %1$s SET %2$s WHERE room = ? AND id = ?; APPLY BATCH"
            .formatted(twin.plain(), both.getValue().replace("W'", word + "'")),
        room,
        id,
        room,
        id);
  }

  @Test
  void aCopyKeepsAnAddThatHasNotReachedTheOldRangeYet() {
    Assumptions.assumeTrue(SecuredNode.supportsMasks(), "Cassandra 4.1 cannot copy sets");
    Twin<Post> twin = create();
    BucketedTable<Post> slow = twin.in(pan).buckets("bucket", 1).options(Rig.within(60_000)).open();
    BucketedTable<Post> other = twin.in(instances.start()).open();
    CompletableFuture<Void> reached = new CompletableFuture<>();
    CompletableFuture<Void> copied = new CompletableFuture<>();
    List<CompletionStage<Void>> late = new ArrayList<>();
    script.reply(
        sent -> {
          if (sent.bucket() != 0) {
            return sent.execute();
          }
          reached.complete(null);
          return copied.thenCompose(unused -> sent.execute());
        });
    Runnable adds =
        () -> {
          late.add(slow.update(room, 1).add("tags", Set.of("first")).runAsync());
          Rig.resultOf(reached);
          other.update(room, 1).add("tags", Set.of("second")).run();
        };

    other
        .resize(2)
        .allKeys()
        .onProgress(
            Resizing.once(Resizing.in("copying"), adds)
                .andThen(Resizing.once(Resizing.in("switched"), () -> copied.complete(null))))
        .run();

    Rig.resultOf(late.get(0));
    assertThat(other.get(room, 1).orElseThrow().tags()).containsExactly("first", "second");
  }

  @Test
  void changesOfOneRowInABatchTakeEffectInTurn() {
    Update row = posts.update(room, 1);

    pan.batch()
        .put(posts, post(1))
        .update(row.remove("tags", Set.of("new", "x")))
        .update(row.add("tags", Set.of("x")))
        .update(row.set("text", "b"))
        .update(row.set("text", "a"))
        .run();

    assertThat(posts.get(room, 1)).contains(new Post(room, 1, "a", Set.of("x"), Map.of("ann", 1)));
  }

  @Test
  void inOneUpdateTheLastValueOfAKeyWinsAndARemovalWinsOverAnAdd() {
    posts.put(post(1));

    posts
        .update(room, 1)
        .add("votes", Map.of("bob", 5, "cy", 1))
        .remove("votes", List.of("ann", "di"))
        .add("tags", Set.of("a"))
        .add("votes", Map.of("bob", 2, "di", 1))
        .add("tags", Set.of())
        .add("tags", Set.of("b"))
        .run();

    assertThat(posts.get(room, 1))
        .contains(new Post(room, 1, "hello", Set.of("new", "a", "b"), Map.of("bob", 2, "cy", 1)));
  }

  @Test
  void afterAnAlterTypeValuesOfTheNewAndTheOldTypeCanBeWritten() {
    record Home(int id, UdtValue address) {}
    String type = Db.KEYSPACE + ".updated_address";
    SESSION.execute("CREATE TYPE " + type + " (street text)");
    String name = Db.table("(id int PRIMARY KEY, address frozen<updated_address>)");
    BucketedTable<Home> homes = pan.table(name, Home.class).open();

    SESSION.execute("ALTER TYPE " + type + " ADD town text");
    UdtValue address =
        SESSION
            .getMetadata()
            .getKeyspace(Db.KEYSPACE)
            .orElseThrow()
            .getUserDefinedType("updated_address")
            .orElseThrow()
            .newValue("High Street", "Leeds");
    pan.batch().update(homes.update(1).set("address", address)).run();

    UdtValue older = homes.get(1).orElseThrow().address();
    assertThat(homes.update(2).set("address", older).runIf("address", null)).isTrue();

    assertThat(SESSION.execute("SELECT address.town FROM " + name).map(row -> row.getString(0)))
        .containsExactlyInAnyOrder("Leeds", null);
    assertRefused(name, () -> homes.update(1).set("address", 7).run(), "address is of type");
  }

  @Test
  void itTakesTheUsualOptionsAndTheCacheHearsOfIt() {
    BucketedTable<Post> cached = TWIN.in(pan).cacheFor(Duration.ofHours(1)).open();
    cached.put(post(1));
    assertThat(cached.query(room).first(9).items()).containsExactly(post(1));

    posts
        .with(CallOptions.none().withTimestamp(Instant.now().minusSeconds(9)))
        .update(room, 1)
        .remove("tags", Set.of("new"))
        .run();
    posts
        .with(CallOptions.none().withTtl(Duration.ofHours(1)).withNullsUnset(true))
        .update(room, 1)
        .set("text", "short")
        .set("votes", null)
        .run();

    assertThat(cached.query(room).first(9).items())
        .containsExactly(new Post(room, 1, "short", Set.of("new"), Map.of()));
    assertThat(
            SESSION
                .execute(
                    "SELECT TTL(text) FROM " + TWIN.salted() + " WHERE room = ? ALLOW FILTERING",
                    room)
                .one()
                .getInt(0))
        .isBetween(3000, 3600);
  }

  @Test
  void mistakesAreRefusedAndChangeNothing() {
    String name =
        Twin.table(
            COLUMNS + ", steps list<int>, fixed frozen<set<int>>, bucket int",
            "room, bucket",
            "id ASC");
    BucketedTable<Post> table = pan.table(name, Post.class).buckets("bucket", 2).open();
    Update row = table.update(room, 1);

    assertRefused(name, row::run, "changes nothing");
    assertRefused(name, () -> row.set("id", 2), "id, which is part of the primary key");
    assertRefused(name, () -> row.set("bucket", 2), "primary key");
    assertRefused(name, () -> row.set("text", "a").set("txet", "a").run(), "no column txet");
    assertRefused(name, () -> row.set("text", 7), "text is of type text");
    assertRefused(name, () -> row.add("tags", Set.of(7)), "tags");
    assertRefused(name, () -> row.add("votes", Set.of("ann")), "votes is of type map");
    assertRefused(name, () -> row.add("steps", List.of(1)), "list steps", "use a set");
    assertRefused(name, () -> row.add("fixed", Set.of(1)), "Set its whole value");
    assertRefused(name, () -> row.set("tags", null).add("tags", Set.of("a")).run(), "Keep one");
    assertRefused(name, () -> table.update(room), "1 value(s)");
    assertThat(table.query(room).count()).isZero();

    SESSION.execute("ALTER TABLE " + name + " ADD mood text");
    row.set("mood", "good").set("steps", List.of(1, 2)).run();
    assertThat(SESSION.execute("SELECT mood, steps FROM " + name).one().getFormattedContents())
        .isEqualTo("[mood:'good', steps:[1,2]]");
  }

  @Test
  void aRankingFollowsAnUpdateOfItsScore() {
    record Player(String room, int id, Integer score, Set<String> tags) {}
    String name =
        Twin.table(
            "room text, bucket int, id int, score int, tags set<text>", "room, bucket", "id ASC");
    BucketedTable<Player> table =
        pan.table(name, Player.class).buckets("bucket", 2).options(Rig.within(60_000)).open();
    HeldRequests held = new HeldRequests(script, 1);
    CompletionStage<Void> overtaken =
        table.update(freshKey(), 1).add("tags", Set.of("a")).runAsync();
    held.awaitAll();
    Ranking<Player> ranking = pan.table(name, Player.class).openRanking("score");
    held.release();
    assertThat(Rig.failureOf(overtaken))
        .as("an add that was sent before the ranking came")
        .hasMessageContainingAll("ranking", "may have been applied");
    ranking.rebuild().run();
    ranking.putAll(List.of(new Player(room, 1, 10, Set.of()), new Player(room, 2, 20, Set.of())));

    table.update(room, 1).set("score", 30).run();
    table.update(room, 2).set("tags", Set.of("a")).run();

    assertThat(ranking.query(room).first(9).items())
        .containsExactly(new Player(room, 1, 30, Set.of()), new Player(room, 2, 20, Set.of("a")));
    assertRefused(
        name,
        table.update(room, 1).add("tags", Set.of("b"))::run,
        "ranking",
        "Set the whole value");
    assertRefused(name, table.update(room, 1).set("score", 1)::runIfExists, "ranking", "condition");
  }
}
