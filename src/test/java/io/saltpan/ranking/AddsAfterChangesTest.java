package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.player;
import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.faults.Errors;
import io.saltpan.internal.schema.TableCreator;
import io.saltpan.internal.schema.TableName;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Adds after an operator has truncated, altered or dropped one of the tables. */
class AddsAfterChangesTest {
  private final Instances instances = new Instances();

  @AfterEach
  void close() {
    instances.close();
  }

  /** TRUNCATE stands in for a compaction that has purged the tombstones of the user's table. */
  @Test
  void aNewMemberIsRankedThoughOnlyTheSideTableRemembersAnEarlierOne() {
    String table = Db.table(PLAYERS + " WITH gc_grace_seconds = 0");
    Ranking<Player> ranking = open(instances.start(), table);
    ranking.query("dropped").deleteAll();
    ranking.with(CallOptions.none().withTtl(Duration.ofSeconds(1))).put(player(1, 5));
    ranking.put(player(2, 100));
    await().until(() -> ranking.get(BOARD, 1).isEmpty());
    SESSION.execute("TRUNCATE " + table);

    ranking.add(5, "dropped", 1);
    ranking.add(5, BOARD, 1);
    ranking.add(7, BOARD, 2);

    assertThat(ranking.query("dropped").first(5).items()).hasSize(1);
    assertThat(ranking.query(BOARD).first(5).items())
        .extracting(Player::score)
        .containsExactly(7, 5);
  }

  @Test
  @Tag("soak")
  void aRankingByAnotherColumnInheritsNoAdds() {
    record Tally(String board, int id, int score, int wins) {}
    String table = Db.table(PLAYERS.replace("name text", "wins int"));
    var tallies = instances.start().table(table, Tally.class).buckets("bucket", 4);
    Ranking<Tally> byScore = tallies.openRanking("score");
    byScore.put(new Tally(BOARD, 1, 1000, 3));
    byScore.add(50, BOARD, 1);

    SESSION.execute("DROP TABLE " + table + "_ranking");
    Ranking<Tally> byWins = tallies.openRanking("wins");
    byWins.add(1, BOARD, 1);

    assertThat(byWins.get(BOARD, 1)).contains(new Tally(BOARD, 1, 1050, 4));
  }

  @Test
  @Tag("soak")
  void addsGoOnAfterTheirOwnTablesWereDropped() {
    CqlSession blind =
        instances.closing(
            Cassandra.shared()
                .sessionBuilder(
                    options ->
                        options.withBoolean(DefaultDriverOption.METADATA_SCHEMA_ENABLED, false))
                .build());
    String keyspace = Cassandra.shared().createKeyspace("dropped_adds");
    String table = keyspace + ".players";
    SESSION.execute("CREATE TABLE " + table + " " + PLAYERS);
    SESSION.execute("CREATE TABLE " + keyspace + ".others " + PLAYERS);
    Ranking<Player> ranking = open(instances.closing(Saltpan.builder(blind).build()), table);
    ranking.add(1, BOARD, 1);

    SESSION.execute("DROP TABLE " + table + "_ranking_adds");
    ranking.from("games", 1).add(1, BOARD, 1);
    assertThat(ranking.get(BOARD, 1).orElseThrow().score()).isEqualTo(2);

    Ranking<Player> briefLease = open(instances.start(), keyspace + ".others");
    briefLease.add(1, BOARD, 1);
    SESSION.execute("DROP TABLE " + keyspace + ".saltpan_writers");
    // An add fails if its lease lapses between two of its steps.
    await()
        .ignoreExceptionsInstanceOf(SaltpanException.class)
        .until(
            () -> {
              briefLease.add(0, BOARD, 1);
              return TableCreator.exists(SESSION, new TableName(keyspace, "saltpan_writers"));
            });
    assertThat(briefLease.get(BOARD, 1).orElseThrow().score()).isEqualTo(1);
  }

  @Test
  @Tag("soak")
  void addsGoOnAfterTruncatesAltersAndANewTable() {
    String table = Db.table(PLAYERS);
    Saltpan pan = instances.start();
    Ranking<Player> ranking = open(pan, table);
    ranking.add(5, BOARD, 1);
    SESSION.execute("TRUNCATE " + table + "_ranking_adds");
    ranking.add(1, BOARD, 1);
    assertThat(ranking.query(BOARD).first(5).items()).extracting(Player::score).containsExactly(6);

    SESSION.execute("TRUNCATE " + table + "_ranking");
    ranking.add(1, BOARD, 1);
    ranking.rebuild().run();
    ranking.add(1, BOARD, 1);
    assertThat(ranking.query(BOARD).first(5).items()).extracting(Player::score).containsExactly(8);

    SESSION.execute("TRUNCATE " + table + "_ranking");
    SESSION.execute("TRUNCATE " + table);
    SESSION.execute("ALTER TABLE " + table + " WITH default_time_to_live = 600");
    SESSION.execute("ALTER TABLE " + table + " ADD note text");
    ranking.add(2, BOARD, 1);
    assertThat(ranking.query(BOARD).first(5).items()).extracting(Player::score).containsExactly(2);
    assertThat(SESSION.execute("SELECT TTL(score) FROM " + table).one().getInt(0))
        .isBetween(500, 601);

    SESSION.execute("DROP TABLE " + table + "_ranking");
    SESSION.execute("DROP TABLE " + table);
    SESSION.execute("CREATE TABLE " + table + " " + PLAYERS);
    Ranking<Player> anew = open(pan, table);
    anew.add(3, BOARD, 1);
    assertThat(anew.query(BOARD).first(5).items()).extracting(Player::score).containsExactly(3);
    assertThatThrownBy(() -> ranking.add(1, BOARD, 1)).hasMessageContaining("Open");
  }

  @Test
  @Tag("soak")
  void aMemberThatAFailedFirstAddLeftUnrankedIsRankedOnceSettled() {
    String table = Db.table(PLAYERS);
    Script script = new Script(SESSION);
    Ranking<Player> ranking = open(instances.start(script.session()), table);
    ranking.query(BOARD).deleteAll();
    SESSION.execute("TRUNCATE " + table);
    AtomicInteger slotWrites = new AtomicInteger();
    script.reply(
        sent ->
            sent.cql().contains("[?] = ?") && slotWrites.incrementAndGet() == 3
                ? CompletableFuture.failedFuture(Errors.invalid("refused"))
                : sent.execute());
    assertThatThrownBy(() -> ranking.add(5, BOARD, 1)).isInstanceOf(SaltpanException.class);

    await().until(() -> ranking.query(BOARD).first(5).items().size() == 1);
  }
}
