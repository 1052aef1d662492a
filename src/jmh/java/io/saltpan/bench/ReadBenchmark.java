package io.saltpan.bench;

import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.bench.Logs.Log;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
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
import org.openjdk.jmh.annotations.Threads;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Pages per second from the README's table with 32 callers, on one node: Saltpan beside the ways to
 * do it by hand.
 *
 * <p>It does not fork. All contenders then meet one warm server, one driver and the same data,
 * which matters more here than the JIT's view of each.
 */
@Fork(0)
@Warmup(iterations = 1, time = 3)
@Measurement(iterations = 5, time = 1)
@BenchmarkMode(Mode.Throughput)
@OutputTimeUnit(TimeUnit.SECONDS)
@Threads(32)
public class ReadBenchmark {

  /** The tables, which are loaded once for all trials. */
  @State(Scope.Benchmark)
  public static class Data {
    private static final int ROWS = 100_000;
    private static final int BUCKETS = 16;
    private static String salted;
    private static String unsalted;

    @Param({"100", "1000"})
    public int k;

    Saltpan pan;
    TopReaders<Log> byHand;

    @Setup
    public void load() {
      Servers node = new Servers(1, 1);
      pan = Saltpan.builder(node.session).clock(HotRows.CLOCK).build();
      boolean cold = salted == null;
      if (cold) {
        salted = HotRows.README.load(node, pan, BUCKETS, ROWS);
        unsalted = HotRows.README.load(node, pan, 0, ROWS);
      }
      byHand = new TopReaders<>(node.session, HotRows.README, unsalted, salted, BUCKETS);
      Query<Log> query = query();
      List<Log> expected = byHand.onePartition(k);
      Turns all = new Turns();
      all.add("saltpan", () -> query.first(k).items(), expected);
      all.add("limitEachThenSort", () -> byHand.limitEachThenSort(k), expected);
      all.add("pageEachAndMerge", () -> byHand.pageEachAndMerge(k), expected);
      all.add("inWithOrderBy", () -> byHand.inWithOrderBy(k), expected);
      if (cold) {
        all.run(Duration.ofSeconds(20), Duration.ZERO);
      }
    }

    synchronized Query<Log> query() {
      return HotRows.README.query(pan, salted, BUCKETS);
    }

    @TearDown
    public void close() {
      pan.close();
    }
  }

  /** Each caller opens the table for itself, which keeps it from sharing reads with the others. */
  @State(Scope.Thread)
  public static class Caller {
    Query<Log> query;

    @Setup
    public void open(Data data) {
      query = data.query();
    }
  }

  @Benchmark
  public List<Log> saltpan(Data data, Caller caller) {
    return caller.query.first(data.k).items();
  }

  @Benchmark
  public List<Log> onePartition(Data data) {
    return data.byHand.onePartition(data.k);
  }

  @Benchmark
  public List<Log> pageEachAndMerge(Data data) {
    return data.byHand.pageEachAndMerge(data.k);
  }

  @Benchmark
  public List<Log> limitEachThenSort(Data data) {
    return data.byHand.limitEachThenSort(data.k);
  }

  @Benchmark
  public List<Log> inWithOrderBy(Data data) {
    return data.byHand.inWithOrderBy(data.k);
  }
}
