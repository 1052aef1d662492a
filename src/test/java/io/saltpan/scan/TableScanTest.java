package io.saltpan.scan;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Resizing.ITEMS;
import static io.saltpan.testing.Resizing.items;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.InvalidCursorException;
import io.saltpan.Ranking;
import io.saltpan.RequestFailedException;
import io.saltpan.Saltpan;
import io.saltpan.Scan;
import io.saltpan.ScanPage;
import io.saltpan.TableBuilder;
import io.saltpan.faults.Errors;
import io.saltpan.scan.Events.Event;
import io.saltpan.testing.Db;
import io.saltpan.testing.Instances;
import io.saltpan.testing.Resizing.Item;
import io.saltpan.testing.ScanProgress;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Scans of tables that no resize changes. */
class TableScanTest {
  @AutoClose private static final Saltpan pan = Saltpan.builder(SESSION).build();
  @AutoClose private static final Saltpan other = Saltpan.builder(SESSION).build();

  private static final String SHELVES = Db.table(ITEMS);
  private static final List<Item> STOCK =
      IntStream.range(0, 20).boxed().flatMap(i -> items("s" + i, 1 + i * i).stream()).toList();

  private static final BucketedTable<Item> shelves = open(pan, SHELVES);

  @AutoClose private final Instances instances = new Instances();

  @BeforeAll
  static void fill() {
    shelves.putAll(STOCK);
  }

  private static BucketedTable<Item> open(Saltpan instance, String table) {
    return instance.table(table, Item.class).buckets("bucket", 4).open();
  }

  private Saltpan instanceOn(Script script) {
    return instances.closing(Saltpan.builder(script.session()).build());
  }

  @Test
  @Execution(CONCURRENT)
  void theSplitsTogetherEqualTheTwinUnderEverySalt() {
    assertEqualsTwin(
        "day text, bucket int",
        table ->
            table
                .buckets("bucket", 2)
                .bucketsFor(5, "k0")
                .timeBuckets("day", "at", Duration.ofDays(1)));
    assertEqualsTwin("bucket int", table -> table.randomBuckets("bucket", 3, 6));
    assertEqualsTwin("", table -> table);
  }

  private static void assertEqualsTwin(String hidden, UnaryOperator<TableBuilder<Event>> salt) {
    Twin<Event> twin =
        Twin.create(
            Event.class,
            "source text, at timestamp, id int, text text",
            "source",
            hidden,
            "at DESC, id ASC");
    BucketedTable<Event> table = salt.apply(twin.in(pan)).open();
    table.putAll(Events.ALL);
    twin.insert(Events.ALL);
    table.query("k1").gte("at", Events.daysAgo(1)).deleteAll();
    twin.delete("source = 'k1' AND at >= ?", Events.daysAgo(1));
    List<Event> expected = twin.select("token(source) > ?", Long.MIN_VALUE);
    Scan<Event> elsewhere = salt.apply(twin.in(other)).open().scan();

    assertThat(expected).hasSizeBetween(200, 239);
    assertThat(table.scan().stream()).containsExactlyInAnyOrderElementsOf(expected);
    for (int n : List.of(1, 7)) {
      List<String> splits = table.scan().splits(n);
      assertThat(splits).hasSize(n).allMatch(split -> split.matches("[\\w-]+"));
      ScanProgress<Event> scan = new ScanProgress<>(splits);
      assertThat(scan.withStreamedRest(elsewhere)).containsExactlyInAnyOrderElementsOf(expected);
      assertThat(scan.advance(elsewhere, 5).divide(table.scan(), 2).finishInPages(elsewhere, 23))
          .containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aPageHasItsRowsAndTheAsyncTwinsGiveTheSame() {
    ScanPage<Item> page = shelves.scan().first(1000);

    assertThat(page.items()).isEqualTo(shelves.scan().stream().limit(1000).toList());
    assertThat(shelves.scan().firstAsync(1000).toCompletableFuture().join()).isEqualTo(page);
    assertThat(shelves.scan().splitsAsync(3).toCompletableFuture().join())
        .isEqualTo(shelves.scan().splits(3));
    assertThat(shelves.scan().first(100_000).rest()).isEmpty();
  }

  @Test
  @Execution(CONCURRENT)
  void aScanReturnsWhatQueriesReturn() {
    String name = Db.table(ITEMS);
    Ranking<Item> ranking =
        pan.table(name, Item.class).buckets("bucket", 2).bucketsFor(4, "hot").openRanking("size");
    List<Item> live = Stream.concat(items("hot", 30).stream(), items("cold", 10).stream()).toList();
    ranking.putAll(live);
    ranking.with(CallOptions.none().withTtl(Duration.ofSeconds(1))).put(new Item("hot", 99, "", 1));
    String stray = "INSERT INTO " + name + " (shelf, bucket, id, size) VALUES (?, ?, 500, 1)";
    SESSION.execute(stray, "cold", 3);
    SESSION.execute(stray, "hot", 4);
    SESSION.execute(stray, "hot", -1);
    await().until(() -> ranking.get("hot", 99).isEmpty());

    assertThat(ranking.scan().stream()).containsExactlyInAnyOrderElementsOf(live);
    assertThat(new ScanProgress<Item>(ranking.scan().splits(1)).finishInPages(ranking.scan(), 1))
        .containsExactlyInAnyOrderElementsOf(live);
  }

  @Test
  @Execution(CONCURRENT)
  void rowsAreMappedAsForQueries() {
    record Name(String name) {}
    record Picky(int id) {
      @SuppressWarnings("UnusedMethod") // Saltpan calls it by reflection.
      Picky {
        if (id == 300) {
          throw new IllegalStateException("refused");
        }
      }
    }
    BucketedTable<String> byFunction =
        pan.table(SHELVES, row -> row.getString("name"), (name, row) -> {}).open();
    BucketedTable<Picky> picky = pan.table(SHELVES, Picky.class).open();
    List<String> names = STOCK.stream().map(Item::name).sorted().toList();
    Throwable ofQuery = catchThrowable(() -> picky.query("s19").first(1000));

    assertThat(pan.table(SHELVES, Name.class).open().scan().stream().map(Name::name).sorted())
        .isEqualTo(names);
    assertThat(byFunction.scan().stream().sorted()).isEqualTo(names);
    assertThatThrownBy(() -> picky.scan().stream().toList())
        .hasSameClassAs(ofQuery)
        .hasMessage(ofQuery.getMessage());
    assertThatThrownBy(() -> picky.scan().first(10_000))
        .hasSameClassAs(ofQuery)
        .hasMessage(ofQuery.getMessage());
  }

  @Test
  @Execution(CONCURRENT)
  void partitionsThatShareATokenComeOnceEach() {
    record Keyed(ByteBuffer k) {}
    String name = Db.table("(k blob PRIMARY KEY)");
    BucketedTable<Keyed> table = pan.table(name, Keyed.class).open();
    List<Keyed> rows =
        Stream.of(
                "22d746abd182eefcc1e8675e9baa05c5",
                "7dd42807172e86b31db1cc5fc4b33589",
                "cef09c2bde7747ced7877a75efd123f7")
            .map(hex -> new Keyed(ByteBuffer.wrap(HexFormat.of().parseHex(hex))))
            .toList();
    table.putAll(rows);

    assertThat(SESSION.execute("SELECT token(k) FROM " + name).map(row -> row.getLong(0)).all())
        .containsExactly(42L, 42L, 42L);
    assertThat(new ScanProgress<Keyed>(table.scan().splits(1)).finishInPages(table.scan(), 1))
        .isEqualTo(rows);
  }

  @Test
  @Execution(CONCURRENT)
  void anEmptyTableHasSplitsWithoutRows() {
    Scan<Item> scan = open(pan, Db.table(ITEMS)).scan();

    assertThat(scan.stream()).isEmpty();
    assertThat(scan.first(5)).isEqualTo(new ScanPage<>(List.of(), Optional.empty()));
    assertThat(scan.splits(4))
        .hasSize(4)
        .allSatisfy(split -> assertThat(scan.split(split).stream()).isEmpty());
  }

  @Test
  @Execution(CONCURRENT)
  void badInputIsRefused() {
    Scan<Item> scan = shelves.scan();
    for (int n : List.of(0, -1, 65_537, Integer.MAX_VALUE)) {
      assertRefused(SHELVES, () -> scan.splits(n), "1 to 65,536");
    }
    assertThat(Set.copyOf(scan.splits(65_536))).hasSize(65_536);
    assertRefused(SHELVES, () -> scan.first(0), "1 to 100,000");
    assertRefused(SHELVES, () -> scan.split(null), "damaged");
    assertRefused(
        SHELVES,
        () -> scan.split(shelves.query("s9").first(1).nextCursor().orElseThrow()),
        "the split");
    Scan<Item> serial =
        shelves.with(CallOptions.none().withConsistency(ConsistencyLevel.SERIAL)).scan();
    assertRefused(SHELVES, () -> serial.first(1), "SERIAL", "QUORUM");
    String foreign = open(pan, Db.table(ITEMS)).scan().splits(1).get(0);
    assertThatThrownBy(() -> scan.split(foreign))
        .isInstanceOf(InvalidCursorException.class)
        .hasMessageContaining("not from a scan of this table");
  }

  @Test
  @Execution(CONCURRENT)
  void requestsHaveTheHandlesLevelAndAreRetried() {
    Script script = new Script(SESSION);
    Scan<Item> scan =
        open(instanceOn(script), SHELVES)
            .with(CallOptions.none().withConsistency(ConsistencyLevel.ALL))
            .scan();
    List<ConsistencyLevel> levels = new CopyOnWriteArrayList<>();
    Events.replyToReads(
        script,
        SHELVES,
        sent -> {
          levels.add(sent.statement().getConsistencyLevel());
          return levels.size() == 3 ? failedFuture(Errors.timeout()) : sent.execute();
        });

    assertThat(new ScanProgress<Item>(scan.splits(1)).finishInPages(scan, 1000))
        .isEqualTo(shelves.scan().stream().toList());
    assertThat(levels).hasSizeGreaterThan(3).containsOnly(ConsistencyLevel.ALL);
  }

  @Test
  @Execution(CONCURRENT)
  void aScanFailsWhileReplicasAreDownAndGoesOnFromItsLastString() {
    Script script = new Script(SESSION);
    Scan<Item> scan = open(instanceOn(script), SHELVES).scan();
    ScanProgress<Item> progress = new ScanProgress<Item>(scan.splits(1)).advance(scan, 700);
    Events.replyToReads(script, SHELVES, sent -> failedFuture(Errors.unavailable()));

    assertThatThrownBy(() -> progress.advance(scan, 700))
        .isInstanceOf(RequestFailedException.class)
        .hasMessageStartingWith(SHELVES + ": the scan failed with UnavailableException");
    assertThatThrownBy(() -> progress.withStreamedRest(scan))
        .isInstanceOf(RequestFailedException.class);

    script.heal();
    assertThat(progress.withStreamedRest(scan)).isEqualTo(shelves.scan().stream().toList());
  }

  @Test
  @Execution(CONCURRENT)
  void aClosedStreamStopsFetchingAndDoesNotPassForComplete() {
    Script script = new Script(SESSION);
    Scan<Item> scan = open(instanceOn(script), SHELVES).scan();
    AtomicInteger requests = new AtomicInteger();
    CompletableFuture<AsyncResultSet> second = new CompletableFuture<>();
    Events.replyToReads(
        script, SHELVES, sent -> requests.incrementAndGet() == 1 ? sent.execute() : second);
    Stream<Item> stream = scan.stream();
    Iterator<Item> rows = stream.iterator();
    rows.next();
    await().until(() -> requests.get() == 2);

    stream.close();

    assertThatThrownBy(rows::hasNext).hasMessageContaining("closed before its end");
    await().until(second::isCancelled);
    assertThat(requests).hasValue(2);
  }

  @Test
  @Execution(CONCURRENT)
  void wideRowsAreFetchedFewAtATime() {
    Script script = new Script(SESSION);
    String name = Db.table(ITEMS);
    BucketedTable<Item> table = open(instanceOn(script), name);
    String megabyte = "x".repeat(1 << 20);
    IntStream.range(0, 24).forEach(id -> table.put(new Item("s", id, megabyte, id)));
    List<Integer> sizes = new CopyOnWriteArrayList<>();
    Events.replyToReads(
        script,
        name,
        sent -> {
          sizes.add(sent.statement().getPageSize());
          return sent.execute();
        });

    assertThat(table.scan().stream().map(Item::id).sorted())
        .isEqualTo(IntStream.range(0, 24).boxed().toList());
    ScanPage<Item> page = table.scan().first(1000);

    assertThat(sizes).allMatch(rows -> rows <= 16);
    assertThat(page.items()).hasSizeBetween(1, 23);
    assertThat(page.rest()).isPresent();
  }
}
