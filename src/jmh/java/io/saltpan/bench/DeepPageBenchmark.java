package io.saltpan.bench;

import io.saltpan.BucketedTable;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.AuxCounters;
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
 * Page 1,000 beside page 2, of 100 rows from 16 buckets. The two take turns, so that a server that
 * is still warming up favours neither, and the counters give each one's median.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(0)
@Warmup(iterations = 1)
@Measurement(iterations = 1)
public class DeepPageBenchmark {
  private static final int TURNS = 1001;

  /** The medians of one run. */
  @State(Scope.Thread)
  @AuxCounters(AuxCounters.Type.EVENTS)
  public static class Millis {
    public double page2;
    public double page1000;
  }

  record Score(String board, int score, int player, String note) {}

  /** Whether every row has the same score. */
  @Param({"false", "true"})
  public boolean tied;

  /** The direction of the second column. The first descends. */
  @Param({"DESC", "ASC"})
  public String second;

  private Saltpan pan;
  private Query<Score> shallow;
  private Query<Score> deep;

  @Setup
  public void load() {
    String name =
        Logs.table(
            "(board text, bucket int, score int, player int, note text, PRIMARY KEY ((board, bucket), score, player)) WITH CLUSTERING ORDER BY (score DESC, player %s)"
                .formatted(second));
    pan = Saltpan.builder(Logs.session()).build();
    BucketedTable<Score> table = pan.table(name, Score.class).buckets("bucket", 16).open();
    table.putAll(
        IntStream.range(0, 101_000)
            .mapToObj(i -> new Score("b", tied ? 0 : i, i, "a note"))
            .toList());
    Query<Score> all = table.query("b");
    shallow = all.after(all.first(100).nextCursor().orElseThrow());
    deep = all.after(all.first(99_900).nextCursor().orElseThrow());
  }

  @TearDown
  public void close() {
    pan.close();
  }

  @Benchmark
  public void read(Millis medians) {
    double[] near = new double[TURNS];
    double[] far = new double[TURNS];
    for (int turn = 0; turn < TURNS; turn++) {
      near[turn] = millis(shallow);
      far[turn] = millis(deep);
    }
    medians.page2 = WriteBenchmark.median(near);
    medians.page1000 = WriteBenchmark.median(far);
  }

  private static double millis(Query<Score> page) {
    long start = System.nanoTime();
    if (page.first(100).items().size() != 100) {
      throw new IllegalStateException("the page is not full");
    }
    return (System.nanoTime() - start) / 1e6;
  }
}
