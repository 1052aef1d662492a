package io.saltpan.bench;

import io.saltpan.BucketedTable;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.bench.Logs.Log;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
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
 * The newest k lines of one key as records, from a real server: Saltpan beside the ways to do it by
 * hand. {@link Latency} has one caller and {@link Throughput} has 32.
 *
 * <p>It does not fork. All contenders then meet one warm server, one driver and the same data,
 * which matters more here than the JIT's view of each.
 */
@Fork(0)
@Warmup(iterations = 1, time = 1)
@Measurement(iterations = 1, time = 3)
public abstract class ReadBenchmark {

  /** Gives p50 and p99. */
  @BenchmarkMode(Mode.SampleTime)
  @OutputTimeUnit(TimeUnit.MILLISECONDS)
  public static class Latency extends ReadBenchmark {}

  /** Gives pages per second. */
  @BenchmarkMode(Mode.Throughput)
  @OutputTimeUnit(TimeUnit.SECONDS)
  @Threads(32)
  public static class Throughput extends ReadBenchmark {}

  /** The tables, which are loaded once for all trials. */
  @State(Scope.Benchmark)
  public static class Data {
    private static final Duration JIT_TIME = Duration.ofSeconds(7);
    private static final Map<List<Integer>, String> TABLES = new HashMap<>();
    private static boolean warm;

    /** Buckets, and rows in the page. */
    @Param({"16x100", "16x1000", "64x1000"})
    public String shape;

    @Param("100000")
    public int rows;

    int buckets;
    int k;
    Saltpan pan;
    Saltpan ungrouped;
    TopReaders byHand;
    private String salted;

    @Setup
    public void load() {
      buckets = Integer.parseInt(shape.substring(0, shape.indexOf('x')));
      k = Integer.parseInt(shape.substring(shape.indexOf('x') + 1));
      pan = Saltpan.builder(Logs.session()).build();
      ungrouped = Saltpan.builder(Logs.session()).bucketsPerRequest(1).build();
      salted = table(buckets);
      byHand = new TopReaders(table(0), salted, buckets);

      Query<Log> query = query(pan);
      Query<Log> alone = query(ungrouped);
      List<Log> expected = byHand.onePartition(k);
      for (Supplier<List<Log>> read :
          List.<Supplier<List<Log>>>of(
              () -> byHand.limitEachThenSort(k),
              () -> byHand.inWithOrderBy(k),
              () -> byHand.onePartition(k),
              () -> alone.first(k).items(),
              () -> query.first(k).items())) {
        long end = System.nanoTime() + (warm ? 0 : JIT_TIME.toNanos());
        do {
          if (expected.size() != k || !read.get().equals(expected)) {
            throw new IllegalStateException("the contenders disagree");
          }
        } while (System.nanoTime() < end);
      }
      warm = true;
    }

    /** A loaded table with this many buckets, or with none. */
    private String table(int count) {
      return TABLES.computeIfAbsent(
          List.of(count, rows),
          unused -> {
            String name = Logs.table(Logs.definition(count > 0));
            var builder = pan.table(name, Log.class);
            BucketedTable<Log> table =
                (count > 0 ? builder.buckets("bucket", count) : builder).open();
            table.putAll(Logs.lines(0, rows));
            Logs.awaitQuiet();
            return name;
          });
    }

    Query<Log> query(Saltpan instance) {
      return instance.table(salted, Log.class).buckets("bucket", buckets).open().query(Logs.KEY);
    }

    @TearDown
    public void close() {
      pan.close();
      ungrouped.close();
    }
  }

  /** Each caller opens the table for itself, which keeps it from sharing reads with the others. */
  @State(Scope.Thread)
  public static class Caller {
    Query<Log> query;
    Query<Log> ungrouped;

    @Setup
    public void open(Data data) {
      synchronized (Caller.class) {
        query = data.query(data.pan);
        ungrouped = data.query(data.ungrouped);
      }
    }
  }

  @Benchmark
  public List<Log> saltpan(Data data, Caller caller) {
    return caller.query.first(data.k).items();
  }

  @Benchmark
  public List<Log> saltpanUngrouped(Data data, Caller caller) {
    return caller.ungrouped.first(data.k).items();
  }

  @Benchmark
  public List<Log> onePartition(Data data) {
    return data.byHand.onePartition(data.k);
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
