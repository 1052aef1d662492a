package io.saltpan.ranking;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.CallOptions;
import io.saltpan.Page;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** What the tests of rankings share. */
final class Boards {
  static final String PLAYERS =
      "(board text, bucket int, id int, name text, score int, PRIMARY KEY ((board, bucket), id))";
  static final String BOARD = "chess";
  static final Comparator<Player> BEST_FIRST =
      Comparator.comparing(Player::score).reversed().thenComparing(Player::id);

  record Player(String board, int id, String name, Integer score) {}

  private Boards() {}

  static Player player(int id, int score) {
    return new Player(BOARD, id, "player " + id, score);
  }

  /** Players from id 0, with scores in no order, and some tied. */
  static List<Player> players(int count) {
    return IntStream.range(0, count).mapToObj(id -> player(id, id * 7919 % 101)).toList();
  }

  /** Writes a player's score 100 times, ending at {@code score}, which earns it headroom. */
  static void creep(Ranking<Player> ranking, int id, int score) {
    AtomicLong clock = new AtomicLong();
    ranking.putAll(
        IntStream.rangeClosed(score - 99, score).mapToObj(step -> player(id, step)).toList(),
        row -> instant(clock.incrementAndGet()));
  }

  /** An instance with the shortest lease, so that a resize takes about three seconds. */
  static Ranking<Player> open(Saltpan pan, String table) {
    return pan.table(table, Player.class).buckets("bucket", 4).openRanking("score");
  }

  static <T> Ranking<T> at(Ranking<T> ranking, long micros) {
    return ranking.with(CallOptions.none().withTimestamp(instant(micros)));
  }

  static Instant instant(long micros) {
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
  }

  /** The oracle: the user's table, read without Saltpan, and sorted. */
  static List<Player> sorted(String table) {
    return SESSION
        .execute("SELECT board, id, name, score FROM " + table)
        .map(r -> new Player(r.getString(0), r.getInt(1), r.getString(2), r.get(3, Integer.class)))
        .all()
        .stream()
        .filter(player -> player.score() != null && player.board().equals(BOARD))
        .sorted(BEST_FIRST)
        .toList();
  }

  /** Follows the cursors, and checks that each is there exactly when something follows. */
  static <T> List<T> paged(Ranking.Standings<T> standings, int size) {
    Page<T> page = standings.first(size);
    List<T> all = new ArrayList<>(page.items());
    while (page.nextCursor().isPresent()) {
      assertThat(page.items()).hasSize(size);
      page = standings.after(page.nextCursor().get()).first(size);
      assertThat(page.items()).isNotEmpty();
      all.addAll(page.items());
    }
    return all;
  }

  /** How many live entries of the index meet a condition. */
  static long entries(String table, String condition) {
    String cql = "SELECT bucket FROM %s_ranking WHERE saltpan_indexed = true %s ALLOW FILTERING";
    return SESSION.execute(cql.formatted(table, condition)).all().size();
  }
}
