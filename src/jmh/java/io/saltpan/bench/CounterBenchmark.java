package io.saltpan.bench;

import static com.datastax.oss.driver.api.core.ConsistencyLevel.LOCAL_QUORUM;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.type.DataTypes;
import io.saltpan.Counters;
import io.saltpan.Saltpan;
import io.saltpan.cassandra.Cassandra;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** Counters beside Cassandra's own, and what restarts and many counters do to their cost. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(1)
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class CounterBenchmark {
  private static final int OUTSTANDING = 256;
  private static final int ADDS_PER_TURN = 4096;
  private static final int SPREAD = 100_000;
  private static final int RESTARTS = 4 * 1000;
  private static final int COUNTERS = 10_000_000;

  private final Random random = new Random(1);

  private static Counters open(Saltpan pan, String keyspace) {
    return pan.counters(keyspace + ".likes").key("id", DataTypes.INT).open();
  }

  @Benchmark
  public void addsOnOneNode() {
    adds(1);
  }

  @Benchmark
  public void addsOnThreeNodes() {
    adds(3);
  }

  private void adds(int nodes) {
    try (Servers servers = new Servers(nodes, nodes)) {
      adds(servers);
    }
  }

  private void adds(Servers servers) {
    CqlSession session = servers.session;
    String own = servers.table("(id int PRIMARY KEY, likes counter)");
    PreparedStatement increment =
        session.prepare(
            SimpleStatement.newInstance("UPDATE " + own + " SET likes = likes + 1 WHERE id = ?")
                .setConsistencyLevel(LOCAL_QUORUM)
                .setTimeout(Duration.ofSeconds(20)));
    // Native increments time out on nodes that have just started. One that fails counts as done.
    IntFunction<CompletionStage<?>> nativeAdd =
        id -> session.executeAsync(increment.bind(id)).handle((answer, error) -> true);
    try (Saltpan pan = Saltpan.builder(session).build()) {
      Counters likes = open(pan, own.substring(0, own.indexOf('.')));
      Turns turns = new Turns();
      turns.add("one native", () -> many(() -> nativeAdd.apply(-1)), true);
      turns.add(
          "16 native shards", () -> many(() -> nativeAdd.apply(-2 - random.nextInt(16))), true);
      turns.add("one of Saltpan", () -> many(() -> likes.addAsync(1, -1)), true);
      turns.add("100,000 native", () -> many(() -> nativeAdd.apply(random.nextInt(SPREAD))), true);
      turns.add(
          "100,000 of Saltpan", () -> many(() -> likes.addAsync(1, random.nextInt(SPREAD))), true);
      turns.run(Duration.ofSeconds(servers.cluster == null ? 60 : 150), Duration.ofSeconds(45));
      for (String name : turns.names()) {
        String rival = name.startsWith("100,000") ? "100,000 native" : "one native";
        System.out.printf(
            "%n%-20s %,8.0f adds/s, over %s %s",
            name,
            1000 * ADDS_PER_TURN / turns.millis(name).median(),
            rival,
            turns.ratio(rival, name));
      }
      System.out.println();
    }
  }

  private static boolean many(Supplier<CompletionStage<?>> add) {
    Outstanding adds = new Outstanding(OUTSTANDING);
    for (int i = 0; i < ADDS_PER_TURN; i++) {
      adds.start(add);
    }
    adds.finish();
    return true;
  }

  /** Four writers run at a time, and the oldest is replaced by a new one again and again. */
  @Benchmark
  public void restarts() {
    CqlSession session = Logs.session();
    String keyspace = Cassandra.shared().createKeyspace("counters");
    List<Saltpan> running =
        new ArrayList<>(Stream.generate(() -> Saltpan.builder(session).build()).limit(4).toList());
    for (int i = 0; i < RESTARTS; i++) {
      running.remove(0).close();
      running.add(Saltpan.builder(session).build());
      open(running.get(3), keyspace).add(1, 1);
    }
    running.forEach(pan -> open(pan, keyspace).add(1, 2));
    Counters likes = open(running.get(0), keyspace);
    Turns turns = new Turns();
    turns.add("restarted", () -> likes.get(1), (long) RESTARTS);
    turns.add("new", () -> likes.get(2), 4L);
    turns.run(Duration.ofSeconds(4), Duration.ofSeconds(5));
    long slots =
        session
            .execute("SELECT count(*) FROM " + keyspace + ".likes WHERE id = 1")
            .one()
            .getLong(0);
    System.out.printf(
        "%nAfter %,d restarts: %d slots, and a get takes %s of a new counter's time%n",
        RESTARTS, slots, turns.ratio("restarted", "new"));
    running.forEach(Saltpan::close);
  }

  @Benchmark
  @Fork(value = 1, jvmArgsAppend = "-Xmx96m")
  public void memory() {
    CqlSession session = Logs.session();
    String keyspace = Cassandra.shared().createKeyspace("counters");
    try (Saltpan pan = Saltpan.builder(session).build()) {
      Counters likes = open(pan, keyspace);
      Outstanding adds = new Outstanding(OUTSTANDING);
      for (int i = 1; i <= COUNTERS; i++) {
        int id = i;
        adds.start(() -> likes.addAsync(1, id));
        if (i % (COUNTERS / 10) == 0) {
          System.gc();
          System.out.printf(
              "%n%,d counters: %d MB in use",
              i, (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) >> 20);
        }
      }
      adds.finish();
    }
  }
}
