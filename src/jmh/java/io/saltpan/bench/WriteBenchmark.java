package io.saltpan.bench;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.BoundStatement;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.bench.Logs.Log;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Threads;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Rows per second into 16 buckets, beside the driver alone with a cheap hash of its own. The async
 * writers keep 256 requests in flight, which is Saltpan's budget and so the most for {@code
 * putAll}. As {@link ReadBenchmark}, it does not fork.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.Throughput)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(0)
@Warmup(iterations = 3, time = 2)
@Measurement(iterations = 4, time = 2)
public class WriteBenchmark {
  private static final int IN_FLIGHT = 256;
  private static final int ROWS = 20_000;

  private final CqlSession session = Logs.session();
  private final AtomicLong next = new AtomicLong();
  private Saltpan pan;
  private String name;
  private BucketedTable<Log> table;
  private PreparedStatement insert;

  @Setup
  public void open() {
    name = Logs.table(Logs.definition(true));
    pan = Saltpan.builder(Logs.session()).build();
    table = pan.table(name, Log.class).buckets("bucket", 16).open();
    insert =
        Logs.session()
            .prepare(
                "INSERT INTO "
                    + name
                    + " ("
                    + Logs.COLUMNS
                    + ", bucket) VALUES (?, ?, ?, ?, ?, ?)");
  }

  /** Leaves the next contender no compactions to pay for. */
  @TearDown
  public void close() {
    pan.close();
    Logs.session().execute("DROP TABLE " + name);
    Logs.awaitQuiet();
  }

  private BoundStatement bind(Log log) {
    int bucket = Math.floorMod(log.eventId().hashCode(), 16);
    return insert.bind(
        log.severity(), log.eventTime(), log.eventId(), log.userId(), log.message(), bucket);
  }

  @Benchmark
  @OperationsPerInvocation(ROWS)
  public void asyncDriver() throws InterruptedException {
    inFlight(log -> session.executeAsync(bind(log)));
  }

  @Benchmark
  @OperationsPerInvocation(ROWS)
  public void asyncPut() throws InterruptedException {
    inFlight(table::putAsync);
  }

  @Benchmark
  @OperationsPerInvocation(ROWS)
  public void putAll() {
    table.putAll(Logs.lines(next.getAndAdd(ROWS), ROWS));
  }

  @Benchmark
  @Threads(32)
  public Object blockingDriver() {
    return session.execute(bind(Logs.line(next.getAndIncrement())));
  }

  @Benchmark
  @Threads(32)
  public void blockingPut() {
    table.put(Logs.line(next.getAndIncrement()));
  }

  private void inFlight(Function<Log, CompletionStage<?>> write) throws InterruptedException {
    Semaphore permits = new Semaphore(IN_FLIGHT);
    AtomicReference<Throwable> failure = new AtomicReference<>();
    for (Log log : Logs.lines(next.getAndAdd(ROWS), ROWS)) {
      permits.acquire();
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
    permits.acquire(IN_FLIGHT);
    if (failure.get() != null) {
      throw new IllegalStateException(failure.get());
    }
  }
}
