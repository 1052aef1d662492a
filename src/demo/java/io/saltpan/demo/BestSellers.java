package io.saltpan.demo;

import io.saltpan.Page;
import io.saltpan.Ranking;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The 100 best sellers of a category, while sales keep arriving. A count that changes cannot be a
 * clustering column, so the table is opened as a ranking, which keeps the order in a side table.
 */
final class BestSellers {
  record Product(String category, UUID productId, int salesCount) {}

  /** A sale, and its place in the stream of all sales. */
  private record Sale(long offset, UUID productId, int quantity) {}

  private static final String CATEGORY = "electronics";
  private static final int DELIVERIES = 4;
  private static final int SALES_PER_DELIVERY = 100;

  private final Stage stage;

  private final Ranking<Product> products;
  private final AtomicLong offsets = new AtomicLong();
  private final List<UUID> catalogue = Sample.of(1_000, Sample::id);

  /** What was really sold, for the twin. */
  private final Map<UUID, Integer> sold = new ConcurrentHashMap<>();

  BestSellers(Stage stage) {
    this.stage = stage;
    stage.screen.heading("The 100 best sellers of a category, while sales arrive");
    stage.create(
        """
        CREATE TABLE hot_products (
          category text, bucket int, product_id uuid, sales_count int,
          PRIMARY KEY ((category, bucket), product_id)
        )
        """);
    products =
        stage
            .pan
            .table("hot_products", Product.class)
            .buckets("bucket", 10)
            .openRanking("sales_count");
  }

  void write() {
    List<Sale> soFar = catalogue.stream().map(id -> sell(id, Sample.quantity(150))).toList();
    stage.screen.writing(soFar, this::record);
    stage.screen.block(products.inspect(CATEGORY));
  }

  void read() {
    stage.screen.say("The top 100 before the rush:");
    stage.screen.page(top(), BestSellers::line);

    try (Traffic deliveries = new Traffic(this::deliverSales);
        ProgressBar bar = new ProgressBar()) {
      long done = 0;
      for (int reads = 1; done < DELIVERIES; reads++) {
        int leader = top().items().get(0).salesCount();
        done = Math.min(DELIVERIES, deliveries.count());
        bar.show(
            (double) done / DELIVERIES,
            "selling",
            "read %,d: best sold %,d".formatted(reads, leader));
      }
    }

    Page<Product> top = top();
    stage.screen.say("The top 100 after it:");
    stage.screen.page(top, BestSellers::line);
    stage.compare("The top 100", top.items(), twin().select("category = ? LIMIT 100", CATEGORY));
  }

  private Page<Product> top() {
    return products.query(CATEGORY).first(100);
  }

  private void deliverSales() {
    List<Sale> sales =
        Sample.of(SALES_PER_DELIVERY, () -> sell(Sample.favourite(catalogue), Sample.quantity(5)));
    record(sales);
    // A queue may deliver events again, and they must not count twice.
    record(sales.subList(0, 5));
  }

  private void record(List<Sale> sales) {
    List<CompletionStage<Void>> adds = new ArrayList<>();
    for (Sale sale : sales) {
      adds.add(
          products
              .from("sales", sale.offset())
              .addAsync(sale.quantity(), CATEGORY, sale.productId()));
    }
    adds.forEach(add -> add.toCompletableFuture().join());
  }

  private Sale sell(UUID productId, int quantity) {
    sold.merge(productId, quantity, Integer::sum);
    return new Sale(offsets.getAndIncrement(), productId, quantity);
  }

  /** The counts no longer change, so here the server can keep them in order. */
  private UnsaltedTable<Product> twin() {
    UnsaltedTable<Product> twin =
        new UnsaltedTable<>(
            stage.session,
            "hot_products",
            Product.class,
            """
            (category text, sales_count int, product_id uuid,
             PRIMARY KEY (category, sales_count, product_id))
            WITH CLUSTERING ORDER BY (sales_count DESC, product_id ASC)
            """);
    twin.putAll(catalogue.stream().map(id -> product(id, sold.get(id))).toList());
    return twin;
  }

  private static Product product(UUID id, int salesCount) {
    return new Product(CATEGORY, id, salesCount);
  }

  private static String line(Product product) {
    return "%s  %,6d sold".formatted(product.productId(), product.salesCount());
  }
}
