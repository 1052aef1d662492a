package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.paged;
import static io.saltpan.ranking.Boards.player;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.BoundStatement;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.faults.Errors;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Script;
import io.saltpan.testing.Sessions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an add does beside the other writes. The tests share a table, and each has its own key. */
class AddsTest {
  private static final String TABLE = Db.table(PLAYERS);
  private static final Script SCRIPT = new Script(SESSION);
  private static final Instances INSTANCES = new Instances();
  private static final Ranking<Player> ONE = open(INSTANCES.start(SCRIPT.session()), TABLE);
  private static final Ranking<Player> OTHER = open(INSTANCES.start(), TABLE);

  private final String board = UUID.randomUUID().toString();

  @AfterEach
  void heal() {
    SCRIPT.heal();
  }

  @AfterAll
  static void close() {
    INSTANCES.close();
  }

  private Integer score(int id) {
    return OTHER.get(board, id).map(Player::score).orElse(null);
  }

  private void put(int id, int score) {
    OTHER.put(new Player(board, id, "named", score));
  }

  private List<Player> all() {
    return paged(OTHER.query(board), 7);
  }

  private static void join(Stream<CompletionStage<Void>> calls) {
    calls.toList().forEach(call -> call.toCompletableFuture().join());
  }

  /** A member's score cell as the server has it: its value, its write time and its TTL. */
  private Row cell(int id) {
    return SESSION
        .execute(
            "SELECT score, WRITETIME(score), TTL(score), bucket FROM "
                + TABLE
                + " WHERE board = ? AND id = ? ALLOW FILTERING",
            board,
            id)
        .one();
  }

  @Test
  void anAddGoesOnFromThePutAndFromZeroAfterADelete() {
    ONE.add(3, board, 1);
    OTHER.add(4, board, 1);
    assertThat(all()).containsExactly(new Player(board, 1, null, 7));

    put(1, 100);
    ONE.add(-1, board, 1);
    assertThat(all()).containsExactly(new Player(board, 1, "named", 99));

    put(1, 99);
    OTHER.add(1, board, 1);
    assertThat(score(1)).isEqualTo(100);

    OTHER.delete(board, 1);
    assertThat(all()).isEmpty();
    ONE.add(5, board, 1);
    assertThat(all()).containsExactly(new Player(board, 1, null, 5));
  }

  @Test
  void updatesOfOtherColumnsLeaveTheAddsAlone() {
    ONE.update(board, 1).set("name", "first").run();
    assertThat(all()).isEmpty();
    ONE.add(2, board, 1);
    OTHER.update(board, 1).set("name", "second").run();
    OTHER.add(2, board, 1);
    assertThat(all()).containsExactly(new Player(board, 1, "second", 4));

    OTHER.update(board, 1).set("score", 10).run();
    ONE.add(1, board, 1);
    assertThat(all()).containsExactly(new Player(board, 1, "second", 11));
    assertRefused(TABLE, () -> ONE.update(board, 1).set("score", null).run(), "has no rank");
  }

  @Test
  void concurrentAddsOfTwoInstancesAllCount() {
    join(
        IntStream.range(0, 600)
            .mapToObj(i -> (i % 2 == 0 ? ONE : OTHER).addAsync(i % 15, board, i % 15)));

    assertThat(all())
        .extracting(Player::score)
        .isEqualTo(IntStream.range(0, 15).mapToObj(i -> 40 * (14 - i)).toList());
  }

  @Test
  void anEventStaysARepeatAfterAPutADeleteAndADeleteAll() {
    ONE.from("sales", 5).add(2, board, 1);
    OTHER.from("sales", 5).add(2, board, 1);
    OTHER.from("returns", 0).add(-1, board, 1);
    assertThat(score(1)).isEqualTo(1);

    put(1, 50);
    ONE.from("sales", 5).add(2, board, 1);
    assertThat(score(1)).isEqualTo(50);

    OTHER.delete(board, 1);
    ONE.from("sales", 4).add(2, board, 1);
    assertThat(score(1)).isNull();
    ONE.from("sales", 6).add(7, board, 1);
    assertThat(score(1)).isEqualTo(7);

    INSTANCES
        .start()
        .table(TABLE, Player.class)
        .buckets("bucket", 4)
        .open()
        .query(board)
        .deleteAll();
    ONE.from("sales", 6).add(7, board, 1);
    assertThat(score(1)).isNull();
    OTHER.from("sales", 7).add(1, board, 1);
    assertThat(score(1)).isEqualTo(1);
  }

  @Test
  void addsFollowWritesThatDidNotGoThroughSaltpan() {
    ONE.add(5, board, 1);
    String row =
        " WHERE board = '%s' AND bucket = %d AND id = 1".formatted(board, cell(1).getInt(3));

    for (int parity = 0; parity < 2; parity++) {
      long timestamp = System.currentTimeMillis() * 1000 + parity;
      SESSION.execute(
          "UPDATE " + TABLE + " USING TIMESTAMP " + timestamp + " SET score = 20" + row);
      ONE.add(1, board, 1);
      assertThat(score(1)).isEqualTo(21);
    }
    for (int round = 0; round < 2; round++) {
      SESSION.execute("DELETE FROM " + TABLE + row);
      ONE.add(2, board, 1);
      OTHER.add(2, board, 1);
      assertThat(all()).containsExactly(new Player(board, 1, null, 4));
    }
    long tomorrow = (System.currentTimeMillis() + 86_400_000) * 1000;
    SESSION.execute("DELETE FROM " + TABLE + " USING TIMESTAMP " + tomorrow + row);
    ONE.from("late", 1).add(2, board, 1);
    OTHER.from("late", 2).add(2, board, 1);
    assertThat(all()).as("as any write, they lose to a later delete").isEmpty();
  }

  @Test
  void aPutOrADeleteThatWasOnItsWayBeatsLaterAdds() {
    put(2, 10);
    ONE.add(1, board, 3);
    CompletableFuture<Void> gate = new CompletableFuture<>();
    SCRIPT.reply(
        sent ->
            sent.cql().contains("_adds")
                ? sent.execute()
                : gate.thenCompose(opened -> sent.execute()));
    var slow =
        Stream.of(ONE.putAsync(new Player(board, 1, "late", 100)), ONE.deleteAsync(board, 2))
            .toList();
    OTHER.add(5, board, 1);
    OTHER.add(5, board, 2);
    gate.complete(null);
    join(slow.stream());

    assertThat(OTHER.get(board, 2)).isEmpty();
    OTHER.add(1, board, 1);
    assertThat(score(1)).isEqualTo(101);
  }

  /**
   * The first put is dated by hand, so that a few adds pass the timestamp of the write that is
   * held.
   */
  @ParameterizedTest
  @ValueSource(strings = {"put", "delete", "deleteAll"})
  void aWriteThatAddsHaveOvertakenStillTakesEffect(String kind) {
    put(1, 0);
    int bucket = cell(1).getInt(3);
    ONE.add(0, board, 2);
    ONE.query("another board").deleteAll();
    CompletableFuture<Long> timestamp = new CompletableFuture<>();
    CompletableFuture<Void> gate = new CompletableFuture<>();
    SCRIPT.reply(
        sent -> {
          if (sent.isRead() || sent.cql().contains("_adds")) {
            return sent.execute();
          }
          timestamp.complete(timestampOf(sent));
          return gate.thenCompose(opened -> sent.execute());
        });
    CompletionStage<Void> held =
        switch (kind) {
          case "put" -> ONE.putAsync(new Player(board, 1, "second", 100));
          case "delete" -> ONE.deleteAsync(board, 1);
          default -> ONE.query(board).deleteAllAsync();
        };
    SESSION.execute(
        "UPDATE "
            + TABLE
            + " USING TIMESTAMP ? SET score = 10 WHERE board = ? AND bucket = ? AND id = 1",
        timestamp.join() - 2,
        board,
        bucket);
    for (int i = 0; i < 10; i++) {
      OTHER.add(1, board, 1);
    }
    assertThat(cell(1).getLong(1)).isGreaterThan(timestamp.join());

    gate.complete(null);
    held.toCompletableFuture().join();
    OTHER.add(1, board, 1);
    assertThat(score(1)).isEqualTo(kind.equals("put") ? 101 : 1);
  }

  private static long timestampOf(Script.Sent sent) {
    BoundStatement write = sent.first();
    return write.getLong(
        write.getPreparedStatement().getVariableDefinitions().firstIndexOf("\"[timestamp]\""));
  }

  /** The instance's clock stands still, so that its two writes are microseconds apart. */
  @ParameterizedTest
  @ValueSource(strings = {"delete", "deleteAll", "update"})
  void aPutThatIsMadeAgainDoesNotUndoItsInstancesNextWrite(String kind) {
    ONE.add(0, board, 2);
    ONE.query("another board").deleteAll();
    put(1, 0);
    int bucket = cell(1).getInt(3);
    long start = System.currentTimeMillis() * 1000 + 1000;
    AtomicLong clock = new AtomicLong(start);
    Script script = new Script(Sessions.withTimestamps(SESSION, clock::get));
    Ranking<Player> ranking = open(INSTANCES.start(script.session()), TABLE);
    SESSION.execute(
        "UPDATE "
            + TABLE
            + " USING TIMESTAMP ? SET score = 10 WHERE board = ? AND bucket = ? AND id = 1",
        start - 2,
        board,
        bucket);
    for (int i = 0; i < 5; i++) {
      OTHER.add(1, board, 1);
    }
    CompletableFuture<Void> bothMade = new CompletableFuture<>();
    CompletableFuture<Void> putChecked = new CompletableFuture<>();
    script.reply(
        sent -> {
          if (sent.isRead()) {
            boolean readsScore = sent.cql().contains("TTL(");
            return sent.execute()
                .whenComplete(
                    (answer, error) -> {
                      if (readsScore) {
                        putChecked.complete(null);
                      }
                    });
          }
          return (sent.cql().startsWith("DELETE") ? putChecked : bothMade)
              .thenCompose(opened -> sent.execute());
        });

    var put = ranking.putAsync(new Player(board, 1, "second", 100));
    var next =
        switch (kind) {
          case "delete" -> ranking.deleteAsync(board, 1);
          case "deleteAll" -> ranking.query(board).deleteAllAsync();
          default -> ranking.update(board, 1).set("name", "third").runAsync();
        };
    clock.addAndGet(10_000);
    bothMade.complete(null);
    join(Stream.of(put, next));

    assertThat(OTHER.get(board, 1).orElse(null))
        .isEqualTo(kind.equals("update") ? new Player(board, 1, "third", 100) : null);
  }

  @Test
  void aMemberKeepsItsTimeOfExpiryAndThenBeginsAgain() {
    CallOptions hour = CallOptions.none().withTtl(Duration.ofHours(1));
    ONE.with(hour).add(1, board, 1);
    ONE.with(CallOptions.none().withTtl(Duration.ofDays(1))).add(1, board, 1);
    ONE.with(hour).put(new Player(board, 2, "named", 1));
    OTHER.add(1, board, 2);
    put(3, 1);
    ONE.with(hour).add(1, board, 3);
    assertThat(List.of(cell(1).getInt(2), cell(2).getInt(2)))
        .allMatch(ttl -> ttl > 3500 && ttl <= 3601);
    assertThat(cell(3).isNull(2)).isTrue();

    Ranking<Player> brief = ONE.with(CallOptions.none().withTtl(Duration.ofSeconds(1)));
    brief.add(5, board, 4);
    brief.put(new Player(board, 5, "named", 5));
    await().until(() -> score(4) == null && score(5) == null);
    OTHER.add(1, board, 4);
    OTHER.add(1, board, 5);
    assertThat(all()).extracting(Player::score).containsExactly(2, 2, 2, 1, 1);
  }

  @Test
  void sumsOfAMemberThatWasPutLongAgoAreRecent() {
    String table = Db.table(PLAYERS);
    Ranking<Player> ranking = open(INSTANCES.start(), table);
    Boards.at(ranking, 1200).put(player(1, 1200));
    ranking.add(1, BOARD, 1);

    assertThat(ranking.get(BOARD, 1)).contains(player(1, 1201));
    assertThat(
            Boards.instant(
                SESSION.execute("SELECT WRITETIME(score) FROM " + table).one().getLong(0)))
        .isBetween(
            Instant.now().minus(Duration.ofHours(9)), Instant.now().minus(Duration.ofHours(3)));
  }

  @Test
  void anAddWhoseSumFailedIsSettledWithoutAnotherAdd() {
    ONE.add(1, board, 1);
    AtomicBoolean failed = new AtomicBoolean();
    SCRIPT.reply(
        sent ->
            sent.cql().startsWith("INSERT") && !failed.getAndSet(true)
                ? CompletableFuture.failedFuture(Errors.invalid("refused"))
                : sent.execute());

    assertThatThrownBy(() -> ONE.add(2, board, 1))
        .isInstanceOfSatisfying(
            SaltpanException.class, e -> assertThat(e.mayHaveBeenApplied()).isTrue());
    await().until(() -> score(1) == 3);
  }

  @Test
  void anAddThatFailsAfterItsSlotIsStoredMayHaveBeenApplied() {
    String table = Db.table(PLAYERS);
    Ranking<Player> ranking = open(INSTANCES.start(SCRIPT.session()), table);
    ranking.add(1, BOARD, 1);
    SCRIPT.reply(
        sent -> {
          if (!sent.cql().contains(table.substring(table.indexOf('.') + 1) + "_ranking_adds")
              || !sent.cql().contains("[?] = ?")) {
            return sent.execute();
          }
          BoundStatement slot = sent.first();
          return SESSION
              .executeAsync(
                  "UPDATE "
                      + table
                      + "_ranking_adds SET saltpan_slots['foreign'] = 0x00 WHERE key_hash = ? AND shard = ? AND member_hash = ?",
                  slot.getByteBuffer("key_hash"),
                  slot.getInt("shard"),
                  slot.getByteBuffer("member_hash"))
              .toCompletableFuture()
              .thenCompose(unused -> sent.execute());
        });

    assertThatThrownBy(() -> ranking.add(1, BOARD, 1))
        .hasMessageContaining("another client")
        .isInstanceOfSatisfying(
            SaltpanException.class, e -> assertThat(e.mayHaveBeenApplied()).isTrue());
  }

  @Test
  void putsUseAQuorumOnceATableTakesAdds() {
    ONE.add(1, board, 1);
    List<ConsistencyLevel> levels = new CopyOnWriteArrayList<>();
    SCRIPT.reply(
        sent -> {
          if (sent.cql().startsWith("INSERT")) {
            levels.add(sent.statement().getConsistencyLevel());
          }
          return sent.execute();
        });

    ONE.put(new Player(board, 2, "named", 1));
    for (ConsistencyLevel level : List.of(ConsistencyLevel.LOCAL_ONE, ConsistencyLevel.ALL)) {
      ONE.with(CallOptions.none().withConsistency(level)).put(new Player(board, 2, "named", 1));
    }
    assertThat(levels)
        .containsExactly(
            ConsistencyLevel.LOCAL_QUORUM, ConsistencyLevel.LOCAL_QUORUM, ConsistencyLevel.ALL);
  }

  @Test
  void anAddWithATtlThatTheServerMayRefuseLeavesItsMemberUsable() {
    Ranking<Player> tooLong = ONE.with(CallOptions.none().withTtl(Duration.ofDays(19 * 365)));
    assertRefused(TABLE, () -> tooLong.add(1, board, 1), "2038");

    ONE.add(2, board, 1);
    assertThat(score(1)).isEqualTo(2);
  }

  @Test
  void anAddThatLeavesTheColumnsRangeIsRefusedAlone() {
    put(1, Integer.MAX_VALUE - 1);
    var adds =
        Stream.of(1, 1, -2)
            .map(amount -> ONE.addAsync(amount, board, 1).toCompletableFuture())
            .toList();

    adds.get(2).join();
    assertThatThrownBy(adds.get(1)::join)
        .cause()
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("out of the range");
    assertThat(score(1)).isEqualTo(Integer.MAX_VALUE - 2);
    assertRefused(TABLE, () -> ONE.add(Long.MIN_VALUE, board, 2), "score", "int");
    assertThat(score(2)).isNull();
  }

  @Test
  void refusesWhatCannotBeAddedTo() {
    assertRefused(TABLE, () -> Boards.at(ONE, 5).add(1, board, 1), "no timestamp");
    ONE.add(1, board, 1);
    assertRefused(TABLE, () -> Boards.at(ONE, 5).delete(board, 1), "takes adds");
    assertRefused(TABLE, () -> Boards.at(ONE, 5).put(player(1, 1)), "takes adds");
    assertRefused(
        TABLE, () -> ONE.putAll(List.of(player(1, 1)), row -> Instant.EPOCH), "takes adds");
    assertRefused(TABLE, () -> ONE.add(1, board), "primary key");
    assertRefused(TABLE, () -> ONE.from("", 1), "name");

    record Rated(String board, int id, double score) {}
    String table =
        Db.table(
            "(board text, bucket int, id int, score double, PRIMARY KEY ((board, bucket), id))");
    Ranking<Rated> rated =
        INSTANCES.start().table(table, Rated.class).buckets("bucket", 2).openRanking("score");
    assertRefused(table, () -> rated.add(1, board, 1), "whole numbers");
  }

  /** A deleteAll leaves no marks, so the resized table refuses timestamps as old as the sums'. */
  @Test
  void addsGoOnThroughAResizeThatRefusesOldTimestamps() {
    String table = Db.table(PLAYERS);
    Saltpan pan = INSTANCES.start();
    Ranking<Player> ranking = open(pan, table);
    pan.table(table, Player.class).buckets("bucket", 4).open().query("other").deleteAll();
    ranking.put(player(1, 10));
    ranking.add(1, BOARD, 2);
    AtomicInteger rounds = new AtomicInteger();

    ranking
        .resize(7)
        .forKey(BOARD)
        .onProgress(
            progress -> {
              ranking.add(1, BOARD, 1);
              ranking.add(1, BOARD, 2);
              ranking.add(-1, BOARD, 3 + rounds.getAndIncrement());
            })
        .run();

    assertThat(rounds).hasValueGreaterThan(3);
    assertThat(paged(ranking.query(BOARD), 3))
        .extracting(Player::score)
        .hasSize(2 + rounds.get())
        .startsWith(10 + rounds.get(), 1 + rounds.get(), -1)
        .endsWith(-1);
  }
}
