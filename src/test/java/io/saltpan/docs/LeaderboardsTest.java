package io.saltpan.docs;

import static io.saltpan.testing.Instances.quick;
import static java.time.DayOfWeek.MONDAY;
import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.saltpan.CallOptions;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.testing.Db;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The examples of docs/leaderboards.md. */
class LeaderboardsTest {
  private final String table =
      Db.table(
          "(board text, bucket int, player text, name text, points bigint, PRIMARY KEY ((board, bucket), player))");
  private final Saltpan pan = quick(Db.SESSION).build();
  private final Ranking<Standing> boards =
      pan.table(table, Standing.class).buckets("bucket", 4).openRanking("points");

  record Standing(String board, String player, String name, long points) {}

  /** An event of a stream. */
  record Score(String partition, long offset, Instant at, String player, long points) {}

  /** How long a board can be read after its day or week has ended. */
  private Duration kept = Duration.ofDays(30);

  @AfterEach
  void close() {
    pan.close();
  }

  void count(Score score) {
    LocalDate day = LocalDate.ofInstant(score.at(), UTC);
    LocalDate week = day.with(MONDAY);
    add(score, "all-time", Duration.ZERO);
    addUntil(score, "day " + day, day.plusDays(1));
    addUntil(score, "week " + week, week.plusWeeks(1));
  }

  void addUntil(Score score, String board, LocalDate end) {
    Duration left = Duration.between(Instant.now(), end.atStartOfDay(UTC)).plus(kept);
    if (left.toSeconds() > 0) {
      add(score, board, left);
    }
  }

  void add(Score score, String board, Duration ttl) {
    boards
        .with(CallOptions.none().withTtl(ttl))
        .from(score.partition(), score.offset())
        .add(score.points(), board, score.player());
  }

  private List<String> top(String board) {
    return boards.query(board).first(10).items().stream()
        .map(row -> row.player() + " " + row.points())
        .toList();
  }

  @Test
  void addsBesideOtherWrites() {
    boards.put(new Standing("chess", "ann", "Ann", 100));
    boards.add(5, "chess", "ann"); // 105
    boards.update("chess", "ann").set("name", "Ann B.").run(); // Still 105.
    assertThat(boards.get("chess", "ann")).contains(new Standing("chess", "ann", "Ann B.", 105));

    boards.delete("chess", "ann");
    boards.add(2, "chess", "ann"); // 2, and no name.
    assertThat(boards.get("chess", "ann")).contains(new Standing("chess", "ann", null, 2));
  }

  @Test
  void anEventThatComesTwice() {
    long offset = 17;
    for (int delivery = 0; delivery < 2; delivery++) {
      boards.from("games-7", offset).add(3, "chess", "ann");
    }

    assertThat(top("chess")).containsExactly("ann 3");
  }

  @Test
  void aDaysBoardEndsByItselfAndTheOthersStay() {
    LocalDate monday = LocalDate.now(UTC).with(MONDAY).minusWeeks(1);
    Instant noon = monday.atTime(12, 0).toInstant(UTC);
    List<Score> scores =
        List.of(
            new Score("games-0", 0, noon, "ann", 3),
            new Score("games-0", 1, noon, "bob", 4),
            new Score("games-0", 2, noon.plus(Duration.ofDays(1)), "ann", 2));
    // The first add creates tables, which takes a while.
    boards.add(0, "another board", "ann");
    kept =
        Duration.between(monday.plusDays(1).atStartOfDay(UTC).toInstant(), Instant.now())
            .plusSeconds(5);

    scores.forEach(this::count);
    assertThat(top("day " + monday)).containsExactly("bob 4", "ann 3");

    await().until(() -> top("day " + monday).isEmpty());
    scores.forEach(this::count);
    assertThat(top("day " + monday)).isEmpty();
    assertThat(top("day " + monday.plusDays(1))).containsExactly("ann 2");
    assertThat(top("week " + monday)).isEqualTo(top("all-time")).containsExactly("ann 5", "bob 4");
  }
}
