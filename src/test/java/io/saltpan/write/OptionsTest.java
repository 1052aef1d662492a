package io.saltpan.write;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Twin.freshKey;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.DeadlineExceededException;
import io.saltpan.RequestFailedException;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.testing.Db;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The options of a table or call, as the server and the driver see them. */
class OptionsTest {
  record Log(String owner, Instant at, int id, String title) {}

  private static final CallOptions NONE = CallOptions.none();
  private static final Instant NOW = Instant.parse("2026-06-15T12:00:00Z");
  private static final Duration HOUR = Duration.ofHours(1);
  private static final Twin<Note> TWIN = Note.createTables();
  private static final Script SCRIPT = new Script(SESSION);

  @AutoClose
  private static final Saltpan PAN =
      Saltpan.builder(SCRIPT.session()).clock(Clock.fixed(NOW, ZoneOffset.UTC)).build();

  private static final BucketedTable<Note> NOTES = notes(PAN).open();

  private final String owner = freshKey();

  private static TableBuilder<Note> notes(Saltpan pan) {
    return TWIN.in(pan).buckets("bucket", 4);
  }

  @AfterEach
  void heal() {
    SCRIPT.heal();
  }

  @Test
  void aCallsTtlOverridesTheTables() {
    BucketedTable<Note> hourly = notes(PAN).options(NONE.withTtl(HOUR)).open();

    hourly.put(note(1, "a", "b"));
    hourly.with(NONE.withTtl(HOUR.multipliedBy(2))).putAll(List.of(note(2, "a", "b")));
    hourly.with(NONE.withTtl(Duration.ZERO)).put(note(3, "a", "b"));
    hourly.with(NONE.withNullsUnset(true)).putAsync(note(4, "a", "b")).toCompletableFuture().join();
    hourly.with(NONE.withTtl(Duration.ofMillis(1))).put(note(5, "a", "b"));

    assertThat(minutesToLive(TWIN.salted(), "", 4))
        .containsAllEntriesOf(Map.of(1, 60, 2, 120, 3, 0, 4, 60));
    await().until(() -> NOTES.get(owner, 5).isEmpty());
  }

  @Test
  void aGivenTimestampDecidesBetweenWritesAsInTheTwin() {
    Instant then = Instant.parse("2020-01-01T00:00:00.000002Z");
    BucketedTable<Note> early = NOTES.with(NONE.withTimestamp(then.minusNanos(1000)));
    BucketedTable<Note> late = notes(PAN).options(NONE.withTimestamp(then)).open();

    late.putAll(List.of(note(1, "a", null), note(2, "a", null)));
    early.put(note(1, "z", "z"));
    early.delete(owner, 1);
    early.query(owner).deleteAll();
    late.delete(owner, 2);

    assertThat(NOTES.query(owner).stream()).containsExactly(note(1, "a", null));
    String cql =
        "SELECT writetime(title) FROM "
            + TWIN.salted()
            + " WHERE owner = ? AND bucket IN (0, 1, 2, 3)";
    assertThat(SESSION.execute(cql, owner).one().getLong(0)).isEqualTo(1_577_836_800_000_002L);
  }

  @Test
  void aNullClearsAValueUnlessNullsAreLeftUnset() {
    NOTES.put(note(1, "a", "b"));

    NOTES.with(NONE.withNullsUnset(true)).put(note(1, null, "c"));
    assertThat(NOTES.get(owner, 1)).contains(note(1, "a", "c"));

    NOTES.put(note(1, null, ""));
    assertThat(NOTES.get(owner, 1)).contains(note(1, null, ""));
  }

  @Test
  void consistencyAndProfileReachEveryRequest() {
    try (CqlSession profiled =
        Cassandra.shared()
            .sessionBuilder(
                options ->
                    options
                        .withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(20))
                        .startProfile("three")
                        .withString(DefaultDriverOption.REQUEST_CONSISTENCY, "THREE")
                        .endProfile())
            .build()) {
      Script script = new Script(profiled);
      Set<String> seen = ConcurrentHashMap.newKeySet();
      script.reply(
          sent -> {
            seen.add(
                sent.statement().getConsistencyLevel()
                    + " "
                    + sent.statement().getExecutionProfileName());
            return sent.execute();
          });
      try (Saltpan pan = Saltpan.builder(script.session()).build()) {
        BucketedTable<Note> plain = notes(pan).open();
        BucketedTable<Note> quorum =
            notes(pan).options(NONE.withConsistency(ConsistencyLevel.QUORUM)).open();

        useEveryCall(pan, plain);
        assertThat(seen).containsExactly("null null");
        seen.clear();
        useEveryCall(pan, quorum);
        assertThat(seen).containsExactly("QUORUM null");
        seen.clear();
        useEveryCall(
            pan,
            quorum.with(NONE.withExecutionProfile("three").withConsistency(ConsistencyLevel.ONE)));
        assertThat(seen).containsExactly("ONE three");

        assertThatThrownBy(() -> plain.with(NONE.withExecutionProfile("three")).get(owner, 1))
            .isInstanceOf(RequestFailedException.class)
            .hasStackTraceContaining("consistency THREE");
        assertRefused(
            TWIN.salted(),
            () -> plain.with(NONE.withExecutionProfile("x")),
            "no execution profile x",
            "three");
      }
    }
  }

  private void useEveryCall(Saltpan pan, BucketedTable<Note> notes) {
    notes.put(note(1, "a", "b"));
    notes.putAll(IntStream.range(0, 20).mapToObj(i -> note(i, "a", "b")).toList());
    pan.batch().put(notes, note(20, "a", "b")).delete(notes, owner, 0).run();
    notes.delete(owner, 1);
    assertThat(notes.get(owner, 2)).isPresent();
    assertThat(notes.query(owner).first(99).items()).hasSize(19);
    assertThat(notes.query(owner).stream()).hasSize(19);
    notes.query(owner).deleteAll();
    assertThat(notes.query(owner).count()).isZero();
  }

  @Test
  void aCallsDeadlineOverridesTheTables() {
    BucketedTable<Note> hasty = notes(PAN).options(NONE.withDeadline(Duration.ofMillis(30))).open();
    CompletableFuture<AsyncResultSet> silence = new CompletableFuture<>();
    SCRIPT.reply(sent -> silence);

    assertThatThrownBy(() -> hasty.put(note(1, "a", "b")))
        .isInstanceOf(DeadlineExceededException.class)
        .hasMessageContaining("30 ms");
    assertThatThrownBy(
            () -> hasty.with(NONE.withDeadline(Duration.ofMillis(40))).query(owner).first(1))
        .isInstanceOf(DeadlineExceededException.class)
        .hasMessageContaining("40 ms");
    silence.cancel(false);
  }

  @Test
  void withRetentionARowExpiresByItsOwnTime() {
    String name =
        Db.table(
            "(owner text, day text, bucket int, at timestamp, id int, title text, PRIMARY KEY ((owner, day, bucket), at, id))");
    TableBuilder<Log> builder =
        PAN.table(name, Log.class)
            .buckets("bucket", 2)
            .timeBuckets("day", "at", Duration.ofDays(1))
            .retention(HOUR.multipliedBy(10));
    BucketedTable<Log> logs = builder.open();
    List<Log> rows = List.of(log(9, 1), log(4, 2), log(0, 3));

    logs.putAll(List.of(log(11, 0), rows.get(0)));
    logs.put(rows.get(1));
    logs.with(NONE.withTtl(HOUR)).put(rows.get(2));
    SCRIPT.takeRequests();
    logs.put(log(10, 4));

    assertThat(SCRIPT.takeRequests()).isZero();
    assertThat(logs.query(owner).stream()).isEqualTo(rows);
    assertThat(minutesToLive(name, " AND day = '2026-06-15'", 2))
        .isEqualTo(Map.of(1, 60, 2, 360, 3, 60));
    assertRefused(
        name,
        () -> logs.with(NONE.withTtl(HOUR.multipliedBy(11))),
        "TTL outlasts the retention",
        "Shorten");
    assertRefused(name, () -> logs.with(NONE.withTtl(Duration.ZERO)), "TTL outlasts the retention");
    assertRefused(
        name,
        () -> builder.options(NONE.withTtl(Duration.ofDays(1))).open(),
        "TTL outlasts the retention");
  }

  @Test
  void theTablesDefaultTtlAppliesWhenNoneIsSet() {
    String name =
        Db.table(
            "(owner text, bucket int, at timestamp, id int, title text, PRIMARY KEY ((owner, bucket), at, id)) WITH default_time_to_live = 7200");
    TableBuilder<Log> builder = PAN.table(name, Log.class).buckets("bucket", 2);

    builder.open().put(log(0, 1));
    builder.retention(HOUR.multipliedBy(10)).open().putAll(List.of(log(0, 2), log(9, 3)));

    assertThat(minutesToLive(name, "", 2)).isEqualTo(Map.of(1, 120, 2, 120, 3, 60));
  }

  @Test
  void optionsOutOfRangeAreRefused() {
    Map<String, ThrowingCallable> calls =
        Map.of(
            "TTL must be from zero", () -> NONE.withTtl(Duration.ofSeconds(-1)),
            "to 20 years", () -> NONE.withTtl(Duration.ofDays(7301)),
            "years 1970 to 9999", () -> NONE.withTimestamp(Instant.MAX),
            "deadline must be positive", () -> NONE.withDeadline(Duration.ZERO),
            "consistency level is null", () -> NONE.withConsistency(null));

    calls.forEach(
        (problem, call) ->
            assertThatThrownBy(call)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(problem));
  }

  /** By id, rounded up. Zero is for ever. */
  private Map<Integer, Integer> minutesToLive(String table, String period, int buckets) {
    String cql =
        "SELECT id, ttl(title) FROM %s WHERE owner = ? AND bucket IN ?%s".formatted(table, period);
    return SESSION.execute(cql, owner, IntStream.range(0, buckets).boxed().toList()).all().stream()
        .collect(Collectors.toMap(row -> row.getInt(0), row -> (row.getInt(1) + 59) / 60));
  }

  private Note note(int id, String title, String body) {
    return new Note(owner, id, title, body);
  }

  private Log log(int hoursAgo, int id) {
    return new Log(owner, NOW.minus(HOUR.multipliedBy(hoursAgo)), id, "title");
  }
}
