package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Paging.assertReadsBothWays;
import static io.saltpan.testing.Stubs.stub;
import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.ExecutionInfo;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.RequestFailedException;
import io.saltpan.Saltpan;
import io.saltpan.testing.Paging;
import io.saltpan.testing.Script;
import io.saltpan.testing.Seeds;
import io.saltpan.testing.Twin;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Order and paging, with rows in chosen buckets and replies in a chosen order. */
class PagingTest {
  private static final Twin<Score> TWIN = Score.createTables();
  private static final Script SCRIPT = new Script(SESSION);
  @AutoClose private static final Saltpan PAN = Saltpan.builder(SCRIPT.session()).build();

  @AutoClose
  private static final Saltpan UNGROUPED =
      Saltpan.builder(SCRIPT.session()).bucketsPerRequest(1).build();

  private static final BucketedTable<Score> SCORES = open(PAN);

  /** The length of a player's name chooses the bucket. */
  private static BucketedTable<Score> open(Saltpan pan) {
    return TWIN.in(pan)
        .buckets("bucket", 0, 3, "length", v -> ((String) v.get(1)).length() % 4)
        .open();
  }

  private final String board = freshKey();
  private final Query<Score> query = SCORES.query(board);

  @AfterEach
  void heal() {
    SCRIPT.heal();
  }

  @Test
  void theTopRowsMayAllBeInOneBucket() {
    put(row(1, "a"), row(2, "a"), row(7, "bb"), row(8, "bb"), row(9, "bb"));

    assertThat(query.first(3).items()).extracting(Score::score).containsExactly(9, 8, 7);
    assertReadsBothWays(query, 3, twinRows());
  }

  @Test
  void textIsOrderedByItsBytesAndNotAsInJava() {
    put(row(1, "\uD83D\uDE00"), row(1, "\uFF04"));

    assertThat(query.first(1).items()).containsExactly(row(1, "\uFF04"));
    assertReadsBothWays(query, 1, twinRows());
  }

  @Test
  void aPageMayEndWithinATieOnTheFirstColumn() {
    put(row(20, "a"), row(10, "b"), row(10, "c"), row(5, "d"));

    assertThat(query.after(query.first(2).nextCursor().orElseThrow()).first(2).items())
        .containsExactly(row(10, "c"), row(5, "d"));
    assertReadsBothWays(query, 2, twinRows());
  }

  @Test
  void emptyPagesMarkedMoreDoNotEndABucket() {
    put(row(99, "a"), row(1, "bb"));
    AtomicInteger asked = new AtomicInteger();
    SCRIPT.reply(
        sent -> {
          if (sent.bucket() != 1) {
            return sent.execute();
          }
          return asked.incrementAndGet() <= 2
              ? CompletableFuture.completedFuture(emptyPageMarkedMore())
              : SESSION
                  .executeAsync(sent.first().setPagingState((ByteBuffer) null))
                  .toCompletableFuture();
        });

    assertThat(open(UNGROUPED).query(board).first(1).items()).containsExactly(row(99, "a"));
    assertThat(asked).hasValue(3);
  }

  @Test
  void norDoesAnEmptyPageForAGroupOfBuckets() {
    put(row(99, "a"), row(1, "bb"));
    SCRIPT.reply(
        sent ->
            sent.cql().contains(" IN ?")
                ? CompletableFuture.completedFuture(emptyPageMarkedMore())
                : sent.execute());

    Page<Score> page = query.first(5);

    assertThat(page.items()).containsExactly(row(99, "a"), row(1, "bb"));
    assertThat(page.cost().requests()).isEqualTo(1 + 4);
  }

  @Test
  void aReadWhoseErrorTheDriverIgnoredIsRepeatedAndNotTakenForAnEmptyBucket() {
    put(row(99, "a"), row(1, "bb"));
    ExecutionInfo noReply = stub(ExecutionInfo.class, Map.of("getResponseSizeInBytes", -1));
    AsyncResultSet madeUp =
        stub(
            AsyncResultSet.class,
            Map.of(
                "remaining",
                0,
                "currentPage",
                List.of(),
                "hasMorePages",
                false,
                "getExecutionInfo",
                noReply));
    SCRIPT.reply(
        sent -> {
          SCRIPT.heal();
          return CompletableFuture.completedFuture(madeUp);
        });

    Page<Score> page = query.first(5);

    assertThat(page.items()).containsExactly(row(99, "a"), row(1, "bb"));
    assertThat(page.cost().retries()).isEqualTo(1);
  }

  @Test
  void aBucketThatChangesBetweenItsGroupsAnswerAndItsTopUpRepeatsNoRow() {
    put(IntStream.range(0, 40).mapToObj(i -> row(i, "a")).toArray(Score[]::new));
    List<Score> before = twinRows();
    CompletableFuture<Void> answered = new CompletableFuture<>();
    CompletableFuture<Void> changed = new CompletableFuture<>();
    SCRIPT.reply(
        sent ->
            sent.cql().contains(" IN ?")
                ? sent.execute()
                    .thenCompose(
                        answer -> {
                          answered.complete(null);
                          return changed.thenApply(unused -> answer);
                        })
                : sent.execute());

    CompletableFuture<Page<Score>> page = query.firstAsync(30).toCompletableFuture();
    answered.join();
    put(IntStream.range(100, 190).mapToObj(i -> row(i, "a")).toArray(Score[]::new));
    changed.complete(null);

    assertThat(page.join().items()).isEqualTo(before.subList(0, 30));
  }

  @Test
  void aGroupThatFailsNamesAllOfItsBuckets() {
    SCRIPT.reply(
        sent -> CompletableFuture.failedFuture(new InvalidQueryException(null, "refused")));

    assertThatThrownBy(() -> query.first(1))
        .isInstanceOfSatisfying(
            RequestFailedException.class, e -> assertThat(e.buckets()).containsExactly(0, 1, 2, 3));
  }

  @Test
  void theOrderInWhichBucketsAnswerDoesNotMatter() {
    put(IntStream.range(0, 12).mapToObj(i -> row(i / 3, "p".repeat(1 + i))).toArray(Score[]::new));
    List<Score> expected = twinRows();
    Query<Score> query = open(UNGROUPED).query(board);

    for (List<Integer> order : permutations(List.of(0, 1, 2, 3))) {
      List<Score> read = new ArrayList<>();
      Optional<Query<Score>> next = Optional.of(query);
      while (next.isPresent()) {
        Collections.rotate(order, 1);
        Queue<Integer> answered = answerInOrder(order);
        Page<Score> page = next.get().first(5);
        assertThat(answered.stream().distinct()).containsExactlyElementsOf(order);
        read.addAll(page.items());
        next = page.nextCursor().map(query::after);
      }
      assertThat(read).as("ending with %s", order).isEqualTo(expected);
    }
  }

  /** Each page must be what the twin has, at that moment, beyond the page before it. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3})
  void rowsWrittenOrDeletedBetweenPagesDisturbNoOthers(int trial) {
    Seeds.run(trial, random -> pageWhileWriting(random, trial % 2 == 1, trial >= 2));
  }

  private void pageWhileWriting(Random random, boolean reversed, boolean backward) {
    Supplier<Score> any = () -> row(random.nextInt(12), "p".repeat(1 + random.nextInt(12)));
    put(Stream.generate(any).limit(90).toArray(Score[]::new));
    // Two at each end, so that no new row comes between the first cursor and the row beside it.
    put(row(99, "p"), row(98, "p"), row(-1, "p"), row(-2, "p"));
    Comparator<Score> stored =
        Comparator.comparing(Score::score).reversed().thenComparing(Score::player);
    Comparator<Score> travel = reversed == backward ? stored : stored.reversed();
    Query<Score> rows = reversed ? query.reversed() : query;
    Set<Score> untouched = new HashSet<>(twinRows());
    Page<Score> start = rows.first(backward ? untouched.size() - 1 : 1);
    List<Score> seen = new ArrayList<>(List.of(Collections.min(untouched, travel)));

    for (Optional<String> cursor = start.nextCursor(); cursor.isPresent(); ) {
      Score edge = seen.get(seen.size() - 1);
      for (Score gone : List.of(any.get(), random.nextBoolean() ? edge : any.get())) {
        SCORES.delete(board, gone.score(), gone.player());
        TWIN.delete("board = ? AND score = ? AND player = ?", board, gone.score(), gone.player());
        untouched.remove(gone);
      }
      put(any.get(), any.get());
      List<Score> ahead =
          twinRows().stream().filter(r -> travel.compare(r, edge) > 0).sorted(travel).toList();
      int size = 1 + random.nextInt(8);

      Page<Score> page =
          (backward ? rows.before(cursor.get()) : rows.after(cursor.get())).first(size);

      List<Score> met = backward ? Paging.reversed(page.items()) : page.items();
      assertThat(met).isEqualTo(ahead.subList(0, Math.min(size, ahead.size())));
      cursor = backward ? page.previousCursor() : page.nextCursor();
      assertThat(cursor.isPresent()).isEqualTo(ahead.size() > size);
      seen.addAll(met);
    }
    assertThat(seen).doesNotHaveDuplicates().containsAll(untouched);
  }

  @Test
  void aPageBeforeACursorHasNoNextOnceAllThatFollowedIsGone() {
    put(row(2, "a"), row(1, "a"));
    String cursor = query.first(1).nextCursor().orElseThrow();
    SCORES.delete(board, 1, "a");

    Page<Score> page = query.before(cursor).first(5);

    assertThat(page.items()).containsExactly(row(2, "a"));
    assertThat(page.nextCursor()).isEmpty();
    assertThat(query.after(cursor).first(5).items()).isEmpty();
  }

  /** Holds each bucket's replies until the bucket before it has given one. */
  private static Queue<Integer> answerInOrder(List<Integer> order) {
    Queue<Integer> answered = new ConcurrentLinkedQueue<>();
    List<CompletableFuture<Void>> turns =
        Stream.generate(CompletableFuture<Void>::new).limit(5).toList();
    turns.get(0).complete(null);
    SCRIPT.reply(
        sent -> {
          int place = order.indexOf(sent.bucket());
          CompletableFuture<AsyncResultSet> reply = new CompletableFuture<>();
          var unused =
              sent.execute()
                  .thenAcceptBoth(
                      turns.get(place),
                      (answer, turn) -> {
                        answered.add(sent.bucket());
                        reply.complete(answer);
                        turns.get(place + 1).complete(null);
                      });
          return reply;
        });
    return answered;
  }

  private static List<List<Integer>> permutations(List<Integer> items) {
    if (items.isEmpty()) {
      return List.of(new ArrayList<>());
    }
    List<List<Integer>> all = new ArrayList<>();
    for (int last : items) {
      for (List<Integer> rest : permutations(items.stream().filter(i -> i != last).toList())) {
        rest.add(last);
        all.add(rest);
      }
    }
    return all;
  }

  private static AsyncResultSet emptyPageMarkedMore() {
    ExecutionInfo info =
        stub(
            ExecutionInfo.class,
            Map.of("getPagingState", ByteBuffer.allocate(1), "getResponseSizeInBytes", 20));
    return stub(
        AsyncResultSet.class,
        Map.of(
            "remaining",
            0,
            "currentPage",
            List.of(),
            "hasMorePages",
            true,
            "getExecutionInfo",
            info));
  }

  private Score row(int score, String player) {
    return new Score(board, score, player, 0);
  }

  private void put(Score... rows) {
    SCORES.putAll(List.of(rows));
    TWIN.insert(List.of(rows));
  }

  private List<Score> twinRows() {
    return TWIN.select("board = ?", board);
  }
}
