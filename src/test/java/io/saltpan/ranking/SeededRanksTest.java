package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.instant;
import static io.saltpan.ranking.StandingsChecks.assertLeadsOn;
import static io.saltpan.ranking.StandingsChecks.assertPagesBack;
import static io.saltpan.ranking.StandingsChecks.assertStreamsAndCounts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.cql.BoundStatementBuilder;
import io.saltpan.Page;
import io.saltpan.Ranking;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Seeds;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Ranks, neighbours, paging back, streams and counts equal a sort of a model. Scores tie, creep
 * under loose ceilings and reach the ends of their types, and late writes leave stale entries.
 */
@Execution(CONCURRENT)
class SeededRanksTest {
  /** Enough that the lower ranks need a scan. */
  private static final int MEMBERS = 640;

  private static final int CREEPING = 50;

  /** The member's two columns run in opposite directions. */
  record Entrant<S>(String board, int team, int id, S score) {}

  /** A score type: its values near a whole number, and those that are hard to tell apart. */
  private record Scores<S extends Comparable<S>>(String cql, IntFunction<S> near, List<S> edges) {}

  private static final BigInteger HUGE = BigInteger.TEN.pow(400);

  private static final List<Scores<?>> TYPES =
      List.of(
          new Scores<>("int", n -> n, List.of(Integer.MIN_VALUE, Integer.MAX_VALUE, 0, -1)),
          new Scores<>(
              "bigint",
              n -> n * 1_000_000_007L,
              List.of(Long.MIN_VALUE, Long.MIN_VALUE + 1, Long.MAX_VALUE, Long.MAX_VALUE - 1)),
          new Scores<>(
              "double",
              n -> n / 7.0,
              List.of(
                  0.0, -0.0, Double.MIN_VALUE, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY)),
          new Scores<>(
              "varint",
              BigInteger::valueOf,
              List.of(
                  HUGE,
                  HUGE.add(BigInteger.ONE),
                  HUGE.negate(),
                  HUGE.negate().add(BigInteger.ONE),
                  BigInteger.TEN.pow(18),
                  BigInteger.TEN.pow(18).subtract(BigInteger.ONE))),
          new Scores<>(
              "decimal",
              n -> BigDecimal.valueOf(n, 2).setScale(n % 3 == 0 ? 9 : 2),
              Stream.of(
                      "1.0",
                      "1.00000000",
                      "1.00000000000000000001",
                      "1E+400",
                      "-1E+400",
                      "-1E-400",
                      "0")
                  .map(BigDecimal::new)
                  .toList()),
          new Scores<>("float", n -> n / -7f, List.of(0f, -0f, Float.MAX_VALUE, -Float.MAX_VALUE)),
          new Scores<>("smallint", n -> (short) n, List.of(Short.MIN_VALUE, Short.MAX_VALUE)),
          new Scores<>(
              "tinyint", n -> (byte) (n % 100 + 20), List.of(Byte.MIN_VALUE, Byte.MAX_VALUE)));

  private final Instances instances = new Instances();

  @AfterEach
  void close() {
    instances.close();
  }

  @Test
  void everyReadEqualsASortOfTheModel() {
    checkBriefly("bigint", true);
  }

  @Tag("soak")
  @ParameterizedTest
  @ValueSource(strings = {"double", "decimal"})
  void soItDoesWithFractions(String type) {
    checkBriefly(type, false);
  }

  private void checkBriefly(String type, boolean lowestFirst) {
    int trial = TYPES.stream().map(Scores::cql).toList().indexOf(type);
    Seeds.run(trial, random -> new Run<>(TYPES.get(trial), lowestFirst, random).check(2));
  }

  static IntStream trials() {
    return IntStream.range(0, 2 * TYPES.size());
  }

  @Tag("soak")
  @ParameterizedTest
  @MethodSource("trials")
  void soDoesEveryTypeInBothDirections(int trial) {
    Scores<?> type = TYPES.get(trial / 2);
    Seeds.run(100 + trial, random -> new Run<>(type, trial % 2 == 0, random).check(20));
  }

  private final class Run<S extends Comparable<S>> {
    private final Scores<S> type;
    private final String table;
    private final Random random;
    private final Comparator<S> bestFirst;
    private final Ranking<Entrant<S>> ranking;
    private final Ranking<Entrant<S>> cached;
    private final Map<Integer, Entrant<S>> model = new HashMap<>();
    private long clock = 1_000_000;

    Run(Scores<S> type, boolean lowestFirst, Random random) {
      this.type = type;
      this.random = random;
      this.bestFirst = lowestFirst ? Comparator.naturalOrder() : Comparator.reverseOrder();
      this.table =
          Db.table(
              "(board text, bucket int, team int, id int, score %s, PRIMARY KEY ((board, bucket), team, id)) WITH CLUSTERING ORDER BY (team DESC, id ASC)"
                  .formatted(type.cql()));
      int buckets = Seeds.pick(random, List.of(1, 3, 5));
      Function<TableBuilder<Entrant<S>>, Ranking<Entrant<S>>> open =
          builder ->
              lowestFirst
                  ? builder.buckets("bucket", buckets).openRankingLowestFirst("score")
                  : builder.buckets("bucket", buckets).openRanking("score");
      this.ranking = open.apply(builder(table));
      this.cached = open.apply(builder(table).cacheFor(Duration.ofHours(1)));
    }

    @SuppressWarnings("unchecked")
    private TableBuilder<Entrant<S>> builder(String table) {
      return instances
          .start()
          .table(
              table,
              row ->
                  new Entrant<>(
                      row.getString("board"),
                      row.getInt("team"),
                      row.getInt("id"),
                      (S) row.getObject("score")),
              (Entrant<S> row, BoundStatementBuilder to) -> {
                var unused =
                    to.setString("board", row.board())
                        .setInt("team", row.team())
                        .setInt("id", row.id())
                        .set("score", row.score(), to.codecRegistry().codecFor(row.score()));
              });
    }

    void check(int samples) {
      load();
      List<Entrant<S>> sorted = sorted();
      int size = sorted.size();
      Ranking.Standings<Entrant<S>> all = ranking.query(BOARD);
      assertStreamsAndCounts(all, sorted);
      assertPagesBack(all, random.nextInt(size / samples / 2, size / samples), sorted);

      List<Integer> indexes = new ArrayList<>(List.of(size - 1, size - 9, 0, 7));
      random.ints(samples, 0, size).forEach(indexes::add);
      for (int at : indexes) {
        Entrant<S> member = sorted.get(at);
        assertRank(ranking, member);
        int n = random.nextInt(8);
        Page<Entrant<S>> near = ranking.around(n, BOARD, member.team(), member.id());
        assertLeadsOn(all, near, sorted, Math.max(0, at - n), Math.min(size, at + n + 1));
      }

      int cut = random.nextInt(1, size);
      String cursor = all.first(cut).nextCursor().orElseThrow();
      assertStreamsAndCounts(all.before(cursor), sorted.subList(0, cut));
      assertStreamsAndCounts(all.after(cursor), sorted.subList(cut, size));
      checkCached(sorted, samples);
    }

    private void checkCached(List<Entrant<S>> sorted, int samples) {
      assertRank(cached, sorted.get(sorted.size() - 1));
      for (Entrant<S> member : sorted) {
        if (type.edges().contains(member.score()) || random.nextInt(MEMBERS) < 8 * samples) {
          assertRank(cached, member);
        }
      }
      // The other instance changes one member at a time, so all other cached scores are right.
      for (int i = 0; i < samples; i++) {
        Entrant<S> old = Seeds.pick(random, sorted);
        Entrant<S> changed =
            entrant(i % 4 == 3 ? MEMBERS : old.id(), Seeds.pick(random, sorted).score());
        Entrant<S> replaced = model.put(changed.id(), changed);
        ranking.put(changed);
        assertRank(cached, changed);
        if (replaced == null) {
          ranking.delete(BOARD, changed.team(), model.remove(MEMBERS).id());
        } else {
          ranking.put(replaced);
          model.put(replaced.id(), replaced);
        }
      }
    }

    private void assertRank(Ranking<Entrant<S>> from, Entrant<S> member) {
      long better =
          model.values().stream()
              .filter(other -> bestFirst.compare(other.score(), member.score()) < 0)
              .count();
      assertThat(from.rankOf(BOARD, member.team(), member.id()))
          .as("%s", member)
          .hasValue(better + 1);
    }

    private Entrant<S> entrant(int id, S score) {
      return new Entrant<>(BOARD, id % 3, id, score);
    }

    private void load() {
      List<Entrant<S>> writes = new ArrayList<>();
      for (int id = 0; id < MEMBERS; id++) {
        int score = random.nextInt(700, 1100);
        int edge = MEMBERS - 1 - id;
        int step = random.nextBoolean() ? 1 : -1;
        for (int left = id < CREEPING ? random.nextInt(8, 70) : 0; left > 0; left--) {
          writes.add(entrant(id, type.near().apply(score - left * step)));
        }
        // Each edge has two members.
        boolean atEdge = edge < 2 * type.edges().size();
        writes.add(entrant(id, atEdge ? type.edges().get(edge / 2) : type.near().apply(score)));
      }
      ranking.putAll(writes, row -> instant(clock++));
      writes.forEach(write -> model.put(write.id(), write));
      assertThat(Boards.entries(table, "AND saltpan_loose = true")).isPositive();

      for (int id : random.ints(5, 0, MEMBERS / 2).toArray()) {
        ranking.delete(BOARD, id % 3, id);
        model.remove(id);
      }
      // These lose against the members' writes and deletes, and leave only entries.
      ranking.putAll(
          random
              .ints(40, 0, MEMBERS)
              .mapToObj(id -> entrant(id, type.near().apply(random.nextInt(600, 1200))))
              .toList(),
          row -> instant(1));
    }

    private List<Entrant<S>> sorted() {
      return model.values().stream()
          .sorted(
              Comparator.<Entrant<S>, S>comparing(Entrant::score, bestFirst)
                  .thenComparing(Entrant::team, Comparator.reverseOrder())
                  .thenComparing(Entrant::id))
          .toList();
    }
  }
}
