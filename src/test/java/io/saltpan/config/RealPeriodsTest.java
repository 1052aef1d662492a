package io.saltpan.config;

import static io.saltpan.config.Configs.entry;
import static io.saltpan.config.Configs.fill;
import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Paging.assertReadsBothWays;
import static io.saltpan.testing.Refusals.assertRefused;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import io.saltpan.BucketedTable;
import io.saltpan.Periods;
import io.saltpan.Saltpan;
import io.saltpan.testing.Twin;
import java.io.IOException;
import java.io.StringReader;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Tables that other programs filled, described in configuration. An instance with no settings then
 * follows the stored definition.
 */
class RealPeriodsTest {
  record Reading(int k, long ts) {}

  record Event(int k, Instant at, int id) {}

  private static final Clock CLOCK =
      Clock.fixed(Instant.parse("2027-01-10T12:00:00Z"), ZoneOffset.UTC);
  private static final String COLUMNS = "period-column = p, time-column = at\n";

  private static final String SHARED = eventTable();

  @AutoClose
  private static final Saltpan NO_SETTINGS = Saltpan.builder(SESSION).clock(CLOCK).build();

  private static Saltpan instance(Config config) {
    return Saltpan.builder(SESSION).config(config).clock(CLOCK).build();
  }

  private static String eventTable() {
    return Twin.table("k int, p text, at timestamp, id int", "k, p", "at ASC, id ASC");
  }

  @Test
  void yearsAsTheEpochMillisOfTheirStartOverRowsDatedInEpochMillis() {
    String table = Twin.table("k int, p bigint, ts bigint", "k, p", "ts ASC");
    Map<Long, Long> years =
        new TreeMap<>(
            Map.of(
                -1L, -31_536_000_000L,
                0L, 0L,
                1_704_067_199_999L, 1_672_531_200_000L,
                1_704_067_200_000L, 1_704_067_200_000L,
                1_735_689_599_999L, 1_704_067_200_000L,
                1_735_689_600_000L, 1_735_689_600_000L));
    years.forEach(
        (ts, year) ->
            SESSION.execute("INSERT INTO " + table + " (k, p, ts) VALUES (0, ?, ?)", year, ts));
    List<Reading> rows = years.keySet().stream().map(ts -> new Reading(0, ts)).toList();
    String settings =
        """
        period-column = p, period = 1 year, period-format = epoch-millis
        time-column = ts, time-format = epoch-millis, earliest = 1969-01-01
        """;

    try (Saltpan pan = instance(entry(table, settings))) {
      assertReadsBothWays(pan.table(table, Reading.class).open().query(0), 4, rows);
    }
    BucketedTable<Reading> following = NO_SETTINGS.table(table, Reading.class).open();
    assertReadsBothWays(following.query(0).gt("ts", 0L), 3, rows.subList(2, 6));
    years.forEach((ts, year) -> following.put(new Reading(1, ts)));
    assertThat(
            SESSION
                .execute("SELECT ts, p FROM " + table + " WHERE k = 1 ALLOW FILTERING")
                .map(row -> Map.entry(row.getLong(0), row.getLong(1))))
        .containsExactlyInAnyOrderElementsOf(years.entrySet());

    Periods inCode = Periods.months(12).asEpoch(MILLISECONDS);
    assertThat(
            NO_SETTINGS
                .table(table, Reading.class)
                .timeBuckets("p", "ts", inCode.timedByEpoch(MILLISECONDS))
                .open()
                .get(0, -1L))
        .contains(rows.get(0));
    assertRefused(
        table,
        NO_SETTINGS.table(table, Reading.class).timeBuckets("p", "ts", inCode.timedByEpoch(SECONDS))
            ::open,
        "time-format = epoch-millis");
  }

  @Test
  void tenMinutesNamedByTheirStart() {
    String table = eventTable();
    Map<String, String> periods =
        Map.of(
            "2026-12-31T23:49:59.999Z", "202612312340",
            "2026-12-31T23:50:00Z", "202612312350",
            "2026-12-31T23:59:59.999Z", "202612312350",
            "2027-01-01T00:00:00Z", "202701010000",
            "2027-01-01T00:17:00Z", "202701010010");
    List<Event> rows = insert(table, periods);
    String format = COLUMNS + "period-format = yyyyMMddHHmm, period = ";

    try (Saltpan pan = instance(entry(table, format + "20 minutes"))) {
      assertRefused(table, pan.table(table, Event.class)::open, "not written this way");
    }
    assertAdopted(table, entry(table, format + "10 minutes"), rows, periods);
  }

  @Test
  void isoWeeksAcrossNewYear() throws IOException {
    String table = eventTable();
    // Paris is an hour ahead, so its weeks start on Sunday at 23:00 in UTC.
    Map<String, String> periods =
        Map.of(
            "2024-12-29T22:59:59.999Z", "2024-W52",
            "2024-12-29T23:00:00Z", "2025-W01",
            "2025-01-05T12:00:00Z", "2025-W01",
            "2025-12-31T12:00:00Z", "2026-W01",
            "2026-12-28T12:00:00Z", "2026-W53",
            "2027-01-03T22:59:59.999Z", "2026-W53",
            "2027-01-03T23:00:00Z", "2027-W01");
    List<Event> rows = insert(table, periods);
    String text =
        """
        @period-column=p
        @time-column=at
        @period=ISO week
        @period-zone=Europe/Paris
        @period-format=YYYY-'W'ww
        """;
    Properties properties = new Properties();
    properties.load(new StringReader(fill(table, text.replace("@", "saltpan.tables.KS.TABLE."))));

    String mondays = "period = 1 week, period-origin = 2024-01-01, period-format = YYYY-'W'ww";
    try (Saltpan pan = instance(entry(table, COLUMNS + mondays))) {
      assertRefused(table, pan.table(table, Event.class)::open, "US weeks", "period = iso-week");
    }
    assertAdopted(table, ConfigFactory.parseProperties(properties), rows, periods);
    Periods inCode = Periods.isoWeeks().in(ZoneId.of("Europe/Paris"));
    assertThat(
            NO_SETTINGS
                .table(table, Event.class)
                .timeBuckets("p", "at", inCode)
                .open()
                .get(0, rows.get(5).at(), 0))
        .contains(rows.get(5));
    assertRefused(
        table,
        NO_SETTINGS.table(table, Event.class).timeBuckets("p", "at", inCode.formatted("yyyy-'W'ww"))
            ::open,
        "stored format, YYYY-'W'ww");
  }

  @Test
  void weeksFromSundayKeepTheirUsNumbers() {
    String table = eventTable();
    Map<String, String> periods =
        Map.of(
            "2026-12-26T23:59:59.999Z", "2026-W52",
            "2026-12-27T00:00:00Z", "2027-W01",
            "2027-01-04T00:00:00Z", "2027-W02");
    String sundays = "period = 1 week, period-origin = 2024-01-07, period-format = YYYY-'W'ww";

    assertAdopted(table, entry(table, COLUMNS + sundays), insert(table, periods), periods);
  }

  @Test
  void halfYearsFromApril() {
    String table = eventTable();
    Map<String, String> periods =
        Map.of(
            "2020-03-31T23:59:59.999Z", "2019-10",
            "2020-04-01T00:00:00Z", "2020-04",
            "2027-01-01T00:00:00Z", "2026-10");
    String halves = "period = 6 months, period-origin = 2024-04-01";

    assertAdopted(table, entry(table, COLUMNS + halves), insert(table, periods), periods);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          period = 1 Quarter                              | 3 months  |
          period = 2 quarters                             | 6 months  |
          period = 3mo                                    | 3 months  |
          period = P1Y6M                                  | 18 months |
          period = 1y, period-format = EPOCH_SECONDS      | 12 months | epoch-seconds
          period = 1 month, period-format = epochMillis   | month     | epoch-millis
          period = 1 iso week                             | iso-week  |
          period = ISO_WEEK                               | iso-week  |
          period = 1 week                                 | PT168H    |
          """)
  void spellings(String settings, String period, String format) {
    try (Saltpan pan = instance(entry(SHARED, COLUMNS + settings))) {
      BucketedTable<Event> unused = pan.table(SHARED, Event.class).open();
    }
    String row = " FROM KS.saltpan_layouts WHERE table_name = 'TABLE'";
    Map<String, String> definition =
        SESSION
            .execute(fill(SHARED, "SELECT bucketing" + row))
            .one()
            .getMap(0, String.class, String.class);
    SESSION.execute(fill(SHARED, "DELETE" + row + " IF EXISTS"));

    assertThat(definition.get("period")).isEqualTo(period);
    assertThat(definition.get("period-format")).isEqualTo(format);
  }

  /** Writes a row at each time with plain CQL, and returns the rows in their order. */
  private static List<Event> insert(String table, Map<String, String> periods) {
    periods.forEach(
        (at, period) ->
            SESSION.execute(
                "INSERT INTO " + table + " (k, p, at, id) VALUES (0, ?, ?, 0)",
                period,
                Instant.parse(at)));
    return periods.keySet().stream()
        .map(Instant::parse)
        .sorted()
        .map(at -> new Event(0, at, 0))
        .toList();
  }

  private static void assertAdopted(
      String table, Config config, List<Event> rows, Map<String, String> periods) {
    Instant first = rows.get(0).at();
    Instant last = rows.get(rows.size() - 1).at();
    try (Saltpan pan = instance(config)) {
      assertReadsBothWays(
          pan.table(table, Event.class).open().query(0).gte("at", first).lte("at", last), 4, rows);
    }
    BucketedTable<Event> following = NO_SETTINGS.table(table, Event.class).open();
    following.putAll(rows.stream().map(row -> new Event(1, row.at(), 0)).toList());

    assertThat(
            SESSION
                .execute("SELECT at, p FROM " + table + " WHERE k = 1 ALLOW FILTERING")
                .map(row -> Map.entry(row.getInstant(0).toString(), row.getString(1))))
        .containsExactlyInAnyOrderElementsOf(periods.entrySet());
  }
}
