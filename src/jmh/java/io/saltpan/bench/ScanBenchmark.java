package io.saltpan.bench;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.bench.Logs.Log;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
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

/**
 * Scans a table of many quiet keys in a heap of 128 MB, beside the driver alone on the same table.
 * Running out fails the run. The scans advance in short turns of shuffled order, so that the
 * server's collections and compilations fall on all alike.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(
    value = 1,
    jvmArgsPrepend = {"-Xmx128m", "-XX:+ExitOnOutOfMemoryError"})
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class ScanBenchmark {
  private static final int ROWS_PER_KEY = 20;
  private static final int TURNS = 10;
  private static final String SALTPAN = "scan()";

  @Param("100000")
  public int keys;

  /** How often each contender reads the table, after once to warm up. */
  @Param("3")
  public int rounds;

  private final Random random = new Random(1);
  private Saltpan pan;
  private BucketedTable<Log> table;
  private PreparedStatement select;
  private long checksum;

  @Setup
  public void load() {
    String name = Logs.table(Logs.definition(true));
    pan = Saltpan.builder(Logs.session()).build();
    table = pan.table(name, Log.class).buckets("bucket", 4).open();
    table.putAll(() -> lines().iterator());
    checksum = lines().mapToLong(Log::hashCode).sum();
    select = Logs.session().prepare("SELECT " + Logs.COLUMNS + " FROM " + name);
    Logs.awaitQuiet();
  }

  private Stream<Log> lines() {
    return LongStream.range(0, (long) keys * ROWS_PER_KEY)
        .mapToObj(
            i -> {
              Log line = Logs.line(i);
              return new Log(
                  "key " + i / ROWS_PER_KEY,
                  line.eventTime(),
                  line.eventId(),
                  line.userId(),
                  line.message());
            });
  }

  @TearDown
  public void close() {
    pan.close();
  }

  @Benchmark
  public void scan() {
    var unusedWarmUp = round();
    List<Map<String, Double>> seconds = IntStream.range(0, rounds).mapToObj(i -> round()).toList();
    for (String name : seconds.get(0).keySet()) {
      System.out.printf(
          "%n%s: %s s, and scan() has %s of its rate",
          name,
          Turns.Spread.of(seconds.stream().mapToDouble(round -> round.get(name)).toArray()),
          Turns.Spread.of(
              seconds.stream()
                  .mapToDouble(round -> round.get(name) / round.get(SALTPAN))
                  .toArray()));
    }
    System.out.println();
  }

  /** Each contender's seconds for the whole table. */
  private Map<String, Double> round() {
    Map<String, Iterator<Log>> scans = new TreeMap<>();
    scans.put(SALTPAN, table.scan().stream().iterator());
    scans.put("The driver, one page ahead", new PrefetchingScan());
    scans.put(
        "The driver's ResultSet", Logs.session().execute(select.bind()).map(Log::of).iterator());
    Map<String, Double> seconds = new TreeMap<>();
    Map<String, Long> sums = new TreeMap<>();
    List<String> order = new ArrayList<>(scans.keySet());
    for (int turn = 0; turn < TURNS; turn++) {
      Collections.shuffle(order, random);
      for (String name : order) {
        Iterator<Log> rows = scans.get(name);
        long sum = 0;
        long start = System.nanoTime();
        for (int i = keys * ROWS_PER_KEY / TURNS; i > 0; i--) {
          sum += rows.next().hashCode();
        }
        seconds.merge(name, (System.nanoTime() - start) / 1e9, Double::sum);
        sums.merge(name, sum, Long::sum);
      }
    }
    for (String name : order) {
      if (sums.get(name) != checksum || scans.get(name).hasNext()) {
        throw new IllegalStateException(name + " gives other rows");
      }
    }
    return seconds;
  }

  /** Asks for the next page before it maps the rows of the last. */
  private final class PrefetchingScan implements Iterator<Log> {
    private CompletionStage<AsyncResultSet> next = Logs.session().executeAsync(select.bind());
    private Iterator<Row> rows = Collections.emptyIterator();

    @Override
    public boolean hasNext() {
      while (!rows.hasNext() && next != null) {
        AsyncResultSet page = next.toCompletableFuture().join();
        next = page.hasMorePages() ? page.fetchNextPage() : null;
        rows = page.currentPage().iterator();
      }
      return rows.hasNext();
    }

    @Override
    public Log next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      return Log.of(rows.next());
    }
  }
}
