package io.saltpan.bench;

import com.datastax.oss.driver.api.core.type.DataTypes;
import com.sun.management.OperatingSystemMXBean;
import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.bench.Logs.Log;
import io.saltpan.internal.layout.Key;
import io.saltpan.internal.layout.Salt;
import io.saltpan.internal.load.HotKeyCounter;
import io.saltpan.internal.schema.Column;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/**
 * What watching for hot keys adds to the client's processor time for a write. Half of the writes go
 * to one key, and the rest to 100,000 others.
 *
 * <p>The difference is far below the noise between two runs, so the parts are timed by themselves:
 * publishing and deciding by their threads, and counting by replaying the run's writes at its rate.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@Fork(1)
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class WatchBenchmark {
  private static final Duration WARM_UP = Duration.ofSeconds(30);
  private static final Duration MEASUREMENT = Duration.ofSeconds(20);
  private static final Duration WINDOW = Duration.ofSeconds(5);
  private static final int QUIET_KEYS = 100_000;
  private static final int PACED_PER_SECOND = 1000;
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private long next;

  @Benchmark
  public void compare() {
    try (Saltpan pan = Saltpan.builder(Logs.session()).build()) {
      BucketedTable<Log> logs =
          pan.table(Logs.table(Logs.definition(true)), Log.class)
              .buckets("bucket", 1)
              .autoResize(Integer.MAX_VALUE, 64)
              .open();
      Outstanding puts = new Outstanding(256);
      Runnable put = () -> puts.start(() -> logs.putAsync(nextLine()));
      repeat(put, WARM_UP);
      measure("putAsync", put);
      measure(
          "putAsync, paced",
          () -> {
            put.run();
            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1) / PACED_PER_SECOND);
          });
      puts.finish();
      Runnable putAll = () -> logs.putAll(Stream.generate(this::nextLine).limit(10_000).toList());
      repeat(putAll, WARM_UP.dividedBy(3));
      measure("putAll", putAll);
    }
  }

  private Log nextLine() {
    Log line = Logs.line(next);
    return new Log(keyOf(next++), line.eventTime(), line.eventId(), line.userId(), line.message());
  }

  private static String keyOf(long number) {
    return number % 2 == 0 ? Logs.KEY : "service-" + number / 2 % QUIET_KEYS;
  }

  private static void repeat(Runnable write, Duration time) {
    for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() < end; ) {
      write.run();
    }
  }

  private void measure(String name, Runnable write) {
    long first = next;
    long all = -processNanos();
    long background = -backgroundNanos();
    repeat(write, MEASUREMENT);
    all += processNanos();
    background += backgroundNanos();
    double writes = (double) (next - first);
    double perSecond = writes / MEASUREMENT.toSeconds();
    double counting = countingNanos(perSecond);
    System.out.printf(
        Locale.ROOT,
        "%n%-16s %,8.0f a second, %6.2f µs each; counting %.0f ns, publishing and deciding %.0f ns: %.2f%%%n",
        name,
        perSecond,
        all / writes / 1000,
        counting,
        background / writes,
        100 * (counting * writes + background) / all);
  }

  private static long processNanos() {
    return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
  }

  private static long backgroundNanos() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("saltpan-catalog"))
        .mapToLong(thread -> THREADS.getThreadCpuTime(thread.getId()))
        .sum();
  }

  /** The time for one write. The clock is read as in use, but shows the time at the given rate. */
  private static double countingNanos(double perSecond) {
    Column time = new Column("event_time", DataTypes.TIMESTAMP, "timestamp", true);
    Salt.Hash salt =
        new Salt.Hash(List.of(time, new Column("event_id", DataTypes.UUID, "uuid", true)));
    Key[] keys = new Key[2 * QUIET_KEYS];
    Arrays.setAll(keys, i -> new Key(List.of(StandardCharsets.UTF_8.encode(keyOf(i)))));
    List<ByteBuffer> row = List.of(ByteBuffer.allocate(8), ByteBuffer.allocate(16));
    long[] written = {0};
    HotKeyCounter counter =
        new HotKeyCounter(() -> (long) (written[0] * 1e9 / perSecond) + (System.nanoTime() & 1));
    long perWindow = (long) (perSecond * WINDOW.toSeconds());
    int windows = 200;
    long spent = 0;
    for (int window = -windows; window < windows; window++) {
      long start = THREADS.getCurrentThreadCpuTime();
      for (long i = 0; i < perWindow; i++, written[0]++) {
        if (counter.wantsSample()) {
          counter.count(keys[(int) (written[0] % keys.length)], salt.hash(new ArrayList<>(row)));
        }
      }
      spent += window < 0 ? 0 : THREADS.getCurrentThreadCpuTime() - start;
      var unused = counter.endWindow();
    }
    return (double) spent / (windows * perWindow);
  }
}
