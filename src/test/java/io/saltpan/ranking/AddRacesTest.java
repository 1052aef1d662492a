package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.BoundStatement;
import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.faults.Errors;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Script;
import io.saltpan.testing.SlowEvents;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds one request of an add back while other calls are made. Each test has its own key. */
class AddRacesTest {
  private static final String TABLE = Db.table(PLAYERS);
  private static final Script SLOW_SCRIPT = new Script(SESSION);
  private static final Script OTHER_SCRIPT = new Script(SESSION);
  private static final Instances INSTANCES = new Instances();
  private static final Ranking<Player> SLOW = open(SLOW_SCRIPT);
  private static final Ranking<Player> OTHER = open(OTHER_SCRIPT);

  private final String board = UUID.randomUUID().toString();

  /** With the usual lease, so that an instance keeps its writer id while it is held back. */
  private static Ranking<Player> open(Script script) {
    return Boards.open(INSTANCES.closing(Saltpan.builder(script.session()).build()), TABLE);
  }

  @AfterEach
  void heal() {
    SLOW_SCRIPT.heal();
    OTHER_SCRIPT.heal();
  }

  @AfterAll
  static void close() {
    INSTANCES.close();
  }

  /** Runs an action before the {@code nth} write of slots is sent. The result says that it ran. */
  private static CompletableFuture<Void> beforeSlotWrite(Script script, int nth, Runnable action) {
    AtomicInteger seen = new AtomicInteger();
    CompletableFuture<Void> reached = new CompletableFuture<>();
    CompletableFuture<Void> ran = reached.thenRunAsync(action, job -> new Thread(job).start());
    script.reply(
        sent -> {
          if (writesSlots(sent) && seen.incrementAndGet() == nth) {
            reached.complete(null);
            return ran.thenCompose(unused -> sent.execute());
          }
          return sent.execute();
        });
    return ran;
  }

  private static boolean writesSlots(Script.Sent sent) {
    return sent.cql().contains("[?] = ?");
  }

  private static boolean readsSlots(Script.Sent sent) {
    return sent.cql().contains("member_hash IN");
  }

  private static boolean readsScores(Script.Sent sent) {
    return sent.isRead() && sent.cql().matches(".*WRITETIME.* FROM \\S*t\\d+\"? .*");
  }

  private Integer score() {
    return OTHER.get(board, 1).map(Player::score).orElse(null);
  }

  private void put(int score) {
    OTHER.put(new Player(board, 1, "named", score));
  }

  private void deleteByCql() {
    SESSION.execute(
        "DELETE FROM " + TABLE + " WHERE board = ? AND bucket IN (0, 1, 2, 3) AND id = 1", board);
  }

  @Test
  void aFailedAddThatArrivesLateDoesNotHideTheNext() {
    SLOW.add(1, board, 1);
    AtomicReference<Script.Sent> late = new AtomicReference<>();
    SLOW_SCRIPT.reply(
        sent ->
            writesSlots(sent) && late.compareAndSet(null, sent)
                ? CompletableFuture.failedFuture(Errors.invalid("refused"))
                : sent.execute());
    assertThatThrownBy(() -> SLOW.add(1000, board, 1)).isInstanceOf(SaltpanException.class);

    var raced =
        beforeSlotWrite(
            SLOW_SCRIPT,
            1,
            () -> {
              late.get().execute().join();
              OTHER.add(10, board, 1);
            });
    SLOW.add(100, board, 1);

    assertThat(raced).isCompleted();
    assertThat(score()).isIn(111, 1111);
  }

  @Test
  void aFailedAddOfTheLastHolderOfAWriterIdDoesNotHideTheNextHoldersAdd() {
    OTHER.add(1, board, 1);
    Script script = new Script(SESSION);
    AtomicReference<Script.Sent> late = new AtomicReference<>();
    try (Saltpan pan = Saltpan.builder(script.session()).build()) {
      Ranking<Player> lastHolder = Boards.open(pan, TABLE);
      lastHolder.add(0, board, 1);
      script.reply(
          sent ->
              writesSlots(sent) && late.compareAndSet(null, sent)
                  ? CompletableFuture.failedFuture(Errors.invalid("refused"))
                  : sent.execute());
      assertThatThrownBy(() -> lastHolder.add(1000, board, 1)).isInstanceOf(SaltpanException.class);
    }

    var raced =
        beforeSlotWrite(
            script,
            1,
            () -> {
              late.get().execute().join();
              OTHER.add(10, board, 1);
            });
    open(script).add(100, board, 1);

    assertThat(raced).isCompleted();
    assertThat(score()).isEqualTo(111);
  }

  /**
   * One replica answers before an event is stored, and the other has only its writer's next slot.
   */
  @Test
  void aReadThatMissesASourcesSlotDoesNotHideItsEvent() {
    put(1);
    // A new instance has nothing to settle, so all reads are the add's.
    Script script = new Script(SESSION);
    Ranking<Player> slow = open(script);
    AtomicInteger reads = new AtomicInteger();
    script.reply(
        sent ->
            readsSlots(sent) && reads.incrementAndGet() == 2
                ? OTHER
                    .from("sales", 0)
                    .addAsync(-5, board, 1)
                    .thenCompose(unused -> readOnlyWritersSlots(sent))
                    .toCompletableFuture()
                : sent.execute());

    slow.add(100, board, 1);

    assertThat(reads).hasValueGreaterThan(1);
    assertThat(score()).isEqualTo(96);
  }

  private static CompletionStage<AsyncResultSet> readOnlyWritersSlots(Script.Sent read) {
    return SESSION
        .prepareAsync(read.cql().replace("saltpan_slots", "saltpan_slots['writer:'..'writer;']"))
        .thenCompose(
            prepared -> {
              BoundStatement select = prepared.bind();
              for (int i = 0; i < select.size(); i++) {
                select = select.setBytesUnsafe(i, read.first().getBytesUnsafe(i));
              }
              return SESSION.executeAsync(select);
            });
  }

  /** The sum could hide another data centre's, and nobody would settle the member. */
  @Test
  void noSumIsWrittenIfTheMemberCannotBeMarkedAsUnsettled() {
    put(10);
    SLOW_SCRIPT.reply(
        sent ->
            sent.cql().contains("SET value = ?")
                ? CompletableFuture.failedFuture(Errors.invalid("refused"))
                : sent.execute());

    assertThatThrownBy(() -> SLOW.add(1, board, 1)).isInstanceOf(SaltpanException.class);

    assertThat(score()).isEqualTo(10);
  }

  @Test
  void anAddEndsThoughAnotherInstanceAddsBeforeEachOfItsReads() {
    SLOW.add(1, board, 1);
    AtomicInteger others = new AtomicInteger();
    SLOW_SCRIPT.reply(
        sent -> {
          if (!readsSlots(sent)) {
            return sent.execute();
          }
          return OTHER
              .addAsync(1, board, 1)
              .thenRun(others::incrementAndGet)
              .thenCompose(unused -> sent.execute())
              .toCompletableFuture();
        });

    SLOW.add(1000, board, 1);

    SLOW_SCRIPT.heal();
    await().until(() -> score() == 1001 + others.get());
    assertThat(others).hasValueGreaterThan(2);
  }

  @Test
  void anEventThatTwoConsumersDeliverAroundAPutCountsOnce() {
    OTHER.add(1, board, 1);
    CompletableFuture<Void> slotsRead = new CompletableFuture<>();
    CompletableFuture<Void> raced =
        slotsRead.thenRunAsync(
            () -> {
              OTHER.from("sales", 0).add(5, board, 1);
              put(100);
            },
            job -> new Thread(job).start());
    SLOW_SCRIPT.reply(
        sent ->
            readsScores(sent)
                ? raced.thenCompose(unused -> sent.execute())
                : sent.execute()
                    .whenComplete(
                        (answer, error) -> {
                          if (sent.cql().contains("member_hash IN")) {
                            slotsRead.complete(null);
                          }
                        }));

    SLOW.from("sales", 0).add(5, board, 1);

    assertThat(score()).isEqualTo(100);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 5000})
  void aSlowWriteFromBeforeAPutOrDeleteDoesNotUndoTheEventsAfterIt(int base) {
    // A new instance has nothing to settle, so all writes are the adds'.
    Script script = new Script(SESSION);
    Ranking<Player> first = open(script);
    Script.Sent slow =
        SlowEvents.failSecondUpdate(
            script,
            AddRacesTest::writesSlots,
            (position, amount) -> first.from("sales", position).addAsync(amount, board, 1));
    if (base == 0) {
      OTHER.delete(board, 1);
    } else {
      put(base);
    }
    OTHER.from("sales", 1).add(10, board, 1);

    slow.execute().join();
    OTHER.add(0, board, 1);

    assertThat(score()).isEqualTo(base + 10);
    OTHER.from("sales", 2).add(100, board, 1);
    OTHER.from("sales", 3).add(1000, board, 1);
    assertThat(score()).isEqualTo(base + 1110);
  }

  @Test
  void aFirstAddThatAPutReplacedStaysGoneAfterADeleteByCql() {
    var raced = beforeSlotWrite(SLOW_SCRIPT, 1, () -> put(100));
    SLOW.add(5, board, 1);
    assertThat(raced).isCompleted();

    deleteByCql();
    OTHER.add(1, board, 1);

    assertThat(score()).isEqualTo(1);
  }

  @Test
  void anAddAfterADeleteByCqlCountsThoughTheFirstAddEndsMeanwhile() {
    CompletableFuture<Void> deleted = new CompletableFuture<>();
    CompletableFuture<Void> nextHasRead = new CompletableFuture<>();
    var unused =
        beforeSlotWrite(
            SLOW_SCRIPT,
            3,
            () -> {
              deleteByCql();
              deleted.complete(null);
              nextHasRead.join();
            });
    var first = SLOW.addAsync(5, board, 1).toCompletableFuture();
    CompletableFuture.anyOf(deleted, first).join();

    var raced =
        beforeSlotWrite(
            OTHER_SCRIPT,
            1,
            () -> {
              nextHasRead.complete(null);
              first.join();
            });
    OTHER.add(1, board, 1);

    assertThat(raced).isCompleted();
    assertThat(score()).isIn(1, 6);
  }

  @Test
  void aFirstAddThatArrivesAfterItsTtlDoesNotEndALaterScore() {
    var raced =
        beforeSlotWrite(
            SLOW_SCRIPT,
            1,
            () -> {
              OTHER
                  .with(CallOptions.none().withTtl(Duration.ofSeconds(2)))
                  .put(new Player(board, 2, "expires later", 0));
              await().until(() -> OTHER.get(board, 2).isEmpty());
              OTHER.add(10, board, 1);
            });
    SLOW.with(CallOptions.none().withTtl(Duration.ofSeconds(1))).add(5, board, 1);
    OTHER.add(1, board, 1);

    assertThat(raced).isCompleted();
    assertThat(score()).isIn(11, 16);
  }
}
