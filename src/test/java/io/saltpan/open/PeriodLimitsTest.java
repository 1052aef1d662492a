package io.saltpan.open;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.saltpan.BucketedTable;
import io.saltpan.Periods;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Twin;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Descriptions that are right for some times only: they serve those, and refuse the others. */
class PeriodLimitsTest {
  record Event(int k, Instant at, int id) {}

  private static final Duration DAY = Duration.ofDays(1);

  private final String table =
      Twin.table("k int, p int, at timestamp, id int", "k, p", "at ASC, id ASC");
  private final List<Saltpan> instances = new ArrayList<>();

  @AfterEach
  void close() {
    instances.forEach(Saltpan::close);
  }

  private static Instant day(String date) {
    return LocalDate.parse(date).atStartOfDay(ZoneOffset.UTC).toInstant();
  }

  private static Event on(String date) {
    return new Event(0, day(date), 0);
  }

  /** The table, on a new instance whose clock stands at a date. */
  private TableBuilder<Event> tableOn(String date) {
    return instanceOn(day(date)).table(table, Event.class);
  }

  private Saltpan instanceOn(Instant now) {
    Saltpan pan = Instances.quick(SESSION).clock(Clock.fixed(now, ZoneOffset.UTC)).build();
    instances.add(pan);
    return pan;
  }

  private void insert(int period, String date) {
    SESSION.execute(
        "INSERT INTO " + table + " (k, p, at, id) VALUES (0, ?, ?, 0)", period, day(date));
  }

  @Test
  @Execution(CONCURRENT)
  void epochSecondsInAnIntServeFrom1901To2038() {
    insert(2_114_380_800, "2037-06-01");
    Periods years = Periods.months(12).asEpoch(TimeUnit.SECONDS);
    BucketedTable<Event> events =
        tableOn("2037-07-01")
            .timeBuckets("p", "at", years)
            .maxAhead(DAY.multipliedBy(1_000))
            .open();

    events.putAll(List.of(on("1902-01-01"), on("2038-12-31")));
    assertRefused(table, () -> events.put(on("2039-01-01")), "do not fit");
    assertRefused(table, () -> events.put(on("1901-12-31")), "do not fit");

    var all = events.query(0).gte("at", day("1000-01-01")).lte("at", day("9999-01-01"));
    assertThat(all.first(9).items())
        .containsExactly(on("1902-01-01"), on("2037-06-01"), on("2038-12-31"));
    all.deleteAll();
    assertThat(SESSION.execute("SELECT k FROM " + table).all()).isEmpty();
    assertRefused(table, tableOn("2039-01-01")::open, "do not fit");
  }

  @Test
  @Execution(CONCURRENT)
  void aTwoDigitYearServesAnyCenturyButNoMore() {
    insert(2611, "2026-11-02");
    BucketedTable<Event> events =
        tableOn("2026-11-15").timeBuckets("p", "at", Periods.months().formatted("yyMM")).open();

    events.put(on("1969-07-20"));
    assertRefused(table, () -> events.put(on("1926-11-02")), "p (int) repeat");

    assertThat(events.query(0).gte("at", day("1926-12-01")).first(9).items())
        .containsExactly(on("1969-07-20"), on("2026-11-02"));
    assertRefused(
        table, () -> events.query(0).gte("at", day("1926-11-01")).first(9), "p (int) repeat");
    // This instance has declared nothing that is wrong, but the stored bounds reach back to 1969.
    BucketedTable<Event> later = tableOn("2069-07-15").open();
    assertRefused(table, () -> later.put(on("2069-07-15")), "p (int) repeat");
    assertThat(later.query(0).gte("at", day("2000-01-01")).count()).isOne();
  }

  @Test
  @Execution(CONCURRENT)
  void aFirstOpenRefusesRowsThatAlreadyShareAValue() {
    insert(2611, "1926-11-02");
    insert(2611, "2026-11-02");

    assertRefused(
        table,
        tableOn("2026-11-15")
                .timeBuckets("p", "at", Periods.months().formatted("yyMM"))
                .earliest(day("2020-01-01"))
            ::open,
        "p (int) repeat");
  }

  @Test
  @Execution(CONCURRENT)
  void aValueMayComeAgainOnceItsRowsHaveExpired() {
    Periods ring = Periods.every(DAY).formatted("MMdd");
    BucketedTable<Event> events =
        tableOn("2027-01-05").timeBuckets("p", "at", ring).retention(DAY.multipliedBy(30)).open();

    events.putAll(List.of(on("2026-12-31"), on("2027-01-01")));

    assertThat(events.query(0).first(9).items())
        .containsExactly(on("2026-12-31"), on("2027-01-01"));
    assertRefused(
        table, tableOn("2027-01-05").retention(DAY.multipliedBy(365))::open, "p (int) repeat");
    assertRefused(
        table, () -> tableOn("2027-01-05").open().put(on("2026-01-01")), "p (int) repeat");
  }

  @Test
  @Execution(CONCURRENT)
  void clocksThatGoBackMatterOnlyWhereRowsCanBe() {
    Periods halfHours = Periods.every(Duration.ofMinutes(30)).in(ZoneId.of("Europe/Paris"));
    assertRefused(
        table,
        tableOn("2026-10-24").timeBuckets("p", "at", halfHours).earliest(day("2025-10-01"))::open,
        "clocks go back in Europe/Paris at 2025-10-26T01:00:00Z");

    BucketedTable<Event> events =
        tableOn("2026-10-24").timeBuckets("p", "at", halfHours).earliest(day("2026-10-23")).open();
    events.put(on("2026-10-24"));
    assertThat(events.query(0).first(9).items()).containsExactly(on("2026-10-24"));

    BucketedTable<Event> later = tableOn("2026-10-26").open();
    Event repeated = new Event(0, Instant.parse("2026-10-25T01:10:00Z"), 0);
    assertRefused(table, () -> later.put(repeated), "clocks go back");
    assertRefused(table, () -> later.query(0).first(9), "clocks go back");
    assertThat(later.query(0).lt("at", day("2026-10-25")).count()).isOne();
  }

  @Test
  @Execution(CONCURRENT)
  void anIndexEntryThatOutlivesItsRowsDoesNotRepeatThoseOfALaterPeriod() {
    SESSION.execute(
        "INSERT INTO " + table + " (k, p, at, id) VALUES (0, 104, ?, 0) USING TTL 86400",
        day("2027-01-04"));
    Periods days = Periods.every(DAY).formatted("MMdd");
    Duration month = DAY.multipliedBy(30);
    // The backfill reads no TTLs, so its entries stay.
    tableOn("2027-01-05").timeBuckets("p", "at", days).retention(month).open().indexPeriods().run();
    SESSION.execute("DELETE FROM " + table + " WHERE k = 0 AND p = 104");
    BucketedTable<Event> events = tableOn("2028-01-05").retention(month).open();

    events.putAll(List.of(on("2027-12-20"), on("2028-01-04")));

    assertThat(events.query(0).stream()).containsExactly(on("2027-12-20"), on("2028-01-04"));
    events.query(0).deleteAll();
    assertThat(SESSION.execute("SELECT k FROM " + table).all()).isEmpty();
  }

  @Test
  @Execution(CONCURRENT)
  void theIndexDoesNotLetAQueryCrossTheTimeWhenClocksGoBack() {
    Periods halfHours = Periods.every(Duration.ofMinutes(30)).in(ZoneId.of("Europe/Paris"));
    insert(996_004, "2026-10-24");
    tableOn("2026-10-24")
        .timeBuckets("p", "at", halfHours)
        .earliest(day("2026-10-23"))
        .open()
        .indexPeriods()
        .run();
    BucketedTable<Event> later = tableOn("2026-10-26").open();
    // Its period, the first 02:30, follows that of the query's bound, the second 02:00.
    later.put(new Event(0, Instant.parse("2026-10-25T00:40:00Z"), 0));
    Query<Event> across = later.query(0).lt("at", Instant.parse("2026-10-25T01:10:00Z"));

    assertRefused(table, across::count, "clocks go back");
    assertRefused(table, across::deleteAll, "clocks go back");
    assertThat(later.query(0).lt("at", day("2026-10-25")).count()).isOne();
  }

  @Test
  @Execution(CONCURRENT)
  void aPatternThatDiffersFromTheStoredOneOnlyAtTimesIsRefused() {
    String text = Twin.table("k int, p text, at timestamp, id int", "k, p", "at ASC, id ASC");
    Saltpan pan = instanceOn(Instant.parse("2026-06-15T12:30:00Z"));
    Function<String, TableBuilder<Event>> formatted =
        pattern ->
            pan.table(text, Event.class)
                .timeBuckets("p", "at", Periods.every(Duration.ofMinutes(1)).formatted(pattern))
                .retention(DAY);
    formatted.apply("yyyy-MM-dd HH:mm").open().put(on("2026-06-15"));

    for (String other :
        List.of("YYYY-MM-dd HH:mm", "yyyy-MM-dd H:mm", "yyyy-MM-dd kk:mm", "yyyy-MM-dd HH:m")) {
      assertRefused(text, formatted.apply(other)::open, "stored format, yyyy-MM-dd HH:mm");
    }
    assertThat(formatted.apply("uuuu-MM-dd HH:mm").open().query(0).count()).isOne();
  }

  @Test
  @Execution(CONCURRENT)
  void aPatternWithAWeekNumberOpensOnAnyDayUnlessItsPeriodsAreOtherWeeks() {
    Periods months = Periods.months().formatted("yyyyMMww");

    // November starts on a Sunday, and December does not.
    tableOn("2026-11-15").timeBuckets("p", "at", months).open().put(on("2026-11-15"));

    assertThat(tableOn("2026-12-15").open().get(0, day("2026-11-15"), 0)).isPresent();
  }

  @Test
  @Execution(CONCURRENT)
  void anOpenWarnsOfARepeatThatAnotherInstancesRowsWillCause() {
    Periods days = Periods.every(DAY).formatted("MMdd");
    Duration month = DAY.multipliedBy(30);
    String warning = table + ": its periods will not last";
    assertThat(loggedBy(tableOn("2027-01-05").timeBuckets("p", "at", days).retention(month)::open))
        .doesNotContain(warning);

    tableOn("2027-01-05").open().put(on("2027-01-05"));

    assertThat(loggedBy(tableOn("2027-01-05").retention(month)::open)).contains(warning);
    BucketedTable<Event> later = tableOn("2028-01-05").retention(month).open();
    assertRefused(table, () -> later.put(on("2028-01-05")), "p (int) repeat", "fitBounds()");
    later.delete(0, day("2027-01-05"), 0);
    later.fitBounds().run();
    later.put(on("2028-01-05"));
    assertThat(later.query(0).stream()).containsExactly(on("2028-01-05"));
  }

  private static String loggedBy(Runnable action) {
    PrintStream usual = System.err;
    ByteArrayOutputStream logged = new ByteArrayOutputStream();
    System.setErr(new PrintStream(logged, true, StandardCharsets.UTF_8));
    try {
      action.run();
    } finally {
      System.setErr(usual);
    }
    return logged.toString(StandardCharsets.UTF_8);
  }

  @Test
  @Execution(CONCURRENT)
  void aDateColumnTakesNoFormatAndNoPeriodsWithinADay() {
    String dates = Twin.table("k int, p date, at timestamp, id int", "k, p", "at ASC, id ASC");
    Saltpan pan = instanceOn(day("2026-06-15"));
    Function<Periods, TableBuilder<Event>> with =
        periods -> pan.table(dates, Event.class).timeBuckets("p", "at", periods);

    assertRefused(
        dates,
        with.apply(Periods.every(DAY).formatted("yyyy-MM-dd"))::open,
        "Leave out period-format");
    assertRefused(
        dates,
        with.apply(Periods.months(12).asEpoch(TimeUnit.SECONDS))::open,
        "Leave out period-format");
    assertRefused(dates, with.apply(Periods.every(Duration.ofHours(1)))::open, "Use wider periods");
  }

  @Test
  @Execution(CONCURRENT)
  void aRetentionThatReachesAChangeOfClocksBefore2012RefusesOnlyItsRows() {
    // Until 2011, this zone went back from 00:01 to 23:01 of the day before.
    Periods days = Periods.every(DAY).in(ZoneId.of("America/St_Johns"));
    BucketedTable<Event> events =
        tableOn("2012-06-01")
            .timeBuckets("p", "at", days)
            .retention(DAY.multipliedBy(1_000))
            .open();

    events.put(on("2010-11-06"));
    Event repeated = new Event(0, Instant.parse("2010-11-07T03:00:00Z"), 0);
    assertRefused(table, () -> events.put(repeated), "clocks go back");

    assertThat(events.query(0).first(1).items()).containsExactly(on("2010-11-06"));
  }
}
