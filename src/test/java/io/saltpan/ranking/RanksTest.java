package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.creep;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.player;
import static io.saltpan.ranking.Boards.sorted;
import static io.saltpan.ranking.StandingsChecks.assertPagesBack;
import static io.saltpan.ranking.StandingsChecks.assertStreamsAndCounts;
import static io.saltpan.ranking.StandingsChecks.assertStretch;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.saltpan.CallOptions;
import io.saltpan.InvalidCursorException;
import io.saltpan.Page;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** What ranks, neighbours and standings cost, and what they give while things change. */
@Execution(CONCURRENT)
class RanksTest {
  private static final int SIZE = 600;

  /** For calls whose requests a test holds back. */
  private static final CallOptions PATIENT = CallOptions.none().withDeadline(Duration.ofMinutes(2));

  private final Instances instances = new Instances();
  private final String table = Db.table(PLAYERS);
  private final Script script = new Script(SESSION);
  private final Ranking<Player> other = open(instances.start(), table);

  @AfterEach
  void close() {
    instances.close();
  }

  /** A player's id is its rank. */
  private List<Player> load(int count) {
    List<Player> players =
        IntStream.rangeClosed(1, count).mapToObj(id -> player(id, 10 * (count - id))).toList();
    other.putAll(players);
    return players;
  }

  private Ranking<Player> scripted() {
    return open(instances.start(script.session()), table);
  }

  private Ranking<Player> cached(Saltpan pan) {
    return pan.table(table, Player.class).cacheFor(Duration.ofHours(1)).openRanking("score");
  }

  private static boolean isScan(Script.Sent sent) {
    return sent.cql().matches("SELECT \"?score.*");
  }

  /**
   * Sends a request. A scan gets five or more pages from a bucket, as that of a large key would.
   */
  private static CompletableFuture<AsyncResultSet> send(Script.Sent sent) {
    return isScan(sent)
        ? new Script.Sent(sent.statement().setPageSize(30), sent.server()).execute()
        : sent.execute();
  }

  /** Counts the passes through a key's scores, by the first page of one bucket. */
  private AtomicInteger countScans(CompletableFuture<Void> released) {
    AtomicInteger scans = new AtomicInteger();
    script.reply(
        sent -> {
          if (!isScan(sent) || sent.bucket() != 0 || sent.statement().getPagingState() != null) {
            return sent.execute();
          }
          return sent.execute()
              .thenCompose(
                  answer -> {
                    scans.incrementAndGet();
                    return released.thenApply(unused -> answer);
                  });
        });
    return scans;
  }

  private AtomicInteger countScans() {
    return countScans(CompletableFuture.completedFuture(null));
  }

  /** Holds back the requests that pass a test until some work is done. The first one starts it. */
  private void before(Predicate<Script.Sent> held, Runnable work) {
    CompletableFuture<Void> reached = new CompletableFuture<>();
    CompletableFuture<Void> done = reached.thenRunAsync(work, task -> new Thread(task).start());
    script.reply(
        sent -> {
          if (!held.test(sent)) {
            return send(sent);
          }
          reached.complete(null);
          return done.thenCompose(unused -> send(sent));
        });
  }

  @Test
  void ranksNearTheTopNeedNoScanAndWithACacheAllOthersShareOne() {
    load(SIZE);
    Ranking<Player> plain = scripted();
    Ranking<Player> cached = cached(instances.start(script.session()));
    AtomicInteger scans = countScans();

    assertThat(plain.rankOf(BOARD, 100)).hasValue(100);
    assertThat(scans).hasValue(0);
    assertThat(plain.rankOf(BOARD, SIZE)).hasValue(SIZE);
    assertThat(scans.getAndSet(0)).isOne();

    IntStream.rangeClosed(1, 20).forEach(id -> assertThat(cached.rankOf(BOARD, id)).hasValue(id));
    script.takeRequests();
    IntStream.range(550, SIZE).forEach(id -> assertThat(cached.rankOf(BOARD, id)).hasValue(id));
    assertThat(script.takeRequests()).isEqualTo(50);
    assertThat(scans.getAndSet(0)).isOne();

    for (int write = 1; write <= 2; write++) {
      cached.put(player(SIZE - write, 100_000));
      for (int id = 1; id <= 12; id++) {
        assertThat(cached.rankOf(BOARD, id)).hasValue(id + write);
      }
    }
    assertThat(scans).as("scans for the top while the key is written").hasValue(0);
    assertThat(cached.rankOf(BOARD, 550)).hasValue(552);
  }

  @Test
  void manyCachedPagesOfAKeyDoNotDisplaceItsScores() {
    load(SIZE);
    Ranking<Player> cached = cached(instances.start(script.session()));
    assertThat(cached.rankOf(BOARD, 590)).hasValue(590);
    AtomicInteger scans = countScans();

    IntStream.range(-1100, 0)
        .mapToObj(id -> cached.aroundAsync(1, BOARD, id).toCompletableFuture())
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(cached.rankOf(BOARD, 591)).hasValue(591);
    assertThat(scans).hasValue(0);
  }

  @Test
  void callersShareAScanAndNoneGetsOneThatBeganBeforeItsOwnWrite() {
    load(SIZE);
    Ranking<Player> cached = cached(instances.start(script.session())).with(PATIENT);
    CompletableFuture<Void> released = new CompletableFuture<>();
    AtomicInteger scans = countScans(released);
    CompletableFuture<OptionalLong> first = cached.rankOfAsync(BOARD, 590).toCompletableFuture();
    await().until(() -> scans.get() == 1);

    IntStream.range(1, 40).forEach(id -> cached.put(player(SIZE + id, 100_000)));
    List<CompletableFuture<OptionalLong>> later =
        IntStream.range(550, 570)
            .mapToObj(id -> cached.rankOfAsync(BOARD, id).toCompletableFuture())
            .toList();
    released.complete(null);

    assertThat(first.join().orElseThrow()).isBetween(590L, 629L);
    IntStream.range(0, 20).forEach(i -> assertThat(later.get(i).join()).hasValue(589 + i));
    assertThat(scans).hasValue(2);
  }

  @Test
  void aKeyThatIsTooLargeForTheCacheIsCountedForEachCaller() {
    load(SIZE);
    Ranking<Player> cached =
        cached(instances.closing(Instances.quick(script.session()).cacheBytes(8192).build()));
    assertThat(cached.rankOf(BOARD, 590)).hasValue(590);
    AtomicInteger scans = countScans();

    other.put(player(0, 100_000));

    assertThat(cached.rankOf(BOARD, 590)).hasValue(591);
    assertThat(scans.getAndSet(0)).isOne();

    cached.put(player(-1, 100_000));

    assertThat(cached.rankOf(BOARD, 590)).hasValue(592);
    assertThat(scans).as("scans after the instance's own write").hasValue(1);
  }

  @Test
  void whileScoresAreMissingOnlyTheFirstCallerFarFromTheTopTriesToCountDown() {
    load(SIZE);
    Ranking<Player> cached = cached(instances.start(script.session()));
    assertThat(cached.rankOf(BOARD, 590)).hasValue(590);
    cached.put(player(0, 100_000));
    AtomicInteger entryReads = new AtomicInteger();
    script.reply(
        sent -> {
          entryReads.addAndGet(sent.cql().contains("_ranking") ? 1 : 0);
          return sent.execute();
        });

    assertThat(cached.rankOf(BOARD, 520)).hasValue(521);
    assertThat(entryReads).hasValue(0);
  }

  @Test
  void callersWithOtherDeadlinesOrTtlsUseTheSameCachedScores() {
    load(SIZE);
    Ranking<Player> cached = cached(instances.start(script.session()));
    AtomicInteger scans = countScans();

    for (int seconds = 30; seconds < 33; seconds++) {
      Duration left = Duration.ofSeconds(seconds);
      CallOptions options = CallOptions.none().withDeadline(left).withTtl(left);
      assertThat(cached.with(options).rankOf(BOARD, 590)).hasValue(590);
    }
    assertThat(scans).hasValue(1);

    CallOptions stricter = CallOptions.none().withConsistency(ConsistencyLevel.ALL);
    assertThat(cached.with(stricter).rankOf(BOARD, 590)).hasValue(590);
    assertThat(scans).hasValue(2);
  }

  @Test
  void aScanGoesOnUntilAllWhoCouldUseItHaveCancelled() {
    load(SIZE);
    MeterRegistry meters = new SimpleMeterRegistry();
    Ranking<Player> cached =
        cached(instances.closing(Instances.quick(script.session()).metrics(meters).build()))
            .with(PATIENT);
    CompletableFuture<Void> released = new CompletableFuture<>();
    AtomicInteger scans = countScans(released);
    List<CompletableFuture<OptionalLong>> ranks = new ArrayList<>();

    // All three callers of the first round cancel, and only two of the second.
    for (int round = 1; round <= 2; round++) {
      ranks.add(cached.rankOfAsync(BOARD, 590).toCompletableFuture());
      await().until(scans::get, Predicate.isEqual(round));
      ranks.add(cached.rankOfAsync(BOARD, 591).toCompletableFuture());
      ranks.add(cached.rankOfAsync(BOARD, 592).toCompletableFuture());
      await()
          .until(
              () ->
                  (int)
                      meters.find("saltpan.reads.shared").counters().stream()
                          .mapToDouble(Counter::count)
                          .sum(),
              Predicate.isEqual(round));
      int cancelled = Math.min(5, ranks.size());
      ranks.subList(0, cancelled).forEach(rank -> rank.cancel(false));
      await()
          .until(
              () ->
                  meters.find("saltpan.calls").tag("outcome", "cancelled").timers().stream()
                          .mapToLong(Timer::count)
                          .sum()
                      == cancelled);
    }
    released.complete(null);

    assertThat(ranks.get(5).join()).hasValue(592);
    assertThat(scans).hasValue(2);
  }

  @Test
  void aNewMemberIsNotTakenForACachedOneWithASimilarHash() {
    record Entrant(String board, long id, int score) {}
    // The first 54 bits of their Murmur3 hashes are equal.
    long leader = 2_514_405_949_261_591L;
    long newcomer = 5_947_013_544_921_639L;
    String entrants =
        Db.table(
            "(board text, bucket int, id bigint, score int, PRIMARY KEY ((board, bucket), id))");
    Ranking<Entrant> writer =
        instances.start().table(entrants, Entrant.class).buckets("bucket", 4).openRanking("score");
    Ranking<Entrant> cached =
        instances
            .start()
            .table(entrants, Entrant.class)
            .cacheFor(Duration.ofHours(1))
            .openRanking("score");
    writer.put(new Entrant(BOARD, leader, 1));
    writer.putAll(
        IntStream.rangeClosed(2, SIZE).mapToObj(id -> new Entrant(BOARD, id, -id)).toList());
    assertThat(cached.rankOf(BOARD, (long) SIZE)).hasValue(SIZE);

    writer.put(new Entrant(BOARD, newcomer, 0));

    assertThat(cached.rankOf(BOARD, newcomer)).hasValue(2);
  }

  @Test
  void aMemberWhoseScoreChangesDuringTheReadIsNotItsOwnRivalOrNeighbour() {
    List<Player> players = load(SIZE);
    Ranking<Player> ranking = scripted();

    before(RanksTest::isScan, () -> other.put(player(590, 100_000)));
    assertThat(ranking.rankOf(BOARD, 590)).hasValue(590);
    other.put(players.get(589));

    Predicate<Script.Sent> ofEntries = sent -> sent.cql().contains("_ranking");
    before(ofEntries, () -> other.put(player(9, 100_000)));
    assertThat(ranking.rankOf(BOARD, 9)).hasValue(9);
    other.put(players.get(8));

    before(ofEntries, () -> other.put(player(9, players.get(8).score() - 15)));
    assertThat(ranking.around(3, BOARD, 9).items()).isEqualTo(players.subList(5, 12));
  }

  @Test
  @Tag("soak")
  void aScanThatAResizeOvertakesStartsAgain() {
    List<Player> players = load(SIZE);
    Ranking<Player> ranking = cached(instances.start(script.session())).with(PATIENT);
    Iterator<Player> stream = instances.closing(ranking.query(BOARD).stream()).iterator();
    Player best = stream.next();

    before(
        sent -> isScan(sent) && sent.statement().getPagingState() != null,
        () -> other.resize(3).allKeys().run());

    assertThat(ranking.rankOf(BOARD, 590)).hasValue(590);
    assertThat(SESSION.execute("SELECT DISTINCT board, bucket FROM " + table).all()).hasSize(3);
    List<Player> streamed = new ArrayList<>(List.of(best));
    stream.forEachRemaining(streamed::add);
    assertThat(streamed).isEqualTo(players);
    assertStretch(ranking.around(2, BOARD, 300), players, 297, 302);
    assertStreamsAndCounts(ranking.query(BOARD), players);
  }

  @Test
  @Tag("soak")
  void aScanMayTakeLongerThanOneDeadline() {
    load(SIZE);
    Duration deadline = Duration.ofSeconds(5);
    Ranking<Player> ranking = cached(instances.start(script.session()));
    assertThat(ranking.rankOf(BOARD, 1)).hasValue(1);
    var later = CompletableFuture.delayedExecutor(1100, TimeUnit.MILLISECONDS);
    script.reply(
        sent -> isScan(sent) ? send(sent).thenApplyAsync(answer -> answer, later) : sent.execute());

    assertThat(ranking.with(CallOptions.none().withDeadline(deadline)).rankOf(BOARD, 590))
        .hasValue(590);
  }

  @Test
  void rowsThatHaveExpiredOrHaveNoScoreAreNotMembers() {
    List<Player> players = load(SIZE);
    other.with(CallOptions.none().withTtl(Duration.ofSeconds(1))).put(player(-1, 100_000));
    instances.start().table(table, Player.class).open().put(new Player(BOARD, -2, "none", null));
    await().until(() -> other.get(BOARD, -1).isEmpty());

    for (Ranking<Player> ranking : List.of(other, cached(instances.start()))) {
      assertThat(ranking.rankOf(BOARD, 3)).hasValue(3);
      assertThat(ranking.rankOf(BOARD, SIZE)).hasValue(SIZE);
      for (int id : new int[] {-1, -2, -3}) {
        assertThat(ranking.rankOfAsync(BOARD, id).toCompletableFuture().join()).isEmpty();
        assertStretch(
            ranking.aroundAsync(2, BOARD, id).toCompletableFuture().join(), List.of(), 0, 0);
      }
      assertStretch(ranking.around(2, BOARD, 1), players, 0, 3);
      assertThat(ranking.query(BOARD).countAsync().toCompletableFuture().join()).isEqualTo(SIZE);
    }
  }

  @Test
  void everyReadFailsWhileTheSideTableIsIncompleteOrDropped() {
    List<Player> players = load(SIZE);
    String cursor = other.query(BOARD).first(5).nextCursor().orElseThrow();
    List<ThrowingCallable> reads =
        List.of(
            () -> other.rankOf(BOARD, 5),
            () -> other.rankOf(BOARD, 590),
            () -> other.around(2, BOARD, 5),
            () -> other.query(BOARD).before(cursor).first(2),
            () -> other.query(BOARD).stream().toList(),
            () -> other.query(BOARD).count());

    SESSION.execute("TRUNCATE " + table + "_ranking");
    reads.forEach(read -> assertThatThrownBy(read).hasMessageContaining("rebuild()"));

    other.rebuild().run();
    assertThat(other.rankOf(BOARD, 5)).hasValue(5);
    assertStretch(other.query(BOARD).before(cursor).first(2), players, 3, 5);

    SESSION.execute("DROP TABLE " + table + "_ranking");
    reads.forEach(read -> assertThatThrownBy(read).hasMessageContaining("side table was dropped"));
  }

  @Test
  void aPageBeforeACursorLeadsOnOnlyIfAMemberFollows() {
    other.put(player(1, 5000));
    other.put(player(2, 1001));
    // Its ceiling lies above the cursor, so its entry is not among those that follow.
    creep(other, 3, 1000);
    Ranking.Standings<Player> all = other.query(BOARD);
    Page<Player> top = all.first(2);
    Ranking.Standings<Player> above = all.before(top.nextCursor().orElseThrow());

    assertThat(top.previousCursor()).isEmpty();
    assertStretch(above.first(1), sorted(table), 1, 2);
    assertPagesBack(all, 1, sorted(table));
    other.delete(BOARD, 3);
    assertStretch(above.first(1), sorted(table), 1, 2);

    Page<Player> none = all.before(top.startCursor().orElseThrow()).first(5);
    assertStretch(none, sorted(table), 0, 0);
    assertThat(none.startCursor()).isEqualTo(top.startCursor());
    // An empty page's cursors leave out no member, in either direction.
    String open = other.around(1, BOARD, 3).endCursor().orElseThrow();
    assertStretch(all.before(open).first(1), sorted(table), 1, 2);
    assertStreamsAndCounts(all.before(open), sorted(table));
    assertStreamsAndCounts(all.after(open), sorted(table));
  }

  @Test
  void afterDeleteAllAKeyCostsWhatANewOneDoes() {
    load(SIZE);
    Ranking<Player> cached = cached(instances.start());
    Player elsewhere = new Player("go", 1, "kept", 1);
    other.put(elsewhere);
    assertThat(cached.rankOf(BOARD, 590)).hasValue(590);

    cached.query(BOARD).deleteAll();

    assertStreamsAndCounts(cached.query(BOARD), List.of());
    List<Player> players = load(30);
    assertThat(cached.rankOf(BOARD, 30)).hasValue(30);
    assertThat(other.get("go", 1)).hasValue(elsewhere);
    other.putAll(
        players.stream().map(p -> new Player("new", p.id(), p.name(), p.score())).toList());
    Page<Player> top = other.query(BOARD).first(10);
    assertThat(top.items()).isEqualTo(players.subList(0, 10));
    assertThat(top.cost()).isEqualTo(other.query("new").first(10).cost());
  }

  @Test
  void mistakesAreRefused() {
    load(3);
    Ranking.Standings<Player> all = other.query(BOARD);
    String cursor = all.first(1).nextCursor().orElseThrow();
    Ranking.Standings<Player> foreign = other.query("go").before(cursor);

    assertRefused(table, () -> all.after(cursor).before(cursor), "both after and before");
    assertRefused(table, all.after(cursor)::deleteAll, "no cursor");
    assertRefused(table, all.before(cursor)::deleteAll, "no cursor");
    assertRefused(table, () -> other.around(-1, BOARD, 1), "n from 0");
    assertRefused(table, () -> other.around(Integer.MAX_VALUE, BOARD, 1), "n from 0");
    assertRefused(table, () -> other.rankOf(BOARD), "primary key");
    for (ThrowingCallable read :
        List.<ThrowingCallable>of(() -> foreign.first(1), foreign::stream, foreign::count)) {
      assertThatThrownBy(read).isInstanceOf(InvalidCursorException.class);
    }
    assertThat(all.count()).isEqualTo(3);
  }
}
