package io.saltpan.bench;

import io.saltpan.Ranking;
import io.saltpan.bench.Shop.Product;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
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

/** The top 10 of a key whose 50,000 members were deleted at once, beside a new key's. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(1)
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class DroppedBoardBenchmark {
  private static final int OLD_MEMBERS = 50_000;
  private static final int NEW_MEMBERS = 1000;
  private static final String NEW_KEY = "new key";
  private static final String FLUSHED_KEY = "was on disk";
  private static final String UNFLUSHED_KEY = "was in the memtable";
  private static final List<String> KEYS = List.of(NEW_KEY, FLUSHED_KEY, UNFLUSHED_KEY);

  @Benchmark
  public void run() {
    try (Shop shop = new Shop("")) {
      String table = shop.table("dropped");
      Ranking<Product> ranking = shop.ranking(table);
      ranking.putAll(board(FLUSHED_KEY, OLD_MEMBERS));
      shop.flush(table, table + "_ranking");
      ranking.putAll(board(UNFLUSHED_KEY, OLD_MEMBERS));
      ranking.query(FLUSHED_KEY).deleteAll();
      ranking.query(UNFLUSHED_KEY).deleteAll();
      KEYS.forEach(key -> ranking.putAll(board(key, NEW_MEMBERS)));

      compare(ranking, "Before the next flush", Duration.ofSeconds(10));
      shop.flush(table, table + "_ranking");
      compare(ranking, "After it", Duration.ofSeconds(4));
    }
  }

  /** A smaller board has lower scores, so its entries lie behind those of a larger one. */
  private static List<Product> board(String key, int members) {
    return IntStream.range(0, members)
        .mapToObj(i -> new Product(key, Shop.product(i, i).productId(), i))
        .toList();
  }

  private static void compare(Ranking<Product> ranking, String when, Duration warmUp) {
    System.out.printf("%n%s", when);
    Turns turns = new Turns();
    for (String key : KEYS) {
      turns.add(
          key, () -> ranking.query(key).first(10).items().get(0).salesCount(), NEW_MEMBERS - 1);
      System.out.printf("%n%-24s %s", key, ranking.query(key).first(10).cost());
    }
    turns.run(warmUp, Duration.ofSeconds(4));
    turns.print(NEW_KEY);
  }
}
