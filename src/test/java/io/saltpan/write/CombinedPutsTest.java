package io.saltpan.write;

import static io.saltpan.faults.Rig.eventually;
import static io.saltpan.faults.Rig.failureOf;
import static io.saltpan.faults.Rig.resultOf;
import static io.saltpan.faults.Rig.within;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Twin.freshKey;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.Statement;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.DeadlineExceededException;
import io.saltpan.Ranking;
import io.saltpan.RequestFailedException;
import io.saltpan.SaltpanException;
import io.saltpan.faults.Errors;
import io.saltpan.faults.Gate;
import io.saltpan.faults.Rig;
import io.saltpan.internal.facade.PausedTimer;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Phaser;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Puts that come for a partition while another is in flight. */
@Timeout(60)
class CombinedPutsTest {
  record Card(String deck, int id, String text, Set<Integer> tags, List<Integer> steps) {}

  private static final String COMBINED = "saltpan.puts.combined";
  private static final CallOptions NONE = CallOptions.none();
  private static final Twin<Card> TWIN =
      Twin.create(
          Card.class,
          "deck text, id int, text text, tags set<int>, steps list<int>",
          "deck",
          "bucket int",
          "id ASC");

  private final Rig rig = new Rig();
  private final BucketedTable<Card> cards = TWIN.in(rig.pan).buckets("bucket", 1).open();
  private final String deck = freshKey();
  private final List<Statement<?>> sent = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Void> released = new CompletableFuture<>();
  private Gate held;
  private PausedTimer timer;
  private long combinedBefore;

  /** Puts go singly until the statement for a batch is prepared. */
  @BeforeEach
  void prepare() {
    combineSome(id -> cards.putAsync(new Card("other " + deck, id, "", Set.of(), List.of())));
  }

  private void combineSome(IntFunction<CompletionStage<Void>> put) {
    eventually()
        .until(
            () -> {
              long before = rig.count(COMBINED);
              IntStream.range(0, 8).mapToObj(put).toList().forEach(Rig::resultOf);
              combinedBefore = rig.count(COMBINED);
              return combinedBefore > before;
            });
  }

  @AfterEach
  void close() {
    released.complete(null);
    if (timer != null) {
      timer.resume();
    }
    rig.close();
  }

  private Card card(int id) {
    return card(id, "card " + id);
  }

  private Card card(int id, String text) {
    return new Card(deck, id, text, Set.of(), List.of());
  }

  private List<Card> range(int from, int to) {
    return IntStream.range(from, to).mapToObj(this::card).toList();
  }

  private List<CompletionStage<Void>> put(List<Card> rows) {
    return rows.stream().map(cards::putAsync).toList();
  }

  private void holdAPut() {
    holdAPut(Script.Sent::execute);
  }

  /** Leaves card 0 in flight and the timer paused. {@code later} answers all other writes. */
  private void holdAPut(Function<Script.Sent, CompletableFuture<AsyncResultSet>> later) {
    timer = new PausedTimer(rig.pan);
    held = rig.holdAll();
    var unused = cards.putAsync(card(0));
    held.awaitAnswers(1);
    rig.script.reply(
        request -> {
          if (request.isRead()) {
            return request.execute();
          }
          sent.add(request.statement());
          return later.apply(request);
        });
  }

  private void finish(List<CompletionStage<Void>> puts) {
    held.open();
    released.complete(null);
    puts.forEach(Rig::resultOf);
  }

  private CompletableFuture<AsyncResultSet> answerOnFinish(Script.Sent request) {
    return request.execute().thenCombine(released, (answer, unused) -> answer);
  }

  private static boolean isBatch(Script.Sent request) {
    return request.statement() instanceof BatchStatement;
  }

  private List<Integer> rowsPerRequest() {
    return sent.stream().map(each -> each instanceof BatchStatement b ? b.size() : 1).toList();
  }

  private List<Card> stored() {
    return cards.query(deck).gt("id", 0).stream().toList();
  }

  @Test
  void aLonePutGoesAtOnceAndWithoutTheTimer() {
    timer = new PausedTimer(rig.pan);
    rig.script.takeRequests();

    range(1, 6).forEach(row -> resultOf(cards.putAsync(row)));

    assertThat(rig.script.takeRequests()).isEqualTo(5);
    assertThat(rig.count(COMBINED)).isEqualTo(combinedBefore);
  }

  @Test
  void putsBehindAnotherShareOneRequestThatIsRoutedToTheirPartition() {
    holdAPut();
    List<CompletionStage<Void>> puts = put(range(1, 8));
    assertThat(sent).isEmpty();

    finish(puts);
    resultOf(cards.putAsync(card(8)));

    assertThat(rowsPerRequest()).containsExactly(7, 1);
    BatchStatement batch = (BatchStatement) sent.get(0);
    assertThat(batch.getBatchType()).isEqualTo(BatchType.UNLOGGED);
    assertThat(batch.isIdempotent()).isTrue();
    assertThat(batch.getRoutingKey()).isNotNull().isEqualTo(sent.get(1).getRoutingKey());
    assertThat(batch.getRoutingKeyspace()).isEqualTo(sent.get(1).getRoutingKeyspace());
    assertThat(rig.count(COMBINED) - combinedBefore).isEqualTo(7);
    assertThat(stored()).isEqualTo(range(1, 9));
  }

  @Test
  void putsOfOneRowEndAsIfSentApart() {
    Random random = new Random(7);
    List<Card> rows =
        IntStream.range(0, 90)
            .mapToObj(
                i ->
                    new Card(
                        deck,
                        1 + random.nextInt(12),
                        random.nextInt(4) == 0 ? null : "v" + random.nextInt(100),
                        random.nextInt(4) == 0 ? Set.of() : Set.of(random.nextInt(9)),
                        List.of()))
            .toList();
    // The first put without any value waits for a note, and could miss the batch meanwhile.
    cards.put(new Card(freshKey(), 1, null, Set.of(), List.of()));
    holdAPut();

    finish(put(rows));
    TWIN.insert(rows);

    assertThat(rowsPerRequest()).containsExactly(90);
    assertThat(stored()).isEqualTo(TWIN.select("deck = ?", deck));
  }

  @Test
  void eachPutKeepsItsTimestampTtlAndUnsetColumns() {
    Instant past = Instant.parse("2020-01-01T00:00:00Z");
    holdAPut();

    finish(
        List.of(
            cards.putAsync(card(1, "kept")),
            cards.with(NONE.withTimestamp(past)).putAsync(card(1, "older")),
            cards
                .with(NONE.withNullsUnset(true))
                .putAsync(new Card(deck, 1, null, Set.of(5), null)),
            cards.with(NONE.withTimestamp(past)).putAsync(card(2)),
            cards.with(NONE.withTtl(Duration.ofHours(1))).putAsync(card(3))));

    assertThat(rowsPerRequest()).containsExactly(5);
    assertThat(stored())
        .containsExactly(new Card(deck, 1, "kept", Set.of(5), List.of()), card(2), card(3));
    String cql = "SELECT WRITETIME(text), TTL(text) FROM %s WHERE deck = ? AND bucket = 0";
    List<Row> cells = SESSION.execute(cql.formatted(TWIN.salted()), deck).all();
    assertThat(cells.get(2).getLong(0)).isEqualTo(past.toEpochMilli() * 1000);
    assertThat(cells.get(2).isNull(1)).isTrue();
    assertThat(cells.get(3).getInt(1)).isBetween(3000, 3600);
  }

  @Test
  void onlyPutsOfOnePartitionLevelAndProfileShare() {
    BucketedTable<Card> atAll = cards.with(NONE.withConsistency(ConsistencyLevel.ALL));
    holdAPut(this::answerOnFinish);

    List<CompletionStage<Void>> puts = new ArrayList<>();
    range(1, 5).forEach(row -> puts.add(atAll.putAsync(row)));
    puts.add(cards.with(NONE.withExecutionProfile("default")).putAsync(card(5)));
    puts.add(cards.putAsync(new Card(freshKey(), 1, "", Set.of(), List.of())));
    assertThat(rowsPerRequest()).containsExactly(1, 1, 1);
    puts.addAll(put(range(6, 8)));
    finish(puts);

    assertThat(sent)
        .filteredOn(BatchStatement.class::isInstance)
        .extracting(batch -> ((BatchStatement) batch).size() + " " + batch.getConsistencyLevel())
        .containsExactlyInAnyOrder("3 ALL", "2 null");
  }

  @Test
  void listsLargeRowsShortDeadlinesBlockingPutsAndOtherWritesDoNotWait() {
    holdAPut();

    resultOf(cards.putAsync(new Card(deck, 1, "", Set.of(), List.of(1, 2))));
    resultOf(cards.putAsync(card(2, "x".repeat(20_000))));
    resultOf(cards.with(within(190)).putAsync(card(3)));
    resultOf(cards.putAllAsync(List.of(card(4))));
    resultOf(cards.deleteAsync(deck, 4));

    cards.put(card(5));

    assertThat(rowsPerRequest()).containsExactly(1, 1, 1, 1, 1, 1);
  }

  @Test
  void aFullBatchLeavesAtOnce() {
    holdAPut(this::answerOnFinish);

    List<CompletionStage<Void>> puts = new ArrayList<>(put(range(1, 101)));
    String wide = "x".repeat(15_000);
    puts.addAll(put(IntStream.range(101, 111).mapToObj(id -> card(id, wide)).toList()));
    assertThat(rowsPerRequest()).containsExactly(100, 8);

    finish(puts);
    assertThat(rowsPerRequest()).containsExactly(100, 8, 2);
    assertThat(stored()).hasSize(110);
  }

  @Test
  void aStuckRequestDoesNotHoldThePutsBehindIt() {
    holdAPut();
    List<CompletionStage<Void>> puts = put(range(1, 4));

    timer.resume();

    puts.forEach(Rig::resultOf);
    assertThat(rowsPerRequest()).containsExactly(3);
    assertThat(stored()).isEqualTo(range(1, 4));
  }

  @Test
  void aPutThatIsCancelledOrLateWhileItWaitsIsNeverSent() {
    holdAPut();
    CompletionStage<Void> late = cards.with(within(600)).putAsync(card(1));
    long deadline = System.nanoTime() + Duration.ofMillis(600).toNanos();
    cards.putAsync(card(2)).toCompletableFuture().cancel(false);
    List<CompletionStage<Void>> others = put(range(3, 5));
    eventually().until(() -> System.nanoTime() - deadline > 0);

    timer.resume();

    assertThat((DeadlineExceededException) failureOf(late))
        .returns(false, SaltpanException::mayHaveBeenApplied);
    finish(others);
    assertThat(rowsPerRequest()).containsExactly(2);
    assertThat(stored()).isEqualTo(range(3, 5));
  }

  @Test
  void aPutThatIsLateInFlightMayBeAppliedAndLeavesTheOthersTheirAnswer() {
    CompletableFuture<Void> answer = new CompletableFuture<>();
    holdAPut(request -> request.execute().thenCombine(answer, (result, unused) -> result));
    CompletionStage<Void> late = cards.with(within(600)).putAsync(card(1));
    List<CompletionStage<Void>> others = put(range(2, 4));

    timer.resume();

    assertThat((DeadlineExceededException) failureOf(late))
        .returns(true, SaltpanException::mayHaveBeenApplied);
    answer.complete(null);
    finish(others);
    assertThat(rowsPerRequest()).containsExactly(3);
  }

  @Test
  void aRowThatTheServerRefusesFailsOnlyItsCaller() {
    BucketedTable<Integer> raw = withInvalidTextInNine();
    combineSome(id -> raw.putAsync(-1 - id));
    holdAPut();
    List<CompletionStage<Void>> good = put(range(1, 4));
    CompletionStage<Void> bad = raw.putAsync(9);

    finish(good);

    assertThat((RequestFailedException) failureOf(bad))
        .hasMessageContaining("after 1 attempt")
        .hasCauseInstanceOf(InvalidQueryException.class)
        .returns(false, SaltpanException::mayHaveBeenApplied);
    assertThat(rowsPerRequest()).containsExactly(4, 1, 1, 1, 1);
    assertThat(stored()).isEqualTo(range(1, 4));
    assertThat(rig.count("saltpan.retries")).isZero();
    timer.resume();
    prepare();
  }

  @SuppressWarnings("CheckReturnValue") // The builder changes in place.
  private BucketedTable<Integer> withInvalidTextInNine() {
    return rig.pan
        .<Integer>table(
            TWIN.salted(),
            row -> row.getInt("id"),
            (id, bound) ->
                bound
                    .setString("deck", deck)
                    .setInt("id", id)
                    .setBytesUnsafe(
                        "text", ByteBuffer.wrap(new byte[] {(byte) (id == 9 ? -1 : 'a')})))
        .open();
  }

  @Test
  void aRefusalAfterABatchOfUnknownEffectSaysThatThePutMayBeApplied() {
    holdAPut(
        request ->
            failedFuture(isBatch(request) ? new IllegalStateException() : Errors.invalid("no")));
    List<CompletionStage<Void>> puts = put(range(1, 3));

    held.open();

    for (CompletionStage<Void> put : puts) {
      assertThat((RequestFailedException) failureOf(put))
          .hasCauseInstanceOf(InvalidQueryException.class)
          .returns(true, SaltpanException::mayHaveBeenApplied);
    }
  }

  @Test
  void batchesShrinkIfTheServerRefusesOneWhosePutsWorkAlone() {
    holdAPut(
        request ->
            request.statement() instanceof BatchStatement batch && batch.size() > 30
                ? failedFuture(Errors.invalid("too many statements"))
                : request.execute());
    finish(put(range(1, 41)));
    Gate gate = rig.holdAll();
    rig.script.takeRequests();

    List<CompletionStage<Void>> puts = put(range(41, 82));

    assertThat(rig.script.takeRequests()).as("one put, and twice twenty").isEqualTo(3);
    gate.open();
    finish(puts);
    assertThat(stored()).isEqualTo(range(1, 82));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTransientFailureCostsEachPutOneAttemptAndCountsForEachCall(boolean applied) {
    holdAPut(
        request ->
            failedFuture(applied && isBatch(request) ? Errors.timeout() : Errors.unavailable()));
    List<CompletionStage<Void>> puts = put(range(1, 4));

    held.open();
    timer.resume();

    for (CompletionStage<Void> put : puts) {
      assertThat((RequestFailedException) failureOf(put))
          .hasMessageContaining("after 4 attempt")
          .returns(applied, SaltpanException::mayHaveBeenApplied);
    }
    assertThat(rowsPerRequest()).hasSize(1 + 3 * 3).startsWith(3);
    assertThat(rig.breaker(TWIN.salted(), "write").getMetrics().getNumberOfFailedCalls())
        .isEqualTo(3);
  }

  @Test
  void aRetryAfterALostBatchDoesNotUndoALaterPut() {
    holdAPut(request -> isBatch(request) ? Errors.lose(request) : request.execute());
    List<CompletionStage<Void>> puts = put(range(1, 3));
    held.open();
    resultOf(cards.putAsync(card(1, "later")));

    timer.resume();

    finish(puts);
    assertThat(rig.count("saltpan.retries")).isEqualTo(2);
    assertThat(stored()).containsExactly(card(1, "later"), card(2));
  }

  @Test
  void queuedPutsThatTheDriverRefusesAtOnceDoNotDeepenTheStack() {
    try (Rig narrow = new Rig(pan -> pan.maxRequests(2))) {
      narrow.scores.put(narrow.score(0));
      PausedTimer paused = new PausedTimer(narrow.pan);
      Gate gate = narrow.holdAll();
      var unused = narrow.scores.putAsync(narrow.score(0));
      gate.awaitAnswers(1);
      List<Long> depths = new CopyOnWriteArrayList<>();
      narrow.failAll(
          () -> {
            depths.add(StackWalker.getInstance().walk(Stream::count));
            return Errors.invalid("no");
          });
      List<CompletionStage<Void>> puts =
          Stream.generate(() -> narrow.scores.putAsync(narrow.score(0))).limit(200).toList();

      gate.open();
      paused.resume();

      assertThat(puts).allMatch(put -> failureOf(put) instanceof RequestFailedException);
      assertThat(Collections.max(depths) - Collections.min(depths)).isLessThan(puts.size());
    }
  }

  @Test
  void aCallbackMayWaitForAnotherPutOfItsBatch() {
    holdAPut();
    List<CompletionStage<Void>> puts = put(range(1, 9));
    Phaser all = new Phaser(puts.size());
    List<CompletionStage<Void>> callbacks =
        puts.stream().map(put -> put.thenRun(all::arriveAndAwaitAdvance)).toList();

    timer.resume();

    finish(callbacks);
    assertThat(rowsPerRequest()).containsExactly(8);
  }

  @Test
  void rankedPutsBringTheirSideStatements() {
    record Player(String board, int id, int score) {}
    Twin<Player> twin =
        Twin.create(Player.class, "board text, id int, score int", "board", "bucket int", "id ASC");
    Ranking<Player> ranking = twin.in(rig.pan).buckets("bucket", 2).openRanking("score");
    combineSome(id -> ranking.putAsync(new Player("other", id, id)));
    Random random = new Random(3);
    List<Player> rows =
        Stream.generate(() -> new Player(deck, random.nextInt(40), random.nextInt(1000)))
            .limit(400)
            .toList();

    rows.stream().map(ranking::putAsync).toList().forEach(Rig::resultOf);
    twin.insert(rows);

    assertThat(rig.count(COMBINED)).isGreaterThan(combinedBefore);
    assertThat(ranking.query(deck).first(50).items())
        .isEqualTo(
            twin.select("board = ?", deck).stream()
                .sorted(Comparator.comparing(Player::score).reversed())
                .toList());
  }
}
