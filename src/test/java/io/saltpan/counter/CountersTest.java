package io.saltpan.counter;

import static io.saltpan.faults.Rig.failureOf;
import static io.saltpan.faults.Rig.resultOf;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.DriverTimeoutException;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.data.TupleValue;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.datastax.oss.driver.api.core.type.UserDefinedType;
import com.typesafe.config.ConfigFactory;
import io.saltpan.CallOptions;
import io.saltpan.Counters;
import io.saltpan.CountersBuilder;
import io.saltpan.DeadlineExceededException;
import io.saltpan.RequestFailedException;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.faults.Errors;
import io.saltpan.faults.Rig;
import io.saltpan.internal.counter.CounterState;
import io.saltpan.internal.counter.Slot;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.MovableClock;
import io.saltpan.testing.Resizing;
import io.saltpan.testing.Script;
import io.saltpan.testing.SlowEvents;
import java.time.Clock;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Counters on a real node. */
@Timeout(120)
class CountersTest {
  private static final String LIKES = Db.KEYSPACE + ".likes";

  private final Instances instances = new Instances();
  private final Script script = new Script(Db.SESSION);
  private final Saltpan pan = instances.closing(Saltpan.builder(script.session()).build());
  private final Counters likes = open(pan);
  private final String post = freshKey();

  @AfterEach
  void close() {
    script.heal();
    instances.close();
  }

  private static Counters open(Saltpan pan) {
    return pan.counters(LIKES).key("post", DataTypes.TEXT).open();
  }

  private static String newName() {
    return Db.KEYSPACE + ".c" + freshKey().replace("-", "");
  }

  private List<String> slots(String table) {
    return Db.SESSION
        .execute("SELECT saltpan_slot FROM " + table + " WHERE post = ?", post)
        .map(row -> row.getString(0))
        .all();
  }

  @Test
  void concurrentAddsOfTwoInstancesAreAllCountedThoughRepliesAreLost() {
    Counters other = instances.start().counters(LIKES).open();
    AtomicInteger requests = new AtomicInteger();
    script.reply(
        sent ->
            !sent.isRead() && requests.incrementAndGet() % 2 == 1
                ? Errors.lose(sent)
                : sent.execute());

    IntStream.range(0, 400)
        .mapToObj(i -> (i % 2 == 0 ? likes : other).addAsync(i % 10 == 0 ? -2 : 1, post))
        .toList()
        .forEach(Rig::resultOf);

    assertThat(List.of(likes.get(post), other.get(post))).containsOnly(360L - 80);
    assertThat(slots(LIKES)).hasSize(2);
    assertThat(likes.get(freshKey())).isZero();
  }

  @Test
  void addsThatComeDuringAnotherShareOneReadAndOneWriteAtAQuorum() {
    likes.add(0, post);
    CompletableFuture<Void> released = new CompletableFuture<>();
    List<Script.Sent> sent = new CopyOnWriteArrayList<>();
    script.reply(
        request -> {
          sent.add(request);
          return released.thenCompose(unused -> request.execute());
        });
    Counters atOne = likes.with(CallOptions.none().withConsistency(ConsistencyLevel.ONE));

    // Each has a deadline of its own, as when a service passes on the time that a request has left.
    var adds =
        IntStream.range(0, 300)
            .mapToObj(i -> atOne.with(Rig.within(60_000 + i)).addAsync(1, post))
            .toList();
    released.complete(null);
    adds.forEach(Rig::resultOf);

    assertThat(sent)
        .hasSize(4)
        .allMatch(
            request -> request.statement().getConsistencyLevel() == ConsistencyLevel.LOCAL_QUORUM);
    assertThat(likes.get(post)).isEqualTo(300);
  }

  @Test
  void anAddThatGivesUpDoesNotFailThoseThatShareItsRequests() {
    likes.add(0, post);
    Queue<Runnable> held = new ConcurrentLinkedQueue<>();
    script.reply(
        sent -> {
          CompletableFuture<Void> released = new CompletableFuture<>();
          held.add(() -> released.complete(null));
          return released.thenCompose(unused -> sent.execute());
        });
    Counters patient = likes.with(Rig.within(60_000));
    CompletionStage<Void> first = patient.addAsync(1, post);
    patient.addAsync(10, post).toCompletableFuture().cancel(false);
    CompletionStage<Void> hurried = likes.with(Rig.within(300)).addAsync(0, post);
    CompletionStage<Void> last = patient.addAsync(100, post);
    for (int request = 0; request < 2; request++) {
      Rig.eventually().until(held::poll, Objects::nonNull).run();
    }
    resultOf(first);

    assertThat(failureOf(hurried)).isInstanceOf(DeadlineExceededException.class);
    Runnable read = Rig.eventually().until(held::poll, Objects::nonNull);
    script.heal();
    read.run();

    resultOf(last);
    assertThat(likes.get(post))
        .as("without the add that was cancelled as it waited")
        .isEqualTo(101);
  }

  @Test
  void aRetryPolicyThatLowersTheLevelFailsTheCall() {
    String keyspace = Cassandra.shared().createKeyspace("downgraded");
    CqlSession session =
        instances.closing(
            Cassandra.shared()
                .sessionBuilder(
                    options ->
                        options
                            .withString(
                                DefaultDriverOption.RETRY_POLICY_CLASS,
                                "ConsistencyDowngradingRetryPolicy")
                            .withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Rig.PATIENCE))
                .build());
    Counters counters =
        instances
            .closing(Saltpan.builder(session).layoutLease(Duration.ofHours(1)).build())
            .counters(keyspace + ".likes")
            .key("post", DataTypes.TEXT)
            .open();
    counters.add(1, post);

    // There is one node, so a quorum of these replicas is out of reach.
    Db.SESSION.execute(
        "ALTER KEYSPACE %s WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}"
            .formatted(keyspace));

    for (CompletionStage<?> call :
        List.of(counters.addAsync(1, post), counters.resetAsync(post), counters.getAsync(post))) {
      assertThat(failureOf(call)).hasStackTraceContaining("lowered the consistency level");
    }
    assertThat(counters.with(CallOptions.none().withConsistency(ConsistencyLevel.ONE)).get(post))
        .isEqualTo(1);
  }

  @Test
  void getAllStaysWithinASmallBulkhead() {
    Counters narrow =
        open(
            instances.closing(
                Saltpan.builder(Db.SESSION).bulkheads(Rig.bulkheadOf(8).bulkheads()).build()));
    likes.add(3, post + 49);

    assertThat(narrow.getAll(IntStream.range(0, 50).mapToObj(i -> post + i).toList()))
        .hasSize(50)
        .endsWith(0L, 3L);
  }

  @Test
  void aRowThatSaltpanCannotHaveWrittenIsNeitherSummedNorOverwritten() {
    // All but the last are what masks make of a row.
    for (String row :
        List.of(
            "'source:s', null",
            "'start:source:s', null",
            "'source:s', (0, 0, 0, 0, 0)",
            "'****', (0, 5, 1, 9, 0)",
            "'source:s', (0, 5)")) {
      String key = freshKey();
      insert(LIKES, key, row);

      assertThat(
              List.of(
                  failureOf(likes.getAsync(key)), failureOf(likes.from("s", 2).addAsync(1, key))))
          .allSatisfy(
              error ->
                  assertThat(error)
                      .hasMessageContaining("masked for this role")
                      .hasMessageNotContaining(key));
    }
  }

  private static void insert(String table, String post, String slotAndState) {
    Db.SESSION.execute(
        "INSERT INTO %s (post, saltpan_slot, saltpan_state) VALUES (?, %s)"
            .formatted(table, slotAndState),
        post);
  }

  @Test
  void aFailedAddCountsAtMostOnceAndSaysThatItMay() {
    likes.add(1, post);
    script.reply(sent -> sent.isRead() ? sent.execute() : Errors.lose(sent));
    assertThat((SaltpanException) failureOf(likes.addAsync(10, post)))
        .matches(SaltpanException::mayHaveBeenApplied);
    script.reply(sent -> CompletableFuture.failedFuture(Errors.invalid("no")));
    assertThat((SaltpanException) failureOf(likes.addAsync(100, post)))
        .matches(error -> !error.mayHaveBeenApplied());
    script.heal();

    likes.add(1000, post);

    assertThat(likes.get(post)).isEqualTo(1011);
  }

  @Test
  void aSlowWriteFromBeforeAResetDoesNotUndoTheEventsAfterIt() {
    Counters other = instances.start().counters(LIKES).open();
    Script.Sent slow =
        SlowEvents.failSecondUpdate(
            script,
            sent -> !sent.isRead(),
            (position, amount) -> likes.from("s", position).addAsync(amount, post));
    other.reset(post);
    other.from("s", 1).add(10, post);
    assertThat(other.get(post)).isEqualTo(10);

    resultOf(slow.execute());

    assertThat(other.get(post)).isEqualTo(110);
    other.from("s", 2).add(100, post);
    other.from("s", 3).add(1000, post);
    assertThat(other.get(post)).isEqualTo(1110);
    assertThat(
            Db.SESSION
                .execute(
                    "SELECT saltpan_state, saltpan_starts FROM " + LIKES + " WHERE post = ?", post)
                .map(
                    row ->
                        row.isNull(0)
                            ? row.getSet(1, TupleValue.class).iterator().next()
                            : row.getTupleValue(0))
                .map(state -> List.of(state.getLong(1), state.getLong(2), state.getLong(4)))
                .all())
        .as("the total, position and earlier adds of the reset, the source and its start")
        .containsExactly(List.of(0L, -1L, 0L), List.of(1110L, 3L, 1L), List.of(0L, 0L, 1L));
    assertThat(slots(LIKES)).containsExactly("", "source:s", "start:source:s");
  }

  /** The server settles a tie between cells that expire by their TTLs, whatever their values. */
  @Test
  void theEarlierOfTwoStartsCountsThoughTheLaterOneLivesLonger() {
    MovableClock clock = MovableClock.atNoon();
    String name = newName();
    Script second = new Script(Db.SESSION);
    Counters one = hourly(name, script.session(), clock);
    Counters two = hourly(name, second.session(), clock);
    Script.Sent slow =
        SlowEvents.failSecondUpdate(
            script,
            sent -> !sent.isRead(),
            (position, amount) -> one.from("s", position).addAsync(amount, post));
    clock.advance(Duration.ofHours(1));

    // One consumer goes on from before the slow write, and the other from after it.
    CompletableFuture<Void> firstResumed = new CompletableFuture<>();
    CompletableFuture<Void> firstHasRead = holdWrites(script, firstResumed);
    CompletionStage<Void> early = one.from("s", 1).addAsync(10, post);
    resultOf(firstHasRead);
    resultOf(slow.execute());
    clock.advance(Duration.ofMinutes(1));
    CompletableFuture<Void> secondResumed = new CompletableFuture<>();
    CompletableFuture<Void> secondHasRead = holdWrites(second, secondResumed);
    CompletionStage<Void> late = two.from("s", 3).addAsync(1000, post);
    resultOf(secondHasRead);
    firstResumed.complete(null);
    resultOf(early);
    assertThat(one.get(post)).isEqualTo(110);

    secondResumed.complete(null);
    resultOf(late);

    assertThat(one.get(post)).isEqualTo(1110);
  }

  @Test
  void aSlowStartFromAClockThatIsAheadDoesNotUndoAReset() {
    MovableClock clock = MovableClock.atNoon();
    String name = newName();
    Counters right = hourly(name, Db.SESSION, clock);
    Counters ahead = hourly(name, script.session(), Clock.offset(clock, Duration.ofSeconds(2)));
    right.from("s", 0).add(1, post);
    clock.advance(Duration.ofHours(1));
    CompletableFuture<Void> resumed = new CompletableFuture<>();
    CompletableFuture<Void> hasRead = holdWrites(script, resumed);
    CompletionStage<Void> slow = ahead.from("s", 1).addAsync(10, post);
    resultOf(hasRead);
    right.from("s", 1).add(10, post);
    right.from("s", 2).add(100, post);
    right.reset(post);

    resumed.complete(null);
    resultOf(slow);

    assertThat(right.get(post)).isZero();
    right.from("s", 3).add(1000, post);
    assertThat(right.get(post)).isEqualTo(1000);
  }

  private Counters hourly(String name, CqlSession session, Clock clock) {
    return instances
        .closing(Saltpan.builder(session).clock(clock).build())
        .counters(name)
        .key("post", DataTypes.TEXT)
        .expireAfter(Duration.ofHours(1))
        .open();
  }

  /** The result says that a write is waiting. */
  private static CompletableFuture<Void> holdWrites(Script script, CompletableFuture<Void> until) {
    CompletableFuture<Void> reached = new CompletableFuture<>();
    script.reply(
        sent -> {
          if (sent.isRead()) {
            return sent.execute();
          }
          reached.complete(null);
          return until.thenCompose(unused -> sent.execute());
        });
    return reached;
  }

  @Test
  void anEventCanBeGivenUpOnlyIfItsWriteCannotArriveLater() {
    likes.from("s", 0).add(Long.MAX_VALUE / 2, post);
    assertThat(failureOf(likes.from("s", 1).addAsync(Long.MAX_VALUE, post)))
        .hasMessageContaining("overflow");
    likes.from("s", 1).add(0, post);
    likes.from("s", 2).add(-(Long.MAX_VALUE / 2), post);
    script.reply(sent -> CompletableFuture.failedFuture(Errors.invalid("no")));
    assertThat((SaltpanException) failureOf(likes.from("s", 3).addAsync(1, post)))
        .matches(error -> !error.mayHaveBeenApplied());
    script.heal();
    likes.from("s", 3).add(0, post);
    assertThat(likes.get(post)).isZero();

    script.reply(
        sent ->
            sent.isRead()
                ? sent.execute()
                : CompletableFuture.failedFuture(new DriverTimeoutException("no reply")));
    assertThat((SaltpanException) failureOf(likes.from("s", 4).addAsync(10, post)))
        .matches(SaltpanException::mayHaveBeenApplied);
    script.reply(sent -> CompletableFuture.failedFuture(Errors.invalid("no")));
    assertThat(failureOf(likes.from("s", 4).addAsync(0, post))).isNotNull();
    script.heal();
    likes.from("s", 4).add(0, post);

    assertThat(likes.get(post)).isEqualTo(10);
  }

  @Test
  void restartsReuseTheirSlots() {
    String name = newName();
    Counters reader = pan.counters(name).key("post", DataTypes.TEXT).open();
    for (int restart = 0; restart < 4; restart++) {
      try (Saltpan one = Saltpan.builder(Db.SESSION).build();
          Saltpan two = Saltpan.builder(Db.SESSION).build()) {
        one.counters(name).open().add(1, post);
        two.counters(name).open().add(1, post);
      }
    }

    assertThat(reader.get(post)).isEqualTo(8);
    assertThat(slots(name)).containsExactly("writer:datacenter1:0", "writer:datacenter1:1");
  }

  @Test
  void anInstanceThatLostItsWriterIdDoesNotAcknowledgeOrOverwrite() {
    String name = newName();
    // An add fails if no claim is answered within a lease, so a busy machine needs a longer one.
    Saltpan first = Instances.quick(script.session()).layoutLease(Duration.ofMillis(1500)).build();
    Counters paused = instances.closing(first).counters(name).key("post", DataTypes.TEXT).open();
    Counters other = instances.start().counters(name).open();
    paused.add(0, post);
    CompletableFuture<Void> resumed = new CompletableFuture<>();
    CompletableFuture<Void> reached = holdWrites(script, resumed);
    CompletionStage<Void> late = paused.with(Rig.within(60_000)).addAsync(100, post);
    resultOf(reached);
    String lease =
        "SELECT until FROM "
            + Db.KEYSPACE
            + ".saltpan_writers WHERE table_name = ? AND data_centre = 'datacenter1' AND id = 0";
    Rig.eventually()
        .until(
            () ->
                System.currentTimeMillis() - 100
                    > Db.SESSION.execute(lease, name.split("\\.", -1)[1]).one().getLong(0) / 1000);

    other.add(1, post);
    resumed.complete(null);

    assertThat(failureOf(late)).hasMessageContaining("another took its writer id");
    assertThat(other.get(post)).isEqualTo(1);
    paused.add(10, post);
    assertThat(other.get(post)).isEqualTo(11);
  }

  @Test
  void eventsCountOnceOnAnyInstanceAndAcrossAReset() {
    Counters other = open(instances.start());
    String second = freshKey();
    for (Counters consumer : List.of(likes, other, likes)) {
      IntStream.range(0, 50)
          .mapToObj(offset -> consumer.from("clicks-7", offset).addAsync(2, post))
          .toList()
          .forEach(Rig::resultOf);
      consumer.from("clicks-7", 3).add(5, second);
      consumer.from("clicks-8", 0).add(1, post);
    }
    assertThat(likes.getAll(List.of(post, "none", second, post)))
        .containsExactly(101L, 0L, 5L, 101L);

    other.reset(post);
    likes.from("clicks-7", 49).add(2, post);
    assertThat(likes.get(post)).isZero();
    likes.from("clicks-7", 50).add(2, post);
    likes.add(1, post);

    assertThat(other.get(post)).isEqualTo(3);
  }

  @Test
  void afterAFailedEventLaterOnesAreRefusedUntilItIsSentAgain() {
    likes.from("s", 1).add(1, post);
    script.reply(sent -> CompletableFuture.failedFuture(Errors.invalid("no")));
    assertThatThrownBy(() -> likes.from("s", 2).add(10, post))
        .isInstanceOf(RequestFailedException.class);
    script.heal();

    assertThatThrownBy(() -> likes.from("s", 3).add(100, post))
        .hasMessageContaining("an earlier add from this source");
    likes.from("s", 2).add(10, post);
    assertThatThrownBy(() -> likes.from("s", 4).add(1000, post))
        .hasMessageContaining("an earlier add from this source");
    open(instances.start()).from("s", 3).add(100, post);
    likes.from("s", 4).add(1000, post);

    assertThat(likes.get(post)).isEqualTo(1111);
  }

  @Test
  void aCounterOfManySlotsIsSummedAndResetWhole() {
    IntStream.range(0, 600)
        .mapToObj(source -> likes.from("s" + source, 0).addAsync(1, post))
        .toList()
        .forEach(Rig::resultOf);
    likes.add(1, post);
    likes.add(1, post);
    assertThat(likes.get(post)).isEqualTo(602);

    open(instances.start()).reset(post);
    likes.add(5, post);

    assertThat(likes.get(post)).isEqualTo(5);
  }

  @Test
  void aCounterExpiresAsAWholeAndThenStartsAgain() {
    MovableClock clock = MovableClock.atNoon();
    String name = newName();
    Counters one =
        instances
            .closing(Saltpan.builder(Db.SESSION).clock(clock).build())
            .counters(name)
            .key("user", DataTypes.TEXT)
            .key("action", DataTypes.INT)
            .expireAfter(Duration.ofHours(1))
            .open();
    Counters two =
        instances.closing(Saltpan.builder(Db.SESSION).clock(clock).build()).counters(name).open();
    one.add(1, "ann", 7);
    clock.advance(Duration.ofMinutes(59));
    two.add(10, "ann", 7);
    two.from("s", 5).add(100, "ann", 7);
    assertThat(one.getAll(List.of(List.of("ann", 7), List.of("ann", 8)))).containsExactly(111L, 0L);
    assertThat(
            Db.SESSION
                .execute("SELECT TTL(saltpan_state) FROM " + name)
                .map(row -> (row.getInt(0) + 59) / 60)
                .all())
        .as(
            "minutes: a source's slot is kept for a week more, and a writer's for a lifetime and ten")
        .containsExactly(1 + 7 * 24 * 60, 60 + 70, 1 + 70);

    clock.advance(Duration.ofMinutes(1));
    assertThat(two.get("ann", 7)).isZero();
    one.from("s", 5).add(100, "ann", 7);
    one.add(2, "ann", 7);
    clock.advance(Duration.ofMinutes(59));

    assertThat(two.get("ann", 7)).isEqualTo(2);
  }

  @Test
  void anAddDoesNotGoToASlotThatAnotherSlotHasEnded() {
    MovableClock clock = MovableClock.atNoon();
    String name = newName();
    Counters hourly = hourly(name, script.session(), clock);
    long earlier = clock.millis();
    clock.advance(Duration.ofMinutes(30));
    hourly.add(1, post);
    // Slots that began the counter earlier arrive late, as from another data centre.
    for (int id = 0; id < 4; id++) {
      insert(
          name,
          post,
          "'writer:far:%d', (%d, 10, -1, %d, 0)".formatted(id, earlier, earlier + 3_600_000));
    }
    clock.advance(Duration.ofMinutes(31));
    script.reply(
        sent ->
            sent.isRead() ? sent.execute() : CompletableFuture.failedFuture(Errors.invalid("no")));
    assertThat(failureOf(hourly.addAsync(100, post))).isInstanceOf(RequestFailedException.class);
    script.heal();

    hourly.add(1000, post);

    assertThat(hourly.get(post)).isEqualTo(1000);
  }

  @Test
  void writersThatBeganACounterTogetherEndItTogether() {
    List<Slot> rows =
        List.of(
            new Slot("a", 100, 1, -1, 1100, 0),
            new Slot("b", 103, 10, -1, 1103, 0),
            new Slot("c", 1101, 100, -1, 2101, 0));

    assertThat(CounterState.of(rows.subList(0, 2), 1099).sum()).hasValue(11);
    assertThat(CounterState.of(rows.subList(0, 2), 1100).sum()).hasValue(0);
    assertThat(CounterState.of(rows, 1102).sum()).hasValue(100);
  }

  @Test
  void theCacheServesReadsAndHearsOfAddsAndResets() {
    Counters cached = pan.counters(LIKES).cacheFor(Duration.ofHours(1)).open();
    cached.add(1, post);
    assertThat(cached.get(post)).isEqualTo(1);
    script.takeRequests();

    assertThat(cached.get(post)).isEqualTo(1);
    assertThat(script.takeRequests()).isZero();
    likes.add(1, post);
    assertThat(cached.get(post)).isEqualTo(2);
    likes.reset(post);
    assertThat(cached.get(post)).isZero();
  }

  @Test
  void anOverflowIsRefusedAndChangesNothing() {
    likes.add(Long.MAX_VALUE, post);
    assertRefused(LIKES, () -> likes.add(1, post), "overflow");
    assertThat(likes.get(post)).isEqualTo(Long.MAX_VALUE);

    likes.from("s", 0).add(1, post);
    assertThatThrownBy(() -> likes.get(post))
        .isInstanceOf(SaltpanException.class)
        .hasMessageContaining("does not fit");
    likes.from("t", 0).add(-5, post);
    assertThat(likes.get(post)).isEqualTo(Long.MAX_VALUE - 4);
  }

  @Tag("soak")
  @Test
  void anEntryInTheConfigurationGivesOptionsButNoBuckets() {
    String name = newName();
    Counters first =
        pan.counters(name).key("post", DataTypes.TEXT).key("part", DataTypes.INT).open();
    Counters cached = configured(name, "cache-for = 1 hour").counters(name).open();
    assertThat(cached.get(post, 0)).isZero();
    first.add(1, post, 0);

    assertThat(cached.get(post, 0)).isZero();
    assertRefused(
        name,
        () -> configured(name, "bucket-column = part, buckets = 4").counters(name).open(),
        "Remove those from its entry");
  }

  private Saltpan configured(String table, String settings) {
    return instances.closing(
        Saltpan.builder(Db.SESSION)
            .config(
                ConfigFactory.parseString(
                    "saltpan.tables { %s { %s } }".formatted(table, settings)))
            .build());
  }

  @Tag("soak")
  @Test
  void aKeyMayHaveQuotedNamesAndTypesThatNeedFreezing() {
    Db.SESSION.execute("CREATE TYPE " + Db.KEYSPACE + ".\"Place\" (x int, name text)");
    UserDefinedType place =
        Db.SESSION
            .refreshSchema()
            .getKeyspace(Db.KEYSPACE)
            .orElseThrow()
            .getUserDefinedType("\"Place\"")
            .orElseThrow();
    CountersBuilder described =
        pan.counters(newName())
            .key("\"Odd \"\" %s\"", place)
            .key("from", DataTypes.mapOf(DataTypes.INT, DataTypes.listOf(DataTypes.INT)));
    Object[] key = {place.newValue(1, "a"), Map.of(1, List.of(2))};

    described.open().add(1, key);
    described.open().add(1, key);

    assertThat(described.open().get(key)).isEqualTo(2);
    assertRefused(
        LIKES,
        () -> pan.counters(LIKES).key("post", DataTypes.DURATION),
        "cannot be of type duration");
  }

  @Test
  void aCounterOfManySlotsIsAddedToWhereAGuardrailRefusesIn() {
    IntStream.range(0, 4).forEach(source -> likes.from("s" + source, 0).add(1, post));
    AtomicInteger refused = new AtomicInteger();
    script.reply(
        sent -> {
          if (!sent.cql().contains("saltpan_slot IN")) {
            return sent.execute();
          }
          refused.incrementAndGet();
          return CompletableFuture.failedFuture(
              Errors.invalid("Guardrail in_select_cartesian_product violated"));
        });

    Rig.eventually()
        .until(
            () -> {
              likes.add(0, post);
              return refused.get() > 0;
            });
    likes.add(1, post);
    likes.add(1, post);

    assertThat(refused).hasValue(1);
    assertThat(likes.get(post)).isEqualTo(6);
  }

  @Test
  void mistakesAreNamed() {
    String missing = newName();
    String plain = Db.table("(id int PRIMARY KEY, n int)");
    String nativeCounters = Db.table("(id int PRIMARY KEY, n counter)");

    assertRefused(LIKES, () -> likes.add(1, 7), "post is of type text");
    assertThat(failureOf(likes.addAsync(1))).hasMessageContaining("0 value(s)");
    assertRefused(LIKES, () -> likes.from("s", -1), "negative");
    assertRefused(LIKES, () -> likes.from("s" + Character.MIN_HIGH_SURROGATE, 0), "valid Unicode");
    assertRefused(LIKES, () -> likes.getAll(Collections.nCopies(10_001, post)), "at most 10,000");
    assertRefused(
        LIKES, () -> likes.with(CallOptions.none().withTtl(Duration.ofDays(1))), "expireAfter");
    assertRefused(
        LIKES,
        () -> pan.counters(LIKES).key("post", DataTypes.INT).open(),
        "its key is (post text)");
    assertRefused(missing, () -> pan.counters(missing).open(), "key(column, type)");
    assertRefused(plain, () -> pan.counters(plain).open(), "not a table of counters");
    assertRefused(
        nativeCounters,
        () -> pan.table(nativeCounters, Resizing.Item.class).open(),
        "Saltpan.counters");
  }
}
