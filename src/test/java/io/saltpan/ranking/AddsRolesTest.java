package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.player;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.cassandra.SecuredNode;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Sessions;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Adds to a ranking under real roles and masks. */
@Tag("soak")
class AddsRolesTest {
  private final SecuredNode node = SecuredNode.shared();
  private final Instances instances = new Instances();
  private final String keyspace = node.createKeyspace();
  private final String table = keyspace + ".players";
  private Ranking<Player> asAdmin;

  @BeforeEach
  void create() {
    node.admin().execute("CREATE TABLE " + table + " " + PLAYERS);
    asAdmin = open(instances.start(node.admin()), table);
  }

  @AfterEach
  void close() {
    instances.close();
  }

  private Ranking<Player> openAsWriter() {
    return open(
        instances.startAs(node, "SELECT ON KEYSPACE " + keyspace, "MODIFY ON KEYSPACE " + keyspace),
        table);
  }

  @Test
  void aRoleThatMayNotCreateTablesIsGivenTheirCqlAndAddsOnceThatHasRun() {
    Ranking<Player> writer = openAsWriter();
    writer.put(player(1, 10));

    Throwable refusal = catchThrowable(() -> writer.from("games", 1).add(1, BOARD, 1));
    assertThat(refusal)
        .isInstanceOfSatisfying(
            SaltpanException.class, e -> assertThat(e.mayHaveBeenApplied()).isFalse());
    assertThat(refusal.getMessage().lines().filter(line -> line.startsWith("CREATE TABLE")))
        .hasSize(2)
        .allSatisfy(cql -> node.admin().execute(cql));

    writer.from("games", 1).add(1, BOARD, 1);
    assertThat(asAdmin.get(BOARD, 1)).contains(player(1, 11));
  }

  private CqlSession connectWithRightsToWriteAnd(String... more) {
    Stream<String> toWrite =
        Stream.of(table, table + "_ranking", keyspace + ".saltpan_layouts")
            .flatMap(name -> Stream.of("SELECT ON " + name, "MODIFY ON " + name));
    return instances.closing(
        node.connect(
            node.createRole(Stream.concat(toWrite, Stream.of(more)).toArray(String[]::new))));
  }

  /** Timestamps that are a second old make each write count as slow. */
  @Test
  void aSlowWriteOfARoleThatMayNotReadTheAddsFailsWithTheGrant() {
    asAdmin.add(5, BOARD, 1);
    CqlSession slow =
        Sessions.withTimestamps(
            connectWithRightsToWriteAnd(), () -> (System.currentTimeMillis() - 1000) * 1000);
    Ranking<Player> writer = open(instances.start(slow), table);

    for (ThrowingCallable write :
        List.<ThrowingCallable>of(() -> writer.put(player(1, 7)), () -> writer.delete(BOARD, 1))) {
      assertThatThrownBy(write)
          .hasMessageContaining("GRANT SELECT ON " + table + "_ranking_adds")
          .isInstanceOfSatisfying(
              SaltpanException.class, e -> assertThat(e.mayHaveBeenApplied()).isTrue());
    }
  }

  @Test
  void aRoleThatOnlyReadsTheAddsStillPutsAndDeletesAKey() {
    asAdmin.add(5, BOARD, 1);
    Saltpan pan =
        instances.start(connectWithRightsToWriteAnd("SELECT ON " + table + "_ranking_adds"));

    pan.table(table, Player.class).buckets("bucket", 4).open().query(BOARD).deleteAll();
    open(pan, table).put(player(2, 7));
    asAdmin.add(1, BOARD, 1);
    asAdmin.add(1, BOARD, 2);

    assertThat(asAdmin.query(BOARD).first(5).items())
        .extracting(Player::score)
        .containsExactly(8, 1);
    assertThatThrownBy(() -> open(pan, table).add(1, BOARD, 1)).hasMessageContaining("GRANT");
  }

  @Test
  void aNewMaskOnTheScoreIsNotTakenForTheScore() {
    assumeTrue(SecuredNode.supportsMasks());
    asAdmin.add(5, BOARD, 1);
    Ranking<Player> writer = openAsWriter();
    writer.add(1, BOARD, 1);
    asAdmin.put(player(1, 100));

    node.admin().execute("ALTER TABLE " + table + " ALTER score MASKED WITH DEFAULT");
    assertThatThrownBy(() -> writer.add(1, BOARD, 1)).hasMessageContaining("GRANT UNMASK");
    assertThat(asAdmin.get(BOARD, 1)).contains(player(1, 100));
  }
}
