package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.InvalidCursorException;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.testing.Script;
import io.saltpan.testing.Seeds;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CursorTest {
  private static final Twin<Score> TWIN = Score.createTables();
  private static final Script SCRIPT = new Script(SESSION);
  private static final CircuitBreakerRegistry BREAKERS = CircuitBreakerRegistry.ofDefaults();

  @AutoClose
  private static final Saltpan PAN =
      Saltpan.builder(SCRIPT.session()).circuitBreakers(BREAKERS).build();

  private static final BucketedTable<Score> SCORES = TWIN.in(PAN).buckets("bucket", 4).open();

  /** The twin serves as a table with another name and no salt. */
  private static final BucketedTable<Score> UNSALTED = PAN.table(TWIN.plain(), Score.class).open();

  private final String board = freshKey();
  private final Query<Score> query = SCORES.query(board);
  private final List<Score> rows =
      IntStream.range(0, 20).mapToObj(i -> new Score(board, 9 - i / 2, "é" + i % 2, 0)).toList();
  private String cursor;

  @BeforeEach
  void readFiveRows() {
    SCORES.putAll(rows);
    cursor = query.first(5).nextCursor().orElseThrow();
    SCRIPT.takeRequests();
  }

  @Test
  void everyDamagedCursorIsRefusedUnsent() {
    for (int trial = 0; trial < 3000; trial++) {
      Seeds.run(
          trial,
          random -> assertInvalid(() -> query.after(Forgery.damage(cursor, random)), "damaged"));
    }
    for (String text : Arrays.asList(null, "", " ", "AQ", "null", "A".repeat(1_000_000))) {
      assertInvalid(() -> query.before(text), "damaged");
    }
    assertThat(SCRIPT.takeRequests()).isZero();
  }

  @Test
  void aForgedCursorIsRefusedOrOnlyNarrowsTheRange() {
    Query<Score> range = query.gte("score", 2).lt("score", 9);
    List<Score> inRange = rows.subList(2, 16);
    AtomicInteger accepted = new AtomicInteger();
    for (int trial = 0; trial < 400; trial++) {
      Seeds.run(
          trial,
          random -> {
            String forged = Forgery.forge(cursor, random);
            try {
              List<Score> split = new ArrayList<>(range.before(forged).first(99).items());
              split.addAll(range.after(forged).first(99).items());
              assertThat(split).isEqualTo(inRange);
              accepted.incrementAndGet();
            } catch (InvalidCursorException e) {
              assertThat(e).hasMessageStartingWith(TWIN.salted());
            }
          });
    }
    assertThat(accepted).hasValueBetween(40, 360);
  }

  @ParameterizedTest
  @ValueSource(strings = {"c1bf", "c081", "e09f80", "f08f8080", "f880808080", "80", "c3"})
  void textThatTheServerWouldRefuseIsAnInvalidCursor(String hex) {
    String forged = Forgery.at(cursor, new Raw("00000005"), new Raw(hex));

    assertInvalid(
        () -> query.after(forged).first(1), "does not fit the clustering key (score, player)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"c080", "eda080", "f4908080", ""})
  void oddTextThatTheServerStoresIsAPosition(String hex) {
    String forged = Forgery.at(cursor, new Raw("00000005"), new Raw(hex));

    assertThat(query.after(forged).first(99).items())
        .endsWith(rows.subList(10, 20).toArray(Score[]::new));
  }

  @Test
  void aPositionLongerThanAnyKeyIsInvalid() {
    String forged = Forgery.at(cursor, new Raw("00000005"), new Raw("61".repeat(65_535)));

    assertInvalid(() -> query.after(forged).first(1), "does not fit");
  }

  @Test
  void aForeignCursorIsRefusedWithNoQueryAndTheBreakerUntouched() {
    var breaker = BREAKERS.circuitBreaker("saltpan:" + TWIN.salted() + ":read").getMetrics();
    int calls = breaker.getNumberOfBufferedCalls();

    for (Query<Score> other :
        List.of(SCORES.query("other"), query.orKey("other"), query.reversed())) {
      assertInvalid(() -> other.after(cursor).first(1), "another table, key or direction");
      assertInvalid(() -> other.before(cursor).stream(), "another table, key or direction");
      assertInvalid(() -> other.after(cursor).count(), "another table, key or direction");
      assertThat(other.after(cursor).firstAsync(1))
          .failsWithin(Duration.ofSeconds(10))
          .withThrowableThat()
          .withCauseInstanceOf(InvalidCursorException.class);
    }
    assertRefused(
        TWIN.plain(), () -> UNSALTED.query(board).after(cursor).first(1), "another table");
    assertInvalid(() -> query.after(cursor.substring(0, 20)), "incomplete");

    assertThat(SCRIPT.takeRequests()).isZero();
    assertThat(breaker.getNumberOfBufferedCalls()).isPositive().isEqualTo(calls);
    assertThat(breaker.getNumberOfFailedCalls()).isZero();
  }

  @Test
  void aLaterVersionIsNamed() {
    byte[] body = Forgery.body(cursor);
    body[0] = 3;

    assertInvalid(() -> query.after(Forgery.sealed(body)), "newer version");
  }

  @Test
  void itWorksOnAnotherInstanceAndItsSizeDoesNotDependOnN() {
    UNSALTED.putAll(rows);
    assertThat(cursor)
        .matches("[A-Za-z0-9_-]+")
        .hasSameSizeAs(UNSALTED.query(board).first(5).nextCursor().orElseThrow());

    try (Saltpan other = Saltpan.builder(SESSION).build()) {
      Query<Score> same = TWIN.in(other).buckets("bucket", 4).open().query(board);
      assertThat(same.after(cursor).first(5).items()).isEqualTo(rows.subList(5, 10));
    }
  }

  @Test
  void itServesAnyRangeAndNeverWidensOne() {
    assertThat(query.lte("score", 3).after(cursor).stream()).isEqualTo(rows.subList(12, 20));
    assertThat(query.gte("score", 6).after(cursor).stream()).isEqualTo(rows.subList(5, 8));
    assertThat(query.gte("score", 8).after(cursor).stream()).isEmpty();
    assertThat(query.eq("score", 7).after(cursor).stream()).isEqualTo(rows.subList(5, 6));
    assertThat(query.gte("score", 9).before(cursor).first(9).items()).isEqualTo(rows.subList(0, 2));
  }

  @Test
  void theOrderInWhichKeysAreNamedDoesNotMatter() {
    String both = query.orKey("other").first(5).nextCursor().orElseThrow();

    assertThat(SCORES.query("other").orKey(board).orKey(board).after(both).stream())
        .isEqualTo(rows.subList(5, 20));
  }

  private static void assertInvalid(ThrowingCallable call, String problem) {
    assertThatThrownBy(call)
        .isInstanceOf(InvalidCursorException.class)
        .hasMessageStartingWith(TWIN.salted() + ": the cursor ")
        .hasMessageContainingAll(problem, "start without one");
  }
}
