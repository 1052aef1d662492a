package io.saltpan.config;

import static io.saltpan.config.Configs.LOGS;
import static io.saltpan.config.Configs.build;
import static io.saltpan.config.Configs.entry;
import static io.saltpan.config.Configs.file;
import static io.saltpan.config.Configs.fill;
import static io.saltpan.config.Configs.stored;
import static io.saltpan.testing.Db.KEYSPACE;
import static io.saltpan.testing.Db.SESSION;
import static java.time.temporal.ChronoUnit.MILLIS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.type.DataTypes;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.Cassandra;
import io.saltpan.config.Configs.Log;
import io.saltpan.internal.mapping.Codecs;
import io.saltpan.internal.schema.Column;
import io.saltpan.internal.schema.TableName;
import io.saltpan.testing.Db;
import io.saltpan.testing.Script;
import java.io.IOException;
import java.io.StringReader;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each setting takes effect, however it is spelt and wherever it comes from. */
class SettingsTest {
  private final String table = Db.table(LOGS);
  private static final String SALT = "bucket-column = bucket, buckets = 4, fixed-layout = true\n";
  private static final String DAYS = "period-column = day, time-column = at, period = 1 day\n";

  private final Instant now = Instant.now().truncatedTo(MILLIS);

  @ParameterizedTest
  @ValueSource(
      strings = {
        """
        saltpan.tables.KS.TABLE {
          bucket-column = bucket, buckets = 2, spread-by = [id], retention = 14 days
          buckets-for = [ { key = ERROR, buckets = 5 } ]
          period-column = day, time-column = at, period = 1 day
        }""",
        """
        saltpan { tables { "KS.TABLE" {
          bucket-column: BUCKET, buckets: " 2 ", spread-by: id, retention: 2 Weeks
          buckets-for: { key: [ERROR], buckets: "5" }
          period-column: Day, time-column: at, period: 24h, cache-for: null
        } } }""",
        """
        saltpan.tables.KS { TABLE { bucket-column = bucket, buckets = 2, retention = P14D } }
        saltpan.tables."KS.TABLE" {
          spread-by.0 = id, buckets-for.0.key.0 = ERROR, buckets-for.0.buckets = 5
          period-column = day, time-column = at, period = PT24H
        }"""
      })
  void filesAsPeopleTypeThem(String text) {
    assertTheUsualTable(file(table, text));
  }

  @ParameterizedTest
  @CsvSource({".0, .0", "[0], [0]", "[0], ''"})
  void flatMapsOfStrings(String first, String only) throws IOException {
    String text =
        """
        @bucket-column=bucket
        @buckets=2
        @spread-by%2$s=id
        @retention=14d
        @buckets-for%1$s.key%2$s=ERROR
        @buckets-for%1$s.buckets=5
        @period-column=day
        @time-column=at
        @period=1d
        """
            .formatted(first, only);
    Properties properties = new Properties();
    properties.load(new StringReader(fill(table, text.replace("@", "saltpan.tables.KS.TABLE."))));

    assertTheUsualTable(ConfigFactory.parseProperties(properties));
  }

  /** Writes by the configuration, and reads by the same description in code. */
  private void assertTheUsualTable(Config config) {
    Config fixed = file(table, "saltpan.table-defaults.fixed-layout = yes").withFallback(config);
    try (Saltpan configured = build(fixed);
        Saltpan plain = Saltpan.builder(SESSION).build()) {
      BucketedTable<Log> logs = configured.table(table, Log.class).open();
      logs.putAll(logs("ERROR"));
      logs.putAll(logs("INFO"));

      BucketedTable<Log> inCode =
          plain
              .table(table, Log.class)
              .buckets("bucket", 2)
              .bucketsFor(5, "ERROR")
              .spreadBy("id")
              .timeBuckets("day", "at", Duration.ofDays(1))
              .fixedLayout()
              .open();
      for (Log log : logs("ERROR")) {
        assertThat(inCode.get("ERROR", log.at(), log.id())).contains(log);
      }
      assertThat(stored(table, "bucket", "severity = 'ERROR'")).hasSize(5);
      assertThat(stored(table, "bucket", "severity = 'INFO'")).hasSize(2);
      assertThat(stored(table, "TTL(message)", ""))
          .allSatisfy(ttl -> assertThat(Long.parseLong(ttl)).isBetween(1_200_000L, 1_209_601L));
      logs.query("ERROR").deleteAll();
      logs.query("INFO").deleteAll();
    }
  }

  private List<Log> logs(String severity) {
    return IntStream.range(0, 60).mapToObj(id -> new Log(severity, now, id, "line")).toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          period = 1 hour                                  | 2026-03-31T23
          period = 1 month                                 | 2026-03
          period = P1M, period-zone = Europe/Paris         | 2026-04
          period = 1mo, period-format = yyyyMM             | 202603
          period = 1 week, period-origin = 2024-01-01      | 2026-03-30
          period = 1d, period-zone = "+09:00"              | 2026-04-01
          """)
  void periods(String settings, String label) {
    Instant time = Instant.parse("2026-03-31T23:30:00Z");
    Config config = entry(table, SALT + "period-column = day, time-column = at\n" + settings);
    try (Saltpan pan =
        Saltpan.builder(SESSION).config(config).clock(Clock.fixed(time, ZoneOffset.UTC)).build()) {
      BucketedTable<Log> logs = pan.table(table, Log.class).open();
      logs.put(new Log("WARN", time, 1, "line"));

      assertThat(stored(table, "day", "")).containsExactly(label);
      logs.delete("WARN", time, 1);
    }
  }

  @Test
  void theBoundsOfTimeAndTheCache() {
    String limits =
        "earliest = 2020-01-01, period-zone = Asia/Tokyo, max-ahead = 1m, cache-for = 1h";
    try (Saltpan pan = build(entry(table, SALT + DAYS + limits))) {
      BucketedTable<Log> logs = pan.table(table, Log.class).open();
      Instant earliest = Instant.parse("2019-12-31T15:00:00Z");

      assertThatThrownBy(() -> logs.put(new Log("WARN", earliest.minusMillis(1), 1, "")))
          .hasMessageContaining("earliest");
      assertThatThrownBy(() -> logs.put(new Log("WARN", Instant.now().plusSeconds(300), 1, "")))
          .isInstanceOf(IllegalArgumentException.class);
      logs.put(new Log("WARN", earliest, 1, ""));
      logs.delete("WARN", earliest, 1);
      assertThat(logs.query("WARN").gte("at", now).first(1).cost().requests()).isPositive();
      assertThat(logs.query("WARN").gte("at", now).first(1).cost().requests()).isZero();
    }
  }

  @Test
  void callOptionsAreLayeredOneByOne() {
    Script script = new Script(SESSION);
    List<ConsistencyLevel> levels = new CopyOnWriteArrayList<>();
    script.reply(
        sent -> {
          levels.add(sent.statement().getConsistencyLevel());
          return sent.execute();
        });
    Config config =
        entry(table, SALT + DAYS + "ttl = 1 hour, nulls-unset = on")
            .withFallback(file(table, "saltpan.table-defaults.consistency = local-quorum"));
    try (Saltpan pan = Saltpan.builder(script.session()).config(config).build()) {
      BucketedTable<Log> logs =
          pan.table(table, Log.class)
              .options(CallOptions.none().withTtl(Duration.ofHours(2)))
              .open();
      logs.put(new Log("WARN", now, 1, "kept"));
      logs.put(new Log("WARN", now, 1, null));

      assertThat(levels).containsOnly(ConsistencyLevel.LOCAL_QUORUM);
      assertThat(stored(table, "message", "")).containsExactly("kept");
      assertThat(Integer.parseInt(stored(table, "TTL(message)", "").iterator().next()))
          .isBetween(3601, 7200);
      logs.delete("WARN", now, 1);
    }
  }

  @Test
  void defaultsReachATableThatHasNoEntry() {
    record Reading(String sensor, Instant at) {}
    String table = Db.table("(sensor text, at timestamp, PRIMARY KEY (sensor, at))");
    Script script = new Script(SESSION);
    Config config = file(table, "saltpan.table-defaults.deadline = 200 ms");
    try (Saltpan pan = Saltpan.builder(script.session()).config(config).build()) {
      BucketedTable<Reading> readings = pan.table(table, Reading.class).oneRowPerInstant().open();
      script.reply(sent -> new CompletableFuture<>());

      assertThatThrownBy(() -> readings.get("a", now)).hasMessageContaining("200 ms");
    }
    try (Saltpan pan = build(entry(table, "one-row-per-instant = TRUE"))) {
      assertThat(pan.table(table, Reading.class).open().get("a", now)).isEmpty();
    }
  }

  @Test
  void buildersOverrideTheConfiguration() {
    Config config =
        entry(table, SALT + DAYS + "buckets-for = [{key = A, buckets = 7}, {key = B, buckets = 8}]")
            .withFallback(file(table, "saltpan.max-empty-partitions = 5"));
    try (Saltpan pan = Saltpan.builder(SESSION).config(config).maxEmptyPartitions(55).build()) {
      BucketedTable<Log> logs =
          pan.table(table, Log.class).buckets("bucket", 3).bucketsFor(9, "B").open();

      assertThat(List.of("A", "B", "C"))
          .map(key -> logs.query(key).eq("at", now).inspect(1, rows -> {}).buckets().size())
          .containsExactly(7, 9, 3);
      assertThatThrownBy(() -> logs.query("C").last(Duration.ofDays(99)).first(1))
          .hasMessageContaining("55");
    }
  }

  @Test
  void systemPropertiesOverrideTheFileUnderEitherSpelling() {
    String property = "saltpan.tables." + table + ".buckets";
    Config quoted = file(table, "saltpan.tables.\"KS.TABLE\" {" + SALT + DAYS + "}");
    System.setProperty(property, "6");
    ConfigFactory.invalidateCaches();
    try (Saltpan pan = build(ConfigFactory.load(quoted));
        Saltpan replaced = build(quoted)) {
      assertThat(bucketsOf(pan)).isEqualTo(6);
      // The first count is the stored one now, and the second applies only to a new definition.
      SESSION.execute(
          "DELETE FROM " + Db.KEYSPACE + ".saltpan_layouts WHERE table_name = ? IF EXISTS",
          table.substring(table.indexOf('.') + 1));
      assertThat(bucketsOf(replaced)).isEqualTo(4);
      assertThatThrownBy(() -> Saltpan.builder(SESSION).build())
          .hasMessage("system properties: " + property + ": needs bucket-column as well.");
    } finally {
      System.clearProperty(property);
      ConfigFactory.invalidateCaches();
    }
  }

  private int bucketsOf(Saltpan pan) {
    return pan.table(table, Log.class)
        .open()
        .query("C")
        .eq("at", now)
        .inspect(1, rows -> {})
        .buckets()
        .size();
  }

  @Test
  void keysOfSeveralColumnsAndAnyType() {
    String table =
        Db.table(
            """
            (a text, b bigint, c uuid, d timestamp, e date, f inet, g blob, h boolean, i decimal,
             j frozen<tuple<int, text>>, bucket int, id int,
             PRIMARY KEY ((a, b, c, d, e, f, g, h, i, j, bucket), id))
            """);
    String rule =
        """
        buckets-for = [ { buckets = 9, key = [
          007, 9007199254740993, 00000000-0000-4000-8000-00000000000a, "2026-01-01 09:00:00+09:00",
          2026-01-31, 127.0.0.1, 0xcafe, true, 1.10, "(1, 'x')" ] } ]
        """;
    String insert =
        """
        INSERT INTO %s (a, b, c, d, e, f, g, h, i, j, bucket, id) VALUES (
          '007', 9007199254740993, 00000000-0000-4000-8000-00000000000a, '2026-01-01T00:00:00Z',
          '2026-01-31', '127.0.0.1', 0xcafe, true, 1.10, (1, 'x'), 0, 1)
        """;
    try (Saltpan pan = build(entry(table, SALT + rule))) {
      BucketedTable<Integer> ids =
          pan.table(table, row -> row.getInt("id"), (id, row) -> {}).open();
      SESSION.execute(insert.formatted(table));
      var row = SESSION.execute("SELECT a, b, c, d, e, f, g, h, i, j FROM " + table).one();
      Object[] key = IntStream.range(0, 10).mapToObj(row::getObject).toArray();

      assertThat(ids.query(key).inspect(1, rows -> {}).buckets().size()).isEqualTo(9);
      key[0] = "7";
      assertThat(ids.query(key).inspect(1, rows -> {}).buckets().size()).isEqualTo(4);
    }
  }

  @Test
  void aTimestampWithinAKeyNeedsItsOffset() {
    String table =
        Db.table(
            "(k frozen<tuple<date, text, timestamp>>, bucket int, id int, PRIMARY KEY ((k, bucket), id))");
    String rule =
        "buckets-for = [ { buckets = 9, key = [ \"('2026-01-31', '2026-01-31 09:00', %s)\" ] } ]";
    for (String local :
        List.of(
            "'2026-01-31'",
            "'2026-01-31 09:00'",
            "'2026-01-31T09:00:00.000'",
            "' 2026-01-31  09:00'",
            "'2026-01-31 09:00:00 IST'",
            "'26-01-31T09:00:00Z'",
            "'1500-01-31T09:00:00.000Z'",
            "'2026-01-31T09:00:00.5Z'")) {
      try (Saltpan pan = build(entry(table, SALT + rule.formatted(local)))) {
        assertThatThrownBy(pan.table(table, row -> row.getInt("id"), (id, row) -> {})::open)
            .hasMessageContaining("with an offset in any timestamp");
      }
    }
    try (Saltpan pan =
        build(entry(table, SALT + rule.formatted("'2026-01-31T09:00:00.500+09:00'")))) {
      BucketedTable<Integer> ids =
          pan.table(table, row -> row.getInt("id"), (id, row) -> {}).open();
      Object key =
          DataTypes.tupleOf(DataTypes.DATE, DataTypes.TEXT, DataTypes.TIMESTAMP)
              .newValue(
                  LocalDate.of(2026, 1, 31),
                  "2026-01-31 09:00",
                  Instant.parse("2026-01-31T00:00:00.5Z"));

      assertThat(ids.query(key).inspect(1, rows -> {}).buckets()).hasSize(9);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2026-01-31 09:00:00.000000+0000",
        "2026-01-31T09:00:00.0Z",
        "2026-1-31 9:0:0 utc",
        "2026-01-31 14:30 GMT+5:30"
      })
  void aTimestampThatTheDriverReadsRightlyIsAccepted(String timestamp) {
    Column column =
        new Column("k", DataTypes.listOf(DataTypes.TIMESTAMP), "frozen<list<timestamp>>", false);
    Codecs codecs = new Codecs(new TableName("ks", "t"), Db.SESSION.getContext());

    assertThat(codecs.parse(column, "['" + timestamp + "']"))
        .isEqualTo(List.of(Instant.parse("2026-01-31T09:00:00Z")));
  }

  @Test
  void mixedCaseAndTheSessionsKeyspace() {
    record Item(int k, int id) {}
    String columns = " (k int, \"Salt\" int, id int, PRIMARY KEY ((k, \"Salt\"), id))";
    SESSION.execute("CREATE TABLE " + KEYSPACE + ".\"MixedCase\"" + columns);
    SESSION.execute("CREATE TABLE " + KEYSPACE + ".FoldedCase" + columns);
    String text =
        """
        saltpan.table-defaults.fixed-layout = true
        saltpan.tables {
          MixedCase { bucket-column = Salt, buckets = 3 }
          KS.FoldedCase { bucket-column = "\\"Salt\\"", buckets = 5 }
          KS.dropped = null
        }
        """;
    try (CqlSession session = Cassandra.shared().sessionBuilder().withKeyspace(KEYSPACE).build();
        Saltpan pan = Saltpan.builder(session).config(file(table, text)).build()) {
      assertThat(List.of("\"MixedCase\"", "FoldedCase"))
          .map(
              name ->
                  pan.table(name, Item.class)
                      .open()
                      .query(1)
                      .inspect(1, rows -> {})
                      .buckets()
                      .size())
          .containsExactly(3, 5);
    }

    SESSION.execute("CREATE TABLE " + KEYSPACE + ".mixedcase" + columns);
    assertThatThrownBy(() -> build(file(table, "saltpan.tables.KS.MixedCase.retention = 1d")))
        .hasMessageContaining("could mean any of");
  }
}
