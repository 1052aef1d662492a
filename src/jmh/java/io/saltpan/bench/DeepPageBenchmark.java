package io.saltpan.bench;

import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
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

/** Page 1,000 beside page 2, of 100 rows from 16 buckets. As {@link ReadBenchmark}, no fork. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(0)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
public class DeepPageBenchmark {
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
  public Page<?> page2() {
    return shallow.first(100);
  }

  @Benchmark
  public Page<?> page1000() {
    return deep.first(100);
  }
}
