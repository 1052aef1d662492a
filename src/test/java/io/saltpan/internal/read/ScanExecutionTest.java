package io.saltpan.internal.read;

import static io.saltpan.testing.OfflineTable.millisOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.ExecutionInfo;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.internal.core.cql.DefaultRow;
import com.datastax.oss.driver.internal.core.cql.EmptyColumnDefinitions;
import io.saltpan.CallOptions;
import io.saltpan.internal.layout.Partition;
import io.saltpan.internal.merge.Slice;
import io.saltpan.internal.metrics.Meters;
import io.saltpan.internal.metrics.Operation;
import io.saltpan.internal.request.Call;
import io.saltpan.internal.request.Request;
import io.saltpan.internal.request.RequestEngine;
import io.saltpan.internal.request.ResilienceRegistries;
import io.saltpan.testing.OfflineTable;
import io.saltpan.testing.Seeds;
import io.saltpan.testing.Stubs;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The walk through periods and the merge of their buckets, on partitions held in memory. */
class ScanExecutionTest {
  private static final int DAYS = 64;
  private static final int BUCKETS = 4;
  private static final int NO_LIMIT = Integer.MAX_VALUE;

  private record Event(long at, int key) {}

  private static final Comparator<Event> TABLE_ORDER =
      Comparator.comparing(Event::at, Comparator.reverseOrder()).thenComparing(Event::key);

  /** Only gives the scan its settings. No request goes through it. */
  @AutoClose
  private final RequestEngine engine =
      new RequestEngine(null, ResilienceRegistries.defaults(), 1, 1, 1, Meters.NONE, null);

  private final OfflineTable events = new OfflineTable(DAYS, BUCKETS);
  private final Map<Partition, NavigableSet<Long>> partitions = new HashMap<>();
  private final NavigableSet<Event> all = new TreeSet<>(TABLE_ORDER);

  /** The number of requests in each round trip. */
  private final List<Integer> roundTrips = new ArrayList<>();

  /** How many of the rows that were asked for a page has. */
  private IntUnaryOperator pageLength = IntUnaryOperator.identity();

  @Test
  void rowsComeInTheTablesOrderWhateverTheSkewAndHoweverShortThePages() {
    for (int trial = 0; trial < 200; trial++) {
      Seeds.run(trial, this::checkRandomRead);
    }
  }

  private void checkRandomRead(Random random) {
    partitions.clear();
    all.clear();
    int keys = 1 + random.nextInt(3);
    int days = 1 + random.nextInt(DAYS);
    int usedBuckets = 1 + random.nextInt(BUCKETS);
    for (int i = random.nextInt(400); i > 0; i--) {
      int key = random.nextInt(keys);
      int millis = random.nextInt(100);
      put(key, random.nextInt(days), millis, (key + millis) % usedBuckets);
    }
    pageLength = asked -> random.nextInt(4) == 0 ? random.nextInt(asked + 1) : asked;
    boolean reversed = random.nextBoolean();

    List<Event> rows = read(keys, reversed, 1 + random.nextInt(50), NO_LIMIT, NO_LIMIT);

    assertThat(rows).isEqualTo(List.copyOf(reversed ? all.descendingSet() : all));
  }

  @Test
  void aPageThatTheLastDayFillsTakesOneRoundTrip() {
    for (int millis = 0; millis < 100; millis++) {
      put(0, DAYS - 1, millis, millis % BUCKETS);
      put(0, DAYS - 2, millis, millis % BUCKETS);
    }

    assertThat(read(1, false, 20, 20, NO_LIMIT)).isEqualTo(List.copyOf(all).subList(0, 20));
    assertThat(roundTrips).containsExactly(BUCKETS);
  }

  @Test
  void onlyTheBucketThatRunsDryIsAskedAgain() {
    for (int millis = 0; millis < 100; millis++) {
      put(0, DAYS - 1, millis, 2);
    }

    assertThat(read(1, false, 50, 50, NO_LIMIT)).isEqualTo(List.copyOf(all).subList(0, 50));
    assertThat(roundTrips)
        .startsWith(BUCKETS, 1)
        .containsOnlyOnce(BUCKETS)
        .containsOnly(BUCKETS, 1);
  }

  @Test
  void emptyDaysAreSearchedTwiceAsManyAtATime() {
    put(0, 0, 0, 0);

    assertThat(read(1, false, 10, 10, NO_LIMIT)).isEqualTo(List.copyOf(all));
    assertThat(roundTrips)
        .map(requests -> requests / BUCKETS)
        .containsExactly(1, 1, 2, 4, 8, 16, 32);
  }

  @Test
  void theSearchFailsAtItsLimitOfEmptyPartitions() {
    put(0, 0, 0, 0);

    assertThatThrownBy(() -> read(1, false, 10, 10, 10 * BUCKETS))
        .hasMessageContainingAll("40 empty partitions", "maxEmptyPartitions");
    assertThat(roundTrips.stream().mapToInt(Integer::intValue).sum()).isEqualTo(10 * BUCKETS);
  }

  private void put(int key, int day, int millis, int bucket) {
    long at = millisOf(day) + millis;
    partitions.computeIfAbsent(events.partition(key, day, bucket), p -> new TreeSet<>()).add(at);
    all.add(new Event(at, key));
  }

  /** Reads the first keys, {@code atOnce} rows at a time, until it has {@code wanted} or all. */
  private List<Event> read(int keys, boolean reversed, int atOnce, int wanted, int maxEmpty) {
    KeyScan scan =
        new KeyScan(
            SelectedColumns.ofKeys(events.table),
            IntStream.range(0, keys).mapToObj(OfflineTable::key).toList(),
            Slice.ALL,
            layout -> events.table.bounds().periodsOf(Slice.ALL, layout),
            reversed,
            null);
    ScanExecution execution = new ScanExecution(scan, events.layout, maxEmpty);
    // Without a level of its own, a call would ask the session for the default.
    CallOptions options = CallOptions.none().withConsistency(ConsistencyLevel.ONE);
    Call call = engine.beginBlocking(engine.policies("ks.events"), Operation.PAGE, options);
    List<RawRow> rows = new ArrayList<>();
    try {
      while (rows.size() < wanted && !execution.isFinished()) {
        int size = Math.min(atOnce, wanted - rows.size());
        List<RawRow> ready = new ArrayList<>();
        if (!execution.drain(ready, size) && !execution.isFinished()) {
          List<Request> requests = execution.nextRequests(FetchSize.of(size), call);
          roundTrips.add(requests.size());
          execution.accept(requests.stream().map(request -> answer(request, reversed)).toList());
        }
        rows.addAll(ready);
      }
    } finally {
      // Or closing the engine would wait for the call.
      engine.join(call, CompletableFuture.completedFuture(rows), done -> done);
    }
    return rows.stream()
        .map(row -> new Event(row.row().getBytesUnsafe(0).getLong(0), row.key()))
        .toList();
  }

  /** The paging state is the number of rows that earlier pages had. */
  private AsyncResultSet answer(Request request, boolean oldestFirst) {
    Request.Select read = (Request.Select) request;
    NavigableSet<Long> times =
        partitions.getOrDefault(
            new Partition(List.copyOf(read.select().values())), new TreeSet<>());
    int from = read.pagingState() == null ? 0 : read.pagingState().getInt(0);
    int length = pageLength.applyAsInt(read.pageSize());
    List<Row> page =
        (oldestFirst ? times : times.descendingSet())
            .stream()
                .skip(from)
                .limit(length)
                .<Row>map(
                    at ->
                        new DefaultRow(
                            EmptyColumnDefinitions.INSTANCE, List.of(OfflineTable.at(at))))
                .toList();
    // As on a server, a full page promises more, even if nothing follows.
    boolean more = page.size() == length;
    ByteBuffer state = ByteBuffer.allocate(Integer.BYTES).putInt(0, from + page.size());
    ExecutionInfo info =
        Stubs.stub(ExecutionInfo.class, more ? Map.of("getPagingState", state) : Map.of());
    return Stubs.stub(
        AsyncResultSet.class,
        Map.of(
            "currentPage",
            page,
            "remaining",
            page.size(),
            "hasMorePages",
            more,
            "getExecutionInfo",
            info));
  }
}
