package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Paging.reversed;
import static io.saltpan.testing.Twin.freshKey;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.saltpan.BucketedTable;
import io.saltpan.InvalidCursorException;
import io.saltpan.Page;
import io.saltpan.Periods;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.SearchLimitException;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Script;
import io.saltpan.testing.Seeds;
import io.saltpan.testing.Twin;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads that reach the limit of empty partitions, on a table whose rows are dated by their ids. */
class SearchLimitTest {
  record Post(String topic, long id, String body) {}

  private static final Instant NOW = Instant.parse("2026-06-15T12:00:00Z");
  private static final Duration DAY = Duration.ofDays(1);
  private static final String BODY = "a private matter";
  private static final Clock CLOCK = Clock.fixed(NOW, ZoneOffset.UTC);
  private static final Script SCRIPT = new Script(SESSION);
  private static final Twin<Post> TWIN =
      Twin.create(
          Post.class,
          "topic text, id bigint, body text",
          "topic",
          "day date, bucket int",
          "id DESC");

  /** Gives up after ten empty days. */
  @AutoClose
  private static final Saltpan PAN =
      Saltpan.builder(SCRIPT.session()).clock(CLOCK).maxEmptyPartitions(20).build();

  private static final BucketedTable<Post> POSTS = posts(PAN).open();

  private final String key = freshKey();
  private final Query<Post> query = POSTS.query(key);

  private static TableBuilder<Post> posts(Saltpan pan) {
    return TWIN.in(pan)
        .buckets("bucket", 2)
        .timeBuckets("day", "id", Periods.every(DAY).timedBy(Long.class, Instant::ofEpochMilli))
        .earliest(NOW.minus(DAY.multipliedBy(60)))
        .maxAhead(DAY.multipliedBy(15));
  }

  @AfterEach
  void heal() {
    SCRIPT.heal();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void goingOnGivesEachRowOnceToPagesStreamsAndCounts(boolean oldestFirst) {
    List<Post> stored = put(0, 0, 1, 25, 25, 26, 55, 55);
    List<Post> all = oldestFirst ? reversed(stored) : stored;
    Query<Post> ordered = oldestFirst ? query.reversed() : query;
    Query<Post> lastDay = ordered.eq("id", all.get(all.size() - 1).id());
    String beforeLast = lastDay.first(1).startCursor().orElseThrow();

    assertGoesOn(ordered, false, all);
    assertGoesOn(ordered.before(beforeLast), true, all.subList(0, all.size() - 1));
  }

  private static void assertGoesOn(Query<Post> start, boolean before, List<Post> expected) {
    List<Post> paged = new ArrayList<>();
    Consumer<List<Post>> addPage = rows -> paged.addAll(before ? 0 : paged.size(), rows);
    untilDone(
        start,
        before,
        rest -> addPage.accept(rest.first(100).items()),
        limit -> addPage.accept(limit.rows(Post.class)));
    assertThat(paged).as("pages").isEqualTo(expected);

    List<Post> streamed = new ArrayList<>();
    AtomicInteger reported = new AtomicInteger();
    untilDone(
        start,
        before,
        rest -> rest.stream().forEach(streamed::add),
        limit -> {
          assertThat(limit.rows(Post.class)).isEmpty();
          assertThat(reported.addAndGet((int) limit.rowCount())).isEqualTo(streamed.size());
        });
    assertThat(streamed).as("streams").isEqualTo(expected);

    AtomicInteger count = new AtomicInteger();
    untilDone(
        start,
        before,
        rest -> count.addAndGet((int) rest.count()),
        limit -> count.addAndGet((int) limit.rowCount()));
    assertThat(count).as("counts").hasValue(expected.size());
  }

  /** Repeats a read from each limit's cursor. The table's 76 days have room for seven limits. */
  private static void untilDone(
      Query<Post> start,
      boolean before,
      Consumer<Query<Post>> read,
      Consumer<SearchLimitException> onLimit) {
    Query<Post> rest = start;
    for (int limits = 0; ; limits++) {
      try {
        read.accept(rest);
        assertThat(limits).isPositive();
        return;
      } catch (SearchLimitException limit) {
        assertThat(limits).isLessThan(7);
        onLimit.accept(limit);
        rest = before ? start.before(limit.cursor()) : start.after(limit.cursor());
      }
    }
  }

  @Test
  void aLimitBelowTheNumberOfBucketsStillMakesProgress() {
    List<Post> rows = put(3);
    try (Saltpan pan = Saltpan.builder(SESSION).clock(CLOCK).maxEmptyPartitions(1).build()) {
      List<Post> found = new ArrayList<>();
      untilDone(
          posts(pan).open().query(key).gte("id", idAt(3)).lte("id", idAt(0)),
          false,
          rest -> found.addAll(rest.first(1).items()),
          limit -> found.addAll(limit.rows(Post.class)));
      assertThat(found).isEqualTo(rows);
    }
  }

  @Test
  void aSearchOfDaysToComeDoesNotMoveAPollPastThem() {
    put(0);
    Query<Post> oldestFirst = query.gte("id", idAt(0)).reversed();
    String stopped = limitOf(oldestFirst).cursor();
    Page<Post> empty = oldestFirst.after(stopped).first(5);
    assertThat(empty.items()).isEmpty();

    List<Post> all = put(-1);

    assertThat(oldestFirst.after(empty.endCursor().orElseThrow()).first(1).items())
        .containsExactly(all.get(0));
  }

  @Test
  void itsCursorServesOnlyTheMethodThatItGoesOnWith() {
    String cursor = limitOf(query).cursor();

    assertThatThrownBy(() -> query.before(cursor))
        .isInstanceOf(InvalidCursorException.class)
        .hasMessageContainingAll(TWIN.salted(), "Pass it to after");
    assertThatThrownBy(() -> POSTS.query("other").after(cursor).first(1))
        .isInstanceOf(InvalidCursorException.class);
  }

  @Test
  void aForgedCursorIsRefusedOrStaysWithinTheRange() {
    List<Post> rows = put(0, 1, 2, 3);
    String cursor = limitOf(query.lte("id", idAt(0) + 9)).cursor();
    Query<Post> range = query.gte("id", idAt(2)).lt("id", idAt(0));
    Seeds.run(
        0,
        random -> {
          for (int i = 0; i < 200; i++) {
            try {
              assertThat(range.after(Forgery.forge(cursor, random)).first(9).items())
                  .isSubsetOf(rows.subList(1, 3));
            } catch (InvalidCursorException refused) {
              assertThat(refused).hasMessageContaining(TWIN.salted());
            }
          }
        });
  }

  @Test
  void neitherItsMessageNorItsSerialFormHoldsRowValues() throws Exception {
    List<Post> rows = put(0);
    SearchLimitException limit = limitOf(query.lte("id", idAt(0) + 9));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(limit);
    }
    var copy =
        (SearchLimitException)
            new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();

    assertThat(limit.rows(Post.class)).isEqualTo(rows);
    assertThat(bytes.toString(ISO_8859_1))
        .contains(limit.getMessage())
        .doesNotContain(key, BODY, String.valueOf(rows.get(0).id()), limit.cursor());
    assertThat(copy).hasMessageContainingAll(TWIN.salted(), "cursor", "indexPeriods()");
    assertThat(copy.rowCount()).isOne();
    assertThatThrownBy(copy::cursor).isInstanceOf(IllegalStateException.class);
    assertThatThrownBy(() -> copy.rows(Post.class)).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void asyncCallersWhoShareAReadEachGetRowsOfTheirOwn() {
    List<Post> rows = put(0);
    Query<Post> past = query.lte("id", idAt(0) + 9);
    limitOf(past);
    SCRIPT.takeRequests();
    limitOf(past);
    int perRead = SCRIPT.takeRequests();
    CompletableFuture<Void> gate = new CompletableFuture<>();
    SCRIPT.reply(sent -> gate.thenCompose(unused -> sent.execute()));

    List<CompletableFuture<Page<Post>>> reads =
        Stream.generate(() -> past.firstAsync(5).toCompletableFuture()).limit(4).toList();
    gate.complete(null);

    List<Post> found = new ArrayList<>();
    for (CompletableFuture<Page<Post>> read : reads) {
      Throwable error = read.handle((page, failure) -> failure).join();
      found.addAll(((SearchLimitException) error).rows(Post.class));
    }
    assertThat(found).hasSize(4).containsOnly(rows.get(0));
    assertThat(found.get(2)).isNotSameAs(found.get(3));
    assertThat(SCRIPT.takeRequests()).isEqualTo(2 * perRead);
  }

  @Test
  void theCacheKeepsAFullPageWhoseSearchGaveUpButNoFailure() {
    List<Post> rows = put(0, 0);
    Query<Post> cached =
        posts(PAN).cacheFor(Duration.ofHours(1)).open().query(key).lte("id", idAt(0) + 9);

    Page<Post> read = cached.first(2);
    Page<Post> hit = cached.first(2);
    assertThat(read.nextCursor()).isPresent();
    assertThat(hit)
        .isEqualTo(
            new Page<>(
                rows,
                read.nextCursor(),
                read.previousCursor(),
                new Page.Cost(0, 0, 0, 0),
                read.startCursor(),
                read.endCursor()));

    POSTS.delete(key, rows.get(1).id());
    assertThat(catchThrowableOfType(SearchLimitException.class, () -> cached.first(2)).rowCount())
        .isOne();
    SCRIPT.takeRequests();
    assertThatThrownBy(() -> cached.first(2)).isInstanceOf(SearchLimitException.class);
    assertThat(SCRIPT.takeRequests()).isPositive();
  }

  private static SearchLimitException limitOf(Query<Post> query) {
    return catchThrowableOfType(SearchLimitException.class, () -> query.first(5));
  }

  /** Puts a row on each of these days, and returns all of the twin's rows. */
  private List<Post> put(int... daysAgo) {
    List<Post> rows =
        IntStream.range(0, daysAgo.length)
            .mapToObj(i -> new Post(key, idAt(daysAgo[i]) + i, BODY))
            .toList();
    POSTS.putAll(rows);
    TWIN.insert(rows);
    return TWIN.select("topic = ?", key);
  }

  private static long idAt(int daysAgo) {
    return NOW.minus(DAY.multipliedBy(daysAgo)).toEpochMilli();
  }
}
