package io.saltpan.open;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.BucketedTable;
import io.saltpan.Periods;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Twin;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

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
    Saltpan pan = Saltpan.builder(SESSION).clock(Clock.fixed(day(date), ZoneOffset.UTC)).build();
    instances.add(pan);
    return pan.table(table, Event.class);
  }

  private void insert(int period, String date) {
    SESSION.execute(
        "INSERT INTO " + table + " (k, p, at, id) VALUES (0, ?, ?, 0)", period, day(date));
  }

  @Test
  void epochSecondsInAnIntServeFrom1901To2038() {
    insert(2_114_380_800, "2037-06-01");
    Periods years = Periods.years().asEpoch(TimeUnit.SECONDS);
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
}
