package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BEST_FIRST;
import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.at;
import static io.saltpan.ranking.Boards.creep;
import static io.saltpan.ranking.Boards.instant;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.paged;
import static io.saltpan.ranking.Boards.player;
import static io.saltpan.ranking.Boards.sorted;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Instances.quick;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.saltpan.Page;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.faults.Errors;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import io.saltpan.testing.Script;
import io.saltpan.testing.Seeds;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Three instances write the same members with tied and skewed timestamps, over a network that
 * loses, delays and repeats, through a rebuild and a resize. Every write is repeated until it is
 * acknowledged, and is then given to an unsalted twin.
 */
class SeededRankingTest {
  private static final int INSTANCES = 3;
  private static final int TOUCHED = 24;
  private static final int UNTOUCHED = 16;

  /** A member that is deleted at the start, and whose older puts keep coming. */
  private static final int GONE = -1;

  @Test
  void pagesAreSoundThroughoutAndExactAtTheEnd() {
    Seeds.run(0, random -> new Run(random).check(/* rebuilds= */ true));
  }

  @Tag("soak")
  @ParameterizedTest
  @Execution(CONCURRENT)
  @ValueSource(ints = {1, 2})
  void theyAreWithOtherSeedsAndNoRebuild(int trial) {
    Seeds.run(trial, random -> new Run(random).check(/* rebuilds= */ false));
  }

  private static final class Run {
    private final Random random;
    private final String table = Db.table(PLAYERS);
    private final String twin =
        Db.table("(board text, id int, name text, score int, PRIMARY KEY (board, id))");
    private final List<Saltpan> pans = new ArrayList<>();
    private final List<Script> scripts = new ArrayList<>();
    private final List<Ranking<Player>> rankings = new ArrayList<>();
    private final List<Player> untouched = new ArrayList<>();
    private final AtomicIntegerArray scores = new AtomicIntegerArray(TOUCHED);
    private final AtomicLong clock = new AtomicLong(1000);
    private final AtomicInteger writes = new AtomicInteger();
    private final AtomicInteger pagings = new AtomicInteger();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private volatile boolean stopped;

    Run(Random random) {
      this.random = random;
    }

    void check(boolean rebuilds) {
      try {
        start();
        List<CompletableFuture<Void>> clients = new ArrayList<>();
        for (Ranking<Player> ranking : rankings) {
          long skew = random.nextInt(-20, 20);
          clients.add(repeat(own -> write(ranking, skew, own)));
          clients.add(repeat(own -> write(ranking, skew, own)));
        }
        clients.add(repeat(own -> read(Seeds.pick(own, rankings), own)));

        awaitWork(clients);
        // Not in every run, since it would also repair what a write had got wrong.
        Runnable job = rebuilds ? rankings.get(1).rebuild()::run : () -> {};
        var rebuild = CompletableFuture.runAsync(job, threads);
        rankings.get(0).resize(Seeds.pick(random, List.of(1, 3, 7))).allKeys().run();
        rebuild.join();
        awaitWork(clients);
        stopped = true;
        clients.forEach(CompletableFuture::join);

        scripts.forEach(Script::heal);
        assertThat(sorted(table)).isEqualTo(sorted(twin));
        for (Ranking<Player> ranking : rankings) {
          int size = 1 + random.nextInt(9);
          assertThat(persist(() -> paged(ranking.query(BOARD), size))).isEqualTo(sorted(table));
        }
      } finally {
        stopped = true;
        threads.shutdown();
        pans.forEach(Saltpan::close);
      }
    }

    private void start() {
      for (int i = 0; i < INSTANCES; i++) {
        scripts.add(new Script(SESSION));
        pans.add(quick(scripts.get(i).session()).build());
        rankings.add(open(pans.get(i), table));
      }
      for (int id = TOUCHED; id < TOUCHED + UNTOUCHED; id++) {
        Player player = player(id, 1000 + random.nextInt(100));
        creep(rankings.get(0), id, player.score());
        putInTwin(player, 1);
        untouched.add(player);
      }
      at(rankings.get(0), 2).delete(BOARD, GONE);
      IntStream.range(0, TOUCHED).forEach(id -> scores.set(id, 1000));
      for (Script script : scripts) {
        Random own = new Random(random.nextLong());
        script.reply(sent -> Errors.unreliably(sent, own));
      }
    }

    private CompletableFuture<Void> repeat(Consumer<Random> action) {
      Random own = new Random(random.nextLong());
      return CompletableFuture.runAsync(
          () -> {
            while (!stopped) {
              action.accept(own);
            }
          },
          threads);
    }

    private void awaitWork(List<CompletableFuture<Void>> clients) {
      int enoughWrites = writes.get() + 300;
      int enoughPagings = pagings.get() + 2;
      await()
          .atMost(Duration.ofMinutes(2))
          .until(
              () ->
                  clients.stream().anyMatch(CompletableFuture::isDone)
                      || (writes.get() > enoughWrites && pagings.get() > enoughPagings));
    }

    private void write(Ranking<Player> ranking, long skew, Random own) {
      int id = own.nextInt(1 + own.nextInt(TOUCHED));
      // The clock is slow, so that many writes tie.
      long timestamp = clock.incrementAndGet() / 8 * 2 + 2 * skew;
      int kind = own.nextInt(40);
      if (kind < 2) {
        persist(() -> run(() -> at(ranking, timestamp).delete(BOARD, id)));
        SESSION.execute(
            "DELETE FROM " + twin + " USING TIMESTAMP ? WHERE board = ? AND id = ?",
            timestamp,
            BOARD,
            id);
      } else if (kind == 4) {
        persist(() -> run(() -> at(ranking, 1).put(player(GONE, 1050))));
      } else {
        int score = kind == 2 ? own.nextInt(700, 1400) : scores.get(id) + own.nextInt(-3, 5);
        scores.set(id, score);
        Player player = new Player(BOARD, id, kind == 3 ? null : "at " + score, score);
        // A resize keeps a null against older values, but not against one that ties with it.
        long stamp = kind == 3 ? timestamp + 1 : timestamp;
        Runnable put =
            own.nextBoolean()
                ? () -> at(ranking, stamp).put(player)
                : () -> ranking.putAll(List.of(player), row -> instant(stamp));
        persist(() -> run(put));
        putInTwin(player, stamp);
      }
      writes.incrementAndGet();
    }

    private void putInTwin(Player player, long timestamp) {
      SESSION.execute(
          "INSERT INTO " + twin + " (board, id, name, score) VALUES (?, ?, ?, ?) USING TIMESTAMP ?",
          BOARD,
          player.id(),
          player.name(),
          player.score(),
          timestamp);
    }

    private void read(Ranking<Player> ranking, Random own) {
      int size = 1 + own.nextInt(15);
      List<Player> all = new ArrayList<>();
      Optional<String> cursor = Optional.empty();
      do {
        var standings = cursor.map(ranking.query(BOARD)::after).orElse(ranking.query(BOARD));
        Page<Player> page = persist(() -> standings.first(size));
        assertThat(page.items()).extracting(Player::id).doesNotHaveDuplicates();
        all.addAll(page.items());
        cursor = page.nextCursor();
      } while (cursor.isPresent());

      assertThat(all).isSortedAccordingTo(BEST_FIRST);
      assertThat(all)
          .filteredOn(player -> player.id() >= TOUCHED)
          .containsExactlyInAnyOrderElementsOf(untouched);
      pagings.incrementAndGet();
    }

    private static boolean run(Runnable action) {
      action.run();
      return true;
    }

    private static <T> T persist(Callable<T> call) {
      return await()
          .pollInSameThread()
          .dontCatchUncaughtExceptions()
          .pollDelay(Duration.ZERO)
          .atMost(Duration.ofMinutes(1))
          .ignoreExceptionsInstanceOf(SaltpanException.class)
          .until(call, result -> true);
    }
  }
}
