package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Paging.reversed;
import static io.saltpan.testing.Seeds.pick;
import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.saltpan.BucketedTable;
import io.saltpan.InvalidCursorException;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Seeds;
import io.saltpan.testing.Twin;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Asking for new rows from a page's start or end cursor. */
class PollingTest {
  record Message(String inbox, Instant at, int id) {}

  /** A table, and the order of its rows among several keys. */
  private record Shape(Twin<Message> twin, BucketedTable<Message> table, boolean newestFirst) {
    void put(List<Message> rows) {
      table.putAll(rows);
      twin.insert(rows);
    }
  }

  private static final Instant NOW = Instant.parse("2026-06-15T12:00:00Z");
  private static final Instant START = NOW.minus(Duration.ofDays(6));
  private static final int PAGE = 4;
  private static final Comparator<Message> OLDEST_FIRST =
      Comparator.comparing(Message::at).thenComparing(Message::id);

  @AutoClose
  private static final Saltpan PAN =
      Saltpan.builder(SESSION).clock(Clock.fixed(NOW, ZoneOffset.UTC)).build();

  private static final Shape DAILY = daily();
  private static final Shape RANDOM = randomlySalted();

  private final String key = freshKey();

  private static Shape daily() {
    Twin<Message> twin = twin("day date, bucket int", "at DESC, id DESC");
    TableBuilder<Message> table =
        twin.in(PAN).buckets("bucket", 3).timeBuckets("day", "at", Duration.ofDays(1));
    return new Shape(twin, table.earliest(START).open(), true);
  }

  private static Shape randomlySalted() {
    Twin<Message> twin = twin("bucket int", "at ASC, id ASC");
    return new Shape(twin, twin.in(PAN).randomBuckets("bucket", 0, 2).open(), false);
  }

  private static Twin<Message> twin(String hidden, String clustering) {
    return Twin.create(
        Message.class, "inbox text, at timestamp, id int", "inbox", hidden, clustering);
  }

  @Test
  void rowsOfTheNewestRowsMillisecondAreSeenUnlessTheySortBehindIt() {
    DAILY.put(List.of(new Message(key, NOW.minusMillis(1), 9), new Message(key, NOW, 5)));
    Query<Message> inbox = DAILY.table().query(key);
    Page<Message> newest = inbox.first(50);

    DAILY.put(
        List.of(
            new Message(key, NOW, 4),
            new Message(key, NOW, 6),
            new Message(key, NOW.plusMillis(1), 0)));

    assertThat(inbox.before(newest.startCursor().orElseThrow()).first(50).items())
        .hasSize(2)
        .isEqualTo(DAILY.twin().select("inbox = ? AND (at, id) > (?, ?)", key, NOW, 5));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7})
  void eachNewRowIsSeenOnce(int trial) {
    Shape shape = trial % 2 == 0 ? DAILY : RANDOM;
    boolean reverse = trial / 2 % 2 == 1;
    boolean startsEmpty = trial / 4 == 0;
    Seeds.run(trial, random -> checkPolls(shape, reverse, startsEmpty, random));
  }

  private void checkPolls(Shape shape, boolean reverse, boolean startsEmpty, Random random) {
    List<String> keys = List.of(key + "a", key + "b");
    Query<Message> query = shape.table().query(keys.get(0)).orKey(keys.get(1)).gt("at", START);
    query = reverse ? query.reversed() : query;
    boolean newestFirst = shape.newestFirst() != reverse;
    // The first of these is outside the range.
    List<Message> first =
        List.of(
            new Message(keys.get(0), START, 0), new Message(keys.get(1), START.plusMillis(1), 1));
    shape.put(first.subList(0, startsEmpty ? 1 : 2));

    Page<Message> page = query.first(PAGE);
    List<Message> seen = new ArrayList<>(page.items());
    Instant time = START.plusMillis(1);
    int id = 2;
    for (int burst : List.of(0, 1, 3 * PAGE + 1, 0, PAGE, 2)) {
      List<Message> rows = new ArrayList<>();
      for (int i = 0; i < burst; i++) {
        time = time.plus(pick(random, List.of(Duration.ZERO, Duration.ZERO, Duration.ofHours(7))));
        rows.add(new Message(pick(random, keys), time, id++));
      }
      shape.put(rows);
      // Ends on an empty page, from which the next burst is polled.
      do {
        page =
            newestFirst
                ? query.before(page.startCursor().orElseThrow()).first(PAGE)
                : query.after(page.endCursor().orElseThrow()).first(PAGE);
        seen.addAll(newestFirst ? reversed(page.items()) : page.items());
      } while (!page.items().isEmpty() && seen.size() <= id);

      assertThat(seen)
          .isEqualTo(
              keys.stream()
                  .flatMap(one -> shape.twin().select("inbox = ? AND at > ?", one, START).stream())
                  .sorted(OLDEST_FIRST)
                  .toList());
    }
  }

  @Test
  void theCursorsOfEveryPageEncloseExactlyItsRowsAlsoAmongTies() {
    // With a random salt, each copy that lands in another bucket is a row of its own.
    for (int copy = 0; copy < 4; copy++) {
      RANDOM.table().putAll(List.of(new Message(key, NOW, 1), new Message(key + "b", NOW, 1)));
    }
    Query<Message> both = RANDOM.table().query(key).orKey(key + "b");
    for (Query<Message> query : List.of(both, both.reversed())) {
      List<Message> all = query.stream().toList();
      Page<Message> page = query.first(1);
      for (int i = 0; i < all.size(); i++) {
        String start = page.startCursor().orElseThrow();
        String end = page.endCursor().orElseThrow();
        assertThat(query.before(start).stream()).isEqualTo(all.subList(0, i));
        assertThat(query.after(start).count()).isEqualTo(all.size() - i);
        Page<Message> same = query.before(end).first(1);
        assertThat(List.of(same.startCursor().orElseThrow(), same.endCursor().orElseThrow()))
            .containsExactly(start, end);
        page = query.after(end).first(1);
      }
      assertThat(page.items()).isEmpty();
    }
  }

  @Test
  void theCursorOfAnEmptyFirstPageLeavesOutNoRow() {
    Query<Message> inbox = DAILY.table().query(key);
    String cursor = inbox.first(PAGE).startCursor().orElseThrow();
    DAILY.put(IntStream.range(0, 6).mapToObj(i -> new Message(key, NOW, i)).toList());
    List<Message> all = DAILY.twin().select("inbox = ?", key);

    Page<Message> head = inbox.after(cursor).first(PAGE);
    Page<Message> tail = inbox.before(cursor).first(PAGE);

    assertThat(head.items()).isEqualTo(all.subList(0, PAGE));
    assertThat(inbox.before(head.previousCursor().orElseThrow()).count()).isZero();
    assertThat(tail.items()).isEqualTo(all.subList(2, 6));
    assertThat(tail.nextCursor()).isEmpty();
    assertThat(inbox.before(tail.previousCursor().orElseThrow()).count()).isEqualTo(2);
    assertThat(inbox.before(cursor).stream()).isEqualTo(all);
    assertThatThrownBy(() -> inbox.reversed().after(cursor).first(1))
        .isInstanceOf(InvalidCursorException.class);
  }
}
