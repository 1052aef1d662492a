package io.saltpan.bench;

import io.saltpan.Page;
import io.saltpan.Query;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** The top 100 of 16 buckets as records: read from the server, and served by the cache. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(1)
@Warmup(iterations = 4, time = 3)
@Measurement(iterations = 5, time = 2)
public class CacheBenchmark {
  private HotBoard board;
  private Query<HotBoard.Score> plain;
  private Query<HotBoard.Score> cached;

  @Setup
  public void open() {
    board = new HotBoard();
    plain = HotBoard.top(board.describe().open());
    cached = HotBoard.top(board.describe().cacheFor(Duration.ofHours(1)).open());
  }

  @TearDown
  public void close() {
    board.close();
  }

  @Benchmark
  public Page<?> read() {
    return plain.first(100);
  }

  @Benchmark
  public Page<?> hit() {
    return cached.first(100);
  }
}
