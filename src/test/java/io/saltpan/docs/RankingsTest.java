package io.saltpan.docs;

import static io.saltpan.testing.Instances.quick;
import static org.assertj.core.api.Assertions.assertThat;

import com.datastax.oss.driver.api.core.CqlSession;
import io.saltpan.Job;
import io.saltpan.Page;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.testing.Db;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The examples of docs/rankings.md. */
class RankingsTest {
  private static final String PRODUCTS =
      "(category text, bucket int, product_id uuid, sales_count int, PRIMARY KEY ((category, bucket), product_id))";

  private final CqlSession session = Db.SESSION;
  private final String table = Db.table(PRODUCTS);
  private final Saltpan pan = quick(session).build();
  private final UUID kettle = UUID.randomUUID();

  record Product(String category, UUID productId, int salesCount) {}

  @AfterEach
  void close() {
    pan.close();
  }

  private static List<Product> stock(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> new Product("electronics", new UUID(0, i), i))
        .toList();
  }

  private Ranking<Product> open() {
    return pan.table(table, Product.class).buckets("bucket", 10).openRanking("sales_count");
  }

  @Test
  void topHundred() {
    open().putAll(stock(150));

    Ranking<Product> products =
        pan.table(table, Product.class).buckets("bucket", 10).openRanking("sales_count");

    products.put(new Product("electronics", kettle, 1200));

    Page<Product> top = products.query("electronics").first(100);
    String cursor = top.nextCursor().orElseThrow();
    Page<Product> next = products.query("electronics").after(cursor).first(100);

    assertThat(top.items()).hasSize(100).startsWith(new Product("electronics", kettle, 1200));
    assertThat(next.items()).hasSize(51).startsWith(stock(150).get(50));
  }

  @Test
  void totalsOutOfOrder() {
    Ranking<Product> products = open();
    Product later = new Product("electronics", kettle, 7);
    Product earlier = new Product("electronics", kettle, 9);
    List<Product> totals = List.of(later, earlier);
    Map<Product, Instant> countedAt =
        Map.of(later, Instant.now(), earlier, Instant.now().minusSeconds(60));

    products.putAll(totals, total -> countedAt.get(total));

    assertThat(products.query("electronics").first(5).items()).containsExactly(later);
  }

  @Test
  void rebuild() {
    pan.table(table, Product.class).buckets("bucket", 10).open().putAll(stock(30));
    Ranking<Product> products = open();
    List<Job.Progress> reports = new ArrayList<>();

    products.rebuild().rowsPerSecond(20_000).onProgress(reports::add).run();

    assertThat(reports).endsWith(new Job.Progress("done", 30, false));
    assertThat(products.query("electronics").first(1).items()).containsExactly(stock(30).get(29));
  }
}
