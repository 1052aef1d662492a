package io.saltpan.bench;

import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.bench.Logs.Log;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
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

/** Writes and then streams a key of 64 buckets, in a heap of 128 MB. Running out fails the run. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(
    value = 1,
    jvmArgsPrepend = {"-Xmx128m", "-XX:+ExitOnOutOfMemoryError"})
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class StreamBenchmark {

  /** What the rows are like. */
  public enum Kind {
    TWO_MILLION(2_000_000, 0, 0),
    OF_100_KB(5000, 100_000, 0),
    WITH_30_NULLS(300_000, 0, 30);

    final int rows;
    final int padding;
    final int nulls;

    Kind(int rows, int padding, int nulls) {
      this.rows = rows;
      this.padding = padding;
      this.nulls = nulls;
    }
  }

  @Param public Kind kind;

  private Saltpan pan;
  private BucketedTable<Log> table;

  @Setup
  public void load() {
    String nulls =
        IntStream.range(0, kind.nulls).mapToObj(i -> "c" + i + " int, ").reduce("", String::concat);
    String name =
        Logs.table(Logs.definition(true).replace("message text,", "message text, " + nulls));
    String padding = "x".repeat(kind.padding);
    pan = Saltpan.builder(Logs.session()).build();
    pan.table(
            name,
            Log::of,
            (log, row) -> {
              var unused =
                  row.setString("severity", log.severity())
                      .setInstant("event_time", log.eventTime())
                      .setUuid("event_id", log.eventId())
                      .setUuid("user_id", log.userId())
                      .setString("message", log.message() + padding);
              for (int i = 0; i < kind.nulls; i++) {
                unused = row.setToNull("c" + i);
              }
            })
        .buckets("bucket", 64)
        .open()
        .putAll(Logs.lines(0, kind.rows));
    table = pan.table(name, Log.class).buckets("bucket", 64).open();
  }

  @TearDown
  public void close() {
    pan.close();
  }

  @Benchmark
  public void stream() {
    AtomicLong left = new AtomicLong(kind.rows);
    try (Stream<Log> rows = table.query(Logs.KEY).stream()) {
      rows.forEach(
          log -> {
            if (!log.eventId().equals(Logs.line(left.decrementAndGet()).eventId())) {
              throw new IllegalStateException("a row is missing or out of order");
            }
          });
    }
    if (left.get() != 0) {
      throw new IllegalStateException(left + " rows are missing");
    }
  }
}
