package io.saltpan.bench;

import com.datastax.oss.driver.api.core.ConsistencyLevel;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.saltpan.BucketedTable;
import io.saltpan.CallOptions;
import io.saltpan.Saltpan;
import io.saltpan.bench.HotRows.Pair;
import io.saltpan.cassandra.LocalNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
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
 * How many reads are slow while one of three nodes, with two replicas, is frozen for 300 ms of each
 * second. Reads start at a steady rate whether or not earlier ones have ended, as a service's do.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(1)
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class StalledNodeBenchmark {
  private static final int K = 20;
  private static final int KEYS = 64;
  private static final int READS = 1500;
  private static final Duration PACE = Duration.ofMillis(10);
  private static final Duration SLOW = Duration.ofMillis(100);

  @Benchmark
  public void read() throws InterruptedException {
    MeterRegistry meters = new SimpleMeterRegistry();
    try (Servers servers = new Servers(3, 2);
        Saltpan pan = Saltpan.builder(servers.session).metrics(meters).build()) {
      String unsalted = servers.table(HotRows.BIGINTS.definition().apply(false));
      BucketedTable<Pair> salted =
          HotRows.BIGINTS.open(pan, servers.table(HotRows.BIGINTS.definition().apply(true)), 16);
      // Many keys, so that the plain reads too meet every node, and no read is shared.
      List<Pair> rows =
          IntStream.range(0, KEYS * 200)
              .mapToObj(i -> new Pair(key(i), i, i, "x".repeat(100)))
              .toList();
      CallOptions everywhere = CallOptions.none().withConsistency(ConsistencyLevel.ALL);
      salted.with(everywhere).putAll(rows);
      HotRows.BIGINTS.open(pan, unsalted, 0).with(everywhere).putAll(rows);
      PreparedStatement select =
          servers.session.prepare(
              "SELECT a, b, body FROM " + unsalted + " WHERE severity = ? LIMIT " + K);
      Map<String, IntFunction<CompletionStage<?>>> contenders = new LinkedHashMap<>();
      contenders.put("One partition", i -> servers.session.executeAsync(select.bind(key(i))));
      contenders.put("Saltpan, 16 buckets", i -> salted.query(key(i)).firstAsync(K));
      contenders
          .values()
          .forEach(
              read ->
                  IntStream.range(0, 4 * READS)
                      .forEach(i -> read.apply(i).toCompletableFuture().join()));

      report("healthy", contenders, meters);
      Thread staller = new Thread(() -> stall(servers.cluster.node(1)));
      staller.start();
      try {
        report("stalling", contenders, meters);
      } finally {
        staller.interrupt();
        staller.join();
      }
    }
  }

  private static String key(int number) {
    return "key " + number % KEYS;
  }

  private static void stall(LocalNode node) {
    try {
      while (true) {
        node.freeze();
        Thread.sleep(300);
        node.thaw();
        Thread.sleep(700);
      }
    } catch (InterruptedException e) {
      node.thaw();
    }
  }

  private static void report(
      String state, Map<String, IntFunction<CompletionStage<?>>> contenders, MeterRegistry meters) {
    double requests = requests(meters);
    double hedges = hedges(meters);
    System.out.println();
    contenders.forEach(
        (name, read) -> {
          long[] nanos = latencies(read);
          System.out.printf(
              "%-9s %-20s %5.1f%% over %d ms, p50 %.1f ms, p99 %.1f ms%n",
              state,
              name,
              100.0 * Arrays.stream(nanos).filter(each -> each > SLOW.toNanos()).count() / READS,
              SLOW.toMillis(),
              nanos[READS / 2] / 1e6,
              nanos[READS * 99 / 100] / 1e6);
        });
    System.out.printf(
        "%-9s hedges: %.1f%% of requests%n",
        state, 100 * (hedges(meters) - hedges) / (requests(meters) - requests));
  }

  private static double requests(MeterRegistry meters) {
    return meters.get("saltpan.read.requests").summaries().stream()
        .mapToDouble(DistributionSummary::totalAmount)
        .sum();
  }

  private static double hedges(MeterRegistry meters) {
    return meters.get("saltpan.hedges").counters().stream().mapToDouble(Counter::count).sum();
  }

  /** In ascending order. */
  private static long[] latencies(IntFunction<CompletionStage<?>> read) {
    List<CompletableFuture<Long>> reads = new ArrayList<>();
    long start = System.nanoTime();
    for (int i = 0; i < READS; i++) {
      long due = start + i * PACE.toNanos();
      while (System.nanoTime() < due) {
        LockSupport.parkNanos(due - System.nanoTime());
      }
      reads.add(read.apply(i).thenApply(answer -> System.nanoTime() - due).toCompletableFuture());
    }
    return reads.stream().mapToLong(CompletableFuture::join).sorted().toArray();
  }
}
