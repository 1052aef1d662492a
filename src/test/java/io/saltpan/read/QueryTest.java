package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Paging.assertReads;
import static io.saltpan.testing.Paging.assertReadsBothWays;
import static io.saltpan.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.BucketedTable;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Restrictions and several keys, on a table that is spread by its first clustering column. */
class QueryTest {
  record Reading(String site, int floor, String sensor, Instant at, int seq, String note) {}

  record Brief(int seq, String sensor) {}

  private static final Instant NOW = Instant.parse("2026-06-15T12:00:00Z");
  private static final Twin<Reading> TWIN =
      Twin.create(
          Reading.class,
          "site text, floor int, sensor text, at timestamp, seq int, note text",
          "site, floor",
          "bucket int",
          "sensor ASC, at DESC, seq ASC");
  private static final Script SCRIPT = new Script(SESSION);

  @AutoClose
  private static final Saltpan PAN =
      Saltpan.builder(SCRIPT.session()).clock(Clock.fixed(NOW, ZoneOffset.UTC)).build();

  private static final BucketedTable<Reading> TABLE =
      TWIN.in(PAN).buckets("bucket", 7).spreadBy("sensor").open();
  private static final Query<Reading> FLOOR = TABLE.query("hq", 1);
  private static final String WHERE = "site = 'hq' AND floor = 1";

  @BeforeAll
  static void fill() {
    List<Reading> rows = new ArrayList<>();
    for (int i = 0; i < 120; i++) {
      rows.add(
          new Reading(
              "hq",
              i % 2 * 2 - 1,
              "s" + i / 12,
              NOW.minusSeconds(i / 4 % 3 * 60L),
              i / 2 % 2,
              "n" + i));
    }
    TABLE.putAll(rows);
    TWIN.insert(rows);
  }

  @Test
  void eqOnLeadingColumnsTakesARangeOnTheNextInAnyOrder() {
    Instant minuteAgo = NOW.minusSeconds(60);

    assertReadsBothWays(
        FLOOR.lte("at", minuteAgo).eq("sensor", "s3"),
        3,
        TWIN.select(WHERE + " AND sensor = 's3' AND at <= ?", minuteAgo));
    assertReadsBothWays(
        FLOOR.eq("sensor", "s3").eq("at", NOW).gt("seq", 0),
        1,
        TWIN.select(WHERE + " AND sensor = 's3' AND at = ? AND seq > 0", NOW));
    assertReads(
        FLOOR.eq("sensor", "s3").last(Duration.ofMinutes(1)),
        3,
        TWIN.select(WHERE + " AND sensor = 's3' AND at >= ?", minuteAgo));
  }

  @Test
  void ofTwoBoundsOnOneSideTheNarrowerHolds() {
    assertReads(
        FLOOR
            .gte("sensor", "s1")
            .gt("sensor", "s2")
            .gte("sensor", "s2")
            .lt("sensor", "s9")
            .lte("sensor", "s4"),
        5,
        TWIN.select(WHERE + " AND sensor > 's2' AND sensor <= 's4'"));
    assertReads(FLOOR.gt("sensor", "s5").lt("sensor", "s2"), 5, List.of());
  }

  @Test
  void cassandrasRuleIsEnforcedBeforeAnyRequest() {
    SCRIPT.takeRequests();
    String name = TWIN.salted();

    assertRefused(
        name,
        () -> FLOOR.eq("at", NOW).first(1),
        "restrict at without sensor",
        "Add eq(\"sensor\"");
    assertRefused(
        name,
        () -> FLOOR.eq("sensor", "s1").gt("seq", 0).count(),
        "seq without at",
        "Add eq(\"at\"");
    assertRefused(
        name,
        () -> FLOOR.gt("sensor", "s1").eq("at", NOW).stream(),
        "after a range on sensor",
        "Use eq");
    assertRefused(name, () -> FLOOR.last(Duration.ofHours(1)).deleteAll(), "at without sensor");
    assertRefused(
        name,
        () -> FLOOR.gt("sensor", "a").eq("sensor", "b").first(1),
        "sensor has an eq and another");
    assertRefused(
        name,
        () -> FLOOR.eq("sensor", "a").eq("sensor", "b").first(1),
        "sensor has an eq and another");
    for (String column : List.of("note", "floor", "bucket")) {
      assertRefused(
          name,
          () -> FLOOR.eq(column, 1),
          column + ", which is not a clustering column",
          "(sensor, at, seq)");
    }
    assertThat(SCRIPT.takeRequests()).isZero();
  }

  @Test
  void onlyOneBucketIsAskedOnceTheSpreadColumnsAreFixed() {
    assertThat(FLOOR.eq("sensor", "s3").reversed().first(100).cost().requests()).isOne();
    assertThat(
            FLOOR.gte("sensor", "s3").lte("sensor", "s3").reversed().first(100).cost().requests())
        .isEqualTo(7);

    SCRIPT.takeRequests();
    assertThat(TABLE.get("hq", 1, "s3", NOW, 1)).map(Reading::note).contains("n39");
    assertThat(TABLE.getAsync("hq", 1, "s3", NOW, 2).toCompletableFuture().join()).isEmpty();
    assertThat(SCRIPT.takeRequests()).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 5})
  void rowsOfSeveralKeysThatTieComeInTheOrderOfTheKeys(int size) {
    String sensors = " AND sensor < 's2'";
    List<Reading> below = TWIN.select("site = 'hq' AND floor = -1" + sensors);
    List<Reading> above = TWIN.select(WHERE + sensors);
    List<Reading> merged = new ArrayList<>();
    for (int i = 0; i < 12; i++) {
      merged.addAll(List.of(below.get(i), above.get(i)));
    }

    assertReadsBothWays(FLOOR.orKey("nowhere", 0).orKey("hq", -1).lt("sensor", "s2"), size, merged);
  }

  @Test
  void aRecordWithSomeColumnsReadsOnlyThoseAndTheClusteringKey() {
    BucketedTable<Brief> briefs =
        PAN.table(TWIN.salted(), Brief.class).buckets("bucket", 7).spreadBy("sensor").open();
    Set<String> selected = ConcurrentHashMap.newKeySet();
    SCRIPT.reply(
        sent -> {
          sent.first()
              .getPreparedStatement()
              .getResultSetDefinitions()
              .forEach(c -> selected.add(c.getName().asInternal()));
          return sent.execute();
        });

    assertReads(
        briefs.query("hq", 1),
        25,
        TWIN.select(WHERE).stream().map(r -> new Brief(r.seq(), r.sensor())).toList());

    SCRIPT.heal();
    assertThat(selected).containsExactlyInAnyOrder("sensor", "at", "seq", "bucket");
    assertRefused(
        TWIN.salted(),
        () -> briefs.put(new Brief(1, "s")),
        "lacks the columns (site, floor, at)",
        "reading only");
  }

  @Test
  void countHasAnAsyncTwin() {
    assertThat(FLOOR.countAsync().toCompletableFuture().join()).isEqualTo(60);
  }
}
