package io.saltpan.bench;

import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import io.saltpan.BucketedTable;
import io.saltpan.Page;
import io.saltpan.Saltpan;
import io.saltpan.TableBuilder;
import io.saltpan.bench.Logs.Log;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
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
 * What the period index saves a quiet key's reads, and what it costs puts. Days are the periods.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(1)
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class IndexBenchmark {
  private static final Duration HISTORY = Duration.ofDays(3 * 365);
  private static final int PUTS_PER_TURN = 2048;
  private static final int OUTSTANDING = 256;

  private final AtomicLong ids = new AtomicLong();

  @Benchmark
  public void run() {
    try (Saltpan pan = Saltpan.builder(Logs.session()).build()) {
      quietReads(pan);
      puts(pan);
    }
  }

  private static BucketedTable<Log> open(
      Saltpan pan, int buckets, UnaryOperator<TableBuilder<Log>> more) {
    String name =
        Logs.table(
            Logs.definition(true)
                .replace("bucket int", "day text, bucket int")
                .replace(", bucket)", ", day, bucket)"));
    return more.apply(
            pan.table(name, Log.class)
                .buckets("bucket", buckets)
                .timeBuckets("day", "event_time", Duration.ofDays(1))
                .earliest(Instant.now().minus(HISTORY)))
        .open();
  }

  private void quietReads(Saltpan pan) {
    List<Log> ten =
        IntStream.range(0, 10)
            .mapToObj(i -> line(Logs.KEY, Instant.now().minus(Duration.ofDays(5 + 109L * i))))
            .toList();
    String unsalted = Logs.table(Logs.definition(false));
    pan.table(unsalted, Log.class).open().putAll(ten);
    PreparedStatement select =
        Logs.session()
            .prepare(
                "SELECT " + Logs.COLUMNS + " FROM " + unsalted + " WHERE severity = ? LIMIT 20");
    Turns turns = new Turns();
    turns.add(
        "one partition",
        () -> Logs.session().execute(select.bind(Logs.KEY)).map(Log::of).all(),
        ten);
    for (int buckets : new int[] {1, 16}) {
      for (boolean indexed : new boolean[] {false, true}) {
        BucketedTable<Log> table =
            open(pan, buckets, indexed ? TableBuilder::periodIndex : all -> all);
        table.putAll(ten);
        String name = "N = " + buckets + (indexed ? ", indexed" : "");
        turns.add(name, () -> table.query(Logs.KEY).first(20).items(), ten);
        Page.Cost cost = table.query(Logs.KEY).first(20).cost();
        System.out.printf(
            "%n%s: %d requests in %d round trips", name, cost.requests(), cost.roundTrips());
      }
    }
    turns.run(Duration.ofSeconds(15), Duration.ofSeconds(15));
    for (String name : turns.names()) {
      System.out.printf(
          "%n%-16s %s ms, over one partition %s",
          name, turns.millis(name), turns.ratio(name, "one partition"));
    }
  }

  private void puts(Saltpan pan) {
    BucketedTable<Log> plain = open(pan, 16, all -> all);
    BucketedTable<Log> indexed = open(pan, 16, TableBuilder::periodIndex);
    compare("hot putAsync", plain, indexed, table -> () -> putMany(table, () -> Logs.KEY));
    compare(
        "hot put",
        plain,
        indexed,
        table ->
            () -> {
              table.put(line(Logs.KEY, Instant.now()));
              return true;
            });
    compare(
        "putAsync of new keys",
        plain,
        indexed,
        table -> () -> putMany(table, () -> "key " + ids.get()));
    System.out.println();
  }

  private static void compare(
      String what,
      BucketedTable<Log> plain,
      BucketedTable<Log> indexed,
      Function<BucketedTable<Log>, Supplier<Boolean>> work) {
    Turns turns = new Turns();
    turns.add("plain", work.apply(plain), true);
    turns.add("indexed", work.apply(indexed), true);
    turns.run(Duration.ofSeconds(8), Duration.ofSeconds(18));
    System.out.printf(
        "%n%s: rate with the index over that without, %s", what, turns.ratio("plain", "indexed"));
  }

  private boolean putMany(BucketedTable<Log> table, Supplier<String> key) {
    Outstanding writes = new Outstanding(OUTSTANDING);
    for (int i = 0; i < PUTS_PER_TURN; i++) {
      writes.start(() -> table.putAsync(line(key.get(), Instant.now())));
    }
    writes.finish();
    return true;
  }

  private Log line(String key, Instant time) {
    UUID id = new UUID(0x4000, ids.incrementAndGet());
    return new Log(
        key, time.truncatedTo(ChronoUnit.MILLIS), id, id, "Connection reset by the upstream");
  }
}
