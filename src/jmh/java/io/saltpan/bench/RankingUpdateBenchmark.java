package io.saltpan.bench;

import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import io.saltpan.Ranking;
import io.saltpan.bench.Shop.Product;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Zipf-distributed sales over 100,000 products, one to a request, as updates and as inserts. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.Throughput)
@OutputTimeUnit(TimeUnit.SECONDS)
@OperationsPerInvocation(RankingUpdateBenchmark.SALES)
@Fork(1)
@Warmup(iterations = 10, time = 3)
@Measurement(iterations = 5, time = 2)
public class RankingUpdateBenchmark {
  static final int SALES = 2000;
  private static final int PRODUCTS = 100_000;
  private static final int IN_FLIGHT = 128;

  private final IntSupplier zipf = Workload.zipf(PRODUCTS, new Random(1));
  private final int[] totals = new int[PRODUCTS];
  private List<Product> products;
  private Shop shop;
  private Ranking<Product> ranking;
  private PreparedStatement insert;

  @Setup
  public void load() {
    products = IntStream.range(0, PRODUCTS).mapToObj(member -> Shop.product(member, 0)).toList();
    shop = new Shop("");
    ranking = shop.ranking(shop.table("ranked"));
    ranking.putAll(products);
    insert =
        shop.session.prepare(
            "INSERT INTO "
                + shop.table("plain")
                + " (category, bucket, product_id, sales_count) VALUES (?, ?, ?, ?)");
  }

  @TearDown
  public void close() {
    shop.close();
  }

  @Benchmark
  public void update() throws InterruptedException {
    sell(ranking::putAsync);
  }

  /** Straight to the driver, prepared and token-routed. */
  @Benchmark
  public void plainInsert() throws InterruptedException {
    sell(
        row ->
            shop.session.executeAsync(
                insert.bind(
                    row.category(),
                    Shop.bucket(row.productId()),
                    row.productId(),
                    row.salesCount())));
  }

  private void sell(Function<Product, CompletionStage<?>> write) throws InterruptedException {
    Semaphore room = new Semaphore(IN_FLIGHT);
    CompletableFuture<?>[] writes = new CompletableFuture<?>[SALES];
    for (int i = 0; i < SALES; i++) {
      int member = zipf.getAsInt();
      Product row = new Product(Shop.CATEGORY, products.get(member).productId(), ++totals[member]);
      room.acquire();
      writes[i] =
          write.apply(row).whenComplete((done, error) -> room.release()).toCompletableFuture();
    }
    CompletableFuture.allOf(writes).join();
  }
}
