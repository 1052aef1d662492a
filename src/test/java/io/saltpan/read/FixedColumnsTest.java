package io.saltpan.read;

import static io.saltpan.testing.Db.SESSION;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.BucketedTable;
import io.saltpan.Saltpan;
import io.saltpan.testing.Paging;
import io.saltpan.testing.Script;
import io.saltpan.testing.Twin;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A column whose value the query gives is not fetched, and the rows are the same. */
class FixedColumnsTest {
  record Sale(String shop, int region, String product, int seq, String note) {}

  record Price(String shop, BigDecimal amount, int seq) {}

  private final Script script = new Script(SESSION);
  @AutoClose private final Saltpan pan = Saltpan.builder(script.session()).build();
  private final Set<String> fetched = ConcurrentHashMap.newKeySet();

  private void recordColumns() {
    fetched.clear();
    script.reply(
        sent -> {
          sent.first()
              .getPreparedStatement()
              .getResultSetDefinitions()
              .forEach(column -> fetched.add(column.getName().asInternal()));
          return sent.execute();
        });
  }

  @Test
  void neitherTheKeyNorColumnsUnderEqAreFetched() {
    Twin<Sale> twin =
        Twin.create(
            Sale.class,
            "shop text, region int, product text, seq int, note text",
            "shop, region",
            "bucket int",
            "product ASC, seq DESC");
    BucketedTable<Sale> sales = twin.in(pan).buckets("bucket", 4).open();
    List<Sale> rows =
        IntStream.range(0, 120)
            .mapToObj(i -> new Sale("s", i % 2, "p" + i % 3, i, "note " + i))
            .toList();
    sales.putAll(rows);
    twin.insert(rows);

    recordColumns();
    List<Sale> expected =
        new ArrayList<>(twin.select("shop = 's' AND region IN (0, 1) AND product = 'p1'"));
    expected.sort(Comparator.comparing(Sale::seq).reversed());
    Paging.assertPages(sales.query("s", 0).orKey("s", 1).eq("product", "p1"), 7, expected);
    assertThat(fetched).containsExactlyInAnyOrder("seq", "note", "bucket");

    recordColumns();
    assertThat(sales.get("s", 1, "p1", 7)).contains(rows.get(7));
    assertThat(fetched).containsExactly("note");
  }

  @Test
  void aValueThatHasSeveralFormsIsReadAsItWasStored() {
    Twin<Price> twin =
        Twin.create(
            Price.class,
            "shop text, amount decimal, seq int",
            "shop",
            "bucket int",
            "amount ASC, seq ASC");
    BucketedTable<Price> prices = twin.in(pan).buckets("bucket", 4).open();
    List<Price> rows =
        List.of(
            new Price("s", new BigDecimal("1.0"), 1), new Price("s", new BigDecimal("1.000"), 2));
    prices.putAll(rows);
    twin.insert(rows);

    assertThat(prices.query("s").eq("amount", BigDecimal.ONE).first(5).items())
        .isEqualTo(twin.select("shop = 's' AND amount = 1"))
        .isEqualTo(rows);
  }
}
