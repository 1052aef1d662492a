package io.saltpan.cache;

import static io.saltpan.faults.Rig.BUCKETS;
import static io.saltpan.faults.Rig.REQUESTS_PER_PAGE;
import static io.saltpan.faults.Rig.SCORES;
import static io.saltpan.faults.Rig.eventually;
import static io.saltpan.faults.Rig.resultOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.RequestFailedException;
import io.saltpan.faults.Errors;
import io.saltpan.faults.Gate;
import io.saltpan.faults.Rig;
import io.saltpan.faults.Rig.Score;
import io.saltpan.testing.Db;
import io.saltpan.testing.MovableClock;
import io.saltpan.testing.Script;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CacheTest {
  private static final int CACHE_BYTES = 1024 * 1024;

  private final MovableClock clock = MovableClock.atNoon();
  private final Rig rig = new Rig(pan -> pan.clock(clock).cacheBytes(CACHE_BYTES));
  private final BucketedTable<Score> cached =
      rig.describeScores().cacheFor(Duration.ofMinutes(1)).open();
  private final Query<Score> top = cached.query(rig.board);

  @AfterEach
  void close() {
    rig.close();
  }

  private static boolean isHit(Page<?> page) {
    return page.cost().requests() == 0;
  }

  @Test
  void aHitNeedsNoRequestAndNoPermit() {
    List<Score> rows = rig.fill(5);
    top.first(10);
    rig.script.takeRequests();
    rig.breaker(SCORES, "read").transitionToForcedOpenState();

    assertThat(top.first(10).items()).isEqualTo(rows);
    assertThat(resultOf(top.firstAsync(10)).items()).isEqualTo(rows);
    assertThat(rig.script.takeRequests()).isZero();
  }

  @Test
  void aWriteThatEndsDuringAReadIsSeenByEveryLaterCall() {
    cached.put(rig.score(10));
    Gate gate = rig.hold(Script.Sent::isRead);
    CompletionStage<Page<Score>> paused = top.firstAsync(10);
    gate.awaitAnswers(REQUESTS_PER_PAGE);

    cached.put(rig.score(20));
    CompletionStage<Page<Score>> during = top.firstAsync(10);
    gate.open();

    assertThat(resultOf(paused).items()).containsExactly(rig.score(10));
    assertThat(top.first(10).items()).containsExactly(rig.score(20), rig.score(10));
    assertThat(resultOf(during).items()).containsExactly(rig.score(20), rig.score(10));
  }

  @Test
  void writesThatCannotChangeAPageLeaveItInTheCache() {
    List<Score> rows = rig.fill(40);
    Query<Score> second = top.lt("score", 38).after(top.first(10).nextCursor().orElseThrow());
    Runnable unrelated =
        () -> {
          cached.put(new Score(rig.board + " another", 28, "p", "another key"));
          cached.put(new Score(rig.board, 39, "q", "outside the range"));
          cached.put(new Score(rig.board, 35, "q", "behind the cursor"));
          cached.put(new Score(rig.board, 3, "q", "beyond the page"));
          cached.delete(rig.board, 35, "q");
          cached.delete(rig.board, 3, "q");
          top.gt("score", 32).deleteAll();
          top.lt("score", 1).deleteAll();
        };
    Gate gate = rig.hold(Script.Sent::isRead);
    CompletionStage<Page<Score>> loading = second.firstAsync(5);
    gate.awaitAnswers(REQUESTS_PER_PAGE);

    unrelated.run();
    gate.open();
    resultOf(loading);
    assertThat(cached.get(rig.board, 28, "p")).contains(rig.score(28));
    unrelated.run();

    rig.script.takeRequests();
    assertThat(second.first(5).items()).isEqualTo(rows.subList(10, 15));
    assertThat(cached.get(rig.board, 28, "p")).contains(rig.score(28));
    assertThat(rig.script.takeRequests()).isZero();
  }

  @Test
  void aPageIsAsOldAsTheStartOfItsRead() {
    Gate gate = rig.holdAll();
    CompletionStage<Page<Score>> slow = top.firstAsync(10);
    clock.advance(Duration.ofSeconds(50));
    gate.open();
    resultOf(slow);

    clock.advance(Duration.ofSeconds(9));
    assertThat(top.first(10)).matches(CacheTest::isHit);
    clock.advance(Duration.ofSeconds(1));
    assertThat(top.first(10).cost().requests()).isEqualTo(REQUESTS_PER_PAGE);
  }

  @Test
  void anotherInstancesWriteShowsOnceThePageIsTooOldEvenIfTheClockStands() {
    Query<Score> brief =
        rig.describeScores().cacheFor(Duration.ofMillis(200)).open().query(rig.board);
    assertThat(brief.first(10).items()).isEmpty();
    assertThat(top.first(10).items()).isEmpty();

    try (Rig other = new Rig()) {
      other.scores.put(rig.score(1));
    }

    eventually().until(() -> brief.first(10).items(), List.of(rig.score(1))::equals);
    assertThat(top.first(10).items()).isEmpty();
  }

  @Test
  void theLastHourIsCachedWhileTheClockMoves() {
    record Event(String severity, Instant ts, int id) {}
    String name =
        Db.table(
            "(severity text, bucket int, ts timestamp, id int, PRIMARY KEY ((severity, bucket), ts, id))");
    BucketedTable<Event> events =
        rig.pan
            .table(name, Event.class)
            .buckets("bucket", BUCKETS)
            .cacheFor(Duration.ofMinutes(1))
            .open();
    Query<Event> recent = events.query("ERROR").last(Duration.ofHours(1));
    recent.first(10);

    clock.advance(Duration.ofSeconds(30));
    assertThat(recent.first(10)).matches(CacheTest::isHit);

    Event event = new Event("ERROR", clock.instant(), 1);
    events.put(event);
    assertThat(recent.first(10).items()).containsExactly(event);
  }

  @Test
  void itKeepsNoMoreThanItsBytes() {
    int rowBytes = CACHE_BYTES / 16;
    int rows = 40;
    cached.putAll(
        IntStream.range(0, rows)
            .mapToObj(i -> new Score(rig.board, i, "p", "x".repeat(rowBytes)))
            .toList());
    for (int i = 0; i < rows; i++) {
      assertThat(cached.get(rig.board, i, "p")).isPresent();
    }
    assertThat(top.first(rows).items()).hasSize(rows);

    // Misses fail, so that counting the hits does not change them.
    rig.failAll(() -> Errors.invalid("a miss"));
    assertThatThrownBy(() -> top.first(rows)).isInstanceOf(RequestFailedException.class);
    assertThat(
            IntStream.range(0, rows)
                .filter(i -> catchThrowable(() -> cached.get(rig.board, i, "p")) == null))
        .hasSizeBetween(12, 15);
  }

  @Test
  void oneCallerCannotChangeWhatAnotherGets() {
    record Parcel(
        int key, ByteBuffer id, ByteBuffer body, List<ByteBuffer> parts, List<String> tags) {}
    String name =
        Db.table(
            """
            (key int, bucket int, id blob, body blob, parts frozen<list<blob>>, tags frozen<list<text>>,
             PRIMARY KEY ((key, bucket), id))
            """);
    Parcel parcel = new Parcel(1, bytes(1), bytes(2), List.of(bytes(3)), List.of("tag"));
    Function<Row, Parcel> reader =
        row ->
            new Parcel(
                row.getInt("key"),
                row.getBytesUnsafe("id"),
                row.getByteBuffer("body"),
                row.getList("parts", ByteBuffer.class),
                row.getList("tags", String.class));
    List<BucketedTable<Parcel>> tables =
        Stream.of(
                rig.pan.table(name, Parcel.class), rig.pan.table(name, reader, (row, bound) -> {}))
            .map(table -> table.buckets("bucket", BUCKETS).cacheFor(Duration.ofMinutes(1)).open())
            .toList();
    tables.get(0).put(parcel);

    for (BucketedTable<Parcel> table : tables) {
      Parcel mine = table.query(1).first(1).items().get(0);
      List.of(mine.id(), mine.body(), mine.parts().get(0)).forEach(blob -> blob.put((byte) 9));
      mine.tags().clear();

      assertThat(table.query(1).first(1))
          .matches(CacheTest::isHit)
          .returns(List.of(parcel), Page::items);
    }
  }

  @Test
  void aReaderFunctionMayConsumeARowsRawBytes() {
    rig.fill(1);
    Function<Row, String> reader = row -> UTF_8.decode(row.getBytesUnsafe("note")).toString();
    Query<String> notes =
        rig.pan
            .table(SCORES, reader, (note, bound) -> {})
            .buckets("bucket", BUCKETS)
            .cacheFor(Duration.ofMinutes(1))
            .open()
            .query(rig.board);

    assertThat(notes.first(1).items()).containsExactly("note 1");
    assertThat(notes.first(1)).matches(CacheTest::isHit).returns(List.of("note 1"), Page::items);
  }

  private static ByteBuffer bytes(int value) {
    return ByteBuffer.wrap(new byte[] {(byte) value});
  }
}
