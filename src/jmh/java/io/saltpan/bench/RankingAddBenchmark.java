package io.saltpan.bench;

import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import io.saltpan.Ranking;
import io.saltpan.bench.Shop.Product;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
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
 * Sales as adds to a ranking, beside puts of totals, and what they do to the cost of its top 100.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.SECONDS)
@Fork(1)
@Warmup(iterations = 0)
@Measurement(iterations = 1)
public class RankingAddBenchmark {
  private static final int PRODUCTS = 100_000;
  private static final int OUTSTANDING = 256;
  private static final int SALES = 1_000_000;

  private static final int ROUNDS = 3;

  /**
   * Adds are checked in the background every two seconds. A turn is timed once that has begun, and
   * the last turn's checks have ended.
   */
  private static final Duration LEAD = Duration.ofSeconds(3);

  private static final Duration TURN = Duration.ofSeconds(5);

  private final IntSupplier zipf = Workload.zipf(PRODUCTS, new Random(1));
  private final List<Product> products =
      IntStream.range(0, PRODUCTS).mapToObj(member -> Shop.product(member, 0)).toList();

  @Benchmark
  public void rates() {
    try (Shop shop = new Shop("")) {
      Ranking<Product> totals = shop.ranking(shop.table("totals"));
      Ranking<Product> sales = shop.ranking(shop.table("sales"));
      totals.putAll(products);
      sales.putAll(products);
      int[] sold = new int[PRODUCTS];
      PreparedStatement insert =
          shop.session.prepare(
              "INSERT INTO "
                  + shop.table("plain")
                  + " (category, bucket, product_id, sales_count) VALUES (?, ?, ?, ?)");
      AtomicLong offset = new AtomicLong();
      IntFunction<CompletionStage<?>> add =
          member -> sales.addAsync(1, Shop.CATEGORY, products.get(member).productId());

      Map<String, Supplier<CompletionStage<?>>> contenders = new LinkedHashMap<>();
      contenders.put(
          "puts",
          () -> {
            int member = zipf.getAsInt();
            return totals.putAsync(withSales(member, ++sold[member]));
          });
      contenders.put(
          "plain inserts",
          () -> {
            UUID id = products.get(zipf.getAsInt()).productId();
            return shop.session.executeAsync(insert.bind(Shop.CATEGORY, Shop.bucket(id), id, 1));
          });
      contenders.put("adds", () -> add.apply(zipf.getAsInt()));
      contenders.put(
          "adds from a source",
          () ->
              sales
                  .from("sales", offset.incrementAndGet())
                  .addAsync(1, Shop.CATEGORY, products.get(zipf.getAsInt()).productId()));
      contenders.put("adds to one product", () -> add.apply(0));
      compare(contenders);
    }
  }

  private static void compare(Map<String, Supplier<CompletionStage<?>>> contenders) {
    Map<String, double[]> rates = new LinkedHashMap<>();
    for (int round = -1; round < ROUNDS; round++) {
      for (var contender : contenders.entrySet()) {
        double unusedLead = rate(contender.getValue(), LEAD);
        // The first round warms up, and is overwritten.
        rates.computeIfAbsent(contender.getKey(), name -> new double[ROUNDS])[Math.max(0, round)] =
            rate(contender.getValue(), TURN);
      }
    }
    rates.forEach(
        (name, own) ->
            System.out.printf(
                "%n%-20s %,8.0f a second, over puts %s",
                name,
                Turns.Spread.of(own).median(),
                Turns.Spread.of(
                    IntStream.range(0, ROUNDS)
                        .mapToDouble(i -> own[i] / rates.get("puts")[i])
                        .toArray())));
    System.out.println();
  }

  private static double rate(Supplier<CompletionStage<?>> write, Duration length) {
    Outstanding writes = new Outstanding(OUTSTANDING);
    long start = System.nanoTime();
    long count = 0;
    for (; System.nanoTime() - start < length.toNanos(); count++) {
      writes.start(write);
    }
    writes.finish();
    return count * 1e9 / (System.nanoTime() - start);
  }

  /** The fresh table has the same scores, each put once. */
  @Benchmark
  public void topAfterSales() {
    try (Shop shop = new Shop("")) {
      String used = shop.table("used");
      String fresh = shop.table("fresh");
      Ranking<Product> sales = shop.ranking(used);
      Ranking<Product> loaded = shop.ranking(fresh);
      sales.putAll(products);
      int[] sold = new int[PRODUCTS];
      long start = System.nanoTime();
      Outstanding adds = new Outstanding(OUTSTANDING);
      for (int i = 0; i < SALES; i++) {
        int member = zipf.getAsInt();
        sold[member]++;
        adds.start(() -> sales.addAsync(1, Shop.CATEGORY, products.get(member).productId()));
      }
      adds.finish();
      System.out.printf("%n%,.0f adds a second", SALES * 1e9 / (System.nanoTime() - start));
      loaded.putAll(
          IntStream.range(0, PRODUCTS)
              .mapToObj(member -> withSales(member, sold[member]))
              .toList());
      if (!sales
          .query(Shop.CATEGORY)
          .first(PRODUCTS)
          .items()
          .equals(loaded.query(Shop.CATEGORY).first(PRODUCTS).items())) {
        throw new IllegalStateException("the scores are not the sums of the sales");
      }
      compareTops("with neither table flushed", sales, loaded);
      shop.flush(fresh, fresh + "_ranking");
      compareTops("with the fresh table flushed", sales, loaded);
      shop.flush(used, used + "_ranking");
      compareTops("with both flushed", sales, loaded);
    }
  }

  private static void compareTops(String state, Ranking<Product> sales, Ranking<Product> fresh) {
    List<Product> expected = fresh.query(Shop.CATEGORY).first(100).items();
    Turns turns = new Turns();
    turns.add("sales", () -> sales.query(Shop.CATEGORY).first(100).items(), expected);
    turns.add("fresh", () -> fresh.query(Shop.CATEGORY).first(100).items(), expected);
    turns.run(Duration.ofSeconds(6), Duration.ofSeconds(4));
    System.out.printf(
        "%nThe top 100 %s: %s ms, over a fresh table's %s%n",
        state, turns.millis("sales"), turns.ratio("sales", "fresh"));
  }

  private Product withSales(int member, int count) {
    return new Product(Shop.CATEGORY, products.get(member).productId(), count);
  }
}
