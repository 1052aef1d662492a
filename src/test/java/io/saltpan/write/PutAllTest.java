package io.saltpan.write;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.cql.BoundStatement;
import com.datastax.oss.driver.api.core.cql.Statement;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.DeadlineExceededException;
import io.saltpan.PutAllException;
import io.saltpan.RequestFailedException;
import io.saltpan.Saltpan;
import io.saltpan.testing.Script;
import io.saltpan.testing.Seeds;
import io.saltpan.testing.Twin;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class PutAllTest {
  private static final Twin<Note> TWIN = Note.createTables();
  private static final Script SCRIPT = new Script(SESSION);
  @AutoClose private static final Saltpan PAN = Saltpan.builder(SCRIPT.session()).build();

  /** A negative id has no bucket. */
  private static final BucketedTable<Note> NOTES =
      TWIN.in(PAN).buckets("bucket", 0, 3, "id % 4", v -> (int) v.get(0) % 4).open();

  private final String owner = freshKey();

  @AfterEach
  void heal() {
    SCRIPT.heal();
  }

  @Test
  void batchesAreUnloggedOfOnePartitionAndBoundedInRowsAndBytes() {
    Queue<Statement<?>> sent = new ConcurrentLinkedQueue<>();
    SCRIPT.reply(
        request -> {
          sent.add(request.statement());
          return request.execute();
        });
    List<Note> rows = new ArrayList<>(notes(1000));
    IntStream.range(0, 40)
        .forEach(i -> rows.add(new Note(owner + "wide", i, null, "x".repeat(30_000))));

    NOTES.putAll(rows);

    assertThat(sent).hasSize(2 * 4 * 3);
    for (Statement<?> statement : sent) {
      BatchStatement batch = (BatchStatement) statement;
      Set<String> partitions = new HashSet<>();
      batch.forEach(
          row ->
              partitions.add(
                  ((BoundStatement) row).getString("owner")
                      + ((BoundStatement) row).getInt("bucket")));
      assertThat(partitions).hasSize(1);
      assertThat(batch.getBatchType()).isEqualTo(BatchType.UNLOGGED);
      assertThat(batch.size()).isLessThanOrEqualTo(100);
      assertThat(batch.computeSizeInBytes(SESSION.getContext())).isLessThan(130 * 1024);
    }
    assertThat(NOTES.query(owner).stream()).isEqualTo(rows.subList(0, 1000));
    assertThat(NOTES.query(owner + "wide").stream()).isEqualTo(rows.subList(1000, 1040));
  }

  /** Texts fall as the input goes on, so a tie that the server settles by value would show. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theLastOfTwoRowsWinsHoweverFarApart(boolean nullsUnset) {
    List<Note> rows = new ArrayList<>();
    Seeds.run(
        0,
        random -> {
          for (int left = 19_000; left > 10_000; left--) {
            rows.add(
                new Note(
                    owner,
                    random.nextInt(1500),
                    "t" + left,
                    random.nextBoolean() ? null : "b" + left));
          }
        });
    Map<Integer, Note> expected = new TreeMap<>();
    for (Note row : rows) {
      expected.merge(
          row.id(),
          row,
          (old, next) ->
              nullsUnset && next.body() == null
                  ? new Note(owner, next.id(), next.title(), old.body())
                  : next);
    }

    NOTES
        .with(CallOptions.none().withNullsUnset(nullsUnset))
        .putAllAsync(rows)
        .toCompletableFuture()
        .join();

    assertThat(NOTES.query(owner).stream().toList()).isEqualTo(List.copyOf(expected.values()));
  }

  @Test
  void anEndlessInputIsReadOnlyAsFastAsItIsWritten() {
    AtomicInteger taken = new AtomicInteger();
    Iterable<Note> endless = () -> Stream.generate(() -> note(taken.getAndIncrement())).iterator();
    try (Saltpan pan = Saltpan.builder(SCRIPT.session()).build()) {
      BucketedTable<Note> notes = pan.table(TWIN.plain(), Note.class).open();
      SCRIPT.reply(request -> new CompletableFuture<>());

      assertThatThrownBy(
              () ->
                  notes
                      .with(CallOptions.none().withDeadline(Duration.ofSeconds(1)))
                      .putAll(endless))
          .isInstanceOfSatisfying(PutAllException.class, e -> assertThat(e.written()).isZero())
          .hasCauseInstanceOf(DeadlineExceededException.class);
    }
    assertThat(taken).hasValueBetween(1, 2 * 4096);
  }

  @Test
  void aFailureSaysWhereToResume() {
    List<Note> rows = notes(14_000);
    SCRIPT.reply(
        request ->
            request.bucket() == 2 && request.first().getInt("id") > 9000
                ? CompletableFuture.failedFuture(new InvalidQueryException(null, "refused"))
                : request.execute());

    PutAllException failure = catchThrowableOfType(PutAllException.class, () -> NOTES.putAll(rows));

    SCRIPT.heal();
    int written = (int) failure.written();
    assertThat(written).isBetween(4096, 9000);
    assertThat(failure.mayHaveBeenApplied()).isTrue();
    assertThat(failure)
        .hasMessageStartingWith(TWIN.salted())
        .hasCauseInstanceOf(RequestFailedException.class);
    assertThat(NOTES.query(owner).first(written).items()).isEqualTo(rows.subList(0, written));
    NOTES.putAll(rows.subList(written, rows.size()));
    assertThat(NOTES.query(owner).stream().toList()).isEqualTo(rows);
  }

  @Test
  void aFailingInputLeavesTheRowsBeforeItWritten() {
    RuntimeException broken = new UncheckedIOException(new IOException());
    IntFunction<Note> read =
        id -> {
          if (id == 7) {
            throw broken;
          }
          return note(id);
        };

    assertThatThrownBy(() -> NOTES.putAll(() -> IntStream.range(0, 99).mapToObj(read).iterator()))
        .isInstanceOfSatisfying(PutAllException.class, e -> assertThat(e.written()).isEqualTo(7))
        .hasCause(broken);
    assertThat(NOTES.query(owner).stream()).isEqualTo(notes(7));
  }

  static Stream<Arguments> refusedRows() {
    return Stream.of(
        arguments(null, "the row is null"),
        arguments(new Note(null, 1, "", ""), "owner is null"),
        arguments(new Note("x", -1, "", ""), "gave bucket -1"));
  }

  @ParameterizedTest
  @MethodSource("refusedRows")
  void exactlyTheRowsBeforeARefusedOneAreWritten(Note refused, String problem) {
    List<Note> rows = new ArrayList<>(notes(50));
    rows.set(30, refused);

    assertRefused(TWIN.salted(), () -> NOTES.putAll(rows), problem, "index 30");
    assertThat(NOTES.query(owner).stream()).isEqualTo(notes(30));
  }

  @Test
  void anEmptyInputSendsNothing() {
    SCRIPT.takeRequests();

    NOTES.putAll(List.of());

    assertThat(SCRIPT.takeRequests()).isZero();
  }

  private Note note(int id) {
    return new Note(owner, id, "title", null);
  }

  private List<Note> notes(int count) {
    return IntStream.range(0, count).mapToObj(this::note).toList();
  }
}
