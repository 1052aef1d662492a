package io.saltpan.bench;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * The latency of a hot key's pages and of its count, for one caller: Saltpan with its defaults,
 * beside one unsalted partition and the ways to read buckets by hand. A cluster has three replicas.
 * It prints its figures, and draws the README's in {@code target/latency.svg}.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(0)
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class PageBenchmark {
  static final String SALTPAN = "Saltpan";
  private static final String PLAIN = "One unsalted partition";
  private static final List<String> BY_HAND =
      List.of(
          "Page each bucket, and merge", "LIMIT k to each bucket, and sort", "IN with ORDER BY");

  private static final Plots PLOTS = new Plots();

  @Param({"1", "6"})
  public int nodes;

  /** Each is a table, a number of buckets, and the rows of a page or "count". */
  @Param(
      "readme-16-100 readme-16-1000 readme-64-1000 bigints-16-100 bigints-16-1000 readme-16-count")
  public String cases;

  /** As {@link #cases}, on more than one node. */
  @Param("readme-16-100 bigints-16-100 readme-16-1000")
  public String clusterCases;

  @Param("100000")
  public int rows;

  /** For each node, since their compilers share the machine. */
  @Param("45")
  public int warmUpSeconds;

  /** Of measurement, for each case. */
  @Param("18")
  public int seconds;

  private final Map<List<Object>, String> tables = new HashMap<>();
  private final MeterRegistry meters = new SimpleMeterRegistry();
  private Servers servers;
  private Saltpan pan;
  private Duration warmUp;

  @Setup
  public void start() {
    servers = new Servers(nodes, 3);
    pan = Saltpan.builder(servers.session).clock(HotRows.CLOCK).metrics(meters).build();
    warmUp = Duration.ofSeconds((long) warmUpSeconds * nodes);
  }

  @TearDown
  public void stop() throws IOException {
    pan.close();
    servers.close();
    PLOTS.write(Path.of("target", "latency.svg"));
  }

  @Benchmark
  public void read() {
    for (String each : (nodes == 1 ? cases : clusterCases).split("[ +]", -1)) {
      String[] parts = each.split("-", -1);
      System.out.printf("%n%s on %d node(s), in ms%n", each, nodes);
      HotRows<?> kind = parts[0].equals("readme") ? HotRows.README : HotRows.BIGINTS;
      measure(kind, Integer.parseInt(parts[1]), parts[2]);
    }
    double requests =
        meters.get("saltpan.read.requests").summaries().stream()
            .mapToDouble(DistributionSummary::totalAmount)
            .sum();
    double hedges =
        meters.get("saltpan.hedges").counters().stream().mapToDouble(Counter::count).sum();
    System.out.printf("Hedges: %.2f%% of %,.0f requests%n", 100 * hedges / requests, requests);
  }

  private <T extends Record> void measure(HotRows<T> kind, int buckets, String size) {
    String salted = table(kind, buckets);
    TopReaders<T> byHand = new TopReaders<>(servers.session, kind, table(kind, 0), salted, buckets);
    Query<T> query = kind.query(pan, salted, buckets);
    if (size.equals("count")) {
      Turns turns = new Turns();
      turns.add(PLAIN, byHand::countOnePartition, (long) rows);
      turns.add(SALTPAN, query::count, (long) rows);
      run(turns);
      return;
    }
    int k = Integer.parseInt(size);
    Turns turns = pages(query, byHand, k);
    run(turns);
    BY_HAND.forEach(name -> print(name + ", over Saltpan", turns.ratio(name, SALTPAN)));
    print(
        "Second page: Saltpan over one partition",
        turns.ratio(SALTPAN + ", page 2", PLAIN + ", page 2"));
    Query<T> second = query.after(query.first(k).nextCursor().orElseThrow());
    print(
        "Requests",
        IntStream.range(0, 200).map(i -> query.first(k).cost().requests()).summaryStatistics());
    print(
        "Requests, page 2",
        IntStream.range(0, 200).map(i -> second.first(k).cost().requests()).summaryStatistics());
    if (kind.equals(HotRows.README) && buckets == 16) {
      Map<String, Double> medians = new LinkedHashMap<>();
      Stream.concat(Stream.of(PLAIN, SALTPAN), BY_HAND.stream())
          .forEach(name -> medians.put(name, turns.millis(name).median()));
      PLOTS.add(
          String.format(
              Locale.ROOT,
              "Top %,d of %d buckets on %s",
              k,
              buckets,
              nodes == 1 ? "one node" : nodes + " nodes"),
          medians);
    }
  }

  private static <T extends Record> Turns pages(Query<T> query, TopReaders<T> byHand, int k) {
    List<T> expected = byHand.onePartition(k);
    Query<T> second = query.after(query.first(k).nextCursor().orElseThrow());
    Supplier<List<T>> plainSecond = byHand.secondPageOfOnePartition(k);
    Turns turns = new Turns();
    turns.add(PLAIN, () -> byHand.onePartition(k), expected);
    turns.add(SALTPAN, () -> query.first(k).items(), expected);
    turns.add(BY_HAND.get(0), () -> byHand.pageEachAndMerge(k), expected);
    turns.add(BY_HAND.get(1), () -> byHand.limitEachThenSort(k), expected);
    turns.add(BY_HAND.get(2), () -> byHand.inWithOrderBy(k), expected);
    turns.add(PLAIN + ", page 2", plainSecond, plainSecond.get());
    turns.add(SALTPAN + ", page 2", () -> second.first(k).items(), plainSecond.get());
    return turns;
  }

  private void run(Turns turns) {
    turns.run(warmUp, Duration.ofSeconds(seconds));
    warmUp = Duration.ofSeconds(seconds / 3);
    turns.names().forEach(name -> print(name, turns.millis(name)));
    print("Saltpan over one partition", turns.ratio(SALTPAN, PLAIN));
  }

  private static void print(String what, Object figure) {
    System.out.printf("  %-48s %s%n", what, figure);
  }

  private String table(HotRows<?> kind, int buckets) {
    return tables.computeIfAbsent(
        List.of(kind.type(), buckets), unused -> kind.load(servers, pan, buckets, rows));
  }
}
