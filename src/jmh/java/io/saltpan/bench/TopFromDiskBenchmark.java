package io.saltpan.bench;

import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.REQUEST_TIMEOUT;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.BoundStatement;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import io.saltpan.Query;
import io.saltpan.Ranking;
import io.saltpan.bench.Shop.Product;
import io.saltpan.cassandra.LocalCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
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
 * The top 100 of 100,000 from disk, beside a side table ordered by exact score, and beside the
 * lookup of those 100 rows alone by the plain driver.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(1)
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class TopFromDiskBenchmark {
  private static final int K = 100;

  /** The server finds a row by scanning a block of its partition, by default of 64 KiB. */
  @Benchmark
  public void defaultBlocks() {
    run(Map.of());
  }

  @Benchmark
  public void smallBlocks() {
    run(Map.of("column_index_size", "4KiB"));
  }

  private static void run(Map<String, String> settings) {
    try (LocalCluster node = LocalCluster.start(settings, 1)) {
      node.changeSchema(
          "CREATE KEYSPACE shop WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 1}");
      try (CqlSession session =
              node.sessionBuilder(o -> o.withDuration(REQUEST_TIMEOUT, Duration.ofSeconds(30)))
                  .build();
          Shop shop = new Shop(session, "shop")) {
        measure(shop);
      }
    }
  }

  private static void measure(Shop shop) {
    String table = shop.table("ranked");
    String exactTable = shop.exactTable("exact");
    Ranking.Standings<Product> ranking =
        shop.ranking(table, Workload.FRESH.changes(100)).query(Shop.CATEGORY);
    Query<Product> exact = shop.exact(exactTable, Workload.FRESH.changes(100));
    shop.flush(table, table + "_ranking", exactTable);
    List<Product> top = exact.first(K).items();
    List<BoundStatement> lookups = lookups(shop.session, table, top);

    Turns turns = new Turns();
    turns.add("exact side table", () -> exact.first(K).items(), top);
    turns.add("ranking", () -> ranking.first(K).items(), top);
    turns.add("lookups alone", () -> rowsOf(shop.session, lookups), K);

    System.out.printf("%n%s", ranking.first(K).cost());
    turns.run(Duration.ofSeconds(30), Duration.ofSeconds(6));
    turns.print("exact side table");
  }

  /** One {@code IN} for each bucket. */
  private static List<BoundStatement> lookups(CqlSession session, String table, List<Product> top) {
    PreparedStatement select =
        session.prepare(
            "SELECT product_id, sales_count FROM %s WHERE category = ? AND bucket = ? AND product_id IN ?"
                .formatted(table));
    List<UUID> all = top.stream().map(Product::productId).toList();
    List<BoundStatement> lookups = new ArrayList<>();
    for (int bucket = 0; bucket < Shop.BUCKETS; bucket++) {
      List<UUID> own =
          session.execute(select.bind(Shop.CATEGORY, bucket, all)).map(row -> row.getUuid(0)).all();
      lookups.add(select.bind(Shop.CATEGORY, bucket, own));
    }
    return lookups;
  }

  private static int rowsOf(CqlSession session, List<BoundStatement> reads) {
    List<CompletionStage<AsyncResultSet>> answers =
        reads.stream().map(session::executeAsync).toList();
    return answers.stream().mapToInt(one -> one.toCompletableFuture().join().remaining()).sum();
  }
}
