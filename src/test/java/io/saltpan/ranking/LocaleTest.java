package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.players;
import static io.saltpan.ranking.Boards.sorted;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Instances.quick;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class LocaleTest {
  @Test
  void aDefaultLocaleWithOtherDigitsDoesNotReachCql() {
    String table = Db.table(PLAYERS);
    Locale usual = Locale.getDefault(Locale.Category.FORMAT);
    Locale.setDefault(Locale.Category.FORMAT, Locale.forLanguageTag("ar-EG-u-nu-arab"));
    try (Saltpan first = quick(SESSION).build();
        Saltpan second = quick(SESSION).build()) {
      open(first, table).putAll(players(20));
      Ranking<Player> ranking = open(second, table);
      ranking.resize(3).allKeys().run();

      assertThat(ranking.query(BOARD).first(50).items()).hasSize(20).isEqualTo(sorted(table));
    } finally {
      Locale.setDefault(Locale.Category.FORMAT, usual);
    }
  }
}
