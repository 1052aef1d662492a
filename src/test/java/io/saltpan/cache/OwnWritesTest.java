package io.saltpan.cache;

import static io.saltpan.faults.Rig.resultOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.retry.RetryConfig;
import io.github.resilience4j.retry.RetryRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.RequestFailedException;
import io.saltpan.faults.Errors;
import io.saltpan.faults.Gate;
import io.saltpan.faults.Rig;
import io.saltpan.faults.Rig.Score;
import io.saltpan.faults.UnsaltedScores;
import io.saltpan.testing.Script;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletionStage;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever an instance writes, and however that ends, its cached pages equal the twin's. */
class OwnWritesTest {
  private static final int SCORES = 8;
  private static final int STEPS = 60;
  private static final int PAGES = 24;

  /** The order of a merged read: the clustering key, then the key. */
  private static final Comparator<Score> ORDER =
      Comparator.comparing(Score::score, Comparator.reverseOrder())
          .thenComparing(Score::player)
          .thenComparing(Score::board);

  private final Rig rig =
      new Rig(
          pan ->
              pan.retries(RetryRegistry.of(RetryConfig.custom().maxAttempts(1).build()))
                  .circuitBreakers(CircuitBreakerRegistry.ofDefaults()));
  private final List<BucketedTable<Score>> cached = List.of(rig.cachedScores(), rig.cachedScores());
  private final List<String> boards = List.of(rig.board + "a", rig.board + "b");
  private Random random;

  @AfterEach
  void close() {
    rig.close();
  }

  @ParameterizedTest(name = "seed {0}")
  @ValueSource(longs = {1, 2, 3, 4, 5, 6})
  void everyPageShowsEveryEarlierWrite(long seed) {
    random = new Random(seed);
    putAll(rig.scores, 16);
    List<View> views = Stream.generate(this::anyView).limit(PAGES).toList();

    for (int step = 0; step < STEPS; step++) {
      List<Score> rows = twinRows();
      String where = "seed " + seed + ", step " + step;
      List<CompletionStage<Page<Score>>> pages = views.stream().map(View::read).toList();
      for (int i = 0; i < PAGES; i++) {
        views.get(i).check(resultOf(pages.get(i)), rows, where);
      }
      write();
      if (random.nextInt(3) == 0) {
        writeDuringReads(views);
      }
    }

    assertThat(rig.count("saltpan.cache.hits")).isGreaterThan(STEPS * PAGES / 2);
  }

  /** The pages that the last write dropped are loading while the next one ends. */
  private void writeDuringReads(List<View> views) {
    Gate gate = rig.hold(Script.Sent::isRead);
    List<CompletionStage<Page<Score>>> pages = views.stream().map(View::read).toList();
    gate.awaitAnswers(rig.active());
    write();
    gate.open();
    pages.forEach(Rig::resultOf);
  }

  private void write() {
    BucketedTable<Score> table = pick(List.of(rig.scores, cached.get(0), cached.get(1)));
    Score row = anyRow();
    Object[] key = {row.board(), row.score(), row.player()};
    Query<Score> board = table.query(row.board());
    switch (random.nextInt(12)) {
      case 0, 1, 2 -> {
        table.delete(key);
        UnsaltedScores.delete(row);
      }
      case 3 -> {
        int highest = row.score() + random.nextInt(4);
        board.gte("score", row.score()).lt("score", highest + 1).deleteAll();
        UnsaltedScores.deleteScores(row.board(), row.score(), highest);
      }
      case 4 -> {
        board.eq("score", row.score()).deleteAll();
        UnsaltedScores.deleteScores(row.board(), row.score(), row.score());
      }
      case 5 -> {
        board.deleteAll();
        UnsaltedScores.deleteScores(row.board(), 0, SCORES);
      }
      case 6 -> {
        Score other = anyRow();
        rig.pan.batch().delete(table, key).put(cached.get(1), other).run();
        UnsaltedScores.delete(row);
        UnsaltedScores.put(other);
      }
      case 7 -> {
        loseTheReplyTo(() -> table.put(row));
        UnsaltedScores.put(row);
      }
      case 8 -> {
        loseTheReplyTo(() -> table.delete(key));
        UnsaltedScores.delete(row);
      }
      case 9 -> putAll(table, 4);
      default -> {
        resultOf(table.putAsync(row));
        UnsaltedScores.put(row);
      }
    }
  }

  private void putAll(BucketedTable<Score> table, int count) {
    List<Score> rows = Stream.generate(this::anyRow).limit(count).toList();
    table.putAll(rows);
    rows.forEach(UnsaltedScores::put);
  }

  private void loseTheReplyTo(Runnable write) {
    rig.script.reply(sent -> sent.isRead() ? sent.execute() : Errors.lose(sent));
    assertThatThrownBy(write::run).isInstanceOf(RequestFailedException.class);
    rig.script.heal();
  }

  private List<Score> twinRows() {
    return boards.stream().flatMap(board -> UnsaltedScores.rows(board).stream()).toList();
  }

  private View anyView() {
    List<String> keys = random.nextInt(3) == 0 ? boards : List.of(pick(boards));
    Query<Score> query = pick(cached).query(keys.get(0)).orKey(keys.get(keys.size() - 1));
    Predicate<Score> selected = row -> keys.contains(row.board());
    Comparator<Score> order = ORDER;
    if (random.nextBoolean()) {
      query = query.reversed();
      order = order.reversed();
    }

    Page<Score> start = query.first(1 + random.nextInt(6));
    Side side = start.nextCursor().isPresent() ? pick(List.of(Side.values())) : Side.NONE;
    Score mark = side == Side.NONE ? null : start.items().get(start.items().size() - 1);
    if (side != Side.NONE) {
      String cursor = start.nextCursor().orElseThrow();
      query = side == Side.AFTER ? query.after(cursor) : query.before(cursor);
    }

    Score bound = anyRow();
    switch (random.nextInt(8)) {
      case 0 -> {
        query = query.gte("score", bound.score());
        selected = selected.and(row -> row.score() >= bound.score());
      }
      case 1 -> {
        query = query.lt("score", bound.score());
        selected = selected.and(row -> row.score() < bound.score());
      }
      case 2 -> {
        query = query.eq("score", bound.score());
        selected = selected.and(row -> row.score() == bound.score());
      }
      case 3 -> {
        query = query.eq("score", bound.score()).eq("player", bound.player());
        selected =
            selected.and(
                row -> row.score() == bound.score() && row.player().equals(bound.player()));
      }
      default -> {}
    }
    return new View(query, 1 + random.nextInt(3), selected, order, side, mark);
  }

  private Score anyRow() {
    return new Score(
        pick(boards), random.nextInt(SCORES), "p" + random.nextInt(2), "note " + random.nextInt());
  }

  private <T> T pick(List<T> options) {
    return options.get(random.nextInt(options.size()));
  }

  private enum Side {
    NONE,
    AFTER,
    BEFORE
  }

  /** A page that is read again and again. Its cursor is the gap that follows {@code mark}. */
  private record View(
      Query<Score> query,
      int size,
      Predicate<Score> selected,
      Comparator<Score> order,
      Side side,
      Score mark) {

    CompletionStage<Page<Score>> read() {
      return query.firstAsync(size);
    }

    void check(Page<Score> page, List<Score> all, String where) {
      List<Score> rows = all.stream().filter(selected).sorted(order).toList();
      int gap =
          mark == null
              ? 0
              : (int) rows.stream().filter(row -> order.compare(row, mark) <= 0).count();
      int from = side == Side.BEFORE ? Math.max(0, gap - size) : gap;
      int to = side == Side.BEFORE ? gap : Math.min(rows.size(), gap + size);

      assertThat(page.items()).as(where).isEqualTo(rows.subList(from, to));
      assertThat(page.nextCursor().isPresent())
          .as("next cursor, " + where)
          .isEqualTo(to < rows.size());
      assertThat(page.previousCursor().isPresent())
          .as("previous cursor, " + where)
          .isEqualTo(side == Side.BEFORE ? from > 0 : side == Side.AFTER);
    }
  }
}
