package io.saltpan.open;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.saltpan.BucketedTable;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Db;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each mistake is refused before any request, naming the table, the culprit and the remedy. */
class BadInputTest {
  record Log(String severity, Instant at, UUID id, String message) {}

  record Extra(String severity, String colour) {}

  record Mistyped(String severity, Long at) {}

  record Bucketed(String severity, int bucket) {}

  record Doubled(String message, String mes_sage) {}

  record Ambiguous(String userId) {}

  record Key(String k) {}

  private static final Duration DAY = Duration.ofDays(1);
  private static final Instant AT = Instant.parse("2026-06-15T12:00:00Z");
  private static final UUID ID = new UUID(1, 2);
  private static final String NAME =
      Twin.table(
          "severity text, day text, bucket tinyint, at timestamp, id uuid, message text",
          "severity, day, bucket",
          "at DESC, id DESC");
  private static final Script SCRIPT = new Script(SESSION);
  @AutoClose private static final Saltpan PAN = Saltpan.builder(SCRIPT.session()).build();
  private static final BucketedTable<Log> LOGS = described(Log.class).open();
  private static final Query<Log> ERRORS = LOGS.query("ERROR").last(DAY);

  private static <T extends Record> TableBuilder<T> described(Class<T> type) {
    return PAN.table(NAME, type).buckets("bucket", 4).timeBuckets("day", "at", DAY);
  }

  private static TableBuilder<Log> logs() {
    return described(Log.class);
  }

  @AfterEach
  void nothingWasSent() {
    assertThat(SCRIPT.takeRequests()).isZero();
  }

  static Stream<Arguments> mistakes() {
    return Stream.of(
        mistake(
            "no column salt",
            "Use one of (severity, day, bucket,",
            () -> logs().buckets("salt", 4).open()),
        mistake(
            "no column time", "Use one of", () -> logs().timeBuckets("day", "time", DAY).open()),
        mistake("no column idd", "Use one of", () -> logs().spreadBy("idd").open()),
        mistake("no column time", "Use one of", () -> ERRORS.gt("time", AT)),
        mistake(
            "bucket column id is outside the partition key",
            "Name one of those",
            () -> logs().buckets("id", 4).open()),
        mistake(
            "period column message is outside",
            "Name one of those",
            () -> logs().timeBuckets("message", "at", DAY).open()),
        mistake(
            "day cannot hold both", "Give each a column", () -> logs().buckets("day", 4).open()),
        mistake("0 buckets", "from 1 to 1,024", () -> logs().buckets("bucket", 0)),
        mistake("-1 buckets", "from 1 to 1,024", () -> logs().buckets("bucket", -1)),
        mistake("1025 buckets", "from 1 to 1,024", () -> logs().buckets("bucket", 1025)),
        mistake(
            "4294967296 buckets",
            "from 1 to 1,024",
            () -> logs().randomBuckets("bucket", Integer.MIN_VALUE, Integer.MAX_VALUE)),
        mistake(
            "0 buckets", "from 1 to 1,024", () -> logs().buckets("bucket", 2, 1, "f", values -> 1)),
        mistake(
            "tinyint, which cannot hold the numbers 0 to 128",
            "Use an integer type",
            () -> logs().buckets("bucket", 129).open()),
        mistake(
            "spread by message",
            "Choose from (severity, at, id)",
            () -> logs().spreadBy("message").open()),
        mistake("spreadBy has no columns", "Name at least one", () -> logs().spreadBy()),
        mistake(
            "random buckets ignore spreadBy",
            "Remove it",
            () -> logs().randomBuckets("bucket", 0, 3).spreadBy("id").open()),
        mistake(
            "periods cannot come from id",
            "Name the first",
            () -> logs().timeBuckets("day", "id", DAY).open()),
        mistake(
            "a period must be",
            "from one second",
            () -> logs().timeBuckets("day", "at", Duration.ZERO)),
        mistake("retention cannot be PT0S", "Choose from", () -> logs().retention(Duration.ZERO)),
        mistake(
            "Extra has a component colour",
            "Name it after one of",
            () -> described(Extra.class).open()),
        mistake(
            "at is of type timestamp",
            "Use java.time.Instant",
            () -> described(Mistyped.class).open()),
        mistake(
            "Bucketed maps bucket",
            "Remove that component",
            () -> described(Bucketed.class).open()),
        mistake(
            "two components for the column message",
            "Remove one",
            () -> described(Doubled.class).open()),
        mistake("severity is null", "Give it a value", () -> LOGS.query((Object) null)),
        mistake("severity is null", "Give it a value", () -> LOGS.query((Object[]) null)),
        mistake("severity is null", "Give it a value", () -> ERRORS.orKey((Object) null)),
        mistake("id is null", "Give it a value", () -> LOGS.get("ERROR", AT, null)),
        mistake("at is null", "Give it a value", () -> LOGS.put(new Log("ERROR", null, ID, ""))),
        mistake("at is null", "Give it a value", () -> ERRORS.lt("at", null)),
        mistake("severity is of type text", "Use java.lang.String", () -> LOGS.query(3)),
        mistake(
            "id is of type uuid", "Use java.util.UUID", () -> LOGS.delete("ERROR", AT, "secret")),
        mistake("at is of type timestamp", "Use java.time.Instant", () -> ERRORS.gt("at", 0L)),
        mistake(
            "at is not a valid timestamp", "Check its range", () -> ERRORS.lt("at", Instant.MAX)),
        mistake(
            "(severity) take more than 65,535 bytes",
            "Shorten",
            () -> LOGS.query("secret".repeat(11_000))),
        mistake("the key is (severity), but 0", "one for each", () -> LOGS.query()),
        mistake(
            "the key is (severity), but 3",
            "none for a bucket",
            () -> LOGS.query("ERROR", "2026-06-15", 1)),
        mistake(
            "primary key is (severity, at, id), but 2",
            "one for each",
            () -> LOGS.get("ERROR", AT)),
        mistake(
            "primary key is (severity, at, id), but 1", "one for each", () -> LOGS.delete("ERROR")),
        mistake("0 rows", "from 1 to 100,000", () -> ERRORS.first(0)),
        mistake("100001 rows", "stream()", () -> ERRORS.first(100_001)),
        mistake("negative duration", "how far to look back", () -> ERRORS.last(DAY.negated())),
        mistake("cursor is damaged", "start without one", () -> ERRORS.after("secret")),
        mistake("at most 64 keys", "Split it", () -> withKeys(65)));
  }

  private static Arguments mistake(String culprit, String remedy, ThrowingCallable call) {
    return arguments(culprit, remedy, call);
  }

  private static void withKeys(int count) {
    Query<Log> query = ERRORS;
    for (int i = 1; i < count; i++) {
      query = query.orKey("key" + i);
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("mistakes")
  void aMistakeIsRefusedWithoutQuotingValues(String culprit, String remedy, ThrowingCallable call) {
    assertRefused(NAME, call, culprit, remedy);
    assertThatThrownBy(call).hasMessageNotContaining("secret");
  }

  @Test
  void spreadColumnsNeedBuckets() {
    String unsalted = Twin.table("k text", "k", "");

    assertRefused(
        unsalted,
        PAN.table(unsalted, Key.class).spreadBy("k")::open,
        "spreadBy has no buckets",
        "Add buckets");
  }

  @Test
  void asyncCallsReportMistakesThroughTheirStage() {
    List<CompletionStage<?>> stages =
        List.of(
            LOGS.putAsync(null),
            LOGS.putAllAsync(null),
            LOGS.putAllAsync(List.of(new Log(null, AT, ID, ""))),
            LOGS.getAsync("ERROR"),
            LOGS.deleteAsync("ERROR", AT, 3),
            ERRORS.firstAsync(0),
            LOGS.query("ERROR").countAsync(),
            ERRORS.eq("id", ID).deleteAllAsync(),
            PAN.batch().put(LOGS, new Log("ERROR", AT, null, "")).runAsync());

    for (CompletionStage<?> stage : stages) {
      assertThat(stage)
          .failsWithin(Duration.ofSeconds(20))
          .withThrowableThat()
          .havingCause()
          .isInstanceOf(IllegalArgumentException.class)
          .withMessageStartingWith(NAME + ": ");
    }
  }

  @Test
  void aMissingTable() {
    String missing = Db.KEYSPACE + ".missing";

    assertRefused(
        missing, () -> open(missing), "no such table", "Create it first, or use one of (");
    assertRefused(
        "nowhere.logs", () -> open("nowhere.logs"), "keyspace is missing", "Create it first");
    assertRefused("logs", () -> open("logs"), "no keyspace", "Write keyspace.logs");
    assertRefused("a.b; DROP", () -> open("a.b; DROP"), "not a table name", "Write keyspace.table");
  }

  @Test
  void aComponentThatMatchesTwoColumns() {
    String name = Db.table("(user_id text PRIMARY KEY, userid text)");

    assertRefused(
        name,
        () -> PAN.table(name, Ambiguous.class).open(),
        "userId that matches each of (user_id, userid)",
        "two-function");
    assertRefused(
        name,
        () -> PAN.table(name, row -> "", (row, bound) -> {}).earliest(AT).open(),
        "need a timestamp or timeuuid");
    assertRefused(
        name,
        () -> PAN.table(name, row -> "", (row, bound) -> {}).buckets("user_id", 2).open(),
        "user_id is of type text",
        "integer type");
  }

  @Test
  void aTimestampAsTheOnlyClusteringColumn() {
    String name = Twin.table("k text, at timestamp", "k", "at DESC");

    assertRefused(name, () -> open(name), "at is the only clustering column", "oneRowPerInstant()");
    assertThat(PAN.table(name, Key.class).oneRowPerInstant().open()).isNotNull();
  }

  @Test
  void aCounterTable() {
    String name = Db.table("(k text PRIMARY KEY, hits counter)");

    assertRefused(
        name, () -> open(name), "counter tables are not supported", "cannot be repeated safely");
  }

  @Test
  void aStaticColumn() {
    String name = Db.table("(k text, c int, total int STATIC, PRIMARY KEY (k, c))");

    assertRefused(name, () -> open(name), "static column total", "each bucket would have its own");
  }

  @Test
  void compactStorage() {
    String name =
        Db.table("(k text, a int, b int, v int, PRIMARY KEY (k, a, b)) WITH COMPACT STORAGE");

    assertRefused(
        name, () -> open(name), "COMPACT STORAGE is not supported", "DROP COMPACT STORAGE");
  }

  @Test
  void aMaterializedView() {
    String enabled =
        "SELECT value FROM system_views.settings WHERE name = 'materialized_views_enabled'";
    assumeTrue(
        "true".equals(SESSION.execute(enabled).one().getString(0)), "views are switched off");
    String base = Db.table("(id int PRIMARY KEY, k text)");
    String view = base + "_by_k";
    SESSION.execute(
        "CREATE MATERIALIZED VIEW %s AS SELECT * FROM %s WHERE k IS NOT NULL AND id IS NOT NULL PRIMARY KEY (k, id)"
            .formatted(view, base));

    assertRefused(
        view, () -> open(view), "materialized views are not supported", "write both in a batch");
  }

  private static void open(String table) {
    PAN.table(table, Key.class).open();
  }
}
