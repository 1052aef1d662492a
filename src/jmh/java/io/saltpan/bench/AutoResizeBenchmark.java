package io.saltpan.bench;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.saltpan.AutoResize;
import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.bench.Logs.Log;
import io.saltpan.bench.SharePlot.Sample;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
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
 * Each node's share of a viral key's writes while autoResize spreads it, with the default lease, on
 * three nodes with one replica, by the servers' own counters. It prints its figures, and draws the
 * README's in {@code docs/results/auto-resize.svg}.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(1)
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class AutoResizeBenchmark {
  private static final int THRESHOLD = 3;
  private static final int WRITES_PER_SECOND = 150;
  private static final int SECONDS_PER_SAMPLE = 5;
  private static final int SECONDS_AFTER_MOVE = 15;
  private static final int MAX_SECONDS = 600;

  private final List<Sample> samples = new ArrayList<>();

  /** The second at which each phase was first seen, in order. */
  private final Map<String, Double> phases = new LinkedHashMap<>();

  private long start;
  private long written;

  @Benchmark
  public void viralKey() throws IOException {
    try (Servers servers = new Servers(3, 1);
        Saltpan pan = Saltpan.builder(servers.session).build()) {
      String name = servers.table(Logs.definition(true));
      BucketedTable<Log> table =
          pan.table(name, Log.class)
              .buckets("bucket", 1)
              .autoResize(AutoResize.above(THRESHOLD))
              .open();
      writeUntilSpread(servers, name, table);

      long stored = table.query(Logs.KEY).count();
      if (stored != written) {
        throw new IllegalStateException(stored + " rows are stored, of " + written);
      }
      int buckets = table.inspect(Logs.KEY).buckets().size();
      System.out.printf("%,d rows in %d buckets. Phases began at: %s%n", stored, buckets, phases);
      new SharePlot(samples, phases, buckets).write(Path.of("docs", "results", "auto-resize.svg"));
    }
  }

  private void writeUntilSpread(Servers servers, String name, BucketedTable<Log> table) {
    System.out.printf("%n%7s  %-9s  %-20s  %s%n", "Second", "Phase", "Writes by node", "Busiest");
    List<Long> before = Servers.writesByNode(servers.session, name);
    start = System.nanoTime();
    while (now() < phases.getOrDefault("done", Double.MAX_VALUE) + SECONDS_AFTER_MOVE) {
      if (now() > MAX_SECONDS) {
        throw new IllegalStateException("The key was not spread. The phases were " + phases);
      }
      String phase = "";
      for (int second = 0; second < SECONDS_PER_SAMPLE; second++) {
        writeForASecond(table);
        phase = notePhase(servers, name);
      }
      List<Long> after = Servers.writesByNode(servers.session, name);
      Sample sample = new Sample(now(), difference(after, before));
      samples.add(sample);
      System.out.printf(
          "%7.0f  %-9s  %-20s  %6.1f%%%n",
          sample.second(), phase, sample.writes(), 100 * sample.busiestShare());
      before = after;
    }
  }

  /** The puts block, so that none are combined and a server counts each as one write. */
  private void writeForASecond(BucketedTable<Log> table) {
    for (int i = 0; i < WRITES_PER_SECOND; i++) {
      long due = start + SECONDS.toNanos(written) / WRITES_PER_SECOND;
      LockSupport.parkNanos(due - System.nanoTime());
      table.put(Logs.line(written++));
    }
  }

  private String notePhase(Servers servers, String name) {
    String stored =
        servers
            .session
            .execute(
                "SELECT bucketing['move-phase'] FROM bench.saltpan_layouts WHERE table_name = ?",
                name.substring(name.indexOf('.') + 1))
            .one()
            .getString(0);
    if (stored == null && phases.isEmpty()) {
      return "";
    }
    String phase = stored == null ? "done" : stored.replace("proposed", "announced");
    phases.putIfAbsent(phase, (double) Math.round(now()));
    return phase;
  }

  private double now() {
    return (System.nanoTime() - start) / 1e9;
  }

  private static List<Long> difference(List<Long> after, List<Long> before) {
    return IntStream.range(0, after.size()).mapToObj(i -> after.get(i) - before.get(i)).toList();
  }
}
