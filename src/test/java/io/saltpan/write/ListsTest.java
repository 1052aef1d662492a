package io.saltpan.write;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.DriverTimeoutException;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.Statement;
import io.saltpan.Batch;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.RequestFailedException;
import io.saltpan.Saltpan;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.time.Instant;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Writing a non-frozen list twice at one timestamp doubles it, so repeats need care. */
class ListsTest {
  record Basket(String owner, int id, List<Integer> items, List<String> notes, Set<Integer> tags) {}

  private static final String NAME =
      Twin.table(
          "owner text, bucket int, id int, items list<int>, notes list<text>, tags set<int>",
          "owner, bucket",
          "id ASC");
  private static final Script SCRIPT = new Script(SESSION);
  @AutoClose private static final Saltpan PAN = Saltpan.builder(SCRIPT.session()).build();
  private static final BucketedTable<Basket> BASKETS =
      PAN.table(NAME, Basket.class).buckets("bucket", 2).open();
  private static final CallOptions STAMPED =
      CallOptions.none().withTimestamp(Instant.parse("2020-01-01T00:00:00Z"));

  private final String owner = freshKey();
  private final List<Basket> rows =
      IntStream.range(0, 6).mapToObj(id -> basket(id, List.of(1, 2, 1))).toList();

  @AfterEach
  void heal() {
    SCRIPT.heal();
  }

  @ParameterizedTest
  @ValueSource(strings = {"put", "putAll", "batch"})
  void aWriteWhoseRepliesAreLostLeavesEachElementOnce(String call) {
    Queue<Statement<?>> attempts = loseReplies(2);

    write(call, BASKETS);

    SCRIPT.heal();
    assertThat(attempts)
        .hasSizeGreaterThan(2)
        .as("left for the driver to repeat")
        .noneMatch(Statement::isIdempotent);
    assertThat(BASKETS.query(owner).stream()).isEqualTo(rows);
  }

  @ParameterizedTest
  @ValueSource(strings = {"put", "putAll", "batch"})
  void aCallerMayRepeatAWriteUnderItsOwnTimestamp(String call) {
    for (int i = 0; i < 3; i++) {
      write(call, BASKETS.with(STAMPED));

      assertThat(BASKETS.query(owner).stream()).isEqualTo(rows);
    }
  }

  @Test
  void underACallersTimestampALostReplyFailsTheCallWhichIsSafeToRepeat() {
    Queue<Statement<?>> attempts = loseReplies(1);

    assertThatThrownBy(() -> BASKETS.with(STAMPED).put(rows.get(0)))
        .isInstanceOfSatisfying(
            RequestFailedException.class, e -> assertThat(e.mayHaveBeenApplied()).isTrue());
    assertThat(attempts).hasSize(1);

    BASKETS.with(STAMPED).put(rows.get(0));
    assertThat(BASKETS.get(owner, 0)).contains(rows.get(0));
  }

  @Test
  void anOldWriteLeavesTheSameElementsOfANewerListAlone() {
    Basket newer = basket(0, List.of(2, 1, 9));
    BASKETS.put(newer);

    BASKETS.with(STAMPED).put(rows.get(0));

    assertThat(BASKETS.get(owner, 0)).contains(newer);
  }

  @Test
  void aRepeatDoesNotUndoANewerPut() {
    CompletableFuture<AsyncResultSet> lost = new CompletableFuture<>();
    CompletableFuture<Object> applied = new CompletableFuture<>();
    SCRIPT.reply(sent -> sent.execute().thenApply(applied::complete).thenCompose(unused -> lost));
    CompletionStage<Void> first = BASKETS.putAsync(rows.get(0));
    applied.join();
    SCRIPT.heal();
    Basket newer = basket(0, List.of(0));
    BASKETS.put(newer);

    lost.completeExceptionally(new DriverTimeoutException("lost"));
    first.toCompletableFuture().join();

    assertThat(BASKETS.get(owner, 0)).contains(newer);
  }

  private void write(String call, BucketedTable<Basket> table) {
    switch (call) {
      case "put" -> rows.forEach(table::put);
      case "putAll" -> table.putAll(rows);
      default -> {
        Batch batch = PAN.batch();
        for (Basket row : rows) {
          batch = batch.put(table, row);
        }
        batch.run();
      }
    }
  }

  /** Every request is applied, and the first few then time out. */
  private static Queue<Statement<?>> loseReplies(int count) {
    Queue<Statement<?>> attempts = new ConcurrentLinkedQueue<>();
    AtomicInteger left = new AtomicInteger(count);
    SCRIPT.reply(
        sent -> {
          attempts.add(sent.statement());
          return left.getAndDecrement() > 0
              ? sent.execute()
                  .thenCompose(
                      done -> CompletableFuture.failedFuture(new DriverTimeoutException("lost")))
              : sent.execute();
        });
    return attempts;
  }

  private Basket basket(int id, List<Integer> items) {
    return new Basket(owner, id, items, id % 2 == 0 ? List.of() : List.of("n"), Set.of(7));
  }
}
