package io.saltpan.resize;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.bucketsIn;
import static io.saltpan.testing.Resizing.crashWhen;
import static io.saltpan.testing.Resizing.definitionNames;
import static io.saltpan.testing.Resizing.definitionOf;
import static io.saltpan.testing.Resizing.in;
import static io.saltpan.testing.Resizing.items;
import static io.saltpan.testing.Resizing.once;
import static io.saltpan.testing.Resizing.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Job;
import io.saltpan.Page;
import io.saltpan.Ranking;
import io.saltpan.Resize;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.MovableClock;
import io.saltpan.testing.Resizing.Crash;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.ScanProgress;
import io.saltpan.testing.Twin;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Resizes of several keys, changes that copy nothing, and the end of a key's rule. */
class KeyRulesTest {
  private static final Duration DAY = Duration.ofDays(1);
  private static final String ANN = "ann@example.org";

  record Event(String level, Instant at, int id, String text) {}

  private final MovableClock clock = MovableClock.atNoon();
  @AutoClose private final Saltpan pan = Instances.quick(SESSION).clock(clock).build();

  private BucketedTable<Item> shelves(String table) {
    return pan.table(table, Item.class).buckets("bucket", 1).open();
  }

  private static Twin<Event> events() {
    return Twin.create(
        Event.class,
        "level text, at timestamp, id int, text text",
        "level",
        "day text, bucket int",
        "at DESC, id DESC");
  }

  private TableBuilder<Event> daily(Twin<Event> twin) {
    return twin.in(pan)
        .buckets("bucket", 1)
        .timeBuckets("day", "at", DAY)
        .retention(DAY.multipliedBy(2));
  }

  private void putToday(Twin<Event> twin, BucketedTable<Event> table) {
    List<Event> rows =
        IntStream.range(0, 60)
            .mapToObj(i -> new Event("ERROR", clock.instant(), i, "line"))
            .toList();
    table.putAll(rows);
    twin.insert(rows);
  }

  private Set<Integer> bucketsOfToday(Twin<Event> twin) {
    return bucketsIn(twin.salted(), "at = " + clock.millis());
  }

  private static CallOptions at(Instant timestamp) {
    return CallOptions.none().withTimestamp(timestamp);
  }

  @Test
  @Execution(CONCURRENT)
  void twentyKeysChangeInOneMove() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = shelves(name);
    List<String> shelves = IntStream.rangeClosed(0, 20).mapToObj(i -> "shelf " + i).toList();
    shelves.forEach(shelf -> table.putAll(items(shelf, 50)));
    Resize resize = table.resize(4);
    for (String shelf : shelves.subList(1, 21)) {
      resize = resize.forKey(shelf);
    }

    resize.run();

    assertThat(definitionOf(name)).containsEntry("next-bucket", "5");
    for (String shelf : shelves) {
      assertThat(table.query(shelf).stream()).isEqualTo(items(shelf, 50));
      assertThat(bucketsIn(name, "shelf = '" + shelf + "'"))
          .isEqualTo(shelf.equals("shelf 0") ? Set.of(0) : range(1, 4));
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aKeyThatGrowsFasterThanItIsCopiedIsResizedAllTheSame() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = shelves(name);
    List<Item> all = items("hot", 20_000);
    table.putAll(all.subList(0, 1200));
    AtomicInteger written = new AtomicInteger(1200);
    AtomicLong copied = new AtomicLong();

    // Each step copies at most 500 rows, and is followed by more than that.
    table
        .resize(4)
        .forKey("hot")
        .rowsPerSecond(500)
        .onProgress(
            progress -> {
              if (progress.phase().equals("copying")
                  && copied.getAndSet(progress.rows()) < progress.rows()) {
                table.putAll(all.subList(written.get(), written.addAndGet(600)));
              }
            })
        .run();

    assertThat(written.get()).isGreaterThan((int) copied.get());
    assertThat(table.query("hot").stream()).isEqualTo(all.subList(0, written.get()));
  }

  @Test
  @Execution(CONCURRENT)
  void aChangeFromTheNextPeriodCopiesNothingAndRefusesNothing() {
    Twin<Event> twin = events();
    SESSION.execute("ALTER TABLE " + twin.salted() + " ADD tags list<text>");
    BucketedTable<Event> table = daily(twin).open();
    putToday(twin, table);
    AtomicInteger ids = new AtomicInteger(1000);
    List<Job.Progress> reports = new ArrayList<>();

    table
        .resize(4)
        .forKey("ERROR")
        .fromNextPeriod()
        .onProgress(
            progress -> {
              reports.add(progress);
              List<Event> rows =
                  Stream.generate(
                          () ->
                              new Event("ERROR", clock.instant(), ids.incrementAndGet(), "during"))
                      .limit(2)
                      .toList();
              assertThat(table.putIfAbsent(rows.get(0))).isTrue();
              table.with(at(Instant.EPOCH)).put(rows.get(1));
              twin.insert(rows);
            })
        .run();

    assertThat(reports).extracting(Job.Progress::phase).doesNotContain("copying").endsWith("done");
    assertThat(bucketsOfToday(twin)).containsExactly(0);
    clock.advance(DAY);
    putToday(twin, table.with(at(Instant.EPOCH)));
    assertThat(bucketsOfToday(twin)).isEqualTo(range(1, 4));
    assertThat(table.query("ERROR").stream()).isEqualTo(twin.select("level = 'ERROR'"));
  }

  @Test
  @Execution(CONCURRENT)
  void cursorsAndSplitsOutliveAKeysWayOutAndBack() {
    Twin<Event> twin = events();
    BucketedTable<Event> table = daily(twin).open();
    putToday(twin, table);
    List<Event> before = twin.select("level = 'ERROR'");
    Page<Event> page = table.query("ERROR").reversed().first(10);
    ScanProgress<Event> scan =
        new ScanProgress<Event>(table.scan().splits(2)).advance(table.scan(), 5);

    table.resize(4).forKey("ERROR").run();
    table.resize(1).forKey("ERROR").fromNextPeriod().run();
    clock.advance(DAY);
    putToday(twin, table);

    assertThat(table.query("ERROR").reversed().after(page.nextCursor().orElseThrow()).stream())
        .isEqualTo(twin.select("level = 'ERROR' ORDER BY at ASC, id ASC").subList(10, 120));
    assertThat(scan.withStreamedRest(table.scan())).containsAll(before).doesNotHaveDuplicates();
  }

  @Test
  @Execution(CONCURRENT)
  void aPeriodThatRowsCanAlreadyBeInIsPassedOver() {
    Twin<Event> twin = events();
    BucketedTable<Event> table = daily(twin).open();
    BucketedTable<Event> planner = daily(twin).maxAhead(DAY).open();
    Event tomorrow = new Event("ERROR", clock.instant().plus(DAY), -1, "planned");
    planner.put(tomorrow);

    table.resize(4).allKeys().fromNextPeriod().run();

    assertThat(table.query("ERROR").stream()).containsExactly(tomorrow);
    clock.advance(DAY.multipliedBy(2));
    putToday(twin, table);
    assertThat(bucketsOfToday(twin)).isEqualTo(range(1, 4));
  }

  @ParameterizedTest
  @ValueSource(strings = {"announced", "switched"})
  @Execution(CONCURRENT)
  void aChangeThatIsHeldUpIntoItsPeriodLosesNothing(String phase) {
    Twin<Event> twin = events();
    BucketedTable<Event> table = daily(twin).open();
    Resize resize = table.resize(4).forKey("ERROR").fromNextPeriod();
    assertThatThrownBy(resize.onProgress(crashWhen(in(phase)))::run).isInstanceOf(Crash.class);
    clock.advance(DAY);
    putToday(twin, table.with(at(Instant.EPOCH)));

    if (phase.equals("switched")) {
      resize.run();
      assertThat(bucketsOfToday(twin)).isEqualTo(range(1, 4));
    } else {
      assertThatThrownBy(resize::run).hasMessageContainingAll("held up", "undone");
      assertThat(bucketsOfToday(twin)).containsExactly(0);
    }

    assertThat(table.pendingResize()).isEmpty();
    assertThat(table.query("ERROR").stream()).isEqualTo(twin.select("level = 'ERROR'"));
  }

  @Test
  @Execution(CONCURRENT)
  void aDeleteInAPeriodToComeIsNotForgotten() {
    Twin<Event> twin = events();
    BucketedTable<Event> table = daily(twin).open();
    table.delete("ERROR", clock.instant().plus(DAY), 1);

    assertRefused(
        twin.salted(),
        table.resize(4).forKey("ERROR").fromNextPeriod()::run,
        "rows were deleted in periods that are still to come");
    String plain = Db.table(ITEMS);
    assertRefused(plain, shelves(plain).resize(4)::fromNextPeriod, "no periods");
  }

  @Test
  @Execution(CONCURRENT)
  void anErasedKeyLeavesTheDefinitionAndItsOldRowsStayAway() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = shelves(name);
    table.putAll(items(ANN, 50));
    table.resize(4).forKey(ANN).run();
    // As a write that failed would, if it reached the old bucket late.
    SESSION.execute(
        "INSERT INTO "
            + name
            + " (shelf, bucket, id) VALUES (?, 0, 7) USING TIMESTAMP "
            + (System.currentTimeMillis() + 200) * 1000,
        ANN);
    Instant beforeErasure = Instant.now();
    table.query(ANN).deleteAll();
    Item late = new Item(ANN, 99, "written while it switched", 1);

    table.resize(1).forKey(ANN).onProgress(once(in("switched"), () -> table.put(late))).run();

    assertThat(definitionNames(name, ANN)).isFalse();
    assertThat(table.query(ANN).stream()).containsExactly(late);
    assertThat(bucketsIn(name, "shelf = '" + ANN + "'")).containsExactly(0);
    assertRefused(
        name,
        () -> table.with(at(beforeErasure)).put(items(ANN, 1).get(0)),
        "before a key's rule was removed");
    table.with(at(beforeErasure)).put(items("bob", 1).get(0));
    assertThat(table.query("bob").count()).isEqualTo(1);
  }

  @Test
  @Execution(CONCURRENT)
  void aKeyThatIsWrittenMeanwhileKeepsItsRule() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table =
        pan.table(name, Item.class).buckets("bucket", 1).bucketsFor(4, ANN).open();
    table.resize(2).forKey(ANN).run();
    Resize removal = table.resize(1).forKey(ANN);

    assertThatThrownBy(
            removal.onProgress(once(in("announced"), () -> table.putAll(items(ANN, 20))))::run)
        .hasMessageContainingAll("written while its rule was being removed", "undone");

    assertThat(table.query(ANN).stream()).isEqualTo(items(ANN, 20));
    assertThat(bucketsIn(name, "shelf = '" + ANN + "'")).isEqualTo(range(4, 2));
  }

  @Test
  @Execution(CONCURRENT)
  void aSeededRuleThatSharesTheUsualNumbersCanBeRemoved() {
    String name = Db.table(ITEMS);
    BucketedTable<Item> table =
        pan.table(name, Item.class)
            .buckets("bucket", 2)
            .bucketsFor(4, ANN)
            .bucketsFor(4, "erased")
            .open();
    List<Item> late = items(ANN, 40);

    table
        .resize(2)
        .forKey(ANN)
        .forKey("erased")
        .onProgress(once(in("switched"), () -> table.putAll(late)))
        .run();
    assertThat(table.query(ANN).stream()).isEqualTo(late);
    assertThat(definitionNames(name, ANN)).isTrue();
    assertThat(definitionNames(name, "erased")).isFalse();
  }

  @Test
  @Execution(CONCURRENT)
  void anErasedKeyOfARankingStartsAfresh() {
    String name = Db.table(ITEMS);
    Ranking<Item> sizes = pan.table(name, Item.class).buckets("bucket", 1).openRanking("size");
    sizes.putAll(items(ANN, 30));
    sizes.add(5, ANN, 3);
    sizes.resize(4).forKey(ANN).run();
    IntStream.range(0, 30).forEach(id -> sizes.delete(ANN, id));

    sizes.resize(1).forKey(ANN).run();

    assertThat(definitionNames(name, ANN)).isFalse();
    sizes.add(2, ANN, 3);
    sizes.put(new Item(ANN, 4, "again", 1));
    assertThat(sizes.query(ANN).stream())
        .containsExactly(new Item(ANN, 3, null, 2), new Item(ANN, 4, "again", 1));
  }

  @Test
  @Execution(CONCURRENT)
  void aRuleEndsWithTheRetentionAndALongerOneCannotLoseRows() {
    Twin<Event> twin = events();
    BucketedTable<Event> table = daily(twin).open();
    Event old = new Event("ERROR", clock.instant(), 1, "old");
    Instant beforeResize = Instant.now();
    table.resize(4).forKey("ERROR").run();
    Resize back = table.resize(1).forKey("ERROR").fromNextPeriod();
    back.run();
    clock.advance(DAY.multipliedBy(3));
    putToday(twin, table);

    back.run();

    assertThat(definitionNames(twin.salted(), "ERROR")).isFalse();
    assertThat(table.query("ERROR").stream()).isEqualTo(twin.select("level = 'ERROR'"));
    BucketedTable<Event> longer = daily(twin).retention(DAY.multipliedBy(30)).open();
    assertRefused(
        twin.salted(),
        () -> longer.with(at(beforeResize)).put(old),
        "before a key's rule was removed");
    longer.put(old);
    assertThat(longer.get("ERROR", old.at(), 1)).contains(old);
  }
}
