package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.at;
import static io.saltpan.ranking.Boards.instant;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.player;
import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import io.saltpan.PutAllException;
import io.saltpan.Ranking;
import io.saltpan.SaltpanException;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.faults.Errors;
import io.saltpan.internal.write.FirstAdds;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Script;
import io.saltpan.testing.Sessions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Writes of an instance that has not heard of a table's first add, since its driver tells it
 * nothing.
 */
class FirstAddsTest {
  private static final CqlSession BLIND =
      Cassandra.shared()
          .sessionBuilder(
              options -> options.withBoolean(DefaultDriverOption.METADATA_SCHEMA_ENABLED, false))
          .build();

  private final Instances instances = new Instances();
  private final String table = Db.table(PLAYERS);
  private final Ranking<Player> adder = open(instances.start(), table);

  @AfterEach
  void close() {
    instances.close();
  }

  @AfterAll
  static void disconnect() {
    BLIND.close();
  }

  @Test
  void aDeleteJustAfterTheFirstAddReachesAQuorumAndIsCheckedAgainstTheAdds() {
    // Timestamps that are a second old make each write count as slow.
    Script script =
        new Script(
            Sessions.withTimestamps(BLIND, () -> (System.currentTimeMillis() - 1000) * 1000));
    Ranking<Player> unaware = open(instances.start(script.session()), table);
    unaware.delete(BOARD, 2);
    List<Script.Sent> requests = new CopyOnWriteArrayList<>();
    script.reply(
        sent -> {
          requests.add(sent);
          return sent.execute();
        });

    adder.add(5, BOARD, 1);
    unaware.delete(BOARD, 1);

    assertThat(requests)
        .filteredOn(sent -> !sent.isRead())
        .last()
        .extracting(sent -> sent.statement().getConsistencyLevel())
        .isEqualTo(ConsistencyLevel.LOCAL_QUORUM);
    assertThat(requests).anyMatch(sent -> sent.cql().contains("member_hash IN"));
    assertThat(adder.get(BOARD, 1)).isEmpty();
  }

  @Test
  void anInstanceThatCannotCheckTheSchemaFailsItsWrites() {
    AtomicBoolean cutOff = new AtomicBoolean();
    CqlSession session =
        Sessions.answering(
            BLIND,
            statement ->
                cutOff.get()
                        && statement instanceof SimpleStatement simple
                        && simple.getQuery().contains("schema_version")
                    ? CompletableFuture.failedFuture(Errors.timeout())
                    : null);
    Ranking<Player> unaware = open(instances.start(session), table);
    unaware.delete(BOARD, 2);
    cutOff.set(true);

    adder.add(5, BOARD, 1);

    assertThatThrownBy(() -> unaware.delete(BOARD, 1))
        .hasMessageContaining("whether its ranking has begun to take adds")
        .isInstanceOfSatisfying(
            SaltpanException.class, e -> assertThat(e.mayHaveBeenApplied()).isTrue());
  }

  @Test
  void writesWithTimestampsOfTheirOwnFailOnceAddsHaveBegun() {
    Ranking<Player> deleter = open(instances.start(BLIND), table);
    Ranking<Player> putter = open(instances.start(BLIND), table);

    assertThatThrownBy(
            () ->
                putter.putAll(
                    List.of(player(1, 10)),
                    row -> {
                      adder.add(5, BOARD, 1);
                      return instant(1000);
                    }))
        .isInstanceOf(PutAllException.class)
        .hasStackTraceContaining("timestamp of your own");
    assertThatThrownBy(() -> at(deleter, 1000).delete(BOARD, 1))
        .hasMessageContaining("timestamp of your own");
  }

  @Test
  void anInstanceWaitsForOthersBeforeItAddsToANewTableOfAdds() {
    AtomicLong foundAt = new AtomicLong();
    List<Duration> waits = new CopyOnWriteArrayList<>();
    Script script =
        new Script(
            Sessions.intercept(
                BLIND,
                request -> {
                  if (request instanceof SimpleStatement probe
                      && probe.getQuery().matches(".*_ranking_adds\"? LIMIT 1")) {
                    foundAt.set(System.nanoTime());
                  }
                }));
    script.reply(
        sent -> {
          long found = sent.cql().contains("member_hash IN") ? foundAt.getAndSet(0) : 0;
          if (found != 0) {
            waits.add(Duration.ofNanos(System.nanoTime() - found));
          }
          return sent.execute();
        });
    Ranking<Player> ranking = open(instances.start(script.session()), table);

    ranking.add(1, BOARD, 1);
    SESSION.execute("DROP TABLE " + table + "_ranking_adds");
    adder.add(1, BOARD, 1);
    ranking.add(1, BOARD, 1);

    assertThat(waits)
        .hasSizeGreaterThanOrEqualTo(2)
        .allMatch(wait -> wait.compareTo(FirstAdds.WAIT) >= 0);
    assertThat(adder.get(BOARD, 1).orElseThrow().score()).isEqualTo(3);
  }
}
