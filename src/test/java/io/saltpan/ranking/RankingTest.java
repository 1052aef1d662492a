package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.creep;
import static io.saltpan.ranking.Boards.entries;
import static io.saltpan.ranking.Boards.instant;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.paged;
import static io.saltpan.ranking.Boards.player;
import static io.saltpan.ranking.Boards.players;
import static io.saltpan.ranking.Boards.sorted;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.cql.BoundStatementBuilder;
import io.saltpan.CallOptions;
import io.saltpan.InvalidCursorException;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What a ranking returns, for each kind of table and score. */
class RankingTest {
  private final Saltpan pan = Saltpan.builder(SESSION).build();

  @AfterEach
  void close() {
    pan.close();
  }

  @Test
  void membersComeBestFirstAndTiesInClusteringOrderOnEveryPageSize() {
    String table = Db.table(PLAYERS);
    Ranking<Player> ranking = open(pan, table);
    assertThat(ranking.query(BOARD).first(5).items()).isEmpty();
    ranking.putAll(players(150));
    ranking.put(new Player("go", 1, "elsewhere", 1000));
    ranking.deleteAsync(BOARD, 3).toCompletableFuture().join();

    List<Player> expected = sorted(table);
    assertThat(expected).hasSize(149);
    for (int size : List.of(1, 7, 148, 149, 100_000)) {
      assertThat(paged(ranking.query(BOARD), size)).isEqualTo(expected);
    }
    assertThat(ranking.get(BOARD, 3)).isEmpty();
    assertThat(ranking.getAsync(BOARD, 4).toCompletableFuture().join()).contains(players(5).get(4));
  }

  @Test
  void startAndEndCursorsEncloseAPageAndAnEmptyOneKeepsItsPlace() {
    String table = Db.table(PLAYERS);
    Ranking<Player> ranking = open(pan, table);
    Ranking.Standings<Player> board = ranking.query(BOARD);
    String fromEmpty = board.first(5).endCursor().orElseThrow();
    ranking.putAll(IntStream.range(0, 7).mapToObj(id -> player(id, 50 - id / 2)).toList());
    Boards.creep(ranking, 7, 49);
    List<Player> expected = sorted(table);

    Page<Player> page = board.after(fromEmpty).first(1);
    for (int i = 0; i < expected.size(); i++) {
      String start = page.startCursor().orElseThrow();
      assertThat(board.after(start).first(9).items()).isEqualTo(expected.subList(i, 8));
      assertThat(Base64.getUrlDecoder().decode(start)[0])
          .as("a version that the first release refuses, since it would skip the member")
          .isEqualTo((byte) 2);
      page = board.after(page.endCursor().orElseThrow()).first(1);
    }
    assertThat(page.items()).isEmpty();
    ranking.put(player(8, 1));
    assertThat(board.after(page.endCursor().orElseThrow()).first(9).items())
        .containsExactly(player(8, 1));
  }

  @Test
  void aPageMayBeLargerThanOneFetch() {
    String table = Db.table(PLAYERS);
    Ranking<Player> ranking = open(pan, table);
    ranking.putAllAsync(players(9000)).toCompletableFuture().join();

    assertThat(paged(ranking.query(BOARD), 8500)).isEqualTo(sorted(table));
  }

  @Test
  void tiesCostNoMoreThanOtherScores() {
    Ranking<Player> ranking = open(pan, Db.table(PLAYERS));
    ranking.putAll(IntStream.range(0, 2000).mapToObj(id -> player(id, 0)).toList());

    Page<Player> top = ranking.query(BOARD).first(10);
    Page<Player> next = ranking.query(BOARD).after(top.nextCursor().orElseThrow()).first(10);

    assertThat(next.items()).extracting(Player::id).startsWith(10).endsWith(19);
    assertThat(top.cost().rowsFetched()).isLessThan(100);
    assertThat(next.cost().rowsFetched()).isLessThan(150);
  }

  record Scored(int id, Object score) {}

  static Stream<Arguments> extremes() {
    BigInteger huge = BigInteger.TEN.pow(400);
    return Stream.of(
        Arguments.of("tinyint", List.of((byte) -128, (byte) -1, (byte) 0, (byte) 126, (byte) 127)),
        Arguments.of("smallint", List.of(Short.MIN_VALUE, (short) -1, (short) 0, Short.MAX_VALUE)),
        Arguments.of("int", List.of(Integer.MIN_VALUE, -1, 0, 1, Integer.MAX_VALUE)),
        Arguments.of(
            "bigint", List.of(Long.MIN_VALUE, -1L, 0L, Long.MAX_VALUE - 1, Long.MAX_VALUE)),
        Arguments.of(
            "varint", List.of(huge.negate(), BigInteger.ZERO, huge, huge.add(BigInteger.ONE))),
        Arguments.of(
            "float",
            List.of(
                Float.NEGATIVE_INFINITY,
                -Float.MAX_VALUE,
                -0f,
                0f,
                Float.MIN_VALUE,
                Float.POSITIVE_INFINITY)),
        Arguments.of(
            "double",
            List.of(
                Double.NEGATIVE_INFINITY,
                -0d,
                0d,
                Double.MIN_VALUE,
                Double.MAX_VALUE,
                Double.POSITIVE_INFINITY)),
        Arguments.of(
            "decimal",
            Stream.of(
                    "-1E+5000", "-0.1", "0", "1E-5000", "1", "1.00000000000000000000001", "1E+5000")
                .map(BigDecimal::new)
                .toList()));
  }

  @ParameterizedTest
  @MethodSource("extremes")
  void everyNumericTypeRanksBothWays(String type, List<Object> ascending) {
    List<Scored> rows =
        IntStream.range(0, ascending.size())
            .mapToObj(i -> new Scored(i, ascending.get(i)))
            .toList();
    String ascendingTable = scores(type);
    String descendingTable = scores(type);
    Ranking<Scored> lowest = scored(ascendingTable).openRankingLowestFirst("score");
    Ranking<Scored> highest = scored(descendingTable).openRanking("score");
    for (Ranking<Scored> ranking : List.of(lowest, highest)) {
      // Each member leaves the score of another.
      ranking.putAll(
          rows.stream().map(r -> new Scored((r.id() + 1) % rows.size(), r.score())).toList());
      ranking.putAll(rows);
    }

    assertThat(entries(ascendingTable, ""))
        .isEqualTo(entries(descendingTable, ""))
        .isEqualTo(rows.size());
    assertThat(paged(lowest.query(), 1)).isEqualTo(rows);
    assertThat(paged(highest.query(), 1))
        .isEqualTo(rows.stream().sorted(Comparator.comparing(row -> -row.id())).toList());
  }

  private static String scores(String type) {
    return Db.table("(bucket int, id int, score " + type + ", PRIMARY KEY (bucket, id))");
  }

  private TableBuilder<Scored> scored(String table) {
    return pan.table(
            table,
            row -> new Scored(row.getInt("id"), row.getObject("score")),
            (Scored row, BoundStatementBuilder to) -> {
              var codec = to.codecRegistry().codecFor(row.score());
              var unused = to.setInt("id", row.id()).set("score", row.score(), codec);
            })
        .buckets("bucket", 3);
  }

  @Test
  void scoresWithoutARankAreRefused() {
    Ranking<Scored> doubles = scored(scores("double")).openRanking("score");
    Ranking<Player> players = open(pan, Db.table(PLAYERS));
    Player none = new Player(BOARD, 1, "no score", null);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> doubles.put(new Scored(1, Double.NaN)))
        .withMessageContaining("score is null or NaN");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> players.with(CallOptions.none().withNullsUnset(true)).put(none));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> players.putAll(List.of(player(0, 5), none, player(2, 5))))
        .withMessageContaining("index 1");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> players.putAll(List.of(player(3, 5)), row -> null))
        .withMessageContaining("timestamp is null");
    assertThat(players.putAsync(none).toCompletableFuture()).isCompletedExceptionally();
    assertThat(players.putAllAsync(List.of(), null).toCompletableFuture())
        .isCompletedExceptionally();
    assertThat(players.query(BOARD).first(5).items()).containsExactly(player(0, 5));
    assertThat(doubles.query().first(5).items()).isEmpty();
  }

  record Lap(String track, int season, String driver, BigDecimal car, BigDecimal time) {}

  @Test
  void tiesFollowSeveralClusteringColumnsEachInItsDirection() {
    String table =
        Db.table(
            """
            (bucket smallint, track text, season int, driver text, car decimal, time decimal,
             PRIMARY KEY ((bucket, track), season, driver, car))
            WITH CLUSTERING ORDER BY (season DESC, driver ASC, car DESC)""");
    Ranking<Lap> laps =
        pan.table(table, Lap.class).buckets("bucket", 3).openRankingLowestFirst("time");
    List<Lap> expected = new ArrayList<>();
    for (int season : List.of(2030, 2029)) {
      for (String driver : List.of("\uFF04", "\uD83D\uDE00")) {
        for (String car : List.of("2.50", "1.0")) {
          BigDecimal tie = new BigDecimal("90").setScale(expected.size());
          expected.add(new Lap("oval", season, driver, new BigDecimal(car), tie));
        }
      }
    }
    laps.putAll(
        expected.stream()
            .map(l -> new Lap("oval", l.season(), l.driver(), l.car(), BigDecimal.ONE))
            .toList());
    laps.putAll(expected);

    assertThat(paged(laps.query("oval"), 1)).isEqualTo(expected);
    assertThat(entries(table, "")).isEqualTo(expected.size());
  }

  record Team(Set<Integer> ids, double score) {}

  @Test
  void aMemberMayBeACollectionAndItsScoreMayCreepEitherWay() {
    String table =
        Db.table("(bucket int, ids frozen<set<int>>, score double, PRIMARY KEY (bucket, ids))");
    Ranking<Team> teams =
        pan.table(table, Team.class).buckets("bucket", 2).openRankingLowestFirst("score");
    AtomicLong clock = new AtomicLong();
    List<Team> last = new ArrayList<>();
    for (int id = 1; id <= 6; id++) {
      Set<Integer> ids = new LinkedHashSet<>(List.of(id, -id));
      int end = -1000 + id / 2;
      double step = id % 2 == 0 ? 0.25 : -0.25;
      teams.putAll(
          IntStream.rangeClosed(-200, 0).mapToObj(i -> new Team(ids, end + i * step)).toList(),
          row -> instant(clock.incrementAndGet()));
      last.add(new Team(ids, end));
    }

    assertThat(entries(table, "AND saltpan_loose = true")).isEqualTo(6);
    assertThat(paged(teams.query(), 1))
        .isEqualTo(Stream.of(0, 2, 1, 4, 3, 5).map(last::get).toList());
  }

  record Name(int id, String name) {}

  @Test
  void aTableNeedsNoBucketsAndAReaderNeedNotMapTheScore() {
    String table = Db.table("(board text, id int, name text, score int, PRIMARY KEY (board, id))");
    pan.table(table, Player.class).openRanking("score").putAll(List.of(player(1, 5), player(2, 9)));

    assertThat(paged(pan.table(table, Name.class).openRanking("score").query(BOARD), 1))
        .containsExactly(new Name(2, "player 2"), new Name(1, "player 1"));
  }

  @Test
  void aPutMayLeaveOtherColumnsAlone() {
    Ranking<Player> ranking =
        pan.table(Db.table(PLAYERS), Player.class)
            .buckets("bucket", 4)
            .fixedLayout()
            .openRanking("score");
    ranking.putAll(List.of(player(1, 5), player(2, 9), player(2, 7)));

    ranking.with(CallOptions.none().withNullsUnset(true)).put(new Player(BOARD, 1, null, 8));

    assertThat(ranking.query(BOARD).first(5).items()).containsExactly(player(1, 8), player(2, 7));
  }

  @Test
  void aPageHoldsMembersWhoseCeilingsLieAboveItsCursor() {
    String table = Db.table(PLAYERS);
    Ranking<Player> ranking = open(pan, table);
    ranking.putAll(List.of(player(1, 10_002), player(2, 9000)));
    String cursor = ranking.query(BOARD).first(1).nextCursor().orElseThrow();

    // These arrive only after the cursor was made.
    creep(ranking, 3, 10_001);
    creep(ranking, 4, 10_002);
    creep(ranking, 0, 10_002);

    assertThat(entries(table, "AND score_ceiling > 10002")).isEqualTo(3);
    assertThat(ranking.query(BOARD).after(cursor).first(5).items())
        .containsExactly(player(4, 10_002), player(3, 10_001), player(2, 9000));
  }

  @Test
  void aPageGoesOnPastCeilingsThatPromiseTooMuch() {
    String table = Db.table(PLAYERS);
    Ranking<Player> ranking = open(pan, table);
    IntStream.range(0, 30).forEach(id -> creep(ranking, id, 10_001));
    ranking.put(player(99, 10_002));

    assertThat(entries(table, "AND score_ceiling > 10002")).isEqualTo(30);
    assertThat(ranking.query(BOARD).first(2).items())
        .containsExactly(player(99, 10_002), player(0, 10_001));
  }

  @Test
  void membersExpireWithTheirLatestTtl() {
    String table = Db.table(PLAYERS + " WITH default_time_to_live = 2");
    Ranking<Player> ranking = open(pan, table);
    Ranking<Player> forEver = ranking.with(CallOptions.none().withTtl(Duration.ZERO));
    forEver.put(player(1, 50));
    ranking.put(player(1, 50));
    ranking.put(player(2, 40));
    forEver.put(player(2, 40));
    ranking.with(CallOptions.none().withTtl(Duration.ofHours(1))).put(player(3, 30));
    ranking.put(player(4, 20));

    await().until(() -> ranking.get(BOARD, 4).isEmpty());

    assertThat(ranking.query(BOARD).first(5).items()).containsExactly(player(2, 40), player(3, 30));
    assertThat(entries(table, "")).isEqualTo(2);
  }

  @Test
  void aCursorServesOnlyItsOwnRankingAndKey() {
    String table = Db.table(PLAYERS);
    Ranking<Player> ranking = open(pan, table);
    ranking.putAll(players(5));
    Query<Player> plain = pan.table(table, Player.class).buckets("bucket", 4).open().query(BOARD);
    String own = ranking.query(BOARD).first(1).nextCursor().orElseThrow();
    String unranked = plain.first(1).nextCursor().orElseThrow();

    assertThat(
            List.<ThrowingCallable>of(
                () -> ranking.query("go").after(own).first(1),
                () -> ranking.query(BOARD).after(own.substring(1)),
                () -> ranking.query(BOARD).after(unranked).first(1),
                () -> plain.after(own).first(1)))
        .allSatisfy(call -> assertThatThrownBy(call).isInstanceOf(InvalidCursorException.class));
    assertThatIllegalArgumentException().isThrownBy(() -> ranking.query(BOARD).first(0));
  }

  @Test
  void aTableThatCannotBeRankedIsRefused() {
    String table = Db.table(PLAYERS);
    TableBuilder<Player> players = pan.table(table, Player.class).buckets("bucket", 4);
    String lists =
        Db.table("(k int, id int, name text, tags list<int>, score int, PRIMARY KEY (k, id))");
    String flat = Db.table("(id int PRIMARY KEY, name text, score int)");

    assertRefused(table, () -> players.openRanking("name"), "Choose a number");
    assertRefused(table, () -> players.openRanking("id"), "outside the primary key");
    assertRefused(table, () -> players.openRanking("points"), "no column points");
    assertRefused(
        table,
        () -> pan.table(table, Player.class).randomBuckets("bucket", 0, 3).openRanking("score"),
        "random buckets");
    assertRefused(lists, () -> pan.table(lists, Name.class).openRanking("score"), "Make it frozen");
    assertRefused(
        flat, () -> pan.table(flat, Name.class).openRanking("score"), "no clustering column");

    players.openRanking("score");
    assertRefused(table, () -> players.openRankingLowestFirst("score"), "only one ranking");
  }
}
