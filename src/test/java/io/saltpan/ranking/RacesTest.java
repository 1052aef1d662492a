package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.BOARD;
import static io.saltpan.ranking.Boards.PLAYERS;
import static io.saltpan.ranking.Boards.at;
import static io.saltpan.ranking.Boards.entries;
import static io.saltpan.ranking.Boards.instant;
import static io.saltpan.ranking.Boards.open;
import static io.saltpan.ranking.Boards.paged;
import static io.saltpan.ranking.Boards.player;
import static io.saltpan.ranking.Boards.players;
import static io.saltpan.ranking.Boards.sorted;
import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.saltpan.Page;
import io.saltpan.Ranking;
import io.saltpan.RequestFailedException;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.faults.Errors;
import io.saltpan.ranking.Boards.Player;
import io.saltpan.testing.Db;
import io.saltpan.testing.Script;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Writers that race, come late or fail, and readers that share their work. */
class RacesTest {
  private final String table = Db.table(PLAYERS);
  private final Script script = new Script(SESSION);
  private final Saltpan scripted = Saltpan.builder(script.session()).bucketsPerRequest(1).build();
  private final Saltpan direct = Saltpan.builder(SESSION).build();
  private final Ranking<Player> ranking = open(scripted, table);
  private final Ranking<Player> elsewhere = open(direct, table);

  @AfterEach
  void close() {
    scripted.close();
    direct.close();
  }

  /** Holds the requests that pass a test until the returned future is completed. */
  private CompletableFuture<Void> hold(Predicate<Script.Sent> which, Runnable start) {
    CompletableFuture<Void> release = new CompletableFuture<>();
    CompletableFuture<Void> reached = new CompletableFuture<>();
    script.reply(
        sent -> {
          if (!which.test(sent)) {
            return sent.execute();
          }
          reached.complete(null);
          return release.thenCompose(unused -> sent.execute());
        });
    start.run();
    await().until(reached::isDone);
    return release;
  }

  private List<Player> top() {
    return elsewhere.query(BOARD).first(10).items();
  }

  @Test
  void aMemberThatTwoInstancesUpdateAtOnceAppearsOnce() {
    ranking.putAll(List.of(player(1, 50), player(2, 40)));
    List<CompletionStage<Void>> slow = new ArrayList<>();

    // Both find the member at 50, so neither removes the other's entry.
    var release = hold(sent -> !sent.isRead(), () -> slow.add(ranking.putAsync(player(1, 45))));
    elsewhere.put(player(1, 30));
    release.complete(null);
    slow.get(0).toCompletableFuture().join();

    assertThat(entries(table, "")).isEqualTo(3);
    assertThat(top()).containsExactly(player(2, 40), player(1, 30));
    await().until(() -> entries(table, "") == 2);
    assertThat(top()).containsExactly(player(2, 40), player(1, 30));
  }

  @Test
  void aPutUnderItsLastCeilingReadsNothingAndIsRightThoughTheMemberHasMoved() {
    Boards.creep(ranking, 1, 10_001);
    elsewhere.putAll(List.of(player(1, 50_000), player(2, 20_000)));
    script.takeRequests();

    ranking.put(player(1, 10_002));

    assertThat(script.takeRequests()).isEqualTo(1);
    assertThat(top()).containsExactly(player(2, 20_000), player(1, 10_002));
    await().until(() -> entries(table, "") == 2);
  }

  @Test
  void theWinnerOfATieKeepsItsEntry() {
    // The server gives a tie to the greater bytes, whichever write comes first.
    at(ranking, 7).put(player(1, -1));
    at(ranking, 7).put(player(1, 5));
    at(ranking, 7).put(player(2, 3));
    at(ranking, 7).put(player(2, 2));
    at(ranking, 7).delete(BOARD, 3);
    at(ranking, 7).put(player(3, 9));

    assertThat(top()).containsExactly(player(2, 3), player(1, -1)).isEqualTo(sorted(table));
  }

  @Test
  void totalsMayArriveInAnyOrder() {
    List<Player> totals = new ArrayList<>();
    for (int total = 1; total <= 60; total++) {
      totals.add(player(1, total));
      totals.add(player(2, 2 * total));
    }
    Collections.shuffle(totals, new Random(1));

    ranking.putAll(totals.subList(0, 100), row -> instant(row.score()));
    totals.subList(100, 120).forEach(row -> at(elsewhere, row.score()).put(row));

    assertThat(top()).containsExactly(player(2, 120), player(1, 60));
    await().until(() -> top().size() == 2 && entries(table, "") == 2);
    assertThat(top()).containsExactly(player(2, 120), player(1, 60));
  }

  @Test
  void aSweepSparesAnEntryThatWasWrittenAgain() {
    at(ranking, 20).put(player(1, 30));
    at(ranking, 10).put(player(1, 90));
    AtomicInteger swept = new AtomicInteger();

    var release =
        hold(
            sent -> !sent.isRead() && swept.incrementAndGet() > 0,
            () -> ranking.query(BOARD).first(5));
    at(elsewhere, 30).put(player(1, 90));
    release.complete(null);
    scripted.close(); // Waits for the sweep.

    assertThat(swept).hasValue(1);
    assertThat(top()).containsExactly(player(1, 90));
  }

  @Test
  void aSweepSparesAnEntryWhoseMemberAReplicaLacks() {
    at(ranking, 10).put(player(1, 90));
    int bucket = SESSION.execute("SELECT bucket FROM " + table).one().getInt(0);
    script.reply(
        sent ->
            sent.cql().contains("_ranking") || !sent.isRead()
                ? sent.execute()
                : SESSION
                    .executeAsync(
                        "SELECT * FROM " + table + " WHERE board = '' AND bucket = " + bucket)
                    .toCompletableFuture());

    assertThat(ranking.query(BOARD).first(5).items()).isEmpty();
    scripted.close(); // Waits for the sweep.

    assertThat(top()).containsExactly(player(1, 90));
  }

  @Test
  void aPutThatIsRepeatedAfterANewerOneLoses() {
    ranking.put(player(1, 10));
    AtomicInteger attempts = new AtomicInteger();
    CompletableFuture<Void> newer = new CompletableFuture<>();
    script.reply(
        sent ->
            sent.isRead()
                ? sent.execute()
                : attempts.incrementAndGet() == 1
                    ? Errors.lose(sent)
                    : newer.thenCompose(unused -> sent.execute()));

    CompletableFuture<Void> first = ranking.putAsync(player(1, 90)).toCompletableFuture();
    await().until(() -> attempts.get() == 2);
    elsewhere.put(player(1, 20));
    newer.complete(null);
    first.join();

    assertThat(top()).containsExactly(player(1, 20));
    assertThat(entries(table, "")).isEqualTo(1);
  }

  @Test
  void callsThatDoNotWaitForEachOtherWinInTheirOrder() {
    List<CompletionStage<Void>> first = new ArrayList<>();
    var release = hold(Script.Sent::isRead, () -> first.add(ranking.putAsync(player(1, 90))));
    script.heal();

    ranking.put(player(1, 20));
    release.complete(null);
    first.get(0).toCompletableFuture().join();

    assertThat(top()).containsExactly(player(1, 20));
  }

  @Test
  void aPutThatIsCancelledOrFailsWhileItReadsWritesNothing() {
    List<CompletionStage<Void>> put = new ArrayList<>();
    var release = hold(Script.Sent::isRead, () -> put.add(ranking.putAsync(player(1, 90))));
    put.get(0).toCompletableFuture().cancel(true);
    release.complete(null);

    script.reply(sent -> CompletableFuture.failedFuture(Errors.timeout()));
    assertThatThrownBy(() -> ranking.put(player(2, 5)))
        .isInstanceOfSatisfying(
            RequestFailedException.class, e -> assertThat(e.mayHaveBeenApplied()).isFalse());
    script.heal();
    scripted.close();

    assertThat(sorted(table)).isEmpty();
  }

  @Test
  void aBucketThatFailsInEitherTableFailsThePage() {
    ranking.putAll(players(40));
    for (boolean side : List.of(true, false)) {
      script.reply(
          sent ->
              sent.bucket() == 2 && sent.cql().contains("_ranking") == side
                  ? CompletableFuture.failedFuture(Errors.unavailable())
                  : sent.execute());

      assertThatThrownBy(() -> ranking.query(BOARD).first(40))
          .isInstanceOfSatisfying(
              RequestFailedException.class, e -> assertThat(e.buckets()).containsExactly(2));
    }
    script.heal();
    assertThat(ranking.query(BOARD).first(40).items()).isEqualTo(sorted(table));
  }

  @Test
  void callersThatArriveDuringAReadShareTheNext() {
    ranking.putAll(players(3));
    List<CompletionStage<Page<Player>>> pages = new ArrayList<>();
    script.takeRequests();
    ranking.query(BOARD).first(10);
    int perRead = script.takeRequests();

    var release = hold(sent -> true, () -> pages.add(ranking.query(BOARD).firstAsync(10)));
    IntStream.range(0, 20).forEach(i -> pages.add(ranking.query(BOARD).firstAsync(10)));
    release.complete(null);

    assertThat(pages)
        .allSatisfy(
            page -> assertThat(page.toCompletableFuture().join().items()).isEqualTo(sorted(table)));
    assertThat(script.takeRequests()).isEqualTo(2 * perRead);
  }

  @Test
  void theCacheServesEachPageAndShowsOwnWritesAtOnce() {
    TableBuilder<Player> builder =
        scripted.table(table, Player.class).buckets("bucket", 4).cacheFor(Duration.ofHours(1));
    Ranking<Player> cached = builder.openRanking("score");
    cached.putAll(List.of(player(1, 10), player(2, 20), player(3, 30)));
    assertThat(builder.open().query(BOARD).first(2).items()).startsWith(player(1, 10));
    List<Player> before = paged(cached.query(BOARD), 2);
    script.takeRequests();

    assertThat(paged(cached.query(BOARD), 2)).isEqualTo(before).isEqualTo(sorted(table));
    assertThat(script.takeRequests()).isZero();

    cached.put(player(9, 99));
    assertThat(paged(cached.query(BOARD), 2)).isEqualTo(sorted(table)).hasSize(4);
    cached.delete(BOARD, 1);
    assertThat(paged(cached.query(BOARD), 2)).isEqualTo(sorted(table)).hasSize(3);
    assertThat(cached.get(BOARD, 1)).isEmpty();
    cached.putAll(List.of(player(1, 1)), row -> Instant.now().plusSeconds(1));
    assertThat(cached.get(BOARD, 1)).contains(player(1, 1));
  }
}
