package io.saltpan.docs;

import static io.saltpan.testing.Instances.quick;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.Page;
import io.saltpan.Ranking;
import io.saltpan.Saltpan;
import io.saltpan.testing.Db;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The examples of docs/ranks.md. */
class RankExamplesTest {
  record Product(String category, UUID productId, int salesCount) {}

  @Test
  void ranksNeighboursStreamsCountsAndDeleteAll() {
    String table =
        Db.table(
            "(category text, bucket int, product_id uuid, sales_count int, PRIMARY KEY ((category, bucket), product_id))");
    List<Product> stock =
        IntStream.range(0, 100)
            .mapToObj(i -> new Product("electronics", new UUID(0, i), 100 - i))
            .toList();
    UUID kettle = stock.get(40).productId();
    List<Product> export = new ArrayList<>();
    try (Saltpan pan = quick(Db.SESSION).build()) {
      Ranking<Product> products =
          pan.table(table, Product.class)
              .buckets("bucket", 10)
              .cacheFor(Duration.ofSeconds(5))
              .openRanking("sales_count");
      products.putAll(stock);

      OptionalLong rank = products.rankOf("electronics", kettle);
      Page<Product> near = products.around(5, "electronics", kettle);

      assertThat(rank).hasValue(41);
      assertThat(near.items()).isEqualTo(stock.subList(35, 46));

      Ranking.Standings<Product> board = products.query("electronics");
      Page<Product> above = board.before(near.previousCursor().orElseThrow()).first(20);
      Page<Product> below = board.after(near.nextCursor().orElseThrow()).first(20);

      assertThat(above.items()).isEqualTo(stock.subList(15, 35));
      assertThat(below.items()).isEqualTo(stock.subList(46, 66));

      long members = board.count();
      try (Stream<Product> all = board.stream()) {
        all.forEach(export::add);
      }

      assertThat(members).isEqualTo(100);
      assertThat(export).isEqualTo(stock);

      products.query("electronics").deleteAll();

      assertThat(board.first(10).items()).isEmpty();
    }
  }
}
