package io.saltpan.bench;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.BucketedTable;
import io.saltpan.Inspection;
import io.saltpan.Saltpan;
import io.saltpan.bench.Logs.Log;
import io.saltpan.cassandra.LocalCluster;
import java.util.List;
import java.util.concurrent.TimeUnit;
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
 * Each node's share of one hot key's writes, on three nodes with one replica, by the servers' own
 * counters. The nodes share this machine, so the time means nothing.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(1)
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class SpreadBenchmark {
  private static final int ROWS = 6000;

  @Benchmark
  public void spread() {
    try (LocalCluster cluster = LocalCluster.start(3)) {
      cluster.changeSchema(
          "CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1}",
          "CREATE TABLE ks.unsalted " + Logs.definition(false),
          "CREATE TABLE ks.salted16 " + Logs.definition(true),
          "CREATE TABLE ks.salted64 " + Logs.definition(true));
      try (CqlSession session = cluster.sessionBuilder().build();
          Saltpan pan = Saltpan.builder(session).build()) {
        System.out.printf(
            "%n%-9s %-28s %s%n", "Table", "Writes counted by each node", "By inspect");
        report(session, "unsalted", pan.table("ks.unsalted", Log.class).open());
        for (int buckets : new int[] {16, 64}) {
          String name = "salted" + buckets;
          report(
              session, name, pan.table("ks." + name, Log.class).buckets("bucket", buckets).open());
        }
      }
    }
  }

  private static void report(CqlSession session, String name, BucketedTable<Log> table) {
    Logs.lines(0, ROWS).forEach(table::put);
    List<Double> counted =
        Servers.writesByNode(session, "ks." + name).stream()
            .map(writes -> (double) writes / ROWS)
            .toList();
    List<Double> inspected =
        table.inspect(Logs.KEY).nodes().stream().map(Inspection.NodeShare::share).toList();
    System.out.printf("%-9s %-28s %s%n", name, percentages(counted), percentages(inspected));
  }

  private static String percentages(List<Double> shares) {
    return String.join(
        " ", shares.stream().map(share -> "%5.1f%%".formatted(100 * share)).toList());
  }
}
