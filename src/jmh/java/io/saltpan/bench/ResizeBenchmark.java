package io.saltpan.bench;

import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.bench.Logs.Log;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.AuxCounters;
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
 * Writes a million rows to one bucket and moves them to 16, in a heap of 128 MB. The counters give
 * the seconds of each; the move's are without its waits for leases.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(
    value = 1,
    jvmArgsPrepend = {"-Xmx128m", "-XX:+ExitOnOutOfMemoryError"})
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class ResizeBenchmark {
  private static final int ROWS = 1_000_000;

  /** The figures of one run. */
  @State(Scope.Thread)
  @AuxCounters(AuxCounters.Type.EVENTS)
  public static class Seconds {
    public double putAll;
    public double copying;
  }

  @Benchmark
  public void resize(Seconds seconds) {
    try (Saltpan pan =
        Saltpan.builder(Logs.session())
            .layoutLease(Duration.ofSeconds(1))
            .maxClockSkew(Duration.ofMillis(100))
            .build()) {
      // Warm, and measured on the layout that the rows end up in.
      BucketedTable<Log> other = open(pan, 16);
      other.putAll(Logs.lines(0, ROWS / 5));
      long start = System.nanoTime();
      other.putAll(Logs.lines(ROWS, ROWS));
      seconds.putAll = (System.nanoTime() - start) / 1e9;

      BucketedTable<Log> table = open(pan, 1);
      table.putAll(Logs.lines(0, ROWS));
      Logs.awaitQuiet();
      long[] copying = new long[2];
      table
          .resize(16)
          .forKey(Logs.KEY)
          .onProgress(
              progress -> {
                if (progress.phase().equals("copying")) {
                  copying[progress.rows() == 0 ? 0 : 1] = System.nanoTime();
                }
              })
          .run();
      seconds.copying = (copying[1] - copying[0]) / 1e9;
      if (table.query(Logs.KEY).count() != ROWS) {
        throw new IllegalStateException("rows were lost");
      }
    }
  }

  private static BucketedTable<Log> open(Saltpan pan, int buckets) {
    return pan.table(Logs.table(Logs.definition(true)), Log.class)
        .buckets("bucket", buckets)
        .open();
  }
}
