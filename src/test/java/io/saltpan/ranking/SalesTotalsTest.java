package io.saltpan.ranking;

import static io.saltpan.ranking.Boards.paged;
import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.SaltpanException;
import io.saltpan.demo.SalesTotals;
import io.saltpan.demo.SalesTotals.Sale;
import io.saltpan.testing.Db;
import io.saltpan.testing.Script;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SalesTotalsTest {
  record Product(String category, UUID productId, int salesCount) {}

  @Test
  void salesCountOnceHoweverTheyAreDelivered() {
    long seed = Long.getLong("saltpan.seed", 1);
    Random random = new Random(seed);
    String table =
        Db.table(
            "(category text, bucket int, product_id uuid, sales_count int, PRIMARY KEY ((category, bucket), product_id))");
    Map<UUID, Integer> expected = new HashMap<>();
    List<Sale> deliveries = new ArrayList<>();
    for (int i = 0; i < 600; i++) {
      UUID product = new UUID(0, random.nextInt(1 + random.nextInt(30)));
      Sale sale = new Sale(new UUID(1, i), product, 1 + random.nextInt(3));
      expected.merge(product, sale.quantity(), Integer::sum);
      deliveries.addAll(Collections.nCopies(1 + random.nextInt(3), sale));
    }
    Collections.shuffle(deliveries, random);
    Queue<List<Sale>> queue = new ConcurrentLinkedQueue<>();
    for (int i = 0; i < deliveries.size(); i += 10) {
      queue.add(deliveries.subList(i, Math.min(deliveries.size(), i + 10)));
    }

    // Now and then a request ends a delivery half-way, before or after it is applied.
    Script script = new Script(SESSION);
    AtomicInteger requests = new AtomicInteger();
    AtomicInteger redelivered = new AtomicInteger();
    script.reply(
        sent -> {
          int request = requests.incrementAndGet();
          if (request % 97 != 0) {
            return sent.execute();
          }
          return (request % 2 == 0 ? sent.execute() : CompletableFuture.completedFuture(null))
              .thenCompose(unused -> CompletableFuture.failedFuture(new IllegalStateException()));
        });
    ExecutorService consumers = Executors.newFixedThreadPool(3);
    try (Saltpan pan = Saltpan.builder(script.session()).build()) {
      Ranking<Product> products =
          pan.table(table, Product.class).buckets("bucket", 4).openRanking("sales_count");
      SalesTotals<Product> totals =
          new SalesTotals<>(
              script.session(),
              Db.KEYSPACE,
              products,
              (id, total) -> new Product("all", id, total));
      Runnable consumer =
          () -> {
            for (List<Sale> sales = queue.poll(); sales != null; sales = queue.poll()) {
              try {
                totals.record(sales);
              } catch (SaltpanException | CompletionException e) {
                redelivered.incrementAndGet();
                queue.add(sales);
              }
            }
          };
      Stream.generate(() -> CompletableFuture.runAsync(consumer, consumers))
          .limit(3)
          .toList()
          .forEach(CompletableFuture::join);
      script.heal();

      assertThat(redelivered).hasPositiveValue();
      assertThat(paged(products.query("all"), 7))
          .as("seed %d", seed)
          .isEqualTo(
              expected.entrySet().stream()
                  .map(total -> new Product("all", total.getKey(), total.getValue()))
                  .sorted(
                      Comparator.comparing((Product p) -> -p.salesCount())
                          .thenComparing(Product::productId))
                  .toList());
    } finally {
      consumers.shutdown();
    }
  }
}
