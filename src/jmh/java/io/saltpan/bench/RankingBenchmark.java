package io.saltpan.bench;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.CircuitOpenException;
import io.saltpan.Page;
import io.saltpan.Query;
import io.saltpan.Ranking;
import io.saltpan.RequestFailedException;
import io.saltpan.bench.Shop.Product;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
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
 * The top 100 after each {@link Workload}, beside a side table ordered by exact score and a scan.
 *
 * <p>Loading takes minutes. {@code -p percent=10} shrinks it, and {@code -p keyspace=name} keeps
 * the tables in an existing keyspace for the next run.
 */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
// The server warns of tombstones, and logging that would slow the baseline down.
@Fork(value = 1, jvmArgsAppend = "-Dorg.slf4j.simpleLogger.log.com.datastax=error")
@Warmup(iterations = 5, time = 2)
@Measurement(iterations = 5, time = 1)
public class RankingBenchmark {
  private static final int K = 100;

  /** What all cases have. */
  @State(Scope.Benchmark)
  public abstract static class Loaded {
    @Param("100")
    public int percent;

    @Param("")
    public String keyspace;

    /** Whether the tables are read from disk, where finding a member takes far longer. */
    @Param("false")
    public boolean flushed;

    Shop shop;

    String table(Workload workload) {
      return shop.table(workload + "_" + percent);
    }

    Ranking.Standings<Product> standings(Workload workload) {
      String table = table(workload);
      Ranking<Product> ranking = shop.ranking(table, workload.changes(percent));
      if (flushed) {
        shop.flush(table, table + "_ranking");
      }
      return ranking.query(Shop.CATEGORY);
    }

    /** The right answer, from the workload itself. Ties may fall either way. */
    void check(Workload workload, List<Product> top) {
      Map<Integer, Integer> scores = new HashMap<>();
      workload.changes(percent).forEach(change -> scores.put(change.member(), change.score()));
      List<Integer> best =
          scores.values().stream().sorted(Comparator.reverseOrder()).limit(K).toList();
      if (!best.equals(top.stream().map(Product::salesCount).toList())) {
        throw new IllegalStateException("the top is wrong after " + workload);
      }
    }

    @TearDown
    public void close() {
      shop.close();
    }
  }

  /** A ranking. */
  public static class Ranked extends Loaded {
    @Param public Workload workload;

    Ranking.Standings<Product> standings;

    @Setup
    public void load() {
      shop = new Shop(keyspace);
      standings = standings(workload);
      Page<Product> top = standings.first(K);
      check(workload, top.items());
      System.out.println(top.cost());
    }
  }

  /** A side table ordered by exact score. */
  public static class Exact extends Loaded {
    @Param({"FRESH", "ZIPF", "EVEN", "RATINGS", "RANDOM", "FALLING"})
    public Workload workload;

    Query<Product> query;

    @Setup
    public void load() {
      shop = new Shop(keyspace);
      String table = shop.exactTable("exact_" + workload + "_" + percent);
      query = shop.exact(table, workload.changes(percent));
      if (flushed) {
        shop.flush(table);
      }
      try {
        check(workload, query.first(K).items());
      } catch (RequestFailedException e) {
        System.out.println("This read FAILS, and the score is its time to fail: " + e.getMessage());
      }
    }
  }

  /** The user's table alone, after {@link Workload#ZIPF}. */
  public static class Unsorted extends Loaded {
    @Param("ZIPF")
    public Workload workload;

    PreparedStatement select;

    @Setup
    public void load() {
      shop = new Shop(keyspace);
      var unused = standings(workload);
      select =
          shop.session.prepare(
              "SELECT sales_count, product_id FROM "
                  + table(workload)
                  + " WHERE category = ? AND bucket = ?");
      check(workload, top());
    }

    /** Reads all buckets at once, and keeps only the best in a heap. */
    List<Product> top() {
      PriorityQueue<Product> best =
          new PriorityQueue<>(Comparator.comparingInt(Product::salesCount));
      Queue<CompletionStage<AsyncResultSet>> pages = new ArrayDeque<>();
      for (int bucket = 0; bucket < Shop.BUCKETS; bucket++) {
        pages.add(shop.session.executeAsync(select.bind(Shop.CATEGORY, bucket)));
      }
      while (!pages.isEmpty()) {
        AsyncResultSet page = pages.remove().toCompletableFuture().join();
        if (page.hasMorePages()) {
          pages.add(page.fetchNextPage());
        }
        for (Row row : page.currentPage()) {
          int score = row.getInt(0);
          if (best.size() < K || score > best.element().salesCount()) {
            best.add(new Product(Shop.CATEGORY, row.getUuid(1), score));
            if (best.size() > K) {
              best.remove();
            }
          }
        }
      }
      return best.stream().sorted(best.comparator().reversed()).toList();
    }
  }

  @Benchmark
  public Object ranking(Ranked ranked) {
    return ranked.standings.first(K);
  }

  @Benchmark
  public Object exactSideTable(Exact exact) {
    try {
      return exact.query.first(K);
    } catch (RequestFailedException | CircuitOpenException e) {
      return e;
    }
  }

  @Benchmark
  public Object scanAndSort(Unsorted unsorted) {
    return unsorted.top();
  }
}
