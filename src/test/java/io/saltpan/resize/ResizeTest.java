package io.saltpan.resize;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Instances.quick;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.aRangeOf;
import static io.saltpan.testing.Resizing.bucketsIn;
import static io.saltpan.testing.Resizing.crashWhen;
import static io.saltpan.testing.Resizing.in;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Resizing.once;
import static io.saltpan.testing.Resizing.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Job;
import io.saltpan.Page;
import io.saltpan.Resize;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.testing.Db;
import io.saltpan.testing.Resizing.Crash;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.Script;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A resize spends most of its time waiting for leases, so these run side by side. */
class ResizeTest {
  private static final Duration DAY = Duration.ofDays(1);

  record Event(String level, Instant at, int id, String text) {}

  private final Saltpan pan = quick(SESSION).build();
  private final Saltpan other = quick(SESSION).build();

  @AfterEach
  void close() {
    pan.close();
    other.close();
  }

  private static BucketedTable<Item> open(Saltpan instance, String name, int count) {
    return instance.table(name, Item.class).buckets("bucket", count).open();
  }

  @Test
  @Execution(CONCURRENT)
  void oneKeyGoesUpAndDownWhileAnotherStays() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = open(pan, name, 1);
    BucketedTable<Item> elsewhere = open(other, name, 1);
    table.putAll(items("hot", 3000));
    table.putAll(items("cold", 10));
    String cursor = table.query("hot").first(100).nextCursor().orElseThrow();
    List<Job.Progress> reports = new ArrayList<>();

    table.resize(16).forKey("hot").onProgress(reports::add).run();

    assertThat(reports.stream().map(Job.Progress::phase).distinct())
        .containsExactly("announced", "copying", "switched", "retiring", "done");
    assertThat(reports.get(reports.size() - 1).rows()).isEqualTo(3000);
    assertThat(bucketsIn(name, "shelf = 'hot'")).matches(aRangeOf(16, 1));
    assertThat(elsewhere.query("hot").stream()).isEqualTo(items("hot", 3000));

    elsewhere.resize(5).forKey("hot").run();

    assertThat(bucketsIn(name, "shelf = 'hot'")).matches(aRangeOf(5, 17));
    assertThat(bucketsIn(name, "shelf = 'cold'")).containsExactly(0);
    assertThat(table.query("hot").after(cursor).first(5000).items())
        .isEqualTo(items("hot", 3000).subList(100, 3000));
    assertThat(table.get("hot", 2999)).contains(items("hot", 3000).get(2999));
    assertThat(table.query("hot").orKey("cold").count()).isEqualTo(3010);
    assertThat(table.pendingResize()).isEmpty();
  }

  @Test
  @Execution(CONCURRENT)
  void allKeysMoveAndAStreamThatSpansTheMoveHasNoGap() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table =
        pan.table(name, Item.class).buckets("bucket", 4).bucketsFor(8, "hot").open();
    table.putAll(items("hot", 5000));
    table.putAll(IntStream.range(0, 700).mapToObj(i -> new Item("s" + i, i, "n", 1)).toList());
    assertThat(bucketsIn(name, "shelf = 'hot'")).isEqualTo(range(0, 8));
    List<Item> streamed = new ArrayList<>();

    try (Stream<Item> stream = table.query("hot").stream()) {
      Iterator<Item> rows = stream.iterator();
      streamed.add(rows.next());
      open(other, name, 4).resize(3).allKeys().run();
      rows.forEachRemaining(streamed::add);
    }

    assertThat(streamed).isEqualTo(items("hot", 5000));
    assertThat(bucketsIn(name, "id >= 0")).matches(aRangeOf(3, 8));
    assertThat(SESSION.execute("SELECT count(*) FROM " + name).one().getLong(0)).isEqualTo(5700);
    assertThat(table.get("s699", 699)).isPresent();
  }

  @Test
  @Execution(CONCURRENT)
  void theConfiguredCountsApplyOnlyWhenAskedFor() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> before =
        pan.table(name, Item.class).buckets("bucket", 2).bucketsFor(4, "was hot").open();
    BucketedTable<Item> table =
        other.table(name, Item.class).buckets("bucket", 2).bucketsFor(8, "is hot").open();
    Stream.of("was hot", "is hot", "cold").forEach(key -> table.putAll(items(key, 200)));
    assertThat(bucketsIn(name, "shelf = 'is hot'")).isEqualTo(range(0, 2));

    table.resizeAsConfigured().run();

    assertThat(bucketsIn(name, "shelf = 'is hot'")).hasSize(8);
    assertThat(bucketsIn(name, "shelf = 'was hot'")).hasSize(2).allMatch(bucket -> bucket >= 4);
    assertThat(bucketsIn(name, "shelf = 'cold'")).isEqualTo(range(0, 2));
    assertThat(before.query("is hot").stream()).isEqualTo(items("is hot", 200));
    assertThat(before.query("was hot").stream()).isEqualTo(items("was hot", 200));
  }

  @Test
  @Execution(CONCURRENT)
  void historyKeepsItsLayoutUnlessItIsAskedToMove() {
    String name =
        Db.table(
            "(level text, day date, bucket int, at timestamp, id int, text text,"
                + " PRIMARY KEY ((level, day, bucket), at, id))");
    Instant noon = Instant.parse("2026-03-10T12:00:00Z");
    try (Saltpan then = quick(SESSION).clock(Clock.fixed(noon, ZoneOffset.UTC)).build()) {
      BucketedTable<Event> table =
          then.table(name, Event.class).buckets("bucket", 2).timeBuckets("day", "at", DAY).open();
      List<Event> events = new ArrayList<>();
      for (int i = 0; i < 400; i++) {
        events.add(new Event("E", noon.minus(DAY.multipliedBy(3 - i / 100)), i, "e" + i));
      }
      table.putAll(events);
      table.put(new Event("other", noon, 0, "x"));

      table.resize(4).forKey("E").run();
      assertThat(bucketsIn(name, "level = 'E' AND day = '2026-03-10'")).hasSize(4);
      assertThat(bucketsIn(name, "level = 'E' AND day < '2026-03-10'")).isEqualTo(range(0, 2));

      table.resize(3).allKeys().from(noon.minus(DAY)).run();
      assertThat(bucketsIn(name, "day >= '2026-03-09'")).hasSize(3);
      assertThat(bucketsIn(name, "day < '2026-03-09'")).isEqualTo(range(0, 2));
      assertThat(table.query("E").gte("at", noon.minus(DAY.multipliedBy(9))).stream())
          .isEqualTo(events);

      table.resize(1).forKey("E").allPeriods().run();
      assertThat(bucketsIn(name, "level = 'E'")).hasSize(1);
      assertThat(table.query("E").gte("at", noon.minus(DAY.multipliedBy(9))).stream())
          .isEqualTo(events);
      assertThat(table.get("other", noon, 0)).isPresent();
    }
  }

  @Test
  @Execution(CONCURRENT)
  void anotherInstanceResumesFromTheCheckpointAfterACrash() {
    String name = Db.table(ITEMS);
    open(pan, name, 1).putAll(items("hot", 3000));
    Resize crashing = open(pan, name, 1).resize(4).forKey("hot").rowsPerSecond(1000);
    assertThatThrownBy(crashing.onProgress(crashWhen(progress -> progress.rows() > 2000))::run)
        .isInstanceOf(Crash.class);

    Script script = new Script(SESSION);
    AtomicInteger rowsRead = new AtomicInteger();
    script.reply(sent -> sent.execute().thenApply(answer -> count(answer, rowsRead)));
    try (Saltpan resumer = quick(script.session()).build()) {
      BucketedTable<Item> table = open(resumer, name, 1);
      assertThatThrownBy(table.resize(8).forKey("hot")::run)
          .hasMessageContaining("another resize is under way");
      table.pendingResize().orElseThrow().run();

      assertThat(rowsRead.get()).isBetween(1, 2500);
      assertThat(table.query("hot").stream()).isEqualTo(items("hot", 3000));
      assertThat(bucketsIn(name, "id >= 0")).hasSize(4);
    }
  }

  private static AsyncResultSet count(AsyncResultSet answer, AtomicInteger rows) {
    rows.addAndGet(answer.remaining());
    return answer;
  }

  @Test
  @Execution(CONCURRENT)
  void itCanBeCancelledBeforeTheSwitchAndNotAfter() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = open(pan, name, 2);
    BucketedTable<Item> elsewhere = open(other, name, 2);
    table.putAll(items("hot", 2000));
    Resize resize = table.resize(8).forKey("hot");

    Runnable cancel = () -> elsewhere.pendingResize().orElseThrow().cancel();
    assertThatThrownBy(resize.onProgress(once(progress -> progress.rows() > 0, cancel))::run)
        .isInstanceOf(SaltpanException.class)
        .hasMessageContaining("cancelled");
    assertThat(bucketsIn(name, "id >= 0")).isEqualTo(range(0, 2));

    assertThatThrownBy(resize.onProgress(crashWhen(in("switched")))::run).isInstanceOf(Crash.class);
    assertThatThrownBy(resize::cancel).hasMessageContaining("cannot be cancelled");
    resize.run();
    assertThat(bucketsIn(name, "id >= 0")).matches(aRangeOf(8, 10));
    assertThat(elsewhere.query("hot").stream()).isEqualTo(items("hot", 2000));
  }

  @Test
  @Execution(CONCURRENT)
  void aMoveWhoseScanAlwaysFailsCanStillBeCancelled() {
    Script script = new Script(SESSION);
    script.reply(
        sent ->
            sent.cql().contains("PER PARTITION LIMIT 1")
                ? CompletableFuture.failedFuture(
                    new InvalidQueryException(null, "the listing is refused"))
                : sent.execute());
    try (Saltpan own = quick(script.session()).build()) {
      String name = Db.table(ITEMS);
      BucketedTable<Item> table = open(own, name, 1);
      table.putAll(items("hot", 10));
      Resize resize = table.resize(4).allKeys();

      assertThatThrownBy(resize::run).isInstanceOf(SaltpanException.class);
      Item late = new Item("late", 1, "written to both ranges", 1);
      table.put(late);
      assertThat(bucketsIn(name, "shelf = 'late'")).hasSize(2);
      List<String> phases = new ArrayList<>();

      assertThatThrownBy(resize.onProgress(progress -> phases.add(progress.phase()))::cancel)
          .isInstanceOf(SaltpanException.class)
          .hasCauseInstanceOf(InvalidQueryException.class);

      assertThat(phases).contains("cancelled");
      assertThat(table.pendingResize()).isPresent();
      assertThat(table.query("late").stream()).containsExactly(late);

      script.heal();
      resize.cancel();

      assertThat(table.pendingResize()).isEmpty();
      assertThat(bucketsIn(name, "id >= 0")).containsExactly(0);
      assertThat(table.query("hot").stream()).isEqualTo(items("hot", 10));
    }
  }

  @Test
  @Execution(CONCURRENT)
  void writesInEveryPhaseSurviveAndOldTimestampsAreFencedOff() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = open(pan, name, 1);
    BucketedTable<Item> writer = open(other, name, 1);
    table.putAll(items("hot", 1000));
    List<Item> expected = new ArrayList<>(items("hot", 1000));
    Instant longAgo = Instant.now().minusSeconds(60);
    AtomicInteger step = new AtomicInteger();

    table
        .resize(8)
        .forKey("hot")
        .onProgress(
            progress -> {
              int i = step.getAndIncrement();
              Item cleared = new Item("hot", expected.get(i).id(), null, -i);
              Item gone = expected.remove(expected.size() - 1);
              Item alsoGone = expected.remove(expected.size() - 1);
              expected.set(i, cleared);
              other.batch().put(writer, cleared).delete(writer, "hot", gone.id()).run();
              writer.query("hot").gte("id", alsoGone.id()).lt("id", gone.id()).deleteAll();
              assertThat(table.query("hot").first(1000).items()).isEqualTo(expected);
            })
        .run();

    assertThat(table.query("hot").stream()).isEqualTo(expected);
    BucketedTable<Item> backdated = table.with(CallOptions.none().withTimestamp(longAgo));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> backdated.put(new Item("hot", 999, "deleted", 0)))
        .withMessageContaining("from before a resize");
    backdated.put(new Item("cold", 1, "never moved", 0));
  }

  @Test
  @Execution(CONCURRENT)
  void aWriteThatOutlivesItsLayoutIsNotAcknowledged() {
    String name = Db.table(ITEMS);
    Script script = new Script(SESSION);
    try (Saltpan slow = quick(script.session()).build()) {
      BucketedTable<Item> table = open(slow, name, 1);
      table.putAll(items("hot", 50));
      assertThat(table.query("hot").first(100).items()).hasSize(50);
      CompletableFuture<Void> moved = new CompletableFuture<>();
      script.reply(sent -> moved.thenCompose(unused -> sent.execute()));
      BucketedTable<Item> patient =
          table.with(CallOptions.none().withDeadline(Duration.ofMinutes(5)));
      CompletableFuture<Void> put =
          patient.putAsync(new Item("hot", 50, "", 0)).toCompletableFuture();
      CompletableFuture<Page<Item>> read =
          patient.query("hot").firstAsync(100).toCompletableFuture();

      open(pan, name, 1).resize(4).forKey("hot").run();
      moved.complete(null);

      assertThatThrownBy(put::join)
          .cause()
          .isInstanceOfSatisfying(
              SaltpanException.class, e -> assertThat(e.mayHaveBeenApplied()).isTrue());
      assertThat(read.join().items()).isEqualTo(items("hot", 50));
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aTableBucketedByHandMovesOnceItsOtherClientsAreGone() {
    String name = Db.table(ITEMS);
    for (Item item : items("hot", 100)) {
      SESSION.execute(
          "INSERT INTO " + name + " (shelf, bucket, id, name, size) VALUES (?, ?, ?, ?, ?)",
          item.shelf(),
          1 + item.id() % 10,
          item.id(),
          item.name(),
          item.size());
    }
    BucketedTable<Item> table =
        pan.table(name, Item.class)
            .buckets("bucket", 1, 10, "id mod 10", values -> 1 + (int) values.get(0) % 10)
            .open();

    assertThatIllegalArgumentException()
        .isThrownBy(table.resize(4).allKeys()::run)
        .withMessageContaining("noOtherClients()");
    table.resize(4).allKeys().noOtherClients().run();

    assertThat(bucketsIn(name, "id >= 0")).matches(aRangeOf(4, 11));
    assertThat(table.query("hot").stream()).isEqualTo(items("hot", 100));
    assertThat(table.get("hot", 42)).isPresent();
  }
}
