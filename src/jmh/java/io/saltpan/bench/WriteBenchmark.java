package io.saltpan.bench;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchStatementBuilder;
import com.datastax.oss.driver.api.core.cql.BatchType;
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
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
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
 * threads. {@code putAll} faces unlogged batches of one partition each.
 *
 * <p>The server's flushes and collections outweigh the differences, so the contenders take short
 * turns in a shuffled order, and the counters give each one's median. The quartiles are printed at
 * the end, with those of the ratio within each turn.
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
  private static final int BUCKETS = 16;
  private static final int BATCH_ROWS = 100;

  /** Each has two contenders: the driver, and then Saltpan. */
  private static final List<String> CONTESTS = List.of("putAsync", "put", "putAll");

  /** The medians of one run. */
  @State(Scope.Thread)
  @AuxCounters(AuxCounters.Type.EVENTS)
  public static class RowsPerSecond {
    public double asyncDriver;
    public double asyncPut;
    public double blockingDriver;
    public double blockingPut;
    public double batchingDriver;
    public double putAll;
  }

  @Param({"64", "256"})
  public int inFlight;

  private final CqlSession session = Logs.session();
  private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
  private final double[][] rates = new double[2 * CONTESTS.size()][TURNS];
  private long next;
  private Saltpan pan;
  private BucketedTable<Log> table;
  private PreparedStatement insert;

  @Setup
  public void open() {
    String name = Logs.table(Logs.definition(true));
    pan = Saltpan.builder(session).maxRequests(inFlight).build();
    table = pan.table(name, Log.class).buckets("bucket", BUCKETS).open();
    insert =
        session.prepare(
            "INSERT INTO " + name + " (" + Logs.COLUMNS + ", bucket) VALUES (?, ?, ?, ?, ?, ?)");
  }

  @TearDown
  public void close() {
    threads.shutdown();
    pan.close();
    System.out.printf("%n%d in flight: lower quartile, median, upper quartile%n", inFlight);
    for (int i = 0; i < CONTESTS.size(); i++) {
      double[] driver = rates[2 * i];
      double[] saltpan = rates[2 * i + 1];
      double[] ratios = new double[TURNS];
      Arrays.setAll(ratios, turn -> saltpan[turn] / driver[turn]);
      System.out.printf(
          "%-9s Saltpan %s   driver %s   ratio %s%n",
          CONTESTS.get(i),
          quartiles(saltpan, "%,8.0f"),
          quartiles(driver, "%,8.0f"),
          quartiles(ratios, "%5.2f"));
    }
  }

  @Benchmark
  public void write(RowsPerSecond medians) {
    List<Runnable> contenders =
        List.of(
            () -> async(log -> session.executeAsync(bind(log))),
            () -> async(table::putAsync),
            () -> blocking(log -> session.execute(bind(log))),
            () -> blocking(table::put),
            this::batches,
            () -> table.putAll(Logs.lines(next, ROWS)));

    List<Integer> order = new ArrayList<>(List.of(0, 1, 2, 3, 4, 5));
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
    medians.batchingDriver = median(rates[4]);
    medians.putAll = median(rates[5]);
  }

  static double median(double[] values) {
    return quartile(values, 2);
  }

  private static double quartile(double[] values, int which) {
    return Arrays.stream(values).sorted().toArray()[values.length * which / 4];
  }

  private static String quartiles(double[] values, String format) {
    return IntStream.of(1, 2, 3)
        .mapToObj(which -> format.formatted(quartile(values, which)))
        .collect(Collectors.joining(" "));
  }

  private static int bucketOf(Log log) {
    return Math.floorMod(log.eventId().hashCode(), BUCKETS);
  }

  private BoundStatement bind(Log log) {
    return insert.bind(
        log.severity(), log.eventTime(), log.eventId(), log.userId(), log.message(), bucketOf(log));
  }

  /** Fills a batch for each bucket, and sends it as soon as it is full. */
  private void batches() {
    Outstanding writes = new Outstanding(inFlight);
    BatchStatementBuilder[] open = new BatchStatementBuilder[BUCKETS];
    Arrays.setAll(open, bucket -> BatchStatement.builder(BatchType.UNLOGGED));
    for (Log log : Logs.lines(next, ROWS)) {
      BatchStatementBuilder batch = open[bucketOf(log)].addStatement(bind(log));
      if (batch.getStatementsCount() == BATCH_ROWS) {
        writes.start(() -> session.executeAsync(batch.build()));
        batch.clearStatements();
      }
    }
    for (BatchStatementBuilder batch : open) {
      if (batch.getStatementsCount() > 0) {
        writes.start(() -> session.executeAsync(batch.build()));
      }
    }
    writes.finish();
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
    Outstanding writes = new Outstanding(inFlight);
    for (Log log : Logs.lines(next, ROWS)) {
      writes.start(() -> write.apply(log));
    }
    writes.finish();
  }
}
