package io.saltpan.resize;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.bucketsIn;
import static io.saltpan.testing.Resizing.crashWhen;
import static io.saltpan.testing.Resizing.in;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Resizing.once;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverTimeoutException;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.RequestFailedException;
import io.saltpan.Resize;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** What the resizer cannot see by reading rows. */
class ResizeChecksTest {
  record Event(String level, Instant at, int id, String text) {}

  private final String table = Db.table(ITEMS);

  private final Instances instances = new Instances();

  @AfterEach
  void close() {
    instances.close();
  }

  private BucketedTable<Item> open(CqlSession session) {
    return instances.start(session).table(table, Item.class).buckets("bucket", 2).open();
  }

  @Test
  @Execution(CONCURRENT)
  void writesThatMayExistOnlyAsHintsAreRefused() {
    CallOptions any = CallOptions.none().withConsistency(ConsistencyLevel.ANY);
    Saltpan pan = instances.start();
    BucketedTable<Item> items = pan.table(table, Item.class).buckets("bucket", 2).open();

    assertRefused(table, () -> items.with(any).put(items("hot", 1).get(0)), "ANY", "hint");
    assertRefused(table, pan.batch().put(items, items("hot", 1).get(0)).with(any)::run, "ANY");
    assertThat(items.query("hot").count()).isZero();
  }

  @Test
  @Execution(CONCURRENT)
  void aFailedBatchStopsAResizeThatCannotSeeWhetherItWillBeReplayed() {
    SecuredNode node = SecuredNode.shared();
    String keyspace = node.createKeyspace();
    node.admin().execute("CREATE TABLE " + keyspace + ".t " + ITEMS);
    Script script =
        new Script(instances.closing(node.connect(node.createRole("ALL ON KEYSPACE " + keyspace))));
    Saltpan pan = instances.start(script.session());
    BucketedTable<Item> items = pan.table(keyspace + ".t", Item.class).buckets("bucket", 2).open();
    script.reply(sent -> CompletableFuture.failedFuture(new DriverTimeoutException("lost")));
    assertThatThrownBy(
            pan.batch().put(items, new Item("a", 1, "", 1)).put(items, new Item("b", 1, "", 1))
                ::run)
        .isInstanceOf(RequestFailedException.class);
    script.heal();

    String message = catchThrowable(items.resize(4).allKeys()::run).getMessage();

    assertThat(message).contains("logged batch", "GRANT SELECT");
    assertThat(items.pendingResize()).isEmpty();
    node.admin()
        .execute(message.substring(message.indexOf("DELETE notes"), message.lastIndexOf('\'') + 1));
    items.resize(4).allKeys().run();
  }

  @Test
  @Execution(CONCURRENT)
  void aDeleteStampedInTheFutureStopsAResizeUntilItsTimeHasPassed() {
    BucketedTable<Item> items = open(SESSION);
    items.putAll(items("hot", 3));
    items
        .with(CallOptions.none().withTimestamp(Instant.now().plus(Duration.ofHours(1))))
        .delete("hot", 2);

    assertRefused(table, open(SESSION).resize(4).allKeys()::run, "in the future", "Resize after");

    items.putAll(items("hot", 3));
    assertThat(items.query("hot").stream()).isEqualTo(items("hot", 2));
  }

  @Test
  @Execution(CONCURRENT)
  void aRowThatOutlivesItsValuesIsNotCopiedWithoutThat() {
    BucketedTable<Item> items = open(SESSION);
    items.with(CallOptions.none().withTtl(Duration.ofDays(1))).put(new Item("hot", 1, "a", 1));
    items.with(CallOptions.none().withNullsUnset(true)).put(new Item("hot", 1, null, null));

    assertThatThrownBy(items.resize(4).allKeys()::run).hasMessageContainingAll("outlive", "undone");
  }

  @Test
  @Execution(CONCURRENT)
  void aCancelJustAfterTheProposalIsStoredEndsTheResize() {
    BucketedTable<Item> elsewhere = open(SESSION);
    elsewhere.putAll(items("hot", 100));
    AtomicBoolean cancelled = new AtomicBoolean();
    Resize resize =
        open(SESSION)
            .resize(8)
            .allKeys()
            .onProgress(
                progress ->
                    elsewhere
                        .pendingResize()
                        .filter(pending -> !cancelled.getAndSet(true))
                        .ifPresent(Resize::cancel));

    assertThatThrownBy(resize::run).hasMessageContaining("cancelled");

    assertThat(bucketsIn(table, "id >= 0")).containsExactly(0, 1);
  }

  @Test
  @Execution(CONCURRENT)
  void cancellingAnotherResizeThanTheOneUnderWaySaysSo() {
    BucketedTable<Item> items = open(SESSION);
    assertThatThrownBy(items.resize(8).allKeys().onProgress(crashWhen(in("copying")))::run)
        .hasNoCause();

    assertThatThrownBy(items.resizeAsConfigured()::cancel)
        .hasMessageContaining("another resize is under way");
  }

  @Test
  @Execution(CONCURRENT)
  void aRetainedRowThatOutlivesItsValuesIsNotCopiedWithoutThat() {
    String events =
        Db.table(
            "(level text, bucket int, at timestamp, id int, text text, PRIMARY KEY ((level, bucket), at, id))");
    BucketedTable<Event> log =
        instances
            .start()
            .table(events, Event.class)
            .buckets("bucket", 2)
            .retention(Duration.ofDays(7))
            .open();
    BucketedTable<Event> bare = log.with(CallOptions.none().withNullsUnset(true));
    Instant now = Instant.now();
    log.put(new Event("E", now, 1, "ends with the retention"));
    bare.put(new Event("E", now, 1, null));
    log.resize(3).allKeys().run();

    log.with(CallOptions.none().withTtl(Duration.ofHours(1)))
        .put(new Event("E", now, 2, "ends sooner"));
    bare.put(new Event("E", now, 2, null));

    assertThatThrownBy(log.resize(4).allKeys()::run).hasMessageContaining("outlive");
  }

  @Test
  @Execution(CONCURRENT)
  void aRankedRowWithoutValuesIsNotCopiedWithALaterTimestamp() {
    Ranking<Item> ranking =
        instances.start().table(table, Item.class).buckets("bucket", 2).openRanking("size");
    open(SESSION).put(new Item("hot", 1, null, null));

    assertThatThrownBy(ranking.resize(4).allKeys()::run)
        .hasMessageContainingAll("Give it a score", "undone");
  }

  @Test
  @Execution(CONCURRENT)
  void aCopyStartsAgainIfAColumnWasAddedWhileItWasStopped() {
    String source = Db.table("(shelf text, id int, name text, PRIMARY KEY (shelf, id))");
    IntStream.range(0, 60)
        .forEach(
            id ->
                SESSION.execute(
                    "INSERT INTO " + source + " (shelf, id, name) VALUES ('hot', ?, ?)",
                    id,
                    "item " + id));
    BucketedTable<Item> items = open(SESSION);
    assertThatThrownBy(
            items
                    .copyFrom(source)
                    .rowsPerSecond(20)
                    .onProgress(crashWhen(progress -> progress.rows() > 40))
                ::run)
        .hasNoCause();
    SESSION.execute("ALTER TABLE " + source + " ADD size int");
    IntStream.range(0, 60)
        .forEach(
            id ->
                SESSION.execute(
                    "UPDATE " + source + " SET size = ? WHERE shelf = 'hot' AND id = ?", id, id));

    items.copyFrom(source).run();

    assertThat(items.query("hot").stream()).isEqualTo(items("hot", 60));
  }

  @Test
  @Execution(CONCURRENT)
  void cancellingAResizeThatHasEndedMeanwhileSaysSo() {
    BucketedTable<Item> items = open(SESSION);
    AtomicReference<Resize> seen = new AtomicReference<>();
    items
        .resize(8)
        .allKeys()
        .onProgress(once(in("copying"), () -> seen.set(items.pendingResize().orElseThrow())))
        .run();

    assertThatThrownBy(seen.get()::cancel).hasMessageContaining("cannot be cancelled");
  }

  @Test
  @Execution(CONCURRENT)
  void oneKeysWholeHistoryMovesWithoutAScanOfTheTable() {
    String events =
        Db.table(
            "(level text, day date, bucket int, at timestamp, id int, text text, PRIMARY KEY ((level, day, bucket), at, id))");
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    Script script = new Script(SESSION);
    BucketedTable<Event> log =
        instances
            .start(script.session())
            .table(events, Event.class)
            .buckets("bucket", 2)
            .timeBuckets("day", "at", Duration.ofDays(1))
            .earliest(now.minus(Duration.ofDays(50)))
            .open();
    List<Event> history =
        IntStream.range(0, 40)
            .mapToObj(i -> new Event("E", now.minus(Duration.ofDays(39 - i)), i, ""))
            .toList();
    log.putAll(history);
    log.put(new Event("other", now, 0, ""));
    script.reply(
        sent ->
            sent.cql().contains("\"level\" = ?") || sent.cql().startsWith("INSERT")
                ? sent.execute()
                : CompletableFuture.failedFuture(new IllegalStateException("a scan")));

    log.resize(8).forKey("E").allPeriods().run();

    assertThat(log.query("E").stream()).isEqualTo(history);
    assertThat(bucketsIn(events, "level = 'E'")).allMatch(bucket -> bucket >= 2);
  }

  @Test
  @Execution(CONCURRENT)
  void aWriteThatFailsHalfWayIsNotSeenAndThenLost() {
    Script script = new Script(SESSION);
    BucketedTable<Item> writer = open(script.session());
    BucketedTable<Item> items = open(SESSION);
    AtomicBoolean seen = new AtomicBoolean();
    items.putAll(items("hot", 1));
    AtomicInteger requests = new AtomicInteger();
    script.reply(
        sent ->
            requests.getAndIncrement() == 0
                ? sent.execute()
                : CompletableFuture.failedFuture(new InvalidQueryException(null, "refused")));
    Runnable failHalfWay =
        () -> {
          assertThatThrownBy(() -> writer.put(new Item("hot", 1, "half", 1)))
              .isInstanceOf(SaltpanException.class);
          seen.set(items.get("hot", 1).isPresent());
        };

    items.resize(4).allKeys().onProgress(once(progress -> progress.rows() > 0, failHalfWay)).run();

    assertThat(requests).hasValue(2);
    assertThat(items.get("hot", 1).isPresent() || !seen.get()).isTrue();
  }
}
