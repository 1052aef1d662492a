package io.saltpan.bench;

import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.cql.Row;
import io.saltpan.Ranking;
import io.saltpan.bench.Shop.Product;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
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

/** What a rank costs, from disk, beside the top 100 and a scan of the key by the plain driver. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(1)
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class RankOfBenchmark {
  private static final int CALLERS = 10_000;
  private static final int OUTSTANDING = 64;

  @Benchmark
  public void hundredThousand() {
    try (Shop shop = new Shop("")) {
      new Board(shop, Workload.FRESH).measure();
    }
  }

  @Benchmark
  public void million() {
    try (Shop shop = new Shop("")) {
      new Board(shop, Workload.FRESH_MILLION).measure();
    }
  }

  private static final class Board {
    private final Shop shop;
    private final String table;
    private final Ranking<Product> ranking;
    private final PreparedStatement scores;

    /** Best first. */
    private final List<Product> members = new ArrayList<>();

    /** By index in {@link #members}. */
    private final long[] ranks;

    Board(Shop shop, Workload workload) {
      this.shop = shop;
      this.table = shop.table(workload.name());
      this.ranking = shop.ranking(table, workload.changes(100));
      this.scores =
          shop.session.prepare(
              "SELECT sales_count FROM " + table + " WHERE category = ? AND bucket = ?");
      shop.flush(table, table + "_ranking");
      workload.changes(100).forEach(one -> members.add(Shop.product(one.member(), one.score())));
      members.sort(Comparator.comparingInt(Product::salesCount).reversed());
      this.ranks = new long[members.size()];
      Arrays.setAll(ranks, i -> i > 0 && scoreAt(i) == scoreAt(i - 1) ? ranks[i - 1] : i + 1);
    }

    private int scoreAt(int index) {
      return members.get(index).salesCount();
    }

    private Object[] keyAt(int index) {
      return new Object[] {Shop.CATEGORY, members.get(index).productId()};
    }

    /** The baseline: all buckets at once, only scores, and each next page asked for in advance. */
    private long rankByScan(int score) {
      Queue<CompletionStage<AsyncResultSet>> pages = new ArrayDeque<>();
      for (int bucket = 0; bucket < Shop.BUCKETS; bucket++) {
        pages.add(shop.session.executeAsync(scores.bind(Shop.CATEGORY, bucket)));
      }
      long rank = 1;
      while (!pages.isEmpty()) {
        AsyncResultSet page = pages.remove().toCompletableFuture().join();
        if (page.hasMorePages()) {
          pages.add(page.fetchNextPage());
        }
        for (Row row : page.currentPage()) {
          rank += row.getInt(0) > score ? 1 : 0;
        }
      }
      return rank;
    }

    /** A handle whose cache has nothing of the key. */
    private Ranking<Product> emptyCache(Ranking<Product> cached) {
      cached.delete(Shop.CATEGORY, Shop.product(-1, 0).productId());
      return cached;
    }

    void measure() {
      int last = members.size() - 1;
      Turns deep = new Turns(5);
      deep.add("scan", () -> rankByScan(scoreAt(last)), ranks[last]);
      for (int at : new int[] {499, last}) {
        deep.add("rank " + ranks[at], () -> ranking.rankOf(keyAt(at)).orElseThrow(), ranks[at]);
      }
      Ranking<Product> cached =
          shop.pan
              .table(table, Product.class)
              .cacheFor(Duration.ofHours(1))
              .openRanking("sales_count");
      deep.add(
          "filling the cache",
          () -> emptyCache(cached).rankOf(keyAt(last)).orElseThrow(),
          ranks[last]);
      deep.add("count", () -> ranking.query(Shop.CATEGORY).count(), (long) members.size());
      deep.run(Duration.ofSeconds(20), Duration.ofSeconds(6));
      deep.print("scan");
      manyCallers(cached);
      nearTheTop();
    }

    private void nearTheTop() {
      Turns top = new Turns();
      top.add("top 100", () -> ranking.query(Shop.CATEGORY).first(100).items().size(), 100);
      for (int at : new int[] {0, 9, 99}) {
        top.add("rank " + ranks[at], () -> ranking.rankOf(keyAt(at)).orElseThrow(), ranks[at]);
      }
      for (int at : new int[] {99, members.size() / 20}) {
        top.add("around " + ranks[at], () -> ranking.around(5, keyAt(at)).items().size(), 11);
      }
      top.run(Duration.ofSeconds(15), Duration.ofSeconds(6));
      top.print("top 100");
    }

    private void manyCallers(Ranking<Product> cached) {
      List<Integer> indexes = new ArrayList<>(IntStream.range(0, members.size()).boxed().toList());
      Collections.shuffle(indexes, new Random(1));
      List<Integer> callers = indexes.subList(0, CALLERS);
      Turns turns = new Turns(3);
      turns.add(
          "a scan and gets",
          () -> rankByScan(0) > 0 && forAll(callers, at -> ranking.getAsync(keyAt(at))),
          true);
      turns.add(
          CALLERS + " ranks",
          () -> {
            Ranking<Product> empty = emptyCache(cached);
            return forAll(
                callers,
                at ->
                    empty
                        .rankOfAsync(keyAt(at))
                        .thenAccept(
                            rank -> {
                              if (rank.orElseThrow() != ranks[at]) {
                                throw new IllegalStateException("a wrong rank at " + at);
                              }
                            }));
          },
          true);
      turns.run(Duration.ZERO, Duration.ZERO);
      turns.print("a scan and gets");
    }

    private static boolean forAll(
        List<Integer> callers, Function<Integer, CompletionStage<?>> call) {
      Outstanding outstanding = new Outstanding(OUTSTANDING);
      callers.forEach(at -> outstanding.start(() -> call.apply(at)));
      outstanding.finish();
      return true;
    }
  }
}
