package io.saltpan.write;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.ExecutionInfo;
import com.datastax.oss.driver.api.core.metadata.Node;
import com.datastax.oss.driver.api.core.servererrors.UnavailableException;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.OverloadException;
import io.saltpan.RequestFailedException;
import io.saltpan.RowMovingException;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.TableBuilder;
import io.saltpan.Update;
import io.saltpan.faults.Errors;
import io.saltpan.faults.Rig;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.Script;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Writes that take effect only if their row meets a condition. */
@Timeout(120)
class ConditionsTest {
  record Event(String shelf, Instant at, String note) {}

  private static final String EVENTS =
      "(shelf text, day date, bucket int, at timestamp, note text, PRIMARY KEY ((shelf, day, bucket), at))";
  private static final String TABLE = Db.table(Resizing.ITEMS);

  private final Instances instances = new Instances();
  private final Script script = new Script(SESSION);
  private final Saltpan pan = instances.closing(Saltpan.builder(script.session()).build());
  private final BucketedTable<Item> items =
      pan.table(TABLE, Item.class).buckets("bucket", 4).open();
  private final String shelf = freshKey();

  @AfterEach
  void close() {
    instances.close();
  }

  @Test
  void eachConditionIsCheckedAgainstTheRow() {
    BucketedTable<Item> cached = pan.table(TABLE, Item.class).cacheFor(Duration.ofHours(1)).open();
    Update row = items.update(shelf, 1);

    assertThat(row.set("name", "a").runIfExists()).isFalse();
    assertThat(cached.get(shelf, 1)).isEmpty();
    assertThat(items.putIfAbsent(new Item(shelf, 1, null, 5))).isTrue();
    assertThat(items.putIfAbsent(new Item(shelf, 1, "again", 6))).isFalse();
    assertThat(row.set("name", "mine").runIf("name", null)).isTrue();
    assertThat(row.set("name", "theirs").runIf("name", null)).isFalse();
    assertThat(row.set("size", 7).runIf("size", 6)).isFalse();
    assertThat(Rig.resultOf(row.set("size", 8).runIfExistsAsync())).isTrue();
    assertThat(cached.get(shelf, 1)).contains(new Item(shelf, 1, "mine", 8));

    assertThat(items.update(shelf, 2).set("name", "new").runIf("name", null)).isTrue();
    assertThat(items.update(shelf, 2).set("name", null).runIf("name", "new")).isTrue();
    assertThat(items.get(shelf, 2))
        .as("kept by its row marker")
        .contains(new Item(shelf, 2, null, null));
  }

  @Test
  void oneOfFiftyRacersWinsBeforeAndAfterAResizeAndNeverTwoDuringIt() {
    String name = Db.table(Resizing.ITEMS);
    List<BucketedTable<Item>> tables =
        Stream.generate(
                () ->
                    instances
                        .start()
                        .table(name, Item.class)
                        .buckets("bucket", 2)
                        .options(Rig.within(60_000))
                        .open())
            .limit(2)
            .toList();
    AtomicInteger ids = new AtomicInteger();
    Map<Integer, List<Outcome>> races = new HashMap<>();
    List<Outcome> before = race(tables, 0, 50);
    assertOneWinner(before);
    assertThat(before).contains(Outcome.LOST).doesNotContain(Outcome.MOVING);

    tables
        .get(0)
        .resize(3)
        .forKey(shelf)
        .onProgress(
            progress -> {
              int id = 2 + ids.getAndIncrement() / 3;
              races.computeIfAbsent(id, unused -> new ArrayList<>()).addAll(race(tables, id, 6));
              if (progress.phase().equals("copying")) {
                assertThat(tables.get(0).putIfAbsent(new Item(freshKey(), 1, "", 1)))
                    .as("a key that stays")
                    .isTrue();
              }
            })
        .run();

    assertThat(races.values().stream().flatMap(List::stream)).contains(Outcome.MOVING);
    List<Outcome> afterwards = race(tables, 1, 50);
    assertOneWinner(afterwards);
    assertThat(afterwards).contains(Outcome.LOST).doesNotContain(Outcome.MOVING);
    assertThat(race(tables, 0, 4)).contains(Outcome.LOST).doesNotContain(Outcome.WON);
    races.forEach(
        (id, outcomes) -> {
          outcomes.addAll(race(tables, id, 2));
          assertOneWinner(outcomes);
        });
  }

  private enum Outcome {
    WON,
    LOST,
    MOVING,
    UNKNOWN;

    static Outcome of(Boolean won, Throwable error) {
      if (error == null) {
        return won ? WON : LOST;
      } else if (error instanceof RowMovingException) {
        return MOVING;
      } else if (error instanceof SaltpanException failure && failure.mayHaveBeenApplied()) {
        return UNKNOWN;
      }
      throw new AssertionError(error);
    }
  }

  /**
   * On a busy server, two instances' transactions can collide until one times out, even the
   * winner's.
   */
  private static void assertOneWinner(List<Outcome> outcomes) {

    assertThat(Collections.frequency(outcomes, Outcome.WON))
        .isBetween(outcomes.contains(Outcome.UNKNOWN) ? 0 : 1, 1);
  }

  private List<Outcome> race(List<BucketedTable<Item>> tables, int id, int racers) {
    return IntStream.range(0, racers)
        .mapToObj(
            i ->
                tables
                    .get(i % 2)
                    .putIfAbsentAsync(new Item(shelf, id, "racer", i))
                    .handle(Outcome::of))
        .toList()
        .stream()
        .map(Rig::resultOf)
        .toList();
  }

  @Test
  void waitingConditionsAreBoundedAndThoseThatGiveUpAreNeverSent() {
    BucketedTable<Item> patient = items.with(Rig.within(120_000));
    Item item = new Item(shelf, 1, "a", 1);
    HeldRequests held = new HeldRequests(script, 1);
    CompletionStage<Boolean> first = patient.putIfAbsentAsync(item);
    held.awaitAll();
    script.takeRequests();

    assertThat(Rig.failureOf(items.with(Rig.within(200)).putIfAbsentAsync(item)))
        .isInstanceOf(OverloadException.class)
        .hasMessageContaining("earlier conditions")
        .hasMessageNotContaining("may have been applied");
    List<CompletableFuture<Boolean>> flood =
        Stream.generate(() -> patient.putIfAbsentAsync(item).toCompletableFuture())
            .limit(4000)
            .toList();
    assertThat(Rig.failureOf(CompletableFuture.anyOf(flood.toArray(CompletableFuture<?>[]::new))))
        .hasMessageContaining("too many calls");
    flood.forEach(call -> call.cancel(false));
    assertThat(script.takeRequests()).isZero();
    held.release();

    assertThat(Rig.resultOf(first)).isTrue();
    Rig.eventually()
        .ignoreException(OverloadException.class)
        .untilAsserted(() -> assertThat(items.putIfAbsent(item)).isFalse());
    assertThat(script.takeRequests()).isEqualTo(1);
  }

  @Test
  void aLostReplyIsNotRepeatedAndTheErrorSaysThatTheOutcomeIsUnknown() {
    script.reply(Errors::lose);
    script.takeRequests();

    assertThatThrownBy(() -> items.putIfAbsent(new Item(shelf, 1, "a", 1)))
        .isInstanceOf(RequestFailedException.class)
        .hasMessageContaining("may have been applied");
    assertThat(script.takeRequests()).isEqualTo(1);
  }

  @Test
  void unavailableIsRepeatedOnlyIfItCameBeforeTheDecision() {
    Node node = SESSION.getMetadata().getNodes().values().iterator().next();
    AtomicInteger attempts = new AtomicInteger();
    script.reply(
        sent ->
            attempts.incrementAndGet() == 1
                ? CompletableFuture.failedFuture(
                    new UnavailableException(node, ConsistencyLevel.SERIAL, 2, 1))
                : sent.execute());
    assertThat(items.putIfAbsent(new Item(shelf, 1, "a", 1))).isTrue();

    script.reply(
        sent ->
            sent.execute()
                .thenCompose(applied -> CompletableFuture.failedFuture(Errors.unavailable())));
    assertThatThrownBy(() -> items.putIfAbsent(new Item(shelf, 2, "a", 1)))
        .hasMessageContaining("after 1 attempt")
        .hasMessageContaining("may have been applied");
  }

  @Test
  void aFalseFromTheDriversOwnSecondAttemptIsAnUnknownOutcome() {
    script.reply(
        sent ->
            sent.execute()
                .thenCompose(applied -> sent.execute())
                .thenApply(ConditionsTest::afterAnUnavailableCommit));

    assertThatThrownBy(() -> items.putIfAbsent(new Item(shelf, 1, "a", 1)))
        .hasMessageContaining("may have been applied");
  }

  private static AsyncResultSet afterAnUnavailableCommit(AsyncResultSet answer) {
    ExecutionInfo info = answer.getExecutionInfo();
    var errors = List.of(Map.entry(info.getCoordinator(), Errors.unavailable()));
    return replacing(
        AsyncResultSet.class,
        answer,
        "getExecutionInfo",
        replacing(ExecutionInfo.class, info, "getErrors", errors));
  }

  /** The same object, but for the result of one method. */
  private static <T> T replacing(Class<T> type, T real, String name, Object result) {
    InvocationHandler handler =
        (proxy, method, arguments) ->
            method.getName().equals(name) ? result : method.invoke(real, arguments);
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  @Test
  void aResizeMakesUnknownOnlyTheConditionsThatWereSentToARowThatMoved() {
    String name = Db.table(Resizing.ITEMS);
    BucketedTable<Item> paused =
        instances
            .start(script.session())
            .table(name, Item.class)
            .buckets("bucket", 2)
            .options(Rig.within(60_000))
            .open();
    HeldRequests held = new HeldRequests(script, 2);
    CompletionStage<Boolean> sent = paused.putIfAbsentAsync(new Item(shelf, 1, "late", 1));
    CompletionStage<Boolean> staying = paused.putIfAbsentAsync(new Item(freshKey(), 1, "", 1));
    held.awaitAll();
    CompletionStage<Boolean> queued = paused.putIfAbsentAsync(new Item(shelf, 1, "queued", 1));
    BucketedTable<Item> other = instances.start().table(name, Item.class).open();
    other.resize(3).forKey(shelf).run();
    assertThat(other.putIfAbsent(new Item(shelf, 1, "winner", 1))).isTrue();

    held.release();

    assertThat(Rig.failureOf(sent)).hasMessageContaining("outcome is unknown");
    assertThat(Rig.resultOf(staying)).isTrue();
    assertThat(Rig.resultOf(queued)).isFalse();
    assertThat(other.query(shelf).stream()).extracting(Item::name).containsExactly("winner");
  }

  @Test
  void aRangeDeleteThatOvertakesAConditionDoesNotMakeItFalse() {
    BucketedTable<Event> events =
        events(pan, Db.table(EVENTS)).periodIndex().options(Rig.within(60_000)).open();
    HeldRequests entry = new HeldRequests(script, 1);
    CompletionStage<Boolean> put = events.putIfAbsentAsync(new Event(shelf, Instant.now(), "a"));
    entry.awaitAll();

    events.query(shelf).deleteAll();
    entry.release();

    assertThat(Rig.resultOf(put)).isTrue();
  }

  @Test
  void pastTheRetentionAnUpdateIsFalseOnlyIfItsRowIsGone() {
    String name = Db.table(EVENTS);
    Instant old = Instant.now().minus(Duration.ofDays(3));
    events(pan, name).retention(Duration.ofDays(9)).open().put(new Event(shelf, old, "a"));
    BucketedTable<Event> events =
        events(instances.start(), name).retention(Duration.ofDays(1)).open();

    assertThat(events.update(freshKey(), old).set("note", "b").runIfExists()).isFalse();
    assertRefused(
        name, () -> events.update(shelf, old).set("note", "b").runIf("note", "a"), "still exists");
    assertRefused(name, () -> events.putIfAbsent(new Event(shelf, old, "b")), "past the retention");
    assertThat(events.get(shelf, old).map(Event::note)).contains("a");
  }

  private static TableBuilder<Event> events(Saltpan owner, String name) {
    return owner
        .table(name, Event.class)
        .buckets("bucket", 2)
        .timeBuckets("day", "at", Duration.ofDays(1))
        .oneRowPerInstant();
  }

  @Test
  void theSerialLevelAndTheTtlAreThoseOfTheOptions() {
    List<Script.Sent> sent = new CopyOnWriteArrayList<>();
    script.reply(
        request -> {
          sent.add(request);
          return request.execute();
        });
    CallOptions options =
        CallOptions.none()
            .withSerialConsistency(ConsistencyLevel.LOCAL_SERIAL)
            .withTtl(Duration.ofHours(1));

    assertThat(items.with(options).putIfAbsent(new Item(shelf, 1, "a", 1))).isTrue();

    assertThat(sent.get(0).statement().getSerialConsistencyLevel())
        .isEqualTo(ConsistencyLevel.LOCAL_SERIAL);
    assertThat(
            SESSION
                .execute(
                    "SELECT TTL(name) FROM " + TABLE + " WHERE shelf = ? ALLOW FILTERING", shelf)
                .one()
                .getInt(0))
        .isBetween(3000, 3600);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> options.withSerialConsistency(ConsistencyLevel.QUORUM));
  }

  @Test
  void mistakesAreRefusedAndChangeNothing() {
    String random = Db.table(Resizing.ITEMS);
    BucketedTable<Item> scattered =
        pan.table(random, Item.class).randomBuckets("bucket", 0, 3).open();
    Item item = new Item(shelf, 1, "a", 1);
    Update row = items.update(shelf, 1).set("name", "a");

    assertRefused(random, () -> scattered.putIfAbsent(item), "random buckets");
    assertRefused(
        random, scattered.update(shelf, 1).set("name", "a")::runIfExists, "random buckets");
    assertRefused(random, scattered.update(shelf, 1).set("name", "a")::run, "random buckets");
    assertRefused(
        TABLE,
        () -> items.with(CallOptions.none().withTimestamp(Instant.now())).putIfAbsent(item),
        "withTimestamp");
    assertRefused(TABLE, () -> row.runIf("id", 1), "runIfExists");
    assertRefused(TABLE, () -> row.runIf("nmae", null), "no column nmae");
    assertRefused(TABLE, () -> row.runIf("size", "big"), "size is of type int");
    assertThat(items.query(shelf).count() + scattered.query(shelf).count()).isZero();
  }
}
