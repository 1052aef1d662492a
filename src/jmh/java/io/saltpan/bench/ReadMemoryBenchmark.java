package io.saltpan.bench;

import io.saltpan.BucketedTable;
import io.saltpan.OverloadException;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.bench.HotRows.Pair;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Reads that would not fit in a small heap if they were bounded only in rows. Running out fails the
 * run.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class ReadMemoryBenchmark {
  private static final int WIDE_ROWS = 256;
  private static final int THREADS = 64;
  private static final int LONG_PAGE = 100_000;

  /** Rows of 1 MB, each read by a handle that knows nothing of their size. */
  @Benchmark
  @Fork(
      value = 1,
      jvmArgsPrepend = {"-Xmx128m", "-XX:+ExitOnOutOfMemoryError"})
  public void wideRows() {
    String body = "x".repeat(1_000_000);
    try (Saltpan pan = Saltpan.builder(Logs.session()).build()) {
      for (int buckets : new int[] {16, 64}) {
        String name = Logs.table(HotRows.BIGINTS.definition().apply(true));
        BucketedTable<Pair> table = HotRows.BIGINTS.open(pan, name, buckets);
        IntStream.range(0, WIDE_ROWS).forEach(i -> table.put(new Pair(Logs.KEY, i, i, body)));
        for (int k : new int[] {1, 20}) {
          Page<Pair> page = HotRows.BIGINTS.query(pan, name, buckets).first(k);
          requireNewest(page.items().stream(), k);
          System.out.printf("%nN = %d, first(%d): %s", buckets, k, page.cost());
        }
        long start = System.nanoTime();
        requireNewest(HotRows.BIGINTS.query(pan, name, buckets).stream(), WIDE_ROWS);
        System.out.printf(
            "%nN = %d, stream(): %.1f s%n", buckets, (System.nanoTime() - start) / 1e9);
      }
    }
  }

  private static void requireNewest(Stream<Pair> rows, int count) {
    if (!rows.map(Pair::a)
        .toList()
        .equals(LongStream.range(0, count).mapToObj(i -> WIDE_ROWS - 1 - i).toList())) {
      throw new IllegalStateException("a row is missing or out of order");
    }
  }

  /** Many callers at once, each with a page of its own that takes an eighth of the heap. */
  @Benchmark
  @Fork(
      value = 1,
      jvmArgsPrepend = {"-Xmx512m", "-XX:+ExitOnOutOfMemoryError"})
  public void longPages() {
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    try (Saltpan pan = Saltpan.builder(Logs.session()).build()) {
      Query<Pair> query =
          HotRows.BIGINTS.query(
              pan, HotRows.BIGINTS.load(new Servers(1, 1), pan, 16, LONG_PAGE), 16);
      for (int i = 0; i < 10; i++) {
        read(query, LONG_PAGE);
      }
      Map<String, Long> outcomes =
          IntStream.range(0, THREADS)
              .mapToObj(
                  i -> CompletableFuture.supplyAsync(() -> read(query, LONG_PAGE - i), threads))
              .toList()
              .stream()
              .collect(Collectors.groupingBy(CompletableFuture::join, Collectors.counting()));
      System.out.printf("%n%d callers: %s%n", THREADS, outcomes);
    } finally {
      threads.shutdown();
    }
  }

  /** Any other failure fails the run. */
  private static String read(Query<Pair> query, int k) {
    try {
      if (query.first(k).items().size() != k) {
        throw new IllegalStateException("a page is short");
      }
      return "served";
    } catch (OverloadException e) {
      return "refused for overload";
    }
  }
}
