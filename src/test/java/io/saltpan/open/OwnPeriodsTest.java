package io.saltpan.open;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Paging.assertReads;
import static io.saltpan.testing.Paging.assertReadsBothWays;
import static io.saltpan.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.BucketedTable;
import io.saltpan.Periods;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Twin;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Tables that another client split by time, adopted as they are. */
class OwnPeriodsTest {
  record Event(int k, Instant at, int id) {}

  record Message(int channel, long id) {}

  private static final Instant NOW = Instant.parse("2026-11-15T12:00:00Z");
  private static final Duration HOUR = Duration.ofHours(1);
  private static final Duration DAY = Duration.ofDays(1);
  private static final ZoneId PARIS = ZoneId.of("Europe/Paris");
  private static final Instant PARIS_FORWARD = Instant.parse("2026-03-29T01:00:00Z");
  private static final Instant PARIS_BACK = Instant.parse("2026-10-25T01:00:00Z");
  private static final String COLUMNS = "k int, at timestamp, id int, period ";

  @AutoClose
  private static final Saltpan PAN =
      Saltpan.builder(SESSION).clock(Clock.fixed(NOW, ZoneOffset.UTC)).build();

  /**
   * Rows lie a step apart around some times.
   *
   * @param label how the other client finds a row's period
   */
  record Scheme(
      String type,
      Periods periods,
      Function<ZonedDateTime, Object> label,
      Duration step,
      List<Instant> around) {}

  static Stream<Scheme> schemes() {
    List<Instant> changes = List.of(PARIS_FORWARD, PARIS_BACK);
    Duration quarter = Duration.ofMinutes(15);
    Instant monday = Instant.parse("2024-01-01T00:00:00Z");
    return Stream.of(
        new Scheme(
            "text",
            Periods.every(HOUR).in(PARIS).formatted("yyyy/MM/dd HH"),
            format("yyyy/MM/dd HH"),
            quarter,
            changes),
        new Scheme(
            "date",
            Periods.every(DAY).in(PARIS),
            ZonedDateTime::toLocalDate,
            HOUR.multipliedBy(3),
            changes),
        // Here the clocks change at midnight, so one day starts at 01:00 and another has 23:00
        // twice.
        new Scheme(
            "timestamp",
            Periods.every(DAY).in(ZoneId.of("America/Santiago")),
            time -> time.toLocalDate().atStartOfDay(time.getZone()).toInstant(),
            quarter,
            List.of(Instant.parse("2026-04-05T03:00:00Z"), Instant.parse("2026-09-06T04:00:00Z"))),
        new Scheme(
            "int",
            Periods.months().in(ZoneId.of("Asia/Kolkata")).formatted("yyyyMM"),
            time -> time.getYear() * 100 + time.getMonthValue(),
            quarter,
            List.of(Instant.parse("2025-12-31T18:30:00Z"), Instant.parse("2024-02-29T18:30:00Z"))),
        new Scheme(
            "ascii",
            Periods.months(),
            format("yyyy-MM"),
            DAY.multipliedBy(20),
            List.of(Instant.EPOCH)),
        new Scheme(
            "smallint",
            Periods.every(DAY.multipliedBy(7)).from(monday),
            time ->
                (short) Math.floorDiv(time.toEpochSecond() - monday.getEpochSecond(), 7 * 86_400),
            DAY,
            List.of(monday)),
        new Scheme(
            "bigint",
            Periods.every(quarter).labelled(time -> time.toEpochSecond() / 900 * 900),
            time -> time.toEpochSecond() - time.toEpochSecond() % 900,
            Duration.ofMinutes(5),
            List.of(PARIS_BACK)),
        // Quarters of a financial year that starts in February, also before period zero and 1970.
        new Scheme(
            "date",
            Periods.months(3).in(PARIS).from(Instant.parse("2020-02-10T00:00:00Z")),
            time ->
                time.toLocalDate().withDayOfMonth(1).minusMonths((time.getMonthValue() + 1) % 3),
            DAY.multipliedBy(20),
            List.of(Instant.parse("2025-01-31T23:00:00Z"), Instant.parse("1969-10-31T23:00:00Z"))),
        new Scheme(
            "int",
            Periods.every(DAY).in(PARIS).asEpoch(TimeUnit.SECONDS),
            time -> (int) time.toLocalDate().atStartOfDay(PARIS).toEpochSecond(),
            HOUR.multipliedBy(3),
            List.of(PARIS_FORWARD, PARIS_BACK, Instant.EPOCH)));
  }

  private static Function<ZonedDateTime, Object> format(String pattern) {
    return DateTimeFormatter.ofPattern(pattern, Locale.ROOT)::format;
  }

  @ParameterizedTest(name = "[{index}]")
  @MethodSource("schemes")
  void bothClientsAgreeOnEveryRowsPeriod(Scheme scheme) {
    String name = Twin.table(COLUMNS + scheme.type(), "k, period", "at DESC, id ASC");
    var insert =
        SESSION.prepare("INSERT INTO " + name + " (k, period, at, id) VALUES (0, ?, ?, 0)");
    Function<Instant, Object> label =
        at -> scheme.label().apply(at.atZone(scheme.periods().zone()));
    List<List<Instant>> stretches =
        scheme.around().stream().map(middle -> around(middle, scheme.step())).toList();
    Twin.executeInOrder(
        stretches.stream()
            .flatMap(List::stream)
            .map(at -> insert.bind(label.apply(at), at))
            .toList());

    BucketedTable<Event> events =
        PAN.table(name, Event.class).timeBuckets("period", "at", scheme.periods()).open();

    for (List<Instant> times : stretches) {
      Query<Event> stretch =
          events.query(0).lte("at", times.get(0)).gte("at", times.get(times.size() - 1));
      assertReadsBothWays(stretch, 9, times.stream().map(at -> new Event(0, at, 0)).toList());
      events.putAll(times.stream().map(at -> new Event(1, at, 0)).toList());
      stretch.deleteAll();
    }
    assertThat(SESSION.execute("SELECT k, period, at FROM " + name).all())
        .hasSize(stretches.size() * stretches.get(0).size())
        .allSatisfy(
            row -> {
              assertThat(row.getInt("k")).isOne();
              assertThat(row.getObject("period")).isEqualTo(label.apply(row.getInstant("at")));
            });
  }

  /** Each step and the millisecond before it, newest first. */
  private static List<Instant> around(Instant middle, Duration step) {
    return IntStream.rangeClosed(-10, 10)
        .mapToObj(i -> middle.minus(step.multipliedBy(i)))
        .flatMap(time -> Stream.of(time, time.minusMillis(1)))
        .toList();
  }

  @Test
  void snowflakeIdsGiveTheirOwnTime() {
    Instant epoch = Instant.parse("2015-01-01T00:00:00Z");
    long width = DAY.multipliedBy(10).toMillis();
    long now = Duration.between(epoch, NOW).toMillis();
    String name = Twin.table("channel int, period int, id bigint", "channel, period", "id DESC");
    List<Message> rows = new ArrayList<>();
    for (long period = now / width; period > now / width - 8; period -= 2) {
      long first = (period * width) << 22;
      for (long id : List.of(first + 1, first, first - 1)) {
        rows.add(new Message(1, id));
        SESSION.execute(
            "INSERT INTO " + name + " (channel, period, id) VALUES (1, ?, ?)",
            (int) ((id >> 22) / width),
            id);
      }
    }
    Periods periods =
        Periods.every(Duration.ofMillis(width))
            .from(epoch)
            .timedBy(Long.class, id -> epoch.plusMillis(id >> 22));

    BucketedTable<Message> messages =
        PAN.table(name, Message.class)
            .timeBuckets("period", "id", periods)
            .earliest(NOW.minus(DAY.multipliedBy(100)))
            .open();
    rows.add(0, new Message(1, (now << 22) + 5));
    messages.put(rows.get(0));

    assertThat(messages.query(1).lt("id", Long.MAX_VALUE).stream()).isEqualTo(rows);
    assertReadsBothWays(messages.query(1).lt("id", (now + 9 * width) << 22), 3, rows);
    assertReads(
        messages.query(1).lt("id", rows.get(2).id()).gte("id", rows.get(8).id()),
        2,
        rows.subList(3, 9));
    assertThat(messages.get(1, rows.get(3).id())).contains(rows.get(3));
    assertRefused(
        name,
        () -> messages.put(new Message(1, (now + width) << 22)),
        "id is more than PT10M ahead");
    assertRefused(
        name,
        () -> PAN.table(name, Message.class).timeBuckets("period", "id", DAY).open(),
        "Periods.timedBy");
  }

  @Test
  void periodsThatWouldHideOrRepeatRowsAreRefused() {
    String name = Twin.table(COLUMNS + "int", "k, period", "at DESC, id ASC");
    Function<Periods, TableBuilder<Event>> with =
        periods -> PAN.table(name, Event.class).timeBuckets("period", "at", periods);

    assertRefused(
        name, with.apply(Periods.every(HOUR).formatted("yyyyMMdd"))::open, "period (int) repeat");
    assertRefused(
        name, with.apply(Periods.every(DAY).formatted("MMdd"))::open, "period (int) repeat");
    assertRefused(
        name, with.apply(Periods.every(DAY).formatted("yyyyMd"))::open, "period (int) repeat");
    assertRefused(
        name, with.apply(Periods.isoWeeks().formatted("yyyyww"))::open, "period (int) repeat");
    assertRefused(
        name,
        with.apply(Periods.every(DAY.multipliedBy(7)).formatted("YYYYww"))::open,
        "US weeks",
        "isoWeeks");
    assertRefused(
        name, with.apply(Periods.months(12).asEpoch(TimeUnit.MILLISECONDS))::open, "do not fit");
    assertRefused(
        name,
        with.apply(Periods.months(12).timedByEpoch(TimeUnit.SECONDS))::open,
        "at (timestamp) cannot hold");
    assertRefused(
        name, with.apply(Periods.every(DAY).formatted("yyyy-MM-dd"))::open, "not whole numbers");
    assertRefused(
        name, with.apply(Periods.every(DAY).formatted("yyyyMMdd0000"))::open, "do not fit");
    assertRefused(
        name,
        with.apply(Periods.every(Duration.ofMinutes(30)).in(PARIS))::open,
        "clocks go back in Europe/Paris");

    TableBuilder<Event> shortYears = with.apply(Periods.months().formatted("yyMM"));
    assertRefused(
        name,
        shortYears.earliest(Instant.parse("1926-11-30T00:00:00Z"))::open,
        "repeat",
        "earliest");
    BucketedTable<Event> events = shortYears.earliest(Instant.parse("2020-01-01T00:00:00Z")).open();
    events.put(new Event(0, NOW, 0));
    assertThat(events.query(0).gte("at", Instant.parse("1900-01-01T00:00:00Z")).count()).isOne();
  }
}
