package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.testing.Db.SESSION;

import io.saltpan.Ranking;
import io.saltpan.faults.Errors;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Script;
import io.saltpan.testing.Seeds;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * An {@link AddsWorkload} on three instances, through a resize, over a network that loses and
 * delays.
 */
class SeededAddsTest {
  @Test
  void theStandingsAreThoseOfTheModel() {
    Seeds.run(0, SeededAddsTest::check);
  }

  @Tag("soak")
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
  void theyAreWithOtherSeeds(int trial) {
    Seeds.run(trial, SeededAddsTest::check);
  }

  private static void check(Random random) {
    String table = Db.table(PLAYERS);
    try (Instances instances = new Instances()) {
      List<Script> scripts = Stream.generate(() -> new Script(SESSION)).limit(3).toList();
      List<Ranking<Player>> rankings =
          scripts.stream().map(script -> open(instances.start(script.session()), table)).toList();
      Ranking<Player> reader = open(instances.start(), table);
      AddsWorkload workload = new AddsWorkload(random, rankings);
      Runnable checkedRound =
          () -> {
            workload.round();
            workload.assertScores(reader);
          };
      for (Script script : scripts) {
        Random own = new Random(random.nextLong());
        script.reply(sent -> Errors.unreliably(sent, own));
      }

      checkedRound.run();
      checkedRound.run();
      workload.roundsDuringResize(reader, checkedRound);
      do {
        checkedRound.run();
      } while (workload.isUncertain());

      scripts.forEach(Script::heal);
      workload.assertStandings(Seeds.pick(random, rankings));
    }
  }
}
