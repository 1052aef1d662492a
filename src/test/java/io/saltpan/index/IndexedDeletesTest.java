package io.saltpan.index;

import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Query;
import io.saltpan.SaltpanException;
import io.saltpan.TableBuilder;
import io.saltpan.faults.Errors;
import io.saltpan.faults.Rig;
import io.saltpan.index.Inbox.Message;
import io.saltpan.testing.Db;
import io.saltpan.testing.Script;
import io.saltpan.testing.Sessions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A {@code deleteAll} that visits only the listed periods has the effect of one on a partition. */
class IndexedDeletesTest {
  private static final Inbox INBOX = new Inbox();
  private static final Inbox.Instance APP = INBOX.indexed();
  private static final Inbox.Instance OTHER = INBOX.open(all -> all);

  private final BucketedTable<Message> table = APP.table();
  private final String user = freshKey();

  @AfterEach
  void heal() {
    APP.script().heal();
  }

  @AfterAll
  static void close() {
    INBOX.close();
  }

  private static long storedRows(String user) {
    return Db.SESSION
        .execute(
            "SELECT count(*) FROM " + INBOX.twin.salted() + " WHERE user = ? ALLOW FILTERING", user)
        .one()
        .getLong(0);
  }

  private static boolean isForMarker(Script.Sent sent) {
    return !sent.first().getByteBuffer(1).hasRemaining();
  }

  @Test
  void erasesAWholeHistoryAndNoOtherKey() {
    String neighbour = freshKey();
    INBOX.put(OTHER.table(), user, IntStream.range(0, 100).map(i -> i * 150));
    INBOX.put(table, neighbour, IntStream.of(0, 150));
    List<Script.Sent> sent = APP.watch();

    table.query(user).deleteAll();

    assertThat(storedRows(user)).isZero();
    assertThat(sent).filteredOn(each -> !Inbox.isForIndex(each)).hasSize(100 * 4);
    assertThat(sent)
        .filteredOn(each -> Inbox.isForIndex(each) && !isForMarker(each))
        .isNotEmpty()
        .allMatch(each -> each.statement().getConsistencyLevel() == ConsistencyLevel.ALL);
    assertThat(table.query(neighbour).first(9).items()).isEqualTo(INBOX.expected(neighbour));
    table.put(INBOX.daysAgo(user, 150));
    table.put(INBOX.daysAgo(user, 151));
    assertThat(table.query(user).count()).isEqualTo(2);
  }

  @Test
  void hidesOlderWritesThatArriveLaterInPeriodsThatItNeverVisited() {
    Instant before = Instant.now().minusSeconds(60);
    Instant from = INBOX.daysAgo(user, 500).at();
    Instant to = INBOX.daysAgo(user, 100).at();
    table.query(user).gt("at", from).lte("at", to).deleteAll();
    List<Message> late =
        IntStream.of(99, 100, 300, 500).mapToObj(days -> INBOX.daysAgo(user, days)).toList();
    BucketedTable<Message> backdated = OTHER.table().with(CallOptions.none().withTimestamp(before));

    backdated.putAll(late);
    backdated.put(late.get(2));
    OTHER.pan().batch().put(backdated, late.get(1)).run();
    OTHER
        .table()
        .with(CallOptions.none().withTimestamp(Instant.now()))
        .put(INBOX.daysAgo(user, 200));

    assertThat(table.query(user).stream()).extracting(Message::id).containsExactly(99, 200, 500);
  }

  @Test
  void aTruncateOfTheTableVoidsEarlierDeletesAndNoLaterOnes() {
    try (Inbox own = new Inbox()) {
      BucketedTable<Message> reloaded = own.indexed().table();
      reloaded.query(user).deleteAll();
      Db.SESSION.execute("TRUNCATE " + own.twin.salted());
      long truncated = System.currentTimeMillis();
      Rig.eventually().until(() -> System.currentTimeMillis() > truncated + 1);
      reloaded.query(user).lt("at", own.daysAgo(user, 500).at()).deleteAll();

      reloaded
          .with(CallOptions.none().withTimestamp(Instant.now().minusSeconds(600)))
          .putAll(List.of(own.daysAgo(user, 40), own.daysAgo(user, 900)));

      assertThat(reloaded.query(user).stream()).containsExactly(own.daysAgo(user, 40));
    }
  }

  @Test
  void aCopyDoesNotBringBackAnErasedKey() {
    String kept = freshKey();
    try (Inbox source = new Inbox()) {
      source.twin.insert(List.of(INBOX.daysAgo(user, 40), INBOX.daysAgo(kept, 900)));
      table.query(user).deleteAll();
      OTHER.table().copyFrom(source.twin.plain()).run();
    }

    assertThat(storedRows(user)).isZero();
    assertThat(table.query(kept).stream()).containsExactly(INBOX.daysAgo(kept, 900));
  }

  @Test
  void beatsAnEarlierPutOfTheSameInstanceWhoseEntryIsSlow() {
    INBOX.put(table, freshKey(), IntStream.of(77));
    CompletableFuture<Void> arrives = new CompletableFuture<>();
    APP.script()
        .reply(
            sent ->
                sent.statement().getConsistencyLevel() == null
                        && Inbox.isForIndex(sent)
                        && !sent.isRead()
                    ? arrives.thenCompose(unused -> sent.execute())
                    : sent.execute());
    CompletionStage<Void> put =
        table.with(Rig.within(Rig.PATIENCE.toMillis())).putAsync(INBOX.daysAgo(user, 77));

    table.query(user).deleteAll();
    for (int i = 0; i < 20; i++) {
      table.query(user).lt("at", INBOX.daysAgo(user, 100 + i).at()).deleteAll();
    }
    arrives.complete(null);

    Rig.resultOf(put);
    assertThat(storedRows(user)).isZero();
  }

  @Test
  void withAReplicaDownABoundedDeleteVisitsEveryPeriodAndAnOpenOneSaysWhyItFails() {
    INBOX.put(table, user, IntStream.of(2, 9, 400));
    APP.script()
        .reply(
            sent ->
                sent.statement().getConsistencyLevel() == ConsistencyLevel.ALL
                    ? CompletableFuture.failedFuture(Errors.unavailable())
                    : sent.execute());

    table.query(user).last(Duration.ofDays(20)).deleteAll();

    assertThat(table.query(user).stream()).extracting(Message::id).containsExactly(400);
    assertThatThrownBy(table.query(user)::deleteAll)
        .isExactlyInstanceOf(SaltpanException.class)
        .hasMessageContaining("needs every replica of the key's period index")
        .hasMessageNotContaining(user);
  }

  @Test
  void aFutureTimestampNeedsABoundAndThenHidesLaterPuts() {
    Query<Message> ahead =
        table.with(CallOptions.none().withTimestamp(Instant.now().plusSeconds(3600))).query(user);

    assertThatIllegalArgumentException()
        .isThrownBy(ahead::deleteAll)
        .withMessageContaining("timestamp in the future");
    ahead.last(Duration.ofDays(20)).deleteAll();
    OTHER.table().put(INBOX.daysAgo(user, 10));

    assertThat(storedRows(user)).isZero();
  }

  @Test
  void aBackdatedPutReadsOnlyTheDeletesThatAreLaterThanItself() {
    Instant start = Instant.now().minusSeconds(1000);
    IntFunction<BucketedTable<Message>> atSecond =
        second -> table.with(CallOptions.none().withTimestamp(start.plusSeconds(second)));
    // The delete at each second is for the day that many days ago, and all before it.
    IntStream.range(1, 100)
        .mapToObj(
            i ->
                atSecond
                    .apply(i)
                    .query(user)
                    .lte("at", INBOX.daysAgo(user, i).at())
                    .deleteAllAsync())
        .toList()
        .forEach(Rig::resultOf);
    List<Script.Sent> sent = APP.watch();

    atSecond.apply(96).put(INBOX.daysAgo(user, 95));
    atSecond.apply(97).put(INBOX.daysAgo(user, 95));
    assertThat(sent)
        .filteredOn(Script.Sent::isRead)
        .singleElement()
        .matches(read -> read.statement().getPageSize() < 99, "asks for only some of the deletes");
    atSecond.apply(95).put(new Message(user, INBOX.daysAgo(user, 95).at(), 0, "deleted"));
    atSecond.apply(2).putAll(List.of(INBOX.daysAgo(user, 1), INBOX.daysAgo(user, 2)));
    atSecond.apply(0).put(INBOX.daysAgo(user, 0));
    sent.clear();
    atSecond.apply(-1).put(INBOX.daysAgo(user, 0));

    assertThat(sent).as("no delete concerns today").noneMatch(Inbox::isForIndex);
    assertThat(table.query(user).stream()).extracting(Message::id).containsExactly(0, 1, 95);
  }

  /** A burst of writes has the same effect, since each takes a later timestamp than the last. */
  @Test
  void aGeneratedTimestampThatIsAheadOfTheClockNeedsNoBound() {
    CqlSession ahead =
        Sessions.withTimestamps(Db.SESSION, () -> 1000 * (System.currentTimeMillis() + 60_000));
    try (Inbox own = new Inbox()) {
      BucketedTable<Message> early = own.open(ahead, TableBuilder::periodIndex).table();
      own.put(early, user, IntStream.of(400));

      early.query(user).deleteAll();

      assertThat(early.query(user).count()).isZero();
    }
  }
}
