package io.saltpan.open;

import static io.saltpan.testing.Db.SESSION;
import static io.saltpan.testing.Paging.assertReadsBothWays;
import static io.saltpan.testing.Refusals.assertRefused;
import static io.saltpan.testing.Seeds.pick;
import static org.assertj.core.api.Assertions.assertThat;

import io.saltpan.BucketedTable;
import io.saltpan.Query;
import io.saltpan.Saltpan;
import io.saltpan.testing.Seeds;
import io.saltpan.testing.Twin;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tables that another client bucketed, adopted as they are. */
class OwnBucketsTest {
  record Sale(String shop, int id, String note) {}

  @AutoClose private static final Saltpan PAN = Saltpan.builder(SESSION).build();

  @ParameterizedTest
  @CsvSource({
    "tinyint, -128, -119",
    "smallint, 1, 10",
    "int, 2147483638, 2147483647",
    "bigint, -4, 5",
    "varint, 124, 133"
  })
  void ownFunctionAndRangeInAnyIntegerType(String type, int first, int last) {
    String name =
        Twin.table("shop text, bucket " + type + ", id int, note text", "shop, bucket", "id ASC");
    List<Sale> rows = IntStream.range(0, 20).mapToObj(id -> new Sale("s", id, null)).toList();
    for (int id = 0; id < 19; id++) {
      SESSION.execute(
          "INSERT INTO %s (shop, bucket, id) VALUES ('s', %d, %d)"
              .formatted(name, first + id % 10, id));
    }

    BucketedTable<Sale> sales =
        PAN.table(name, Sale.class)
            .buckets(
                "bucket", first, last, "last digit", values -> first + (int) values.get(0) % 10)
            .open();
    sales.put(rows.get(19));
    sales.delete("s", 0);

    assertReadsBothWays(sales.query("s"), 7, rows.subList(1, 20));
    assertThat(sales.get("s", 13)).contains(rows.get(13));
    assertThat(
            SESSION
                .execute("SELECT id FROM %s WHERE shop = 's' AND bucket = %d".formatted(name, last))
                .map(row -> row.getInt(0)))
        .containsExactly(9, 19);
    assertRefused(
        name,
        () -> sales.put(new Sale("s", -1, null)),
        "function last digit gave bucket",
        "Keep it within");
  }

  @Test
  void theFunctionGetsTheSpreadColumnsInPrimaryKeyOrder() {
    String name = Twin.table("shop text, bucket int, id int, note text", "shop, bucket", "id ASC");
    Set<List<Object>> given = ConcurrentHashMap.newKeySet();

    PAN.table(name, Sale.class)
        .buckets(
            "bucket",
            0,
            1,
            "spy",
            values -> {
              given.add(values);
              return 0;
            })
        .spreadBy("id", "shop")
        .open()
        .put(new Sale("s", 7, null));

    assertThat(given).containsExactly(List.of("s", 7));
  }

  /** In this twin the key and the bucket are the last clustering columns. */
  @Test
  void underARandomSaltEqualKeysInTwoBucketsAreTwoRows() {
    String columns = "shop text, bucket int, id int, note text";
    String name = Twin.table(columns, "shop, bucket", "id DESC");
    Twin<Sale> twin =
        new Twin<>(
            Sale.class,
            name,
            Twin.table(columns + ", one int", "one", "id DESC, shop ASC, bucket ASC"));
    Seeds.run(
        0,
        random -> {
          for (int i = 0; i < 50; i++) {
            String values =
                "'%s', %d, %d, 'n%d'"
                    .formatted(
                        pick(random, List.of("a", "b")),
                        random.nextInt(-2, 3),
                        random.nextInt(6),
                        i);
            SESSION.execute(
                "INSERT INTO %s (shop, bucket, id, note) VALUES (%s)".formatted(name, values));
            SESSION.execute(
                "INSERT INTO %s (shop, bucket, id, note, one) VALUES (%s, 1)"
                    .formatted(twin.plain(), values));
          }
        });
    BucketedTable<Sale> sales = twin.in(PAN).randomBuckets("bucket", -2, 2).open();
    Query<Sale> both = sales.query("b").orKey("a");

    for (int size : List.of(1, 4)) {
      assertReadsBothWays(both, size, twin.select("one = 1"));
    }
    assertReadsBothWays(both.eq("id", 3), 1, twin.select("one = 1 AND id = 3"));
    assertThat(sales.get("a", 3))
        .isEqualTo(twin.select("one = 1 AND id = 3 AND shop = 'a'").stream().findFirst());

    sales.delete("a", 3);
    PAN.batch().delete(sales, "a", 4).delete(sales, "b", 4).run();
    twin.delete("one = 1 AND id = 3 AND shop = 'a'");
    twin.delete("one = 1 AND id = 4");
    assertThat(both.stream()).isEqualTo(twin.select("one = 1"));

    sales.putAll(IntStream.range(0, 300).mapToObj(id -> new Sale("c", id, null)).toList());
    assertThat(sales.query("c").count()).isEqualTo(300);
    assertThat(
            SESSION
                .execute("SELECT bucket FROM " + name + " WHERE shop = 'c' ALLOW FILTERING")
                .map(row -> row.getInt(0)))
        .containsOnly(-2, -1, 0, 1, 2);
    assertRefused(
        name,
        PAN.batch().delete(sales, "c", 1).put(sales, new Sale("c", 1, null))::run,
        "cannot delete a row and put it");
  }
}
