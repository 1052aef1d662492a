package io.saltpan.bench;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.BoundStatement;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.bench.Logs.Log;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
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
 * Rows per second into 16 buckets, beside the driver alone with a cheap hash of its own. The async
 * writers keep {@code inFlight} requests out, which is also Saltpan's budget. {@code putAll} has
 * about 100 batches ready at a time, so it fills only the smaller. The blocking ones have 32
 * threads.
 *
 * <p>The server's flushes and collections outweigh the differences, so the contenders take short
 * turns in a shuffled order, and the counters give each one's median.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(1)
@Warmup(iterations = 1)
@Measurement(iterations = 1)
public class WriteBenchmark {

  private static final int THREADS = 32;
  private static final int ROWS = 8192;
  private static final int TURNS = 31;

  /** The medians of one run. */
  @State(Scope.Thread)
  @AuxCounters(AuxCounters.Type.EVENTS)
  public static class RowsPerSecond {
    public double asyncDriver;
    public double asyncPut;
    public double blockingDriver;
    public double blockingPut;
    public double putAll;
  }

  @Param({"64", "256"})
  public int inFlight;

  private final CqlSession session = Logs.session();
  private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
  private long next;
  private Saltpan pan;
  private BucketedTable<Log> table;
  private PreparedStatement insert;

  @Setup
  public void open() {
    String name = Logs.table(Logs.definition(true));
    pan = Saltpan.builder(session).maxRequests(inFlight).build();
    table = pan.table(name, Log.class).buckets("bucket", 16).open();
    insert =
        session.prepare(
            "INSERT INTO " + name + " (" + Logs.COLUMNS + ", bucket) VALUES (?, ?, ?, ?, ?, ?)");
  }

  @TearDown
  public void close() {
    threads.shutdown();
    pan.close();
  }

  @Benchmark
  public void write(RowsPerSecond medians) {
    List<Runnable> contenders =
        List.of(
            () -> async(log -> session.executeAsync(bind(log))),
            () -> async(table::putAsync),
            () -> blocking(log -> session.execute(bind(log))),
            () -> blocking(table::put),
            () -> table.putAll(Logs.lines(next, ROWS)));
    double[][] rates = new double[contenders.size()][TURNS];
    List<Integer> order = new ArrayList<>(List.of(0, 1, 2, 3, 4));
    Random random = new Random(1);
    for (int turn = 0; turn < TURNS; turn++) {
      Collections.shuffle(order, random);
      for (int contender : order) {
        long start = System.nanoTime();
        contenders.get(contender).run();
        rates[contender][turn] = ROWS * 1e9 / (System.nanoTime() - start);
        next += ROWS;
      }
    }
    medians.asyncDriver = median(rates[0]);
    medians.asyncPut = median(rates[1]);
    medians.blockingDriver = median(rates[2]);
    medians.blockingPut = median(rates[3]);
    medians.putAll = median(rates[4]);
  }

  static double median(double[] values) {
    Arrays.sort(values);
    return values[values.length / 2];
  }

  private BoundStatement bind(Log log) {
    int bucket = Math.floorMod(log.eventId().hashCode(), 16);
    return insert.bind(
        log.severity(), log.eventTime(), log.eventId(), log.userId(), log.message(), bucket);
  }

  private void blocking(Consumer<Log> write) {
    int each = ROWS / THREADS;
    IntStream.range(0, THREADS)
        .mapToObj(i -> Logs.lines(next + (long) i * each, each))
        .map(lines -> CompletableFuture.runAsync(() -> lines.forEach(write), threads))
        .toList()
        .forEach(CompletableFuture::join);
  }

  private void async(Function<Log, CompletionStage<?>> write) {
    Semaphore permits = new Semaphore(inFlight);
    AtomicReference<Throwable> failure = new AtomicReference<>();
    for (Log log : Logs.lines(next, ROWS)) {
      permits.acquireUninterruptibly();
      var unused =
          write
              .apply(log)
              .whenComplete(
                  (result, error) -> {
                    if (error != null) {
                      failure.set(error);
                    }
                    permits.release();
                  });
    }
    permits.acquireUninterruptibly(inFlight);
    if (failure.get() != null) {
      throw new IllegalStateException(failure.get());
    }
  }
}
